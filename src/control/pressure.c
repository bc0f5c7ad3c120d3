// `maxpressure` serves the phase whose lanes' queues most exceed their exits'. `advanced-maxpressure` takes
// an exit's queue per lane, and keeps a green while enough vehicles are about to use it.
#include <math.h>

#include "control/rules.h"

static double exit_queue(const gw_lane_observation *lane, bool advanced) {
    return advanced ? lane->exit_mean_queue : lane->exit_queue;
}

static double pressure(const gw_signal_observation *seen, gw_set lanes, bool advanced) {
    double sum = 0;
    GW_EACH(l, lanes) sum += seen->lanes[l].queue - exit_queue(&seen->lanes[l], advanced);
    return sum;
}

static int moving_near(const gw_signal_observation *seen, gw_set lanes) {
    int count = 0;
    GW_EACH(l, lanes) count += seen->lanes[l].moving_near;
    return count;
}

static int runner_up(const gw_decision *decision, const gw_signal *signal) {
    return gw_best_phase(decision->scores, gw_set_below(signal->phase_count) & ~gw_set_of(decision->phase));
}

void gw_explain_runner_up(gw_decision *decision, const gw_signal *signal, int digits) {
    int second = runner_up(decision, signal);
    double next = decision->scores[second];
    if (next == decision->scores[decision->phase]) {
        gw_text_addf(&decision->reason, "%s ties, but comes later in the plan.", signal->phases[second].name);
    } else {
        gw_text_addf(&decision->reason, "Next is %s, with %.*f.", signal->phases[second].name, digits, next);
    }
}

static void explain_pressure(gw_decision *decision, const gw_signal *signal,
                             const gw_signal_observation *seen, bool advanced) {
    const gw_phase *phase = &signal->phases[decision->phase];
    double highest = decision->scores[decision->phase], next = decision->scores[runner_up(decision, signal)];
    // A shared lane's exits are averaged, so plain pressures need not be whole either.
    int digits = advanced || highest != floor(highest) || next != floor(next);
    int queue = gw_queue_on(seen, phase->lanes);
    gw_text_addf(&decision->reason,
                 "%s has the highest pressure, %.*f: %d queued, less %.*f%s on its exits. ", phase->name,
                 digits, highest, queue, digits, queue - highest, advanced ? " a lane" : "");
    gw_explain_runner_up(decision, signal, digits);
}

static void decide_signal(gw_decision *decision, const gw_signal *signal, const gw_signal_observation *seen,
                          bool advanced, bool explain) {
    for (int p = 0; p < signal->phase_count; p++)
        decision->scores[p] = pressure(seen, signal->phases[p].lanes, advanced);
    decision->has_scores = true;
    int best = decision->phase = gw_best_phase(decision->scores, gw_set_below(signal->phase_count));
    int arriving = advanced ? moving_near(seen, signal->phases[seen->phase].lanes) : 0;
    if (!advanced || best == seen->phase || arriving < decision->scores[best]) {
        if (explain) explain_pressure(decision, signal, seen, advanced);
        return;
    }
    decision->phase = seen->phase;
    decision->scores[seen->phase] = arriving;
    if (!explain) return;
    gw_text_addf(
        &decision->reason,
        "%s stays green: it has %d moving within %g m, and the highest pressure, %s's, is only %.1f.",
        signal->phases[seen->phase].name, arriving, GW_NEAR_ZONE_M, signal->phases[best].name,
        decision->scores[best]);
}

static bool decide_all(const gw_observation *observation, bool advanced, bool explain,
                       gw_decision *decisions) {
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (!observation->signals[s].asked) continue;
        decide_signal(&decisions[s], &observation->layout->signals[s], &observation->signals[s], advanced,
                      explain);
    }
    return true;
}

static bool decide_plain(gw_controller *self, const gw_observation *observation, bool explain,
                         gw_decision *decisions, gw_error *err) {
    (void)self, (void)err;
    return decide_all(observation, false, explain, decisions);
}

static bool decide_advanced(gw_controller *self, const gw_observation *observation, bool explain,
                            gw_decision *decisions, gw_error *err) {
    (void)self, (void)err;
    return decide_all(observation, true, explain, decisions);
}

gw_controller *gw_max_pressure_create(const gw_controller_def *def, gw_error *err) {
    gw_conventions conventions = def->layout->protocol.conventions;
    if (conventions == GW_CONVENTIONS_LIBSIGNAL) return gw_libsignal_max_pressure_create(def, err);
    if (conventions == GW_CONVENTIONS_RESCO) return gw_resco_max_pressure_create(def, err);
    return gw_rule_create(sizeof(gw_controller), decide_plain, err);
}

gw_controller *gw_advanced_max_pressure_create(const gw_controller_def *def, gw_error *err) {
    (void)def;
    return gw_rule_create(sizeof(gw_controller), decide_advanced, err);
}

gw_controller gw_fallback_controller(void) {
    return (gw_controller){.decide = decide_advanced};
}
