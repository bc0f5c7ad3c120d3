// `maxpressure` and `sotl` as LibSignal defines them.
#include <math.h>

#include "control/rules.h"

enum { PRESSURE_HOLD_S = 10, SOTL_HOLD_S = 5, FEW_AT_GREEN = 3, MANY_AT_RED = 6 };

double gw_libsignal_timer_s(const gw_observation *observation, int signal) {
    const gw_signal_observation *seen = &observation->signals[signal];
    const gw_phase *phase = &observation->layout->signals[signal].phases[seen->phase];
    return fmin(observation->time_s, seen->green_s + phase->yellow_s + phase->all_red_s);
}

// On SUMO it leaves out the permissive greens, though not the turns on red.
static gw_set counted_movements(const gw_layout *layout, const gw_signal *signal, int phase) {
    if (!layout->sumo) return signal->phases[phase].green;
    const gw_sumo_light *light = &layout->sumo->lights[signal->network_junction];
    const char *state = light->states[signal->phases[phase].light_phase];
    gw_set counted = signal->phases[phase].green & ~signal->phases[phase].permissive;
    for (int i = 0; i < light->letter_count; i++) {
        if (light->movements[i] != GW_NONE && state[i] == 's') counted |= gw_set_of(light->movements[i]);
    }
    return counted;
}

static bool holds(gw_decision *decision, const gw_observation *observation, int s, int hold_s, bool explain) {
    double step_s = observation->layout->step_s;
    decision->phase = observation->signals[s].phase;
    if (gw_steps_within(gw_libsignal_timer_s(observation, s), step_s) >= gw_steps_covering(hold_s, step_s))
        return false;
    if (explain) {
        gw_text_addf(&decision->reason, "%s is held for its first %d s.",
                     observation->layout->signals[s].phases[decision->phase].name, hold_s);
    }
    return true;
}

// ---- Max pressure ----

typedef struct pressure {
    int before, beyond;
} pressure;

static pressure pressure_of(const gw_observation *observation, const gw_signal *signal, int phase) {
    const gw_network *network = observation->layout->network;
    const gw_movement *movements =
        &network->movements[network->junctions[signal->network_junction].first_movement];
    pressure sum = {0};
    GW_EACH(m, counted_movements(observation->layout, signal, phase)) {
        for (int i = 0; i < movements[m].link_count; i++) {
            const gw_link *link = &network->links[movements[m].first_link + i];
            sum.before += observation->counts[link->from_lane].seen;
            sum.beyond += observation->counts[link->to_lane].seen;
        }
    }
    return sum;
}

static void decide_by_pressure(gw_decision *decision, const gw_observation *observation, int s,
                               bool explain) {
    if (holds(decision, observation, s, PRESSURE_HOLD_S, explain)) return;
    const gw_signal *signal = &observation->layout->signals[s];
    for (int p = 0; p < signal->phase_count; p++) {
        pressure found = pressure_of(observation, signal, p);
        decision->scores[p] = found.before - found.beyond;
    }
    gw_decide_by_scores(decision, signal->phase_count);
    if (!explain) return;
    pressure best = pressure_of(observation, signal, decision->phase);
    gw_text_addf(&decision->reason,
                 "%s has the highest pressure, %d: over its lane links, %d vehicles before the line, less %d "
                 "beyond. ",
                 signal->phases[decision->phase].name, best.before - best.beyond, best.before, best.beyond);
    gw_explain_runner_up(decision, signal, 0);
}

// ---- SOTL ----

static void decide_by_waiting(gw_decision *decision, const gw_observation *observation, int s, bool explain) {
    if (holds(decision, observation, s, SOTL_HOLD_S, explain)) return;
    const gw_layout *layout = observation->layout;
    const gw_signal *signal = &layout->signals[s];
    int current = decision->phase;
    gw_set all = layout->sumo ? 0 : gw_set_below(signal->movement_count);
    for (int p = 0; p < signal->phase_count; p++) all |= counted_movements(layout, signal, p);
    int at_green = gw_waiting_on(observation, signal,
                                 gw_signal_lanes_of(signal, counted_movements(layout, signal, current)));
    int at_red = gw_waiting_on(observation, signal, gw_signal_lanes_of(signal, all)) - at_green;
    bool moves_on = at_green == 0 ? at_red > 0 : at_green <= FEW_AT_GREEN && at_red > MANY_AT_RED;
    decision->phase = (current + moves_on) % signal->phase_count;
    if (!explain) return;
    gw_text_addf(&decision->reason, "%s has %d waiting and the other lanes have %d, so %s %s.",
                 signal->phases[current].name, at_green, at_red,
                 moves_on ? signal->phases[decision->phase].name : "it",
                 moves_on ? "is next" : "stays green");
}

static bool decide_pressures(gw_controller *self, const gw_observation *observation, bool explain,
                             gw_decision *decisions, gw_error *err) {
    (void)self, (void)err;
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (observation->signals[s].asked) decide_by_pressure(&decisions[s], observation, s, explain);
    }
    return true;
}

static bool decide_sotl(gw_controller *self, const gw_observation *observation, bool explain,
                        gw_decision *decisions, gw_error *err) {
    (void)self, (void)err;
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (observation->signals[s].asked) decide_by_waiting(&decisions[s], observation, s, explain);
    }
    return true;
}

gw_controller *gw_libsignal_max_pressure_create(const gw_controller_def *def, gw_error *err) {
    (void)def;
    return gw_rule_create(sizeof(gw_controller), decide_pressures, err);
}

gw_controller *gw_libsignal_sotl_create(const gw_controller_def *def, gw_error *err) {
    (void)def;
    return gw_rule_create(sizeof(gw_controller), decide_sotl, err);
}
