#include "signal/guard.h"

#include <limits.h>
#include <math.h>

#include "base/least.h"
#include "base/memory.h"
#include "signal/limits.h"

// ---- Time and calls ----

void gw_guard_call(gw_guard *guard, gw_set movements, int since_step) {
    gw_set placed = guard->timing.takes_calls ? movements & guard->stopped & ~guard->calls.waiting : 0;
    GW_EACH(m, placed) guard->calls.since_step[m] = since_step;
    guard->calls.waiting |= placed;
    guard->confirmed &= ~placed;
}

void gw_guard_drop_calls(gw_guard *guard, gw_set movements) {
    guard->calls.waiting &= ~movements | guard->recalled;
}

static gw_set vehicle_movements(const gw_signal *signal, gw_set phases) {
    gw_set movements = 0;
    GW_EACH(p, phases & gw_set_below(signal->phase_count)) movements |= signal->phases[p].movements;
    return movements & ~signal->walks;
}

void gw_guard_recall(gw_guard *guard, gw_set phases) {
    const gw_signal *signal = guard->signal;
    guard->recalled =
        (signal->walks & ~signal->button_walks) | vehicle_movements(signal, phases | signal->recalled_phases);
    gw_guard_call(guard, guard->recalled, guard->step);
}

void gw_guard_confirm(gw_guard *guard, int movement, int since_step) {
    guard->calls.since_step[movement] = gw_most(guard->calls.since_step[movement], since_step);
    guard->confirmed |= gw_set_of(movement);
}

gw_set gw_guard_summons(const gw_guard *guard) {
    const gw_signal *signal = guard->signal;
    if (!(signal->button_walks | signal->recalled_phases)) return 0;
    return guard->calls.waiting & (signal->button_walks | vehicle_movements(signal, signal->recalled_phases));
}

static void note_display(gw_guard *guard, int step) {
    const gw_signal *signal = guard->signal;
    guard->stopped =
        gw_set_below(signal->movement_count) & ~signal->unserved & ~gw_guard_display(guard, step).green;
    guard->calls.waiting &= guard->stopped;
    gw_guard_call(guard, guard->recalled, step);
}

void gw_guard_advance(gw_guard *guard, int step) {
    if (step <= guard->step) return;
    gw_sequencer *sequencer = &guard->sequencer;
    int turns[] = {sequencer->change_step, sequencer->yellow_step, sequencer->green_step};
    for (size_t i = 0; i < GW_COUNT(turns); i++) {
        if (turns[i] >= guard->step && turns[i] < step) note_display(guard, turns[i]);
    }
    guard->step = step;
    if (sequencer->ask_step < step) sequencer->ask_step = step;
}

// ---- Starting ----

bool gw_guard_start(gw_guard *guard, const gw_layout *layout, int signal, gw_error *err) {
    *guard = (gw_guard){.layout = layout, .signal = &layout->signals[signal], .ended_phase = GW_NONE};
    guard->timing = gw_signal_timing(guard->signal, layout);
    guard->sequencer = gw_sequencer_start(guard->signal, &guard->timing);
    gw_guard_recall(guard, 0);
    return gw_check_limits(guard->signal, layout, &guard->timing, err) ||
           gw_fail_within(err, "junction \"%s\"", guard->signal->name);
}

void gw_guard_resume(gw_guard *guard, int step, gw_found_display found) {
    const gw_timing *timing = &guard->timing;
    int phase = found.phase == GW_NONE ? guard->signal->first_phase : found.phase;
    gw_sequencer next = {.phase = phase, .change_step = step};
    if (found.state == GW_FOUND_GREEN) {
        next.yellow_step = next.red_step = next.green_step = step - found.green_steps;
        // A button may have started its walk a moment ago.
        bool late_walk = guard->signal->phases[phase].green & guard->signal->button_walks;
        next.ask_step = (late_walk ? step : next.green_step) + timing->minimums[phase];
    } else {
        next.yellow_step = step + (found.state == GW_FOUND_UNKNOWN ? timing->longest_minimum : 0);
        next.red_step = next.yellow_step + timing->longest_yellow;
        int clearance = timing->longest_yellow + timing->longest_all_red;
        next.green_step = next.yellow_step + gw_most(clearance, timing->longest_clearance);
        next.ask_step = next.green_step + timing->minimums[phase];
    }
    if (next.ask_step < step) next.ask_step = step;
    GW_EACH(m, guard->calls.waiting) {
        if (guard->calls.since_step[m] > step) guard->calls.since_step[m] = step;
    }
    guard->sequencer = next;
    guard->step = step;
    guard->ended_phase = GW_NONE;
    note_display(guard, step);
}

// ---- The maximum green ----

static int oldest_conflicting_call(const gw_guard *guard) {
    return gw_oldest_call(&guard->calls,
                          guard->calls.waiting & ~guard->signal->phases[guard->sequencer.phase].green);
}

