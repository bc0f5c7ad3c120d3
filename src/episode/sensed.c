#include "episode/sensed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "episode/census.h"
#include "episode/sensors.h"
#include "signal/reach.h"

// A vehicle that waits at a red stands no further from the line.
static const double SURE_LOOP_M = 10;

// No vehicle fits ahead of one that stands within this of the line.
static const double AT_LINE_M = 2;

// One signal's waits at its reds.
typedef struct waits {
    gw_calls true_calls, seen_calls;
    gw_set confirmable;  // the movements that are on recall only in case their first vehicle is missed
    int spare_steps;     // a call may be this old when it is placed, and still be served in time
} waits;

struct gw_sensed {
    const gw_scenario *scenario;
    const gw_layout *layout;
    gw_sensing sensing;
    int delay_steps;
    double zone_m;  // the first vehicle of a lane waits at its red if it stands within this of the line

    gw_sensors *sensors;
    gw_census *census;
    gw_observation *true_observation;
    waits *waits;  // [signal_count]
};

gw_sensed *gw_sensed_create(const gw_scenario *scenario, const gw_layout *layout, const gw_sensing *sensing,
                            gw_error *err) {
    gw_sensed *sensed = gw_alloc(1, sizeof *sensed, err);
    if (!sensed) return NULL;
    double zone_m = fmin(sensing->range_m > 0 ? fmax(sensing->range_m, GW_STOP_LINE_ZONE_M) : INFINITY,
                         sensing->presence ? fmax(sensing->loop_m, SURE_LOOP_M) : INFINITY);
    *sensed = (gw_sensed){.scenario = scenario,
                          .layout = layout,
                          .sensing = *sensing,
                          .delay_steps = gw_steps_covering(sensing->delay_s, layout->step_s),
                          .zone_m = zone_m,
                          .sensors = gw_sensors_create(layout, sensing, err),
                          .census = gw_census_create(scenario, layout, err),
                          .true_observation = gw_observation_create(layout, err),
                          .waits = gw_alloc((size_t)layout->signal_count, sizeof(waits), err)};
    if (sensed->sensors && sensed->census && sensed->true_observation && sensed->waits) return sensed;
    gw_sensed_destroy(sensed);
    return NULL;
}

void gw_sensed_destroy(gw_sensed *sensed) {
    if (!sensed) return;
    gw_sensors_destroy(sensed->sensors);
    gw_census_destroy(sensed->census);
    gw_observation_destroy(sensed->true_observation);
    free(sensed->waits);
    free(sensed);
}

bool gw_sensed_reset(gw_sensed *sensed, uint64_t seed, gw_error *err) {
    gw_census_reset(sensed->census);
    for (int l = 0; l < sensed->layout->lane_count; l++) sensed->true_observation->lanes[l].departed = 0;
    memset(sensed->waits, 0, (size_t)sensed->layout->signal_count * sizeof(waits));
    return gw_sensors_reset(sensed->sensors, seed, err) || gw_fail_within(err, "%s", sensed->scenario->name);
}

bool gw_sensed_copy(gw_sensed *to, const gw_sensed *from, gw_error *err) {
    gw_observation_copy(to->true_observation, from->true_observation);
    memcpy(to->waits, from->waits, (size_t)from->layout->signal_count * sizeof(waits));
    return gw_sensors_copy(to->sensors, from->sensors, err) && gw_census_copy(to->census, from->census, err);
}

// ---- Recalls ----

// Whether a vehicle could stop short of the detectors.
static bool has_blind_spot(const gw_sensing *sensing) {
    return (sensing->range_m > 0 && sensing->range_m < GW_STOP_LINE_ZONE_M) ||
           (sensing->presence && sensing->loop_m < SURE_LOOP_M);
}

