#include "signal/cabinet.h"

#include <string.h>

#include "signal/reach.h"

static bool check_timing(const gw_cabinet *cabinet, gw_error *err) {
    const gw_layout *layout = cabinet->layout;
    int shortest_change = cabinet->timing.longest_clearance + cabinet->timing.min_walk;
    if (cabinet->timing.on_clock && cabinet->timing.decision < shortest_change) {
        return gw_fail(err, GW_BAD_INPUT,
                       "a clearance and the minimum green take %g s; raise protocol.decision_s from %g",
                       shortest_change * layout->step_s, layout->protocol.decision_s);
    }
    return gw_guard_check(cabinet->signal, layout, &cabinet->timing, err);
}

bool gw_cabinet_start(gw_cabinet *cabinet, const gw_layout *layout, int signal, gw_error *err) {
    if (layout->sumo && layout->sumo->mesoscopic) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "a controller must see vehicles on lanes, which SUMO's mesoscopic model lacks; remove "
                       "mesosim from the config");
    }
    *cabinet = (gw_cabinet){.layout = layout, .signal = &layout->signals[signal]};
    cabinet->timing = gw_signal_timing(cabinet->signal, layout);
    cabinet->sequencer = gw_sequencer_start(&cabinet->timing);
    return check_timing(cabinet, err) || gw_fail_within(err, "junction \"%s\"", cabinet->signal->name);
}

// The movements that are red, or about to be, and that some phase could serve.
static gw_set stopped_movements(const gw_cabinet *cabinet) {
    const gw_signal *signal = cabinet->signal;
    return gw_set_below(signal->movement_count) & ~signal->unserved & ~cabinet->monitor.shown.green;
}

static void set_calls(gw_cabinet *cabinet, gw_set waiting) {
    cabinet->calls.waiting = waiting;
    cabinet->uncalled_lanes = gw_signal_lanes_of(cabinet->signal, stopped_movements(cabinet) & ~waiting);
}

// ---- Decisions ----

bool gw_cabinet_poll(gw_cabinet *cabinet, int step) {
    if (step != cabinet->sequencer.ask_step) return false;
    if (cabinet->timing.on_clock) return true;
    gw_set in_use = cabinet->occupied_lanes | cabinet->approached_lanes;
    if (gw_signal_lanes_of(cabinet->signal, stopped_movements(cabinet)) & in_use) return true;
    if ((cabinet->calls.waiting & cabinet->signal->walks) &&
        gw_cabinet_overdue(cabinet, cabinet->sequencer.phase) != GW_NONE)
        return true;
    gw_cabinet_choose(cabinet, cabinet->sequencer.phase);
    return false;
}

static gw_sequencer after_choosing(const gw_cabinet *cabinet, int phase) {
    return gw_sequencer_choose(&cabinet->sequencer, phase, cabinet->signal, cabinet->layout,
                               &cabinet->timing);
}

int gw_cabinet_overdue(const gw_cabinet *cabinet, int phase) {
    gw_sequencer proposed = after_choosing(cabinet, phase);
    return gw_guard_overdue(cabinet->signal, &cabinet->timing, &cabinet->calls, &proposed);
}

void gw_cabinet_choose(gw_cabinet *cabinet, int phase) {
    cabinet->sequencer = after_choosing(cabinet, phase);
}

// ---- Lights ----

static void write_lights(gw_traffic *traffic, const gw_signal *signal, gw_display display) {
    uint8_t lights[GW_SET_CAPACITY] = {GW_LIGHT_RED};
    GW_EACH(m, display.yellow) lights[m] = GW_LIGHT_YELLOW;
    GW_EACH(m, display.green)
    lights[m] = gw_set_has(display.permissive, m) ? GW_LIGHT_PERMISSIVE : GW_LIGHT_GREEN;
    gw_traffic_set_lights(traffic, signal->network_junction, lights);
}

// Nobody is detected at a crossing, so each is called as soon as it is red.
static gw_set recall_walks(gw_cabinet *cabinet, int step) {
    if (cabinet->timing.service_limit == 0) return 0;
    gw_set called = cabinet->signal->walks & stopped_movements(cabinet) & ~cabinet->calls.waiting;
    GW_EACH(m, called) cabinet->calls.since_step[m] = step;
    return called;
}

void gw_cabinet_show(gw_cabinet *cabinet, gw_traffic *traffic, int step) {
    const gw_signal *signal = cabinet->signal;
    if (step > cabinet->sequencer.green_step) return;
    gw_display wanted = gw_sequencer_display(&cabinet->sequencer, signal, step),
               shown = cabinet->monitor.shown;
    if (step > 0 && memcmp(&wanted, &shown, sizeof shown) == 0) return;
    write_lights(traffic, signal, wanted);
    shown = gw_display_of(gw_traffic_lights(traffic, signal->network_junction), signal->movement_count);
    cabinet->violations +=
        gw_set_size(gw_monitor_watch(&cabinet->monitor, shown, step, signal, cabinet->layout));
    set_calls(cabinet, (cabinet->calls.waiting & ~shown.green) | recall_walks(cabinet, step));
}

