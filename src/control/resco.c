// `maxpressure` as RESCO defines it. RESCO scores a phase by two of its streams, which it lists by hand for
// each map; here they are derived.
#include "control/rules.h"

typedef struct resco_rule {
    gw_controller controller;
    struct {
        const gw_signal *signal;  // NULL if there is none
        gw_set lanes;
    } downstream[];  // [the network's road_count] the approach that an exit road leads to
} resco_rule;

// A stream is the movements of one approach that turn the same way.
static gw_set stream_of(const gw_signal *signal, int m, gw_set among) {
    gw_set stream = 0;
    GW_EACH(other, among) {
        const gw_signal_movement *a = &signal->movements[m], *b = &signal->movements[other];
        if (a->approach == b->approach && a->turn == b->turn) stream |= gw_set_of(other);
    }
    return stream;
}

// Through, then left, then right; of equals, the protected, then those from `approach`.
static int principal_movement(const gw_signal *signal, const gw_phase *phase, gw_set among, int approach) {
    double ranks[GW_SET_CAPACITY];
    GW_EACH(m, among) {
        ranks[m] = 4.0 * signal->movements[m].turn + 2 * !gw_set_has(phase->permissive, m) +
                   (signal->movements[m].approach == approach);
    }
    return gw_best_phase(ranks, among);
}

static bool holds_no_car(const gw_network *network, int network_lane) {
    static const double CAR_LENGTH_M = 5;
    return network->lanes[network_lane].length_m < CAR_LENGTH_M;
}

// Where a lane is a mere stub, RESCO's lists have the lane before it too.
static int waiting_on(const gw_observation *observation, const gw_signal *signal, gw_set lanes) {
    if (!lanes) return 0;
    const gw_network *network = observation->layout->network;
    const gw_approach *approach = &signal->approaches[signal->lanes[gw_set_next(lanes, 0)].approach];
    gw_set stubs = 0;
    GW_EACH(l, lanes) stubs |= holds_no_car(network, signal->lanes[l].network_lane) ? gw_set_of(l) : 0;
    int waiting = gw_waiting_on(observation, signal, lanes);
    for (int i = 0; stubs && i < approach->stretch_count; i++) {
        const gw_stretch *stretch = &approach->stretches[i];
        if (stretch->network_lane == GW_NONE || !(stretch->lanes & stubs)) continue;
        waiting += observation->counts[stretch->network_lane].waiting;
        if (!holds_no_car(network, stretch->network_lane)) stubs &= ~stretch->lanes;
    }
    return waiting;
}

typedef struct pressure {
    int waiting, downstream;
    const char *streams[2];  // their names; NULL if the phase has too few
} pressure;

static pressure pressure_of(const resco_rule *rule, const gw_observation *observation,
                            const gw_signal *signal, int phase) {
    pressure sum = {0};
    gw_set left = signal->phases[phase].green & ~signal->walks;
    for (int i = 0, approach = GW_NONE; left && i < (int)GW_COUNT(sum.streams); i++) {
        int m = principal_movement(signal, &signal->phases[phase], left, approach);
        int road = signal->movements[m].network_exit_road;
        gw_set stream = stream_of(signal, m, left);
        sum.streams[i] = signal->movements[m].name;
        sum.waiting += waiting_on(observation, signal, gw_signal_lanes_of(signal, stream));
        sum.downstream +=
            waiting_on(observation, rule->downstream[road].signal, rule->downstream[road].lanes);
        approach = signal->movements[m].approach;
        left &= ~stream;
    }
    return sum;
}

static void explain_pressure(gw_decision *decision, const gw_signal *signal, pressure best) {
    gw_text_addf(&decision->reason, "%s has the highest pressure, %d: %d waiting",
                 signal->phases[decision->phase].name, best.waiting - best.downstream, best.waiting);
    for (size_t i = 0; i < GW_COUNT(best.streams) && best.streams[i]; i++)
        gw_text_addf(&decision->reason, " %s %s", i ? "and" : "for", best.streams[i]);
    gw_text_addf(&decision->reason, ", less %d at the next signals. ", best.downstream);
    gw_explain_runner_up(decision, signal, 0);
}

static bool decide(gw_controller *self, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    (void)err;
    const resco_rule *rule = (const resco_rule *)self;
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (!observation->signals[s].asked) continue;
        const gw_signal *signal = &observation->layout->signals[s];
        gw_decision *decision = &decisions[s];
        for (int p = 0; p < signal->phase_count; p++) {
            pressure found = pressure_of(rule, observation, signal, p);
            decision->scores[p] = found.waiting - found.downstream;
        }
        gw_decide_by_scores(decision, signal->phase_count);
        if (explain)
            explain_pressure(decision, signal, pressure_of(rule, observation, signal, decision->phase));
    }
    return true;
}

gw_controller *gw_resco_max_pressure_create(const gw_controller_def *def, gw_error *err) {
    const gw_layout *layout = def->layout;
    resco_rule *rule = gw_rule_create(
        sizeof *rule + (size_t)layout->network->road_count * sizeof rule->downstream[0], decide, err);
    if (!rule) return NULL;
    for (const gw_signal *signal = layout->signals; signal < layout->signals + layout->signal_count;
         signal++) {
        for (int a = 0; a < signal->approach_count; a++) {
            const gw_approach *approach = &signal->approaches[a];
            if (approach->neighbour == GW_NONE) continue;
            rule->downstream[approach->network_neighbour_exit].signal = signal;
            rule->downstream[approach->network_neighbour_exit].lanes = approach->lanes;
        }
    }
    return &rule->controller;
}
