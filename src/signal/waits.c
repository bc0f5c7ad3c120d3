// The guard's last resort is to serve the oldest call at every decision or, in a fixed order, to move on at
// every decision. It lets a choice stand only if that policy, begun at the decision after, would still be in
// time, whichever phases it were to pick.
#include "signal/waits.h"

#include "base/least.h"

int gw_oldest_call(const gw_calls *calls, gw_set among) {
    int oldest = GW_NONE;
    GW_EACH(m, among) {
        if (oldest == GW_NONE || calls->since_step[m] < calls->since_step[oldest]) oldest = m;
    }
    return oldest;
}

// All that can wait while a phase is green. Its own walks can, if their buttons were pressed too late.
static gw_set waiting_beside(const gw_signal *signal, int phase) {
    gw_set stopped = ~signal->phases[phase].green | signal->button_walks;
    return stopped & gw_set_below(signal->movement_count) & ~signal->unserved;
}

static gw_worst_wait after_missing_a_decision(gw_worst_wait wait, int change_steps, const gw_timing *timing) {
    wait.decision_steps = gw_most(change_steps, timing->decision);
    wait.steps += wait.decision_steps;
    return wait;
}

// ---- In any order ----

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

// The `count` longest minimums among `phases`, added up.
static int longest_minimums(const gw_timing *timing, gw_set phases, int count) {
    if (timing->on_clock) return count * (timing->decision - timing->longest_clearance);
    if (timing->even_minimums) return count * timing->longest_minimum;
    int total = 0;
    for (int longest; count > 0 && (longest = gw_set_next(phases, 0)) >= 0; count--) {
        GW_EACH(p, phases) longest = timing->minimums[p] > timing->minimums[longest] ? p : longest;
        total += timing->minimums[longest];
        phases &= ~gw_set_of(longest);
    }
    return total;
}

// From a decision until movement m is green, if the `older` calls are served first. Each change before m's
// serves at least one of them, by a phase that has not yet run and does not serve m.
static gw_worst_wait wait_behind(const gw_signal *signal, const gw_timing *timing, int m, gw_set older) {
    gw_set phases = 0, delaying = 0;
    GW_EACH(other, older) {
        gw_set without_m = signal->movements[other].phases & ~signal->movements[m].phases;
        phases |= without_m;
        if (without_m) delaying |= gw_set_of(other);
    }
    gw_worst_wait wait = {.movement = m, .phases_first = gw_set_size(distinct_movements(signal, delaying))};
    if (gw_set_size(phases) < wait.phases_first) wait.phases_first = gw_set_size(phases);
    wait.green_steps = longest_minimums(timing, phases, wait.phases_first);
    wait.clearance_steps = (wait.phases_first + 1) * timing->longest_clearance;
    wait.steps = wait.green_steps + wait.clearance_steps;
    return wait;
}

static gw_worst_wait worst_in_any_order(const gw_signal *signal, const gw_timing *timing) {
    gw_worst_wait worst = {0};
    for (int p = 0; p < signal->phase_count; p++) {
        gw_set stopped = waiting_beside(signal, p);
        GW_EACH(m, stopped) {
            gw_worst_wait wait = wait_behind(signal, timing, m, stopped);
            if (wait.steps > worst.steps) worst = wait;
        }
    }
    return after_missing_a_decision(worst, gw_change_steps(timing, timing->longest_clearance), timing);
}

// No less than wait_behind, for any movement with that many older calls.
static int most_wait_steps(const gw_signal *signal, const gw_timing *timing, int older_count) {
    return gw_least(older_count, signal->phase_count - 1) *
               gw_change_steps(timing, timing->longest_clearance) +
           timing->longest_clearance;
}

static int overdue_in_any_order(const gw_signal *signal, const gw_timing *timing, const gw_calls *calls,
                                gw_set left_waiting, int ask_step) {
    int oldest = gw_oldest_call(calls, calls->waiting);
    if (oldest == GW_NONE || !gw_set_has(left_waiting, oldest)) return GW_NONE;
    gw_set older = 0;
    for (int m = oldest; m != GW_NONE; m = gw_oldest_call(calls, left_waiting & ~older)) {
        int spare_steps = calls->since_step[m] + timing->service_limit - ask_step;
        // A rough bound spares most calls the exact one.
        if (most_wait_steps(signal, timing, gw_set_size(older)) > spare_steps &&
            wait_behind(signal, timing, m, older).steps > spare_steps)
            return oldest;
        older |= gw_set_of(m);
    }
    return GW_NONE;
}