// Whether one could wait at any red unseen, or be seen too late for the guard to serve it in time.
static bool may_overlook(const gw_sensed *sensed, const gw_guard *guard, int spare_steps) {
    const gw_sensing *sensing = &sensed->sensing;
    return !sensing->trust && guard->timing.service_limit > 0 &&
           (sensing->miss > 0 || has_blind_spot(sensing) || sensed->delay_steps > spare_steps);
}

// The movements whose lanes stand still for all of their red, so that the first to come stays first.
static gw_set wholly_stopped(const gw_signal *signal) {
    gw_set found = gw_set_below(signal->movement_count) & ~signal->walks;
    GW_EACH(m, found) {
        GW_EACH(l, signal->movements[m].lanes) {
            GW_EACH(other, signal->lanes[l].movements) {
                if (signal->movements[other].phases != signal->movements[m].phases ||
                    gw_set_has(signal->always_green, other))
                    found &= ~gw_set_of(m);
            }
        }
    }
    return found;
}

static void recall(const gw_sensed *sensed, waits *own, gw_guard *guard, gw_set failed_lanes, int steps) {
    const gw_signal *signal = guard->signal;
    gw_set movements = 0, phases = 0;
    GW_EACH(l, failed_lanes)
    movements |= signal->lanes[l].movements & ~signal->unserved & ~signal->always_green;
    GW_EACH(m, movements) {
        gw_set serving = signal->movements[m].phases;
        if (!(serving & phases)) phases |= serving & -serving;  // the first
    }
    gw_guard_advance(guard, steps);
    // Whoever stopped just before the failure has not been reported, and now will not be.
    GW_EACH(p, phases)
    gw_guard_call(guard, signal->phases[p].movements & ~signal->walks, steps - 1 - sensed->delay_steps);
    gw_guard_recall(guard, phases);
    own->spare_steps =
        guard->timing.service_limit - gw_find_worst_wait(signal, sensed->layout, &guard->timing).steps;
    if (!may_overlook(sensed, guard, own->spare_steps)) return;
    bool sees_places = !sensed->sensing.presence && !has_blind_spot(&sensed->sensing);
    own->confirmable = sees_places ? wholly_stopped(signal) & ~guard->recalled : 0;
    gw_guard_recall(guard, gw_set_below(signal->phase_count));
}

// ---- Waits, true and seen ----

// A very short lane's first vehicle may stand behind it. NULL if there is none near the line.
static const gw_vehicle *first_vehicle(const gw_sensed *sensed, const gw_signal *signal, int l,
                                       const gw_traffic *traffic) {
    int lane = signal->lanes[l].network_lane;
    double length_m = sensed->layout->network->lanes[lane].length_m;
    gw_vehicles vehicles = gw_traffic_on_lane(traffic, lane);
    if (vehicles.count > 0) return length_m - vehicles.at->position_m <= sensed->zone_m ? vehicles.at : NULL;
    const gw_approach *approach = &signal->approaches[signal->lanes[l].approach];
    for (int i = 0; length_m < GW_SHORT_LANE_M && i < approach->stretch_count; i++) {
        const gw_stretch *stretch = &approach->stretches[i];
        vehicles = gw_stretch_vehicles(stretch, traffic);
        if (gw_set_has(stretch->lanes, l) && vehicles.count > 0 &&
            stretch->start_m - vehicles.at->position_m < GW_STOP_LINE_ZONE_M)
            return vehicles.at;
    }
    return NULL;
}

static void follow_waits(const gw_sensed *sensed, gw_calls *calls, const gw_cabinet *cabinet,
                         const gw_traffic *traffic) {
    const gw_signal *signal = cabinet->signal;
    gw_set red = gw_set_below(signal->movement_count) & ~signal->unserved & ~cabinet->monitor.shown.green;
    gw_set lanes = gw_signal_lanes_of(signal, red), occupied = 0, stood = 0;
    GW_EACH(l, lanes) {
        const gw_vehicle *first = first_vehicle(sensed, signal, l, traffic);
        if (first) occupied |= signal->lanes[l].movements;
        if (first && first->stop_step != GW_NONE) stood |= signal->lanes[l].movements;
    }
    int steps = gw_traffic_steps(traffic);
    GW_EACH(m, red & stood & ~calls->waiting) calls->since_step[m] = steps - 1;
    calls->waiting = red & occupied & (calls->waiting | stood);
}

