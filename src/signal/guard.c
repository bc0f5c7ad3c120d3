// The guard's last resort is to serve the oldest call at every decision. It lets a choice stand only if that
// policy, begun at the decision after, would still be in time, whichever phases it were to pick.
#include "signal/guard.h"

// Of some movements, one for each set of serving phases: the others always turn green with it.
static gw_set distinct_movements(const gw_signal *signal, gw_set movements) {
    gw_set distinct = 0;
    GW_EACH(m, movements) {
        bool repeated = false;
        GW_EACH(other, distinct) repeated |= signal->movements[other].phases == signal->movements[m].phases;
        if (!repeated) distinct |= gw_set_of(m);
    }
    return distinct;
}

// The most steps from a decision until movement m is green, if the `older` calls are served first. Each
// change before m's serves at least one of them, by a phase that has not yet run and does not serve m.
static int steps_to_serve(const gw_signal *signal, const gw_timing *timing, int m, gw_set older) {
    gw_set phases = 0, delaying = 0;
    GW_EACH(other, older) {
        gw_set without_m = signal->movements[other].phases & ~signal->movements[m].phases;
        phases |= without_m;
        if (without_m) delaying |= gw_set_of(other);
    }
    int changes = gw_set_size(distinct_movements(signal, delaying));
    if (gw_set_size(phases) < changes) changes = gw_set_size(phases);
    return changes * gw_change_steps(timing, timing->longest_clearance) + timing->longest_clearance;
}

int gw_guard_least_limit(const gw_signal *signal, const gw_timing *timing) {
    gw_set stoppable = gw_set_below(signal->movement_count) & ~signal->always_green & ~signal->unserved;
    int worst = 0;
    for (int p = 0; p < signal->phase_count; p++) {
        gw_set stopped = stoppable & ~signal->phases[p].green;  // all that can wait while p is green
        GW_EACH(m, stopped) {
            int steps = steps_to_serve(signal, timing, m, stopped);
            if (steps > worst) worst = steps;
        }
    }
    int change = gw_change_steps(timing, timing->longest_clearance);
    return worst +
           (change > timing->decision ? change : timing->decision);  // a call may just miss a decision
}

bool gw_guard_check(const gw_signal *signal, const gw_layout *layout, const gw_timing *timing,
                    gw_error *err) {
    if (layout->protocol.service_limit_s == 0) return true;
    int worst = gw_guard_least_limit(signal, timing);
    if (worst <= timing->service_limit) return true;
    return gw_fail(err, GW_BAD_INPUT,
                   "serving every movement in turn can take %g s, more than the limit of %g s; raise "
                   "protocol.service_limit_s in a --config file",
                   worst * layout->step_s, layout->protocol.service_limit_s);
}

static int oldest_call(const gw_calls *calls, gw_set among) {
    int oldest = GW_NONE;
    GW_EACH(m, among) {
        if (oldest == GW_NONE || calls->since_step[m] < calls->since_step[oldest]) oldest = m;
    }
    return oldest;
}

int gw_guard_overdue(const gw_signal *signal, const gw_timing *timing, const gw_calls *calls,
                     const gw_sequencer *proposed) {
    int oldest = oldest_call(calls, calls->waiting);
    gw_set left_waiting = calls->waiting & ~signal->phases[proposed->phase].green;
    if (oldest == GW_NONE || !gw_set_has(left_waiting, oldest)) return GW_NONE;
    gw_set older = 0;
    for (int m = oldest; m != GW_NONE; m = oldest_call(calls, left_waiting & ~older)) {
        int green_step = proposed->ask_step + steps_to_serve(signal, timing, m, older);
        if (green_step > calls->since_step[m] + timing->service_limit) return oldest;
        older |= gw_set_of(m);
    }
    return GW_NONE;
}
