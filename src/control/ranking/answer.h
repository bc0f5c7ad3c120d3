// Reads labels and reasons from a chat model's answer: lines, lists, tables, headings or JSON, after any
// thinking. It never guesses: an area with no label, or with two, is left unread.
#ifndef GW_CONTROL_RANKING_ANSWER_H
#define GW_CONTROL_RANKING_ANSWER_H

#include "control/ranking/ranking.h"

// For the `count` areas of one prompt, sets each rank's `by` to GW_RANKED_BY_MODEL, with its priority and
// reason, or else to GW_RANKED_BY_FALLBACK. `answer` may be any bytes.
bool gw_ranking_answer_read(gw_rank *ranks, int count, const char *answer, gw_error *err);

// Sets the reason to one printable line, cut short if need be.
bool gw_rank_set_reason(gw_rank *rank, const char *words, size_t length, gw_error *err);

#endif
