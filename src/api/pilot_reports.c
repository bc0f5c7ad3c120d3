#include <limits.h>
#include <math.h>
#include <string.h>

#include "api/pilot.h"
#include "service/settings.h"

static const double MOST_ON_A_LANE = 1e6;

static bool is_open_to(gw_pilot *pilot, gw_report_kind kind) {
    if (pilot->mistake.status != GW_OK) return false;
    if (pilot->coming == GW_REPORTS_UNKNOWN) pilot->coming = kind;
    return pilot->coming == kind ||
           gw_fail(&pilot->mistake, GW_BAD_USAGE,
                   "a controller is told either of vehicles or of lanes, never of both");
}

void gw_pilot_see_vehicle(gw_pilot *pilot, const char *lane, const char *id, double position_m,
                          double speed_mps, double length_m) {
    if (is_open_to(pilot, GW_REPORTS_VEHICLES))
        (void)gw_outside_add(pilot->outside, (gw_reported_vehicle){lane, id, position_m, speed_mps, length_m},
                             &pilot->mistake);
}

// ---- Lanes ----

static void forget_readings(gw_pilot *pilot) {
    for (int l = 0; l < pilot->site.layout->lane_count; l++) pilot->readings[l] = gw_unknown_lane_reading();
}

static bool open_feed(gw_pilot *pilot, gw_error *err) {
    if (pilot->feed) return true;
    gw_serve_def def = gw_default_serve_def();
    if (!gw_settings_read(&def, gw_serve_settings, pilot->job.config, GW_SERVE_SECTION, err)) return false;
    forget_readings(pilot);
    pilot->feed = gw_feed_create(pilot->site.layout, INFINITY, def.assumed_vph, err);
    return pilot->feed != NULL;
}

// NULL for what is no detector's figure.
static double *place_of(gw_lane_reading *reading, gw_lane_figure figure) {
    switch (figure) {
    case GW_LANE_QUEUE:
        return &reading->queue;
    case GW_LANE_MOVING:
        return &reading->moving;
    case GW_LANE_MOVING_NEAR:
        return &reading->moving_near;
    case GW_LANE_NEXT_ARRIVAL_S:
        return &reading->next_arrival_s;
    case GW_LANE_DEPARTED:
        return &reading->departed;
    case GW_LANE_LONGEST_WAIT_S:
        return &reading->longest_wait_s;
    case GW_LANE_EXIT_QUEUE:
        return &reading->exit_queue;
    case GW_LANE_EXIT_MEAN_QUEUE:
        return &reading->exit_mean_queue;
    case GW_LANE_EXIT_ROOM_M:
        return &reading->exit_room_m;
    case GW_LANE_UPSTREAM:
        return &reading->upstream;
    default:
        return (unsigned)figure < GW_ARRIVAL_BINS ? &reading->arrivals[figure] : NULL;
    }
}

static bool see_lane(gw_pilot *pilot, const char *id, gw_lane_figure figure, double value, gw_error *err) {
    int lane;
    if (!open_feed(pilot, err) || !gw_outside_find_lane(pilot->outside, id, &lane, err)) return false;
    int slot = lane == GW_NONE ? GW_NONE : pilot->site.layout->lane_slots[lane];
    if (slot == GW_NONE) return true;
    gw_lane_reading *reading = &pilot->readings[slot];
    double *place = place_of(reading, figure), most = figure == GW_LANE_DEPARTED ? INT_MAX : MOST_ON_A_LANE;
    if (!place) return gw_fail(err, GW_BAD_USAGE, "figure %d is not one that a detector gives", figure);
    if (isnan(value)) return true;
    if (value < 0 || value > most)
        return gw_fail(err, GW_BAD_INPUT, "lane \"%.200s\": each figure must be from 0 to %.0f, not %g", id,
                       most, value);
    if (figure < GW_LANE_QUEUE && isnan(*place)) memset(reading->arrivals, 0, sizeof reading->arrivals);
    *place = figure <= GW_LANE_MOVING_NEAR ? round(value) : value;
    return true;
}

void gw_pilot_see_lane(gw_pilot *pilot, const char *lane, gw_lane_figure figure, double value) {
    if (is_open_to(pilot, GW_REPORTS_LANES)) (void)see_lane(pilot, lane, figure, value, &pilot->mistake);
}

