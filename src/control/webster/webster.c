// `webster`: runs fixed-time plans, and times them afresh every few minutes from the lanes' counts.
#include <math.h>
#include <stdlib.h>

#include "control/rules.h"
#include "control/webster/corridors.h"

enum { MAX_CYCLE_S = 600 };

static const double FIRST_COUNT_S = 60;

const gw_setting gw_webster_settings[] = {
    GW_REAL_SETTING(gw_webster_def, saturation_vph, 100, 10000),
    GW_REAL_SETTING(gw_webster_def, startup_lost_s, 0, 30),
    GW_REAL_SETTING(gw_webster_def, max_cycle_s, 10, MAX_CYCLE_S),
    GW_REAL_SETTING(gw_webster_def, max_saturation, 0.1, 10),
    GW_REAL_SETTING(gw_webster_def, retime_s, 10, 86400),
    GW_REAL_SETTING(gw_webster_def, memory_s, 1, 86400),
    GW_BOOL_SETTING(gw_webster_def, coordinate),
    GW_REAL_SETTING(gw_webster_def, min_platoon_vph, 0, 10000),
    {0},
};

// Where decisions are far apart, the longest cycle must still leave four stages some of them to share.
gw_webster_def gw_default_webster_def(const gw_layout *layout) {
    const gw_protocol *protocol = &layout->protocol;
    double known_vph = layout->network->saturation_vph;
    bool seldom = gw_asks_seldom(protocol);
    return (gw_webster_def){.saturation_vph = known_vph > 0 ? known_vph : 1400,
                            .startup_lost_s = 0,
                            .max_cycle_s = fmin(fmax(120, 8 * protocol->decision_s), MAX_CYCLE_S),
                            .max_saturation = 0.9,
                            .retime_s = seldom ? 300 : 120,
                            .memory_s = seldom ? 1200 : 300,
                            .coordinate = true,
                            .min_platoon_vph = 100};
}

typedef struct webster_rule {
    gw_controller controller;
    gw_webster_def def;
    double timed_s;         // when the plans were made
    double counted_s;       // the time behind the flows, weighted as their counts are
    int *entered;           // [lane_count] up to timed_s
    double *flows_vph;      // [lane_count]
    gw_timing_plan *plans;  // [signal_count]
    gw_arena arena;
} webster_rule;

// Counts what enters a lane, not what leaves it, which a short green would cap.
static void measure_flows(webster_rule *rule, const gw_observation *observation) {
    double elapsed_s = observation->time_s - rule->timed_s;
    double kept_s = rule->counted_s * exp(-elapsed_s / rule->def.memory_s);
    rule->counted_s = kept_s + elapsed_s;
    rule->timed_s = observation->time_s;
    for (int l = 0; l < observation->layout->lane_count; l++) {
        const gw_lane_observation *lane = &observation->lanes[l];
        int entered = lane->departed + lane->queue + lane->moving;
        rule->flows_vph[l] =
            (rule->flows_vph[l] * kept_s + 3600.0 * (entered - rule->entered[l])) / rule->counted_s;
        rule->entered[l] = entered;
    }
}

static bool retime(webster_rule *rule, const gw_observation *observation, gw_error *err) {
    const gw_layout *layout = observation->layout;
    measure_flows(rule, observation);
    for (int s = 0; s < layout->signal_count; s++) {
        gw_timing_plan *plan = &rule->plans[s];
        // The new plan counts from the nearest start of the old one's cycle.
        plan->origin_s = observation->time_s - remainder(observation->time_s - plan->origin_s, plan->cycle_s);
        plan->leader = GW_NONE;
        gw_webster_load(plan, &rule->flows_vph[plan->signal->first_lane], &rule->def);
        gw_webster_split(plan, gw_webster_best_cycle_s(plan, &rule->def), &rule->def);
    }
    return !rule->def.coordinate ||
           gw_webster_coordinate(rule->plans, layout, rule->flows_vph, &rule->def, err);
}