// ---- In a fixed order. Skipping a phase never lengthens a wait, so none is taken to be skipped. ----

static int longest_exit_steps(const gw_signal *signal, const gw_layout *layout, int phase) {
    const gw_phase *from = &signal->phases[phase];
    return gw_most(gw_steps_covering(from->yellow_s + from->all_red_s, layout->step_s),
                   gw_walk_clearance_steps(signal, from->movements, layout));
}

// From a decision in `phase` until the next phase that serves any of `movements` is green.
static gw_worst_wait wait_in_order(const gw_signal *signal, const gw_layout *layout, const gw_timing *timing,
                                   int phase, gw_set movements) {
    gw_worst_wait wait = {0};
    for (;; wait.phases_first++) {
        wait.clearance_steps += longest_exit_steps(signal, layout, phase);
        phase = signal->phases[phase].next;
        if (signal->phases[phase].green & movements) break;
        wait.green_steps += timing->minimums[phase];
    }
    wait.steps = wait.green_steps + wait.clearance_steps;
    return wait;
}

static gw_worst_wait worst_in_order(const gw_signal *signal, const gw_layout *layout,
                                    const gw_timing *timing) {
    gw_worst_wait worst = {0};
    GW_EACH(p, signal->ordered_phases) {
        int entry_steps = 0;
        GW_EACH(before, signal->ordered_phases & ~gw_set_of(p)) {
            if (signal->skips_uncalled || signal->phases[before].next == p)
                entry_steps = gw_most(entry_steps, longest_exit_steps(signal, layout, before));
        }
        GW_EACH(m, waiting_beside(signal, p)) {
            gw_worst_wait wait = wait_in_order(signal, layout, timing, p, gw_set_of(m));
            wait.movement = m;
            wait = after_missing_a_decision(wait, entry_steps + timing->minimums[p], timing);
            if (wait.steps > worst.steps) worst = wait;
        }
    }
    return worst;
}

static int overdue_in_order(const gw_signal *signal, const gw_layout *layout, const gw_timing *timing,
                            const gw_calls *calls, gw_set left_waiting, const gw_sequencer *proposed) {
    for (int phase = proposed->phase, step = proposed->ask_step; left_waiting;) {
        step += longest_exit_steps(signal, layout, phase);
        phase = signal->phases[phase].next;
        int oldest = gw_oldest_call(calls, left_waiting & signal->phases[phase].green);
        if (oldest != GW_NONE && step > calls->since_step[oldest] + timing->service_limit) return oldest;
        left_waiting &= ~signal->phases[phase].green;
        step += timing->minimums[phase];
    }
    return GW_NONE;
}

// ---- Either ----

gw_worst_wait gw_find_worst_wait(const gw_signal *signal, const gw_layout *layout, const gw_timing *timing) {
    return signal->ordered_phases ? worst_in_order(signal, layout, timing)
                                  : worst_in_any_order(signal, timing);
}

bool gw_calls_can_wait(const gw_signal *signal, const gw_timing *timing, const gw_calls *calls,
                       int ask_step) {
    if (!calls->waiting || timing->service_limit == 0) return true;
    if (signal->ordered_phases) return false;
    int latest_step =
        ask_step + gw_most(timing->decision, timing->longest_clearance + timing->longest_minimum);
    return latest_step + most_wait_steps(signal, timing, gw_set_size(calls->waiting) - 1) <=
           calls->since_step[gw_oldest_call(calls, calls->waiting)] + timing->service_limit;
}

int gw_overdue_call(const gw_signal *signal, const gw_layout *layout, const gw_timing *timing,
                    const gw_calls *calls, const gw_sequencer *proposed) {
    gw_set left_waiting = calls->waiting & ~gw_sequencer_green(proposed, signal);
    if (!left_waiting || timing->service_limit == 0) return GW_NONE;
    return signal->ordered_phases
               ? overdue_in_order(signal, layout, timing, calls, left_waiting, proposed)
               : overdue_in_any_order(signal, timing, calls, left_waiting, proposed->ask_step);
}
