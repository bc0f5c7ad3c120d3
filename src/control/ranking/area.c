#include "control/ranking/area.h"

#include <math.h>

#include "base/memory.h"
#include "control/webster/plan.h"

const gw_setting gw_ranking_settings[] = {
    GW_TEXT_SETTING(gw_ranking_def, ranker),
    GW_REAL_SETTING(gw_ranking_def, medium_from, 0, 10),
    GW_REAL_SETTING(gw_ranking_def, high_from, 0, 10),
    GW_REAL_SETTING(gw_ranking_def, saturation_vph, 100, 10000),
    GW_REAL_SETTING(gw_ranking_def, startup_lost_s, 0, 10),
    GW_REAL_SETTING(gw_ranking_def, cycle_s, 20, 600),
    GW_INT_SETTING(gw_ranking_def, areas_per_prompt, 1, 100),
    {0},
};

gw_ranking_def gw_default_ranking_def(void) {
    return (gw_ranking_def){.medium_from = 0.3,
                            .high_from = 0.7,
                            .saturation_vph = 1800,
                            .startup_lost_s = 2,
                            .cycle_s = 120,
                            .areas_per_prompt = 16};
}

bool gw_ranking_read(gw_ranking_def *def, const json_t *config, gw_error *err) {
    *def = gw_default_ranking_def();
    return gw_settings_read(def, gw_ranking_settings, config, GW_RANKING_SECTION, err) &&
           (def->medium_from <= def->high_from ||
            gw_fail(err, GW_BAD_INPUT, "ranking.medium_from: %g is above ranking.high_from, %g",
                    def->medium_from, def->high_from));
}

double gw_demand_per_minute(double crossed, double queue_growth, double duration_s) {
    return duration_s > 0 ? (crossed + fmax(queue_growth, 0)) * 60 / duration_s : 0;
}

// Y. A lane that is always green needs no stage, so only its own saturation flow bounds it.
static double critical_ratio(gw_timing_plan *plan, const double *lane_per_minute, const gw_ranking_def *def) {
    double flows_vph[GW_SET_CAPACITY], free_ratio = 0;
    for (int l = 0; l < plan->signal->lane_count; l++) {
        flows_vph[l] = lane_per_minute[l] * 60;
        if (!plan->signal->lanes[l].always_green) continue;
        free_ratio = fmax(free_ratio, flows_vph[l] / def->saturation_vph);
        flows_vph[l] = 0;
    }
    gw_webster_load(plan, flows_vph, &(gw_webster_def){.saturation_vph = def->saturation_vph});
    double ratio_sum = 0, lost_s = 0;
    for (int i = 0; i < plan->stages.count; i++) {
        ratio_sum += plan->timings[i].flow_ratio;
        lost_s += plan->timings[i].clearance_s + def->startup_lost_s;
    }
    // Many stages with long clearances need a longer cycle than the setting, or they would have no green.
    double cycle_s = fmax(def->cycle_s, 2 * lost_s);
    return fmax(ratio_sum * cycle_s / (cycle_s - lost_s), free_ratio);
}

gw_area gw_area_measure(const gw_layout *layout, int signal, const double *lane_per_minute,
                        const gw_ranking_def *def) {
    gw_area area = {.name = layout->signals[signal].name, .signal = &layout->signals[signal]};
    double even[GW_SET_CAPACITY];
    for (int l = 0; l < area.signal->lane_count; l++) {
        area.lane_per_minute[l] = lane_per_minute[l];
        area.per_minute += lane_per_minute[l];
        even[l] = 1;
    }
    gw_timing_plan plan;
    gw_webster_start(&plan, layout, signal);
    double ratio = critical_ratio(&plan, lane_per_minute, def);
    area.capacity_per_minute =
        ratio > 0 ? area.per_minute / ratio : area.signal->lane_count / critical_ratio(&plan, even, def);
    return area;
}
