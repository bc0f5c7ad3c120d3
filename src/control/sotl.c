// `sotl`: Gershenson's self-organising lights. Each red movement adds up the vehicles that approach it over
// time, and the phase with the highest sum takes the green once that passes a threshold.
#include <math.h>

#include "control/rules.h"
#include "signal/sequencer.h"

typedef struct sotl_def {
    double threshold_veh_s, min_green_s;
    double approach_s;  // vehicles count from this far out
    double platoon_s;   // a platoon of up to max_platoon vehicles this near the line is not cut
    int max_platoon;
    double blocked_m;  // an exit whose queue leaves less room is blocked
} sotl_def;

enum { MAX_RANGE_S = (GW_ARRIVAL_BINS - 1) * GW_ARRIVAL_BIN_S };  // the last bin has no end

const gw_setting gw_sotl_settings[] = {
    GW_REAL_SETTING(sotl_def, threshold_veh_s, 0, 1e6),
    GW_REAL_SETTING(sotl_def, min_green_s, 0, 3600),
    GW_REAL_SETTING(sotl_def, approach_s, GW_ARRIVAL_BIN_S, MAX_RANGE_S),
    GW_REAL_SETTING(sotl_def, platoon_s, GW_ARRIVAL_BIN_S, MAX_RANGE_S),
    GW_INT_SETTING(sotl_def, max_platoon, 0, 1000),
    GW_REAL_SETTING(sotl_def, blocked_m, 0, 1000),
    {0},
};

static sotl_def default_def(const gw_protocol *protocol) {
    bool seldom = gw_asks_seldom(protocol);
    return (sotl_def){.threshold_veh_s = 25,
                      .min_green_s = 5,
                      .approach_s = seldom ? 20 : 10,
                      .platoon_s = 5,
                      .max_platoon = seldom ? 0 : 10,
                      .blocked_m = 10};
}

// What one signal remembers.
typedef struct counters {
    double counted_to_s;
    double demand_veh_s[GW_SET_CAPACITY];  // [movement_count] since each was last green
} counters;

typedef struct sotl_rule {
    gw_controller controller;
    sotl_def def;
    counters signals[];  // [signal_count]
} sotl_rule;

// The facts that the rules turn on.
typedef struct contest {
    int rival;  // the phase with the highest demand among those that can move anyone, or GW_NONE
    double demand_veh_s;
    int approaching, blocked;  // on the green's lanes: vehicles whose exit is open, and the others
    int platoon;               // near the line on the lanes that the rival would stop
} contest;

// The last three change the phase.
typedef enum verdict { NO_RIVAL, MIN_GREEN, BELOW_THRESHOLD, PLATOON, THRESHOLD, UNUSED, BLOCKED } verdict;

static int approaching(const sotl_def *def, const gw_lane_observation *lane) {
    return lane->queue + gw_arriving_within(lane, def->approach_s);
}

static bool is_blocked(const sotl_def *def, const gw_lane_observation *lane) {
    return lane->exit_queue > 0 && lane->exit_room_m < def->blocked_m;
}

// A shared lane's vehicles are spread evenly over its movements.
static void add_demand(counters *own, const sotl_def *def, const gw_signal *signal,
                       const gw_signal_observation *seen, double elapsed_s) {
    for (int l = 0; l < signal->lane_count; l++) {
        gw_set movements = signal->lanes[l].movements;
        GW_EACH(m, movements)
        own->demand_veh_s[m] += elapsed_s * approaching(def, &seen->lanes[l]) / gw_set_size(movements);
    }
    GW_EACH(m, signal->phases[seen->phase].green) own->demand_veh_s[m] = 0;
}

static contest weigh(double *scores, const counters *own, const sotl_def *def, const gw_signal *signal,
                     const gw_signal_observation *seen) {
    const gw_phase *current = &signal->phases[seen->phase];
    gw_set ready = 0, rivals = 0;
    for (int l = 0; l < signal->lane_count; l++) {
        if (approaching(def, &seen->lanes[l]) && !is_blocked(def, &seen->lanes[l]))
            ready |= signal->lanes[l].movements;
    }
    for (int p = 0; p < signal->phase_count; p++) {
        scores[p] = 0;
        GW_EACH(m, signal->phases[p].movements) scores[p] += own->demand_veh_s[m];
        if (signal->phases[p].movements & ~current->green & ready) rivals |= gw_set_of(p);
    }
    contest found = {.rival = gw_best_phase(scores, rivals)};
    if (found.rival == GW_NONE) return found;
    found.demand_veh_s = scores[found.rival];
    GW_EACH(l, current->lanes) {
        const gw_lane_observation *lane = &seen->lanes[l];
        if (is_blocked(def, lane)) {
            found.blocked += approaching(def, lane);
            continue;
        }
        found.approaching += approaching(def, lane);
        if (signal->lanes[l].movements & current->green & ~signal->phases[found.rival].green)
            found.platoon += gw_arriving_within(lane, def->platoon_s);
    }
    return found;
}

