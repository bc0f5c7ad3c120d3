#include "control/ranking/area.h"

#include <math.h>

#include "base/memory.h"
#include "control/webster/plan.h"
#include "scenario/junction/capacity.h"

// For lefts that give way.
static const double TURNS_AFTER_GREEN = 2, MAX_EQUIVALENT = 10;

// Fewer may be parked. With this share of its saturation flow, a blocked lane on each street makes an area
// high.
static const double LEAST_BLOCKED_QUEUE = 3, BLOCKED_SATURATION = 0.5;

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

double gw_queue_demand_per_minute(double queue, const gw_ranking_def *def) {
    return queue * 60 / def->cycle_s;
}

double gw_blocked_demand_per_minute(double least_queue, double crossed_per_minute,
                                    const gw_ranking_def *def) {
    bool blocked = least_queue >= LEAST_BLOCKED_QUEUE &&
                   crossed_per_minute < gw_queue_demand_per_minute(least_queue, def);
    return blocked ? BLOCKED_SATURATION * def->saturation_vph / 60 : 0;
}

// Whether the lane is for left turns alone, which no phase protects.
static bool only_gives_way(const gw_signal *signal, int lane) {
    GW_EACH(m, signal->lanes[lane].movements) {
        if (signal->movements[m].turn == GW_TURN_STRAIGHT || signal->movements[m].turn == GW_TURN_RIGHT)
            return false;
        GW_EACH(p, signal->movements[m].phases) {
            if (!gw_set_has(signal->phases[p].permissive, m)) return false;
        }
    }
    return true;
}

// Such a lane's flow in through cars. It moves in the gaps of the oncoming traffic, taken as random, and a
// few more turn as each green ends.
static double through_equivalent_vph(const gw_signal *signal, int lane, const double *lane_per_minute,
                                     const gw_ranking_def *def) {
    gw_set oncoming = 0;
    GW_EACH(m, signal->lanes[lane].movements) {
        GW_EACH(p, signal->movements[m].phases)
        oncoming |= signal->movements[m].yields_to & signal->phases[p].green;
    }
    double oncoming_per_s = 0, flow_vph = lane_per_minute[lane] * 60;
    GW_EACH(l, gw_signal_lanes_of(signal, oncoming)) oncoming_per_s += lane_per_minute[l] / 60;
    if (oncoming_per_s < 1e-9) return flow_vph;
    double gaps_vph = 3600 * oncoming_per_s * exp(-oncoming_per_s * GW_CRITICAL_GAP_S) /
                      -expm1(-oncoming_per_s * GW_FOLLOW_UP_S);
    double equivalent = fmin(def->saturation_vph / gaps_vph, MAX_EQUIVALENT);
    return fmax(flow_vph, (flow_vph - TURNS_AFTER_GREEN * 3600 / def->cycle_s) * equivalent);
}

// A lane that is always green needs no stage, so only its own saturation flow bounds it.
static double critical_ratio(gw_timing_plan *plan, const double *lane_per_minute, const gw_ranking_def *def) {
    double flows_vph[GW_SET_CAPACITY], free_ratio = 0;
    for (int l = 0; l < plan->signal->lane_count; l++) {
        flows_vph[l] = only_gives_way(plan->signal, l)
                           ? through_equivalent_vph(plan->signal, l, lane_per_minute, def)
                           : lane_per_minute[l] * 60;
        if (!plan->signal->lanes[l].always_green) continue;
        free_ratio = fmax(free_ratio, flows_vph[l] / def->saturation_vph);
        flows_vph[l] = 0;
    }
    gw_webster_load(plan, flows_vph, &(gw_webster_def){.saturation_vph = def->saturation_vph});
    double ratio_sum = 0, lost_s = 0;
    for (int i = 0; i < plan->stages.count; i++) {
        ratio_sum += plan->timings[i].flow_ratio;
        lost_s += plan->timings[i].clearance_s - plan->timings[i].run_on_s + def->startup_lost_s;
    }
    // Many stages with long clearances need a longer cycle than the setting, or they would have no green.
    double cycle_s = fmax(def->cycle_s, 2 * lost_s);
    return fmax(ratio_sum * cycle_s / (cycle_s - lost_s), free_ratio);
}

double gw_area_shown_ratio(const gw_area *area) {
    return floor(100 * gw_area_volume_over_capacity(area) + 1e-9) / 100;
}

gw_area gw_area_measure(const gw_layout *layout, int signal, const double *lane_per_minute,
                        const gw_ranking_def *def) {
    gw_area area = {.name = layout->signals[signal].name, .signal = &layout->signals[signal]};
    double even[GW_SET_CAPACITY] = {0};
    for (int l = 0; l < area.signal->lane_count; l++) {
        area.lane_per_minute[l] = lane_per_minute[l];
        area.per_minute += lane_per_minute[l];
        even[l] = 1;
    }
    gw_ranking_def own = *def;
    if (layout->network->saturation_vph > 0) own.saturation_vph = layout->network->saturation_vph;
    gw_timing_plan plan;
    gw_webster_start(&plan, layout, signal);
    double ratio = critical_ratio(&plan, lane_per_minute, &own);
    area.capacity_per_minute =
        ratio > 0 ? area.per_minute / ratio : area.signal->lane_count / critical_ratio(&plan, even, &own);
    return area;
}