// A cabinet's detectors want vehicles. One on a lane is enough, and it stands if the lane has a queue or may
// have.
static bool add_stand_in(gw_pilot *pilot, const gw_lane *lane, const gw_lane_reading *reading,
                         gw_error *err) {
    bool stands = reading->queue != 0, moves = reading->moving > 0 || reading->moving_near > 0;
    for (int bin = 0; bin < GW_ARRIVAL_BINS; bin++) moves |= reading->arrivals[bin] > 0;
    gw_reported_vehicle vehicle = {lane->name, lane->name, lane->length_m, stands ? 0 : lane->max_speed_mps,
                                   0};
    return !(stands || moves) || gw_outside_add(pilot->outside, vehicle, err);
}

static bool add_stand_ins(gw_pilot *pilot, gw_error *err) {
    const gw_layout *layout = pilot->site.layout;
    for (int lane = 0; lane < layout->network->lane_count; lane++) {
        int slot = layout->lane_slots[lane];
        if (slot != GW_NONE &&
            !add_stand_in(pilot, &layout->network->lanes[lane], &pilot->readings[slot], err))
            return false;
    }
    return true;
}

static void feed_signal(gw_pilot *pilot, int s) {
    const gw_guard *guard = &pilot->cabinets[s].guard;
    double step_s = guard->layout->step_s;
    gw_junction_reading reading = {.time_s = pilot->step * step_s,
                                   .phase = guard->sequencer.phase,
                                   .green_s = fmax(pilot->step - guard->sequencer.green_step, 0) * step_s,
                                   .green = gw_guard_display(guard, pilot->step).green,
                                   .summons = gw_guard_summons(guard),
                                   .lanes = &pilot->readings[guard->signal->first_lane]};
    gw_feed_put(pilot->feed, s, &reading);
}

// ---- The whole report ----

static bool has_counts(const gw_pilot *pilot) {
    for (int l = 0; l < pilot->site.layout->lane_count; l++)
        if (!isnan(pilot->readings[l].departed)) return true;
    return false;
}

bool gw_pilot_check_report(const gw_pilot *pilot, gw_error *err) {
    if (pilot->mistake.status != GW_OK)
        return gw_fail(err, pilot->mistake.status, "%s", pilot->mistake.message);
    bool times_by_flow = pilot->kind->ranks || strcmp(pilot->kind->name, "webster") == 0;
    return pilot->coming != GW_REPORTS_LANES || !times_by_flow || has_counts(pilot) ||
           gw_fail(err, GW_BAD_INPUT,
                   "%s goes by the lanes' flows, so report how many have departed from each",
                   pilot->kind->name);
}

bool gw_pilot_take_report(gw_pilot *pilot, gw_error *err) {
    pilot->reports = pilot->coming;
    bool of_lanes = pilot->reports == GW_REPORTS_LANES;
    if ((of_lanes && !add_stand_ins(pilot, err)) ||
        !gw_outside_take(pilot->outside, pilot->step, pilot->observation, err))
        return false;
    const gw_traffic *traffic = gw_outside_traffic(pilot->outside);
    for (int s = 0; s < pilot->site.layout->signal_count; s++) {
        gw_cabinet *cabinet = &pilot->cabinets[s];
        for (int l = 0; l < cabinet->signal->lane_count; l++) gw_cabinet_count(cabinet, traffic, l);
        gw_cabinet_detect(cabinet, traffic, pilot->step);
        if (of_lanes) feed_signal(pilot, s);
    }
    return true;
}

void gw_pilot_clear_report(gw_pilot *pilot) {
    pilot->mistake.status = GW_OK;
    pilot->coming = pilot->reports;
    gw_outside_drop(pilot->outside);
    if (pilot->feed) forget_readings(pilot);
}

const gw_observation *gw_pilot_observe(gw_pilot *pilot, gw_error *err) {
    gw_observation *observation = pilot->observation;
    const gw_traffic *traffic = gw_outside_traffic(pilot->outside);
    if (pilot->reports != GW_REPORTS_LANES) {
        gw_observe(observation, pilot->roads, traffic, pilot->cabinets, gw_outside_demand(pilot->outside));
        return gw_census_take(pilot->census, traffic, false, observation, err) ? observation : NULL;
    }
    gw_feed_end_asking(pilot->feed);
    for (int s = 0; s < observation->layout->signal_count; s++)
        if (observation->signals[s].asked) gw_feed_ask(pilot->feed, s);
    gw_feed_widen(pilot->feed);
    return gw_feed_observation(pilot->feed, gw_traffic_time_s(traffic));
}