// The first plans rest on few counts, so they last only as long as those took.
static bool is_due(const webster_rule *rule, double time_s) {
    return time_s >= rule->timed_s + fmin(rule->def.retime_s, fmax(rule->timed_s, FIRST_COUNT_S));
}

static void explain_plan(gw_text *reason, const webster_rule *rule, const gw_layout *layout, int s,
                         int stage) {
    const gw_timing_plan *plan = &rule->plans[s];
    const gw_stage_timing *timing = &plan->timings[stage];
    gw_text_addf(reason, " The plan gives %s %g s in a cycle of %g s",
                 plan->signal->phases[plan->stages.phases[stage]].name, timing->green_s, plan->cycle_s);
    if (rule->counted_s == 0) {
        gw_text_add(reason, ", until there are counts.");
        return;
    }
    gw_text_addf(reason, ", for a critical flow of %.0f vehicles an hour",
                 timing->flow_ratio * rule->def.saturation_vph);
    if (plan->leader != GW_NONE)
        gw_text_addf(reason, ", in step with %s", layout->signals[plan->leader].name);
    gw_text_add(reason, ".");
}

static void decide_signal(gw_decision *decision, const webster_rule *rule, const gw_observation *observation,
                          int s, bool explain) {
    const gw_timing_plan *plan = &rule->plans[s];
    const gw_signal_observation *seen = &observation->signals[s];
    int stage = gw_nearest_stage(&plan->stages, plan->signal, seen->phase);
    bool planned = plan->stages.phases[stage] == seen->phase;
    double green_s = gw_webster_green_s(plan, stage, observation->time_s - seen->green_s);
    bool served = planned && seen->green_s + observation->layout->step_s / 2 >= green_s;
    stage = (stage + served) % plan->stages.count;
    decision->phase = plan->stages.phases[stage];
    gw_rank_stages(decision, &plan->stages, plan->signal, stage);
    if (!explain) return;

    const char *current = plan->signal->phases[seen->phase].name;
    if (!planned) {
        gw_text_addf(&decision->reason, "%s is not in the plan.", current);
    } else if (served) {
        gw_text_addf(&decision->reason, "%s has had its %g s of green, and %s is next.", current, green_s,
                     plan->signal->phases[decision->phase].name);
    } else {
        bool adjusted = fabs(green_s - plan->timings[stage].green_s) >= plan->slot_s / 2;
        gw_text_addf(&decision->reason, "%s has had %g s of its %g s of green%s.", current, seen->green_s,
                     green_s, adjusted ? ", adjusted to get back in step" : "");
    }
    explain_plan(&decision->reason, rule, observation->layout, s, stage);
}

static bool decide(gw_controller *self, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    webster_rule *rule = (webster_rule *)self;
    if (is_due(rule, observation->time_s) && !retime(rule, observation, err)) return false;
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (observation->signals[s].asked) decide_signal(&decisions[s], rule, observation, s, explain);
    }
    return true;
}

static void destroy(gw_controller *self) {
    gw_arena_free(&((webster_rule *)self)->arena);
    free(self);
}

gw_controller *gw_webster_create(const gw_controller_def *def, gw_error *err) {
    const gw_layout *layout = def->layout;
    webster_rule *rule = gw_alloc(1, sizeof *rule, err);
    if (!rule) return NULL;
    *rule = (webster_rule){.controller = {.decide = decide, .destroy = destroy},
                           .def = gw_default_webster_def(layout)};
    rule->entered = gw_arena_alloc(&rule->arena, (size_t)layout->lane_count, sizeof(int), err);
    rule->flows_vph = gw_arena_alloc(&rule->arena, (size_t)layout->lane_count, sizeof(double), err);
    rule->plans = gw_arena_alloc(&rule->arena, (size_t)layout->signal_count, sizeof(gw_timing_plan), err);
    if (rule->arena.failed) {
        destroy(&rule->controller);
        return NULL;
    }
    for (int s = 0; s < layout->signal_count; s++) gw_webster_start(&rule->plans[s], layout, s);
    return gw_rule_configure(&rule->controller, &rule->def, gw_webster_settings, def->config, "webster", err);
}