// ---- Detectors ----

gw_vehicles gw_stretch_vehicles(const gw_stretch *stretch, const gw_traffic *traffic) {
    return stretch->network_lane != GW_NONE ? gw_traffic_on_lane(traffic, stretch->network_lane)
                                            : gw_traffic_on_link(traffic, stretch->network_link);
}

static bool ends_in_short_lanes(const gw_approach *approach) {
    return approach->stretch_count > 0 && approach->stretches[0].end_m < GW_SHORT_LANE_M;
}

// Whether a lane's detector finds a vehicle, or with `stopped` one that has stopped. On a very short lane it
// also covers the last few metres behind it.
static bool detects(const gw_signal *signal, const gw_traffic *traffic, int lane, bool stopped) {
    gw_vehicles vehicles = gw_traffic_on_lane(traffic, signal->lanes[lane].network_lane);
    for (int i = 0; i < vehicles.count; i++) {
        if (!stopped || gw_traffic_may_have_stood(traffic, &vehicles.at[i])) return true;
    }
    const gw_approach *approach = &signal->approaches[signal->lanes[lane].approach];
    if (!ends_in_short_lanes(approach)) return false;
    for (int i = 0; i < approach->stretch_count && approach->stretches[i].end_m < GW_STOP_LINE_ZONE_M; i++) {
        const gw_stretch *stretch = &approach->stretches[i];
        vehicles = gw_stretch_vehicles(stretch, traffic);
        if (gw_set_has(stretch->lanes, lane) && vehicles.count > 0 &&
            stretch->start_m - vehicles.at[0].position_m < GW_STOP_LINE_ZONE_M &&
            (!stopped || gw_traffic_may_have_stood(traffic, vehicles.at))) {
            return true;
        }
    }
    return false;
}

void gw_cabinet_count(gw_cabinet *cabinet, const gw_traffic *traffic, int lane) {
    const gw_signal *signal = cabinet->signal;
    cabinet->occupied_lanes |= gw_set_of(lane);
    if (detects(signal, traffic, lane, false)) return;
    cabinet->occupied_lanes &= ~gw_set_of(lane);
    // A call from a shared lane lapses if the lane empties on another movement's green.
    GW_EACH(m, cabinet->calls.waiting & signal->lanes[lane].movements) {
        if (!(signal->movements[m].lanes & cabinet->occupied_lanes))
            set_calls(cabinet, cabinet->calls.waiting & ~gw_set_of(m));
    }
}

// No lane event tells of these vehicles.
static void look_behind(gw_cabinet *cabinet, const gw_traffic *traffic, bool decision_due) {
    const gw_signal *signal = cabinet->signal;
    cabinet->approached_lanes = 0;
    for (int a = 0; a < signal->approach_count; a++) {
        const gw_approach *approach = &signal->approaches[a];
        if (ends_in_short_lanes(approach)) GW_EACH(l, approach->lanes) gw_cabinet_count(cabinet, traffic, l);
        for (int i = 0; decision_due && i < approach->stretch_count; i++) {
            if (gw_stretch_vehicles(&approach->stretches[i], traffic).count > 0)
                cabinet->approached_lanes |= approach->stretches[i].lanes;
        }
    }
}

void gw_cabinet_detect(gw_cabinet *cabinet, const gw_traffic *traffic, int steps) {
    int unseen_since = cabinet->detected_steps;  // a stop that is new may have begun as early as this
    cabinet->detected_steps = steps;
    if (cabinet->signal->reaches_back) look_behind(cabinet, traffic, steps == cabinet->sequencer.ask_step);
    if (cabinet->timing.service_limit == 0) return;
    gw_set watched = cabinet->uncalled_lanes & cabinet->occupied_lanes;
    GW_EACH(l, watched) {
        const gw_signal_lane *lane = &cabinet->signal->lanes[l];
        if (!detects(cabinet->signal, traffic, l, true)) continue;
        gw_set called = lane->movements & stopped_movements(cabinet) & ~cabinet->calls.waiting;
        GW_EACH(m, called) cabinet->calls.since_step[m] = unseen_since;
        set_calls(cabinet, cabinet->calls.waiting | called);
    }
    gw_cabinet_count_late_calls(cabinet, steps);
}

void gw_cabinet_count_late_calls(gw_cabinet *cabinet, int steps) {
    cabinet->violations += gw_monitor_late_calls(&cabinet->calls, steps, &cabinet->timing);
}
