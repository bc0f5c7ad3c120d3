#include "control/ranking/prompt.h"

#include <math.h>

static int stated(double per_minute) {
    const double most = 1e6;
    return (int)lround(fmin(per_minute, most));
}

gw_area_facts gw_area_facts_of(const gw_area *area) {
    gw_area_facts facts = {.lane_count = area->signal->lane_count,
                           .volume = stated(area->per_minute),
                           .capacity = stated(fmax(area->capacity_per_minute, 1))};
    for (int l = 0; l < facts.lane_count; l++) facts.lanes[l] = stated(area->lane_per_minute[l]);
    return facts;
}

int gw_busiest_lane_count(const gw_area_facts *facts) {
    int most = 0;
    for (int l = 0; l < facts->lane_count; l++) {
        if (facts->lanes[l] > most) most = facts->lanes[l];
    }
    return most;
}

void gw_ranking_instructions_write(gw_text *text, const gw_ranking_def *def) {
    gw_text_addf(
        text,
        "You rank road junctions, called areas, by their need for signal control. All counts are in "
        "vehicles a minute. An area is high if its mean count is at least %g%% of its capacity, medium if at "
        "least %g%%, and otherwise low. Answer with one line for each area, in the form \"Area N: label. "
        "reason\", where the reason is one sentence that quotes its numbers.",
        100 * def->high_from, 100 * def->medium_from);
}

void gw_ranking_question_write(gw_text *text, const gw_area_facts *areas, int count) {
    for (int i = 0; i < count; i++) {
        gw_text_addf(text, "%sArea %d: lane counts", i ? "\n" : "", i + 1);
        for (int l = 0; l < areas[i].lane_count; l++) gw_text_addf(text, " %d", areas[i].lanes[l]);
        gw_text_addf(text, ", mean count %d, capacity %d", areas[i].volume, areas[i].capacity);
    }
}

void gw_ranking_label_write(gw_text *text, gw_priority priority) {
    gw_text_addf(text, "Area 1: %s.", gw_priority_names[priority]);
}

void gw_ranking_reason_write(gw_text *text, const gw_area_facts *facts, gw_priority priority) {
    static const char *const verdicts[GW_PRIORITY_COUNT] = {"is light for", "takes a fair share of",
                                                            "presses on"};
    gw_text_addf(text, " A mean of %d a minute %s a capacity of %d, with %d on the busiest lane.",
                 facts->volume, verdicts[priority], facts->capacity, gw_busiest_lane_count(facts));
}
