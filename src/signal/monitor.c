#include "signal/monitor.h"

#include <math.h>

#include "base/least.h"
#include "signal/permitted.h"

// As in a NEMA malfunction management unit, this holds whatever the signal's timings say.
static const double LEAST_YELLOW_S = 2.7;

static gw_set fault_if(bool happened, gw_fault fault) {
    return happened ? gw_set_of((int)fault) : 0;
}

static bool any_shorter(const gw_monitor *monitor, gw_set movements, int step, int steps) {
    GW_EACH(m, movements) {
        if (step - monitor->since_step[m] < steps) return true;
    }
    return false;
}

static gw_phase owed_by_no_phase(const gw_signal *signal) {
    gw_phase owed = {.min_green_s = INFINITY};
    for (const gw_phase *phase = signal->phases; phase < signal->phases + signal->phase_count; phase++) {
        owed.yellow_s = fmax(owed.yellow_s, phase->yellow_s);
        owed.all_red_s = fmax(owed.all_red_s, phase->all_red_s);
        owed.min_green_s = fmin(owed.min_green_s, phase->min_green_s);
    }
    return owed;
}

// Of the phase on display, or the least of several that differ only in their walks. A display that is no
// phase owes the longest clearance of all. Returns the minimum green.
static int note_times_owed(gw_monitor *monitor, const gw_signal *signal, const gw_layout *layout) {
    gw_phase least = {.yellow_s = INFINITY, .all_red_s = INFINITY, .min_green_s = INFINITY};
    for (const gw_phase *phase = signal->phases; phase < signal->phases + signal->phase_count; phase++) {
        gw_set difference =
            (phase->green ^ monitor->shown.green) | (phase->permissive ^ monitor->shown.permissive);
        if (difference & ~signal->cleared_walks) continue;
        least.yellow_s = fmin(least.yellow_s, phase->yellow_s);
        least.all_red_s = fmin(least.all_red_s, phase->all_red_s);
        least.min_green_s = fmin(least.min_green_s, phase->min_green_s);
    }
    gw_phase owed = isinf(least.yellow_s) ? owed_by_no_phase(signal) : least;
    double floor_s = layout->protocol.clearance == GW_CLEAR_YELLOW_RED ? LEAST_YELLOW_S : 0;
    monitor->yellow_steps = gw_steps_covering(fmax(owed.yellow_s, floor_s), layout->step_s);
    monitor->all_red_steps = gw_steps_covering(owed.all_red_s, layout->step_s);
    return gw_steps_covering(owed.min_green_s, layout->step_s);
}

static gw_set turning_faults(gw_display before, gw_display after, const gw_signal *signal, bool stated) {
    gw_set faults = 0;
    GW_EACH(m, before.green & ~signal->walks) {
        const gw_signal_movement *movement = &signal->movements[m];
        gw_set foes_before = movement->yields_to & before.green & ~signal->walks,
               foes_after = movement->yields_to & after.green;
        bool free_right = movement->turn == GW_TURN_RIGHT && gw_set_has(signal->always_green, m);
        bool was_protected = !gw_set_has(before.permissive, m);
        if (gw_set_has(after.green, m)) {
            bool gives_way = stated ? gw_set_has(after.permissive, m) : foes_after != 0;
            faults |= fault_if(!free_right && was_protected && gives_way, GW_FAULT_LOST_PROTECTION);
        } else {
            faults |= fault_if(movement->turn == GW_TURN_LEFT && !was_protected && (foes_before & foes_after),
                               GW_FAULT_YELLOW_TRAP);
        }
    }
    return faults;
}

static gw_set walking_faults(gw_monitor *monitor, gw_display display, int step, const gw_signal *signal,
                             const gw_layout *layout) {
    gw_display before = monitor->shown;
    bool cut_short = false;
    GW_EACH(m, before.green & ~display.green & signal->cleared_walks) {
        cut_short |= step - monitor->since_step[m] < gw_steps_covering(signal->walks_s[m], layout->step_s);
        int clear_step = step + gw_steps_covering(signal->walk_clearances_s[m], layout->step_s);
        monitor->walks_clear_step = gw_most(monitor->walks_clear_step, clear_step);
    }
    gw_set gained = display.green & (~before.green | (before.permissive & ~display.permissive));
    return fault_if(cut_short, GW_FAULT_SHORT_GREEN) |
           fault_if(gained && step < monitor->walks_clear_step, GW_FAULT_WALK_NOT_CLEAR);
}