static verdict judge(const contest *found, const sotl_def *def, double green_s) {
    if (found->rival == GW_NONE) return NO_RIVAL;
    if (found->approaching == 0) return found->blocked ? BLOCKED : UNUSED;
    if (green_s < def->min_green_s) return MIN_GREEN;
    if (found->demand_veh_s < def->threshold_veh_s) return BELOW_THRESHOLD;
    return found->platoon > 0 && found->platoon <= def->max_platoon ? PLATOON : THRESHOLD;
}

static void explain_verdict(gw_text *reason, verdict rule, const contest *found, const sotl_def *def,
                            const gw_signal *signal, const gw_signal_observation *seen) {
    const char *current = signal->phases[seen->phase].name;
    const char *rival = found->rival == GW_NONE ? "" : signal->phases[found->rival].name;
    switch (rule) {
    case NO_RIVAL:
        gw_text_addf(reason, "%s stays green: no vehicle with an open exit is near a red.", current);
        break;
    case MIN_GREEN:
        gw_text_addf(reason, "%s has had %g s of its %g s minimum green.", current, seen->green_s,
                     def->min_green_s);
        break;
    case BELOW_THRESHOLD:
        gw_text_addf(reason,
                     "%s stays green: the highest demand at red, %s's, is %g vehicle-seconds, under the "
                     "threshold of %g.",
                     current, rival, floor(found->demand_veh_s), def->threshold_veh_s);
        break;
    case PLATOON:
        gw_text_addf(
            reason,
            "%s stays green to let a platoon of %d finish crossing, though %s has reached the threshold.",
            current, found->platoon, rival);
        break;
    case THRESHOLD:
        gw_text_addf(reason,
                     "%s has built up %.0f vehicle-seconds at red, which reaches the threshold of %g%s.",
                     rival, found->demand_veh_s, def->threshold_veh_s,
                     def->max_platoon ? ", and no short platoon is cut" : "");
        break;
    case UNUSED:
    case BLOCKED:
        gw_text_addf(reason, "%s %s, and %s has the highest demand at red, %.0f vehicle-seconds.", current,
                     rule == BLOCKED ? "is blocked by a full exit" : "has no vehicle near", rival,
                     found->demand_veh_s);
        break;
    }
}

// A longer time between decisions means that nobody was at a red.
static double longest_interval_s(const gw_signal *signal, const gw_layout *layout) {
    gw_timing timing = gw_signal_timing(signal, layout);
    return fmax(timing.decision, gw_change_steps(&timing, timing.longest_clearance)) * layout->step_s;
}

static bool decide(gw_controller *self, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    (void)err;
    sotl_rule *rule = (sotl_rule *)self;
    for (int s = 0; s < observation->layout->signal_count; s++) {
        const gw_signal_observation *seen = &observation->signals[s];
        if (!seen->asked) continue;
        const gw_signal *signal = &observation->layout->signals[s];
        counters *own = &rule->signals[s];
        double elapsed_s = observation->time_s - own->counted_to_s;
        add_demand(own, &rule->def, signal, seen,
                   fmin(elapsed_s, longest_interval_s(signal, observation->layout)));
        own->counted_to_s = observation->time_s;

        gw_decision *decision = &decisions[s];
        contest found = weigh(decision->scores, own, &rule->def, signal, seen);
        verdict applied = judge(&found, &rule->def, seen->green_s);
        decision->phase = applied >= THRESHOLD ? found.rival : seen->phase;
        decision->has_scores = true;
        if (explain) explain_verdict(&decision->reason, applied, &found, &rule->def, signal, seen);
    }
    return true;
}

gw_controller *gw_sotl_create(const gw_controller_def *def, gw_error *err) {
    if (def->layout->protocol.conventions == GW_CONVENTIONS_LIBSIGNAL)
        return gw_libsignal_sotl_create(def, err);
    sotl_rule *rule =
        gw_rule_create(sizeof *rule + (size_t)def->layout->signal_count * sizeof(counters), decide, err);
    if (!rule) return NULL;
    rule->def = default_def(&def->layout->protocol);
    return gw_rule_configure(&rule->controller, &rule->def, gw_sotl_settings, def->config, "sotl", err);
}
