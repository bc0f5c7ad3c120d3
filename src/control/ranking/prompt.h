// What a language model is told about areas, and the answer that `train ranker` teaches. A prompt holds only
// numbers: no name from a file reaches a model, and neither does volume over capacity.
#ifndef GW_CONTROL_RANKING_PROMPT_H
#define GW_CONTROL_RANKING_PROMPT_H

#include "base/text.h"
#include "control/ranking/ranking.h"

// As a prompt states them: in whole vehicles a minute.
typedef struct gw_area_facts {
    int lane_count, lanes[GW_SET_CAPACITY];
    int volume, capacity;
} gw_area_facts;

gw_area_facts gw_area_facts_of(const gw_area *area);
int gw_busiest_lane_count(const gw_area_facts *facts);

void gw_ranking_instructions_write(gw_text *text, const gw_ranking_def *def);

// The areas are numbered from 1.
void gw_ranking_question_write(gw_text *text, const gw_area_facts *areas, int count);

// The two parts of the answer about a lone area.
void gw_ranking_label_write(gw_text *text, gw_priority priority);
void gw_ranking_reason_write(gw_text *text, const gw_area_facts *facts, gw_priority priority);

#endif
