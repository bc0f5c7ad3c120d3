#include "signal/cabinet.h"

#include <string.h>

#include "signal/reach.h"

bool gw_cabinet_start(gw_cabinet *cabinet, const gw_layout *layout, int signal, gw_error *err) {
    if (layout->sumo && layout->sumo->mesoscopic) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "a controller must see vehicles on lanes, which SUMO's mesoscopic model lacks; remove "
                       "mesosim from the config");
    }
    *cabinet = (gw_cabinet){.layout = layout, .signal = &layout->signals[signal]};
    return gw_guard_start(&cabinet->guard, layout, signal, err);
}

bool gw_cabinet_poll(gw_cabinet *cabinet, int step) {
    gw_guard *guard = &cabinet->guard;
    if (step != guard->sequencer.ask_step || cabinet->monitor.faults) return false;
    gw_guard_advance(guard, step);
    if (guard->timing.on_clock) return true;
    gw_set in_use = cabinet->occupied_lanes | cabinet->approached_lanes;
    if (gw_signal_lanes_of(cabinet->signal, guard->stopped) & in_use) return true;
    if (gw_guard_summons(guard)) return true;
    if (gw_guard_judge(guard, guard->sequencer.phase).cause != GW_NOT_OVERRIDDEN) return true;
    gw_guard_choose(guard, guard->sequencer.phase, GW_NOT_OVERRIDDEN);
    return false;
}

// ---- Lights ----

static void write_lights(gw_traffic *traffic, const gw_signal *signal, gw_display display) {
    uint8_t lights[GW_SET_CAPACITY];
    gw_display_lights(lights, display);
    gw_traffic_set_lights(traffic, signal->network_junction, lights);
}

gw_display gw_lights_shown(const gw_traffic *traffic, const gw_signal *signal) {
    return gw_display_of(gw_traffic_lights(traffic, signal->network_junction),
                         signal->movement_count - gw_set_size(signal->added_walks));
}

// No simulator shows the people at a crossing, so they come at random.
static void press_buttons(gw_cabinet *cabinet, int step) {
    GW_EACH(m, cabinet->signal->button_walks) {
        double chance = cabinet->signal->movements[m].presses_per_hour * cabinet->layout->step_s / 3600;
        if (gw_random_uniform(&cabinet->presses) < chance) gw_guard_call(&cabinet->guard, gw_set_of(m), step);
    }
}

// Reads the lights back from the traffic, which has all but the added walks.
static void watch_lights(gw_cabinet *cabinet, gw_traffic *traffic, gw_display wanted, int step) {
    const gw_signal *signal = cabinet->signal;
    gw_display shown = gw_lights_shown(traffic, signal);
    shown.green |= wanted.green & signal->added_walks;
    gw_set faults = gw_monitor_watch(&cabinet->monitor, shown, step, signal, cabinet->layout);
    if (!faults) return;
    cabinet->violations += gw_set_size(faults);
    cabinet->monitor.shown = (gw_display){0};
    write_lights(traffic, signal, cabinet->monitor.shown);
}

void gw_cabinet_show(gw_cabinet *cabinet, gw_traffic *traffic, int step) {
    gw_guard *guard = &cabinet->guard;
    press_buttons(cabinet, step);
    if ((step > guard->sequencer.green_step && step > guard->sequencer.change_step) ||
        cabinet->monitor.faults)
        return;
    gw_guard_advance(guard, step + 1);
    gw_display wanted = gw_guard_display(guard, step);
    if (step > 0 && memcmp(&wanted, &cabinet->monitor.shown, sizeof wanted) == 0) return;
    write_lights(traffic, cabinet->signal, wanted);
    watch_lights(cabinet, traffic, wanted, step);
}

void gw_show_held_greens(const gw_layout *layout, gw_traffic *traffic) {
    for (int i = 0; i < layout->held_count; i++) {
        gw_traffic_set_lights(traffic, layout->held[i].network_junction,
                              gw_held_lights(layout->network, layout->held[i]));
    }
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
    if (!stopped && vehicles.count > 0) return true;
    for (int i = 0; !vehicles.none_stopped && i < vehicles.count; i++) {
        if (vehicles.at[i].stop_step != GW_NONE) return true;
    }
    bool unwatched =
        !vehicles.none_stopped && vehicles.count > 0 && gw_traffic_is_lazy(traffic);  // between looks
    for (int i = 0; unwatched && i < vehicles.count; i++) {
        if (gw_traffic_may_have_stood(traffic, &vehicles.at[i])) return true;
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
    GW_EACH(m, cabinet->guard.calls.waiting & signal->lanes[lane].movements) {
        if (!(signal->movements[m].lanes & cabinet->occupied_lanes))
            gw_guard_drop_calls(&cabinet->guard, gw_set_of(m));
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

static gw_set uncalled_lanes(gw_cabinet *cabinet) {
    gw_set uncalled = cabinet->guard.stopped & ~cabinet->guard.calls.waiting;
    if (uncalled != cabinet->uncalled)
        cabinet->uncalled_lanes = gw_signal_lanes_of(cabinet->signal, uncalled);
    cabinet->uncalled = uncalled;
    return cabinet->uncalled_lanes;
}

void gw_cabinet_detect(gw_cabinet *cabinet, const gw_traffic *traffic, int steps) {
    int unseen_since = cabinet->detected_steps;  // a stop that is new may have begun as early as this
    cabinet->detected_steps = steps;
    gw_guard *guard = &cabinet->guard;
    if (cabinet->signal->reaches_back) look_behind(cabinet, traffic, steps == guard->sequencer.ask_step);
    if (!guard->timing.takes_calls) return;
    gw_set watched = uncalled_lanes(cabinet) & cabinet->occupied_lanes;
    GW_EACH(l, watched) {
        if (detects(cabinet->signal, traffic, l, true))
            gw_guard_call(guard, cabinet->signal->lanes[l].movements, unseen_since);
    }
    gw_cabinet_count_late_calls(cabinet, steps);
}

void gw_cabinet_count_late_calls(gw_cabinet *cabinet, int steps) {
    if (cabinet->monitor.faults) return;
    cabinet->violations += gw_monitor_late_calls(&cabinet->guard.calls, steps, &cabinet->guard.timing);
}

// ---- Under a timing plan ----

// What is on display has been so for as long as any limit asks.
void gw_cabinet_join(gw_cabinet *cabinet, gw_traffic *traffic, const gw_sequencer *planned) {
    enum { LONG_AGO_STEP = -1000000 };
    gw_guard_follow(&cabinet->guard, 0, planned);
    gw_display display = gw_guard_display(&cabinet->guard, 0);
    write_lights(traffic, cabinet->signal, display);
    cabinet->monitor.shown = display;
    GW_EACH(m, display.green | display.yellow) cabinet->monitor.since_step[m] = LONG_AGO_STEP;
}