// The last step at which a change can begin, for the yellow to come within the maximum.
static int max_out_step(const gw_guard *guard, const gw_sequencer *green) {
    const gw_phase *phase = &guard->signal->phases[green->phase];
    int call = phase->max_green_s > 0 ? oldest_conflicting_call(guard) : GW_NONE;
    if (call == GW_NONE) return INT_MAX;
    return gw_most(guard->calls.since_step[call], green->green_step) +
           gw_steps_within(phase->max_green_s, guard->layout->step_s) -
           gw_lead_steps(guard->signal, phase, gw_sequencer_green(green, guard->signal), guard->layout);
}

// ---- Decisions ----

// If the choice keeps a green past its maximum, the next decision is not after this one.
static gw_sequencer after_choosing(const gw_guard *guard, int phase) {
    const gw_sequencer *now = &guard->sequencer;
    gw_sequencer next = gw_sequencer_choose_for(now, phase, guard->calls.waiting, guard->signal,
                                                guard->layout, &guard->timing);
    int last_step = phase == now->phase ? max_out_step(guard, &next) : INT_MAX;
    if (last_step < next.ask_step)
        next.ask_step = next.dark_walks == now->dark_walks ? last_step : now->ask_step;  // a walk is not cut
    return next;
}

// The phases that the order lets come next, and the last of them.
static gw_set phases_in_reach(const gw_guard *guard, int *furthest) {
    const gw_signal *signal = guard->signal;
    gw_set reach = 0;
    int now = guard->sequencer.phase, p = now;
    do {
        p = signal->phases[p].next;
        reach |= gw_set_of(p);
    } while (signal->skips_uncalled && !(signal->phases[p].green & guard->calls.waiting) &&
             !gw_set_has(reach, signal->phases[p].next) && signal->phases[p].next != now);
    *furthest = p;
    return reach;
}

static gw_override forced_by(const gw_guard *guard, gw_override_cause cause, int movement, double limit_s) {
    return (gw_override){cause, movement,
                         (guard->step - guard->calls.since_step[movement]) * guard->layout->step_s, limit_s,
                         gw_set_has(guard->recalled & ~guard->confirmed, movement)};
}

// Most decisions are far from any limit.
static bool is_unhurried(const gw_guard *guard) {
    return !guard->calls.waiting ||
           (guard->signal->phases[guard->sequencer.phase].max_green_s == 0 &&
            gw_calls_can_wait(guard->signal, &guard->timing, &guard->calls, guard->sequencer.ask_step));
}

gw_override gw_guard_judge(const gw_guard *guard, int chosen) {
    const gw_signal *signal = guard->signal;
    if (signal->ordered_phases && chosen != guard->sequencer.phase) {
        int furthest;
        bool in_reach = gw_set_has(phases_in_reach(guard, &furthest), chosen);
        return in_reach ? (gw_override){0} : (gw_override){.cause = GW_OVERRIDE_ORDER, .movement = GW_NONE};
    }
    if (is_unhurried(guard)) return (gw_override){0};
    gw_sequencer proposed = after_choosing(guard, chosen);
    if (proposed.ask_step <= guard->step) {
        return forced_by(guard, GW_OVERRIDE_MAX_GREEN, oldest_conflicting_call(guard),
                         signal->phases[chosen].max_green_s);
    }
    int overdue = gw_overdue_call(signal, guard->layout, &guard->timing, &guard->calls, &proposed);
    if (overdue == GW_NONE) return (gw_override){0};
    return forced_by(guard, GW_OVERRIDE_SERVICE_LIMIT, overdue,
                     guard->timing.service_limit * guard->layout->step_s);
}

static gw_set standing_among(const gw_guard *guard, gw_set phases) {
    GW_EACH(p, phases) {
        if (gw_guard_judge(guard, p).cause != GW_NOT_OVERRIDDEN) phases &= ~gw_set_of(p);
    }
    return phases;
}

gw_set gw_guard_allowed(const gw_guard *guard) {
    if (!guard->signal->ordered_phases && is_unhurried(guard))
        return gw_set_below(guard->signal->phase_count);
    gw_set allowed = standing_among(guard, gw_set_below(guard->signal->phase_count));
    // Only decisions that came late can leave a maximum and the service limit at odds.
    return allowed ? allowed : guard->signal->movements[oldest_conflicting_call(guard)].phases;
}

static int best_of(const double *scores, gw_set phases) {
    return scores ? gw_best_phase(scores, phases) : gw_set_next(phases, 0);
}

// Heads for the wanted phase, as far as the order lets it.
static int substitute_in_order(const gw_guard *guard, int chosen, const double *scores) {
    gw_set ordered = guard->signal->ordered_phases;
    int furthest;
    phases_in_reach(guard, &furthest);
    if (gw_set_has(ordered, chosen) || !scores) return furthest;
    int wanted = gw_best_phase(scores, ordered);
    return standing_among(guard, gw_set_of(wanted)) ? wanted : furthest;
}