static bool stands_at_line(const gw_sensed *sensed, int lane) {
    gw_vehicles seen = gw_traffic_on_lane(gw_sensed_traffic(sensed), lane);
    return seen.count > 0 && seen.at->stop_step != GW_NONE &&
           sensed->layout->network->lanes[lane].length_m - seen.at->position_m <= AT_LINE_M;
}

// A vehicle that is seen to stand at the line has no missed one ahead of it. Once each of a movement's lanes
// has one, its recall need only count from the first of their stops.
static void confirm_recalls(const gw_sensed *sensed, waits *own, gw_cabinet *cabinet, int steps) {
    gw_guard *guard = &cabinet->guard;
    follow_waits(sensed, &own->seen_calls, cabinet, gw_sensed_traffic(sensed));
    GW_EACH(m, own->confirmable & own->seen_calls.waiting & guard->calls.waiting & ~guard->confirmed) {
        int since_step = own->seen_calls.since_step[m] - sensed->delay_steps;
        bool sure = steps - 1 - since_step <= own->spare_steps;
        GW_EACH(l, guard->signal->movements[m].lanes)
        sure &= stands_at_line(sensed, guard->signal->lanes[l].network_lane);
        if (sure) gw_guard_confirm(guard, m, since_step);
    }
}

bool gw_sensed_follow(gw_sensed *sensed, const gw_traffic *truth, gw_cabinet *cabinets, gw_error *err) {
    if (!gw_sensors_read(sensed->sensors, truth, err)) return false;
    const gw_layout *layout = sensed->layout;
    gw_lane_events events = gw_traffic_lane_events(truth);
    for (int i = 0; i < events.count; i++) {
        int slot = layout->lane_slots[events.at[i].lane];
        if (slot != GW_NONE) sensed->true_observation->lanes[slot].departed += !events.at[i].entered;
    }
    int steps = gw_traffic_steps(truth);
    bool fails_now = steps == gw_steps_covering(sensed->sensing.failed_from_s, layout->step_s);
    for (int s = 0; s < layout->signal_count; s++) {
        gw_cabinet *cabinet = &cabinets[s];
        if (!cabinet->signal) continue;
        waits *own = &sensed->waits[s];
        if (steps == 0 || fails_now)
            recall(sensed, own, &cabinet->guard, gw_sensors_failed_lanes(sensed->sensors, s), steps);
        // So that a call counts from the stop, not from its report.
        cabinet->detected_steps -= sensed->delay_steps;
        if (steps == 0 || cabinet->monitor.faults) continue;
        if (own->confirmable) confirm_recalls(sensed, own, cabinet, steps);
        follow_waits(sensed, &own->true_calls, cabinet, truth);
        cabinet->violations += gw_monitor_late_calls(&own->true_calls, steps, &cabinet->guard.timing);
    }
    return true;
}

// ---- Observing ----

const gw_traffic *gw_sensed_traffic(const gw_sensed *sensed) {
    return gw_sensors_traffic(sensed->sensors);
}

bool gw_sensed_observe(gw_sensed *sensed, gw_observation *observation, gw_road_view *roads,
                       const gw_traffic *truth, const gw_cabinet *cabinets, gw_error *err) {
    observation->age_s = sensed->delay_steps * sensed->layout->step_s;
    gw_observe(sensed->true_observation, roads, truth, cabinets, sensed->scenario->demand);
    return gw_census_take(sensed->census, gw_sensed_traffic(sensed), false, observation, err);
}

gw_observation *gw_sensed_true_observation(const gw_sensed *sensed) {
    return sensed->true_observation;
}
