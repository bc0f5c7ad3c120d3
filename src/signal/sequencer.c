#include "signal/sequencer.h"

gw_timing gw_signal_timing(const gw_signal *signal, const gw_layout *layout) {
    const gw_protocol *protocol = &layout->protocol;
    gw_timing timing = {
        .decision = gw_steps_covering(protocol->decision_s, layout->step_s),
        .min_green = gw_steps_covering(protocol->min_green_s, layout->step_s),
        .service_limit = gw_steps_within(protocol->service_limit_s, layout->step_s),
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
    return timing->on_clock ? timing->decision : clearance_steps + timing->min_green;
}

gw_sequencer gw_sequencer_start(const gw_timing *timing) {
    return (gw_sequencer){.ask_step = timing->on_clock ? 0 : timing->min_green};
}

static gw_set movements_to_clear(const gw_signal *signal, const gw_phase *from, const gw_phase *to) {
    gw_set cleared = from->green & ~to->green;
    GW_EACH(m, from->green & ~from->permissive & to->permissive) {
        bool free_right = gw_set_has(signal->always_green, m) && signal->movements[m].turn == GW_TURN_RIGHT;
        if (!free_right) cleared |= gw_set_of(m);
    }
    // The yellow trap: a driver waiting to turn left takes a yellow to mean that oncoming traffic stops too.
    gw_set oncoming = 0;
    GW_EACH(m, cleared) {
        if (signal->movements[m].turn == GW_TURN_LEFT)
            oncoming |= signal->movements[m].yields_to & from->green;
    }
    return cleared | oncoming;
}

gw_sequencer gw_sequencer_choose(const gw_sequencer *now, int phase, const gw_signal *signal,
                                 const gw_layout *layout, const gw_timing *timing) {
    int step = now->ask_step;
    gw_sequencer next = *now;
    next.ask_step = step + timing->decision;
    if (phase == now->phase) return next;

    const gw_phase *from = &signal->phases[now->phase];
    const gw_phase *to = &signal->phases[phase];
    bool as_needed = layout->protocol.clearance == GW_CLEAR_YELLOW_RED;
    gw_set cleared = as_needed ? movements_to_clear(signal, from, to)
                               : from->green & ~(to->green & signal->clearance_green);
    bool waits = cleared || !as_needed;
    next.phase = phase;
    next.change = (gw_display){from->green & ~cleared, cleared, from->permissive & ~cleared};
    next.red_step = step + (waits ? gw_steps_covering(from->yellow_s, layout->step_s) : 0);
    next.green_step = next.red_step + (waits ? gw_steps_covering(from->all_red_s, layout->step_s) : 0);
    next.ask_step = step + gw_change_steps(timing, next.green_step - step);
    return next;
}

gw_display gw_sequencer_display(const gw_sequencer *sequencer, const gw_signal *signal, int step) {
    const gw_phase *phase = &signal->phases[sequencer->phase];
    if (step >= sequencer->green_step)
        return (gw_display){.green = phase->green, .permissive = phase->permissive};
    gw_display display = sequencer->change;
    if (step >= sequencer->red_step) display.yellow = 0;
    return display;
}