int gw_guard_substitute(const gw_guard *guard, const gw_override *override, int chosen,
                        const double *scores) {
    const gw_signal *signal = guard->signal;
    if (override->cause == GW_NOT_OVERRIDDEN) return chosen;
    if (signal->ordered_phases) return substitute_in_order(guard, chosen, scores);
    gw_set called =
        override->cause == GW_OVERRIDE_MAX_GREEN ? guard->calls.waiting : gw_set_of(override->movement);
    gw_set serving = 0;
    GW_EACH(m, called) serving |= signal->movements[m].phases;
    serving = standing_among(guard, serving);
    return best_of(scores, serving ? serving : gw_guard_allowed(guard));
}

void gw_guard_choose(gw_guard *guard, int phase, gw_override_cause cause) {
    int now = guard->sequencer.phase;
    if (phase != now) {
        bool at_maximum =
            guard->signal->phases[now].max_green_s > 0 && after_choosing(guard, now).ask_step <= guard->step;
        guard->ended_phase = now;
        guard->ending = at_maximum                           ? GW_ENDED_AT_MAXIMUM
                        : cause == GW_OVERRIDE_SERVICE_LIMIT ? GW_ENDED_BY_FORCE
                                                             : GW_ENDED_BY_CHOICE;
    }
    guard->sequencer = after_choosing(guard, phase);
}

void gw_guard_follow(gw_guard *guard, int step, const gw_sequencer *planned) {
    gw_guard_advance(guard, step);
    if (step > 0 && planned->phase != guard->sequencer.phase) {
        guard->ended_phase = guard->sequencer.phase;
        guard->ending = GW_ENDED_BY_FORCE;
    }
    guard->sequencer = *planned;
    note_display(guard, step);
}

const char *gw_override_name(gw_override_cause cause) {
    static const char *const names[] = {"none", "service_limit", "max_green", "order"};
    return names[cause];
}

void gw_override_explain(gw_text *text, const gw_override *override, const gw_signal *signal, int chosen,
                         int phase) {
    const char *refused = signal->phases[chosen].name;
    gw_text_addf(text, "The guard put %s in place of %s: ", signal->phases[phase].name, refused);
    if (override->cause == GW_OVERRIDE_ORDER) {
        gw_text_addf(text, "%s is not %s the fixed order.", refused,
                     gw_set_has(signal->ordered_phases, chosen) ? "next in" : "part of");
        return;
    }
    gw_text_addf(text,
                 override->by_recall ? "%s is on recall and has had no green for %g s, and "
                                     : "%s has waited %g s at red, and ",
                 signal->movements[override->movement].name, override->waited_s);
    if (override->cause == GW_OVERRIDE_MAX_GREEN) {
        gw_text_addf(text, "%s cannot stay green within its maximum of %g s.", refused, override->limit_s);
    } else {
        gw_text_addf(text, "%s must be served within %g s.",
                     override->by_recall ? "every call" : "all that wait", override->limit_s);
    }
}

// ---- The schedule ----

// Keeps the green in a copy for as long as that is allowed.
static double latest_end_in_s(const gw_guard *guard) {
    gw_guard trial = *guard;
    int phase = guard->sequencer.phase;
    gw_guard_advance(&trial, trial.sequencer.ask_step);
    bool limited = guard->timing.service_limit > 0 || guard->signal->phases[phase].max_green_s > 0;
    if (!limited || oldest_conflicting_call(&trial) == GW_NONE) return INFINITY;
    while (gw_guard_judge(&trial, phase).cause == GW_NOT_OVERRIDDEN) {
        gw_guard_choose(&trial, phase, GW_NOT_OVERRIDDEN);
        gw_guard_advance(&trial, trial.sequencer.ask_step);
    }
    return (trial.step - guard->step) * guard->layout->step_s;
}

static double time_until_s(const gw_guard *guard, int step) {
    return step > guard->step ? (step - guard->step) * guard->layout->step_s : 0;
}

// What is still to come of the time between two steps.
static double time_left_s(const gw_guard *guard, int from_step, int to_step) {
    return from_step > guard->step ? (to_step - from_step) * guard->layout->step_s
                                   : time_until_s(guard, to_step);
}

gw_schedule gw_guard_schedule(const gw_guard *guard) {
    const gw_sequencer *sequencer = &guard->sequencer;
    const gw_signal *signal = guard->signal;
    gw_set walks = gw_sequencer_green(sequencer, signal) & signal->walks;
    gw_set clearing = guard->step < sequencer->green_step ? sequencer->ended_walks : 0;
    return (gw_schedule){
        .phase = sequencer->phase,
        .lead_s = time_until_s(guard, sequencer->yellow_step),
        .yellow_s = time_left_s(guard, sequencer->yellow_step, sequencer->red_step),
        .all_red_s = time_left_s(guard, sequencer->red_step, sequencer->green_step),
        .green_in_s = time_until_s(guard, sequencer->green_step),
        .earliest_end_in_s = time_until_s(guard, sequencer->ask_step),
        .latest_end_in_s = latest_end_in_s(guard),
        .walks = walks,
        .walk_s = gw_walk_steps(signal, walks, guard->layout) * guard->layout->step_s,
        .clearing_walks = clearing,
        .walk_clearance_s =
            clearing ? time_until_s(guard, sequencer->change_step +
                                               gw_walk_clearance_steps(signal, clearing, guard->layout))
                     : 0,
    };
}
