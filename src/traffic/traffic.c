// One step, and what can be read between steps.
#include "traffic/simulator.h"

bool gw_traffic_step(gw_traffic *traffic, gw_error *err) {
    (void)err;
    gw_tally *now = &traffic->now;
    now->event_count = 0;
    gw_release_vehicles(traffic);
    gw_admit_vehicles(traffic);
    gw_look_ahead(traffic);
    gw_move_vehicles(traffic);
    gw_transfer_vehicles(traffic);
    gw_change_lanes(traffic);
    gw_advance_plans(traffic);
    now->trip_steps += now->counts.due - now->counts.finished;
    now->step++;
    return true;
}

static gw_vehicles on_piece(const gw_traffic *t, int piece) {
    return (gw_vehicles){&t->vehicles[t->pieces[piece].first], t->pieces[piece].count};
}

gw_vehicles gw_traffic_on_lane(const gw_traffic *traffic, int lane) {
    return on_piece(traffic, lane);
}

gw_vehicles gw_traffic_on_link(const gw_traffic *traffic, int link) {
    return on_piece(traffic, traffic->lane_count + link);
}

double gw_traffic_stop_s(const gw_traffic *traffic, const gw_vehicle *vehicle) {
    return vehicle->stop_step == GW_NONE ? 0 : (traffic->now.step - vehicle->stop_step) * traffic->step_s;
}

int gw_traffic_vehicle_capacity(const gw_traffic *traffic) {
    return traffic->trip_capacity;
}

gw_trip gw_traffic_trip(const gw_traffic *traffic, int vehicle_id) {
    return traffic->trips[vehicle_id];
}

gw_lane_events gw_traffic_lane_events(const gw_traffic *traffic) {
    return (gw_lane_events){traffic->events, traffic->now.event_count};
}

int gw_traffic_steps(const gw_traffic *traffic) {
    return traffic->now.step;
}

double gw_traffic_time_s(const gw_traffic *traffic) {
    return traffic->now.step * traffic->step_s;
}

gw_trip_counts gw_traffic_counts(const gw_traffic *traffic) {
    return traffic->now.counts;
}

gw_trip_totals gw_traffic_totals(const gw_traffic *traffic) {
    const gw_tally *now = &traffic->now;
    gw_trip_totals totals = {.counts = now->counts, .max_wait_s = now->longest_stop_steps * traffic->step_s};
    if (now->counts.due == 0) return totals;
    double free_flow_s = now->free_flow_s;
    for (int index = 0; index < traffic->piece_count; index++) {
        const gw_piece *piece = &traffic->pieces[index];
        for (int at = piece->first; at < piece->first + piece->count; at++) {
            const gw_vehicle *vehicle = &traffic->vehicles[at];
            free_flow_s += traffic->journeys[at].free_flow_s +
                           vehicle->position_m / gw_free_speed_mps(traffic, index, vehicle);
            totals.max_wait_s = gw_greater(totals.max_wait_s, gw_traffic_stop_s(traffic, vehicle));
        }
    }
    totals.trip_time_s = (double)now->trip_steps * traffic->step_s / now->counts.due;
    totals.delay_s = totals.trip_time_s - free_flow_s / now->counts.due;
    return totals;
}
