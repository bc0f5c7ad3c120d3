// Checks the numbers in a model's reason against its prompt.
#ifndef GW_CONTROL_RANKING_QUOTES_H
#define GW_CONTROL_RANKING_QUOTES_H

#include "control/ranking/prompt.h"

// Sets rank->misquotes. A number that is called the mean count, the capacity or the busiest lane's must be
// that. Any other must be in the prompt or follow from it: a ratio, a threshold, the room left, a sum or mean
// of the lanes.
bool gw_rank_check_quotes(gw_rank *rank, const gw_area_facts *facts, const gw_ranking_def *def,
                          gw_error *err);

#endif
