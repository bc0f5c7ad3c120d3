#include "signal/sequencer.h"

#include <math.h>

int gw_walk_clearance_steps(const gw_signal *signal, gw_set ended, const gw_layout *layout) {
    int longest = 0;
    GW_EACH(m, ended & signal->cleared_walks) {
        int steps = gw_steps_covering(signal->walk_clearances_s[m], layout->step_s);
        if (steps > longest) longest = steps;
    }
    return longest;
}

gw_timing gw_signal_timing(const gw_signal *signal, const gw_layout *layout) {
    const gw_protocol *protocol = &layout->protocol;
    gw_timing timing = {
        .decision = gw_steps_covering(protocol->decision_s, layout->step_s),
        .min_green = gw_steps_covering(protocol->min_green_s, layout->step_s),
        .min_walk = gw_steps_covering(
            fmax(protocol->min_green_s, signal->cleared_walks ? protocol->min_walk_s : 0), layout->step_s),
        .longest_clearance = gw_walk_clearance_steps(signal, ~signal->always_green, layout),
        .service_limit =
            gw_steps_within(fmax(protocol->service_limit_s, signal->raised_limit_s), layout->step_s),
        .on_clock = protocol->asking == GW_ASK_ON_CLOCK,
    };
    for (int p = 0; p < signal->phase_count; p++) {
        int steps =
            gw_steps_covering(signal->phases[p].yellow_s + signal->phases[p].all_red_s, layout->step_s);
        if (steps > timing.longest_clearance) timing.longest_clearance = steps;
    }
    return timing;
}

int gw_change_steps(const gw_timing *timing, int clearance_steps) {
    return timing->on_clock ? timing->decision : clearance_steps + timing->min_walk;
}

gw_sequencer gw_sequencer_start(const gw_timing *timing) {
    return (gw_sequencer){.ask_step = timing->on_clock ? 0 : timing->min_walk};
}

// The yellow trap: a driver waiting to turn left takes a yellow to mean that oncoming traffic stops too.
static gw_set oncoming_traffic(const gw_signal *signal, const gw_phase *from, gw_set cleared) {
    gw_set oncoming = 0;
    GW_EACH(m, cleared & from->permissive) {
        if (signal->movements[m].turn == GW_TURN_LEFT) oncoming |= signal->movements[m].yields_to;
    }
    return oncoming & from->green & ~signal->walks;
}

// Those that get a yellow, which walks do not.
static gw_set movements_to_clear(const gw_signal *signal, const gw_phase *from, const gw_phase *to) {
    gw_set cleared = from->green & ~to->green;
    GW_EACH(m, from->green & ~from->permissive & to->permissive) {
        bool free_right = gw_set_has(signal->always_green, m) && signal->movements[m].turn == GW_TURN_RIGHT;
        if (!free_right) cleared |= gw_set_of(m);
    }
    for (gw_set added = cleared; added; cleared |= added)
        added = oncoming_traffic(signal, from, added) & ~cleared;
    return cleared & ~signal->cleared_walks;
}

gw_sequencer gw_sequencer_choose(const gw_sequencer *now, int phase, const gw_signal *signal,
                                 const gw_layout *layout, const gw_timing *timing) {
    int step = now->ask_step;
    gw_sequencer next = *now;
    next.ask_step = step + timing->decision;
    if (phase == now->phase) return next;

    const gw_phase *from = &signal->phases[now->phase], *to = &signal->phases[phase];
    bool as_needed = layout->protocol.clearance == GW_CLEAR_YELLOW_RED;
    gw_set cleared = as_needed ? movements_to_clear(signal, from, to)
                               : from->green & ~(to->green & signal->clearance_green);
    gw_set lead = from->green & ~(signal->cleared_walks & ~to->green);
    next.phase = phase;
    next.lead = (gw_display){.green = lead, .permissive = from->permissive & lead};
    next.change = (gw_display){lead & ~cleared, cleared, next.lead.permissive & ~cleared};

    // Traffic runs on beside a walk that is clearing, and its own clearance ends with the walk's.
    bool waits = cleared || !as_needed;
    int yellow = waits ? gw_steps_covering(from->yellow_s, layout->step_s) : 0;
    int all_red = waits ? gw_steps_covering(from->all_red_s, layout->step_s) : 0;
    int walk = gw_walk_clearance_steps(signal, from->green & ~lead, layout);
    next.green_step = step + (walk > yellow + all_red ? walk : yellow + all_red);
    next.red_step = next.green_step - all_red;
    next.yellow_step = next.red_step - yellow;
    bool starts_walk = to->green & ~from->green & signal->cleared_walks;
    if (!timing->on_clock)
        next.ask_step = next.green_step + (starts_walk ? timing->min_walk : timing->min_green);
    return next;
}

gw_display gw_sequencer_display(const gw_sequencer *sequencer, const gw_signal *signal, int step) {
    const gw_phase *phase = &signal->phases[sequencer->phase];
    if (step >= sequencer->green_step)
        return (gw_display){.green = phase->green, .permissive = phase->permissive};
    if (step < sequencer->yellow_step) return sequencer->lead;
    gw_display display = sequencer->change;
    if (step >= sequencer->red_step) display.yellow = 0;
    return display;
}