static gw_set head_faults(gw_display display, gw_set red, const gw_signal *signal) {
    gw_set going = display.green | display.yellow;
    return fault_if((gw_set_below(signal->movement_count) & ~going & ~red) != 0, GW_FAULT_DARK_HEAD) |
           fault_if((display.green & display.yellow) || (going & red), GW_FAULT_TWO_COLOURS);
}

gw_set gw_monitor_watch_lamps(gw_monitor *monitor, gw_display display, gw_set red, int step,
                              const gw_signal *signal, const gw_layout *layout) {
    gw_display before = monitor->shown;
    gw_set ended_green = before.green & ~display.green & ~signal->cleared_walks;
    gw_set began_green = step > 0 ? display.green & ~before.green : 0;  // a run may open with a change
    gw_set ended_yellow = before.yellow & ~display.yellow, skipped_yellow = ended_green & ~display.yellow;
    int min_green = ended_green ? note_times_owed(monitor, signal, layout) : 0;
    if (ended_yellow || skipped_yellow) monitor->clear_step = step + monitor->all_red_steps;
    bool is_clear = !display.yellow && step >= monitor->clear_step;

    gw_set faults =
        head_faults(display, red, signal) |
        fault_if(gw_forbidden_pair(signal, display).first != GW_NONE, GW_FAULT_CONFLICT) |
        fault_if(any_shorter(monitor, ended_green, step, min_green), GW_FAULT_SHORT_GREEN) |
        fault_if(skipped_yellow && monitor->yellow_steps > 0, GW_FAULT_SHORT_YELLOW) |
        fault_if(any_shorter(monitor, ended_yellow, step, monitor->yellow_steps), GW_FAULT_SHORT_YELLOW) |
        fault_if(began_green && !is_clear, GW_FAULT_SHORT_ALL_RED);
    if (layout->protocol.clearance == GW_CLEAR_YELLOW_RED) {
        gw_set began_arrow = before.permissive & display.green & ~display.permissive;
        faults |= turning_faults(before, display, signal, layout->network->stated) |
                  fault_if(began_arrow && !is_clear, GW_FAULT_SHORT_ALL_RED);
    }
    if (signal->cleared_walks) faults |= walking_faults(monitor, display, step, signal, layout);

    GW_EACH(m, (before.green ^ display.green) | (before.yellow ^ display.yellow))
    monitor->since_step[m] = step;
    monitor->shown = display;
    if (faults && !monitor->faults) {
        monitor->faults = faults;
        monitor->fault_step = step;
    }
    return faults;
}

gw_set gw_monitor_watch(gw_monitor *monitor, gw_display display, int step, const gw_signal *signal,
                        const gw_layout *layout) {
    return gw_monitor_watch_lamps(monitor, display, ~(display.green | display.yellow), step, signal, layout);
}

void gw_add_faults(gw_text *text, gw_set faults) {
    static const char *const words[GW_FAULT_COUNT] = {
        [GW_FAULT_CONFLICT] = "a conflict",
        [GW_FAULT_SHORT_GREEN] = "a short green or walk",
        [GW_FAULT_SHORT_YELLOW] = "a short or skipped yellow",
        [GW_FAULT_SHORT_ALL_RED] = "a short all-red",
        [GW_FAULT_LOST_PROTECTION] = "protection lost without a clearance",
        [GW_FAULT_YELLOW_TRAP] = "a yellow trap",
        [GW_FAULT_WALK_NOT_CLEAR] = "a short pedestrian clearance",
        [GW_FAULT_DARK_HEAD] = "a dark head",
        [GW_FAULT_TWO_COLOURS] = "two colours on one head",
    };
    GW_EACH(fault, faults)
    gw_text_addf(text, "%s%s", fault == gw_set_next(faults, 0) ? "" : ", ", words[fault]);
}

int gw_monitor_late_calls(const gw_calls *calls, int steps, const gw_timing *timing) {
    if (timing->service_limit == 0) return 0;
    int late = 0;
    GW_EACH(m, calls->waiting) late += steps - calls->since_step[m] == timing->service_limit + 1;
    return late;
}
