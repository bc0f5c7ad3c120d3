// The built-in simulator behind traffic.h: one step, and what can be read between steps.
#include "traffic/builtin/simulator.h"

static gw_simulator *own(gw_traffic *traffic) {
    return (gw_simulator *)traffic;
}

static const gw_simulator *seen(const gw_traffic *traffic) {
    return (const gw_simulator *)traffic;
}

static gw_traffic *create(const gw_scenario *scenario, const gw_traffic_def *def, gw_error *err) {
    return (gw_traffic *)gw_simulator_create(scenario, def, 0, err);
}

static void destroy(gw_traffic *traffic) {
    gw_simulator_destroy(own(traffic));
}

static bool reset(gw_traffic *traffic, uint64_t seed, gw_error *err) {
    (void)err;
    gw_simulator_reset(own(traffic), seed);
    return true;
}

static bool copy(gw_traffic *to, const gw_traffic *from, gw_error *err) {
    (void)err;
    gw_simulator_copy(own(to), seen(from));
    return true;
}

void gw_finish_step(gw_simulator *t) {
    gw_tally *now = &t->now;
    gw_move_vehicles(t);
    gw_update_zones(t);
    gw_transfer_vehicles(t);
    (t->isolated ? gw_enter_bays : gw_change_lanes)(t);
    gw_advance_plans(t);
    now->trip_steps += now->counts.due - now->counts.finished;
    now->step++;
}

static void step(gw_traffic *traffic) {
    gw_simulator *t = own(traffic);
    t->now.event_count = 0;
    gw_release_vehicles(t);
    gw_admit_vehicles(t);
    gw_finish_step(t);
}

// ---- Lights ----

static void set_lights(gw_traffic *traffic, int junction, const uint8_t *lights) {
    gw_override_plan(own(traffic), junction, lights);
}

static const uint8_t *lights(const gw_traffic *traffic, int junction) {
    const gw_simulator *t = seen(traffic);
    return &t->lights[t->network->junctions[junction].first_movement];
}

void gw_traffic_follow_plan(gw_traffic *traffic, int junction) {
    gw_follow_plan(own(traffic), junction);
}

int gw_traffic_plan_phase(const gw_traffic *traffic, int junction) {
    const gw_simulator *t = seen(traffic);
    return t->network->junctions[junction].phase_count ? t->clocks[junction].phase : GW_NONE;
}

// ---- Vehicles ----

static gw_vehicles on_piece(const gw_traffic *traffic, int piece) {
    const gw_simulator *t = seen(traffic);
    const gw_piece *own = &t->pieces[piece];
    return (gw_vehicles){&t->vehicles[own->first], own->count, own->stopped_count == 0};
}

static uint64_t in_use(const gw_traffic *traffic, int word) {
    return seen(traffic)->in_use[word];
}

int gw_traffic_vehicle_capacity(const gw_traffic *traffic) {
    return seen(traffic)->trip_capacity;
}

gw_trip gw_traffic_trip(const gw_traffic *traffic, int vehicle_id) {
    return seen(traffic)->trips[vehicle_id];
}

static double free_flow_so_far_s(const gw_simulator *t, const gw_vehicle *vehicle) {
    const gw_journey *journey = &t->journeys[vehicle - t->vehicles];
    return journey->free_flow_s + vehicle->position_m / gw_free_speed_mps(t, journey->piece, vehicle);
}

static double lost_s(const gw_traffic *traffic, const gw_vehicle *vehicle) {
    const gw_simulator *t = seen(traffic);
    return (t->now.step - t->trips[vehicle->id].due_step) * t->step_s - free_flow_so_far_s(t, vehicle);
}

static double length_m(const gw_traffic *traffic, const gw_vehicle *vehicle) {
    return seen(traffic)->demand->types[vehicle->type].length_m;
}

static gw_lane_events lane_events(const gw_traffic *traffic) {
    return (gw_lane_events){seen(traffic)->events, seen(traffic)->now.event_count};
}

// ---- Totals ----

static gw_trip_counts counts(const gw_traffic *traffic) {
    return seen(traffic)->now.counts;
}

static bool is_outside(const gw_simulator *t, int id) {
    return id >= t->line_heads[t->departures[id].lane];
}

// Leaves out the vehicles that are outside although one due no earlier has entered.
static double resco_delay_s(const gw_simulator *t, double delay_s) {
    int count = t->now.counts.due, last_entered_step = GW_NONE;
    double sum_s = delay_s * count;
    for (int id = 0; id < t->now.counts.due; id++) {
        if (!is_outside(t, id)) last_entered_step = t->trips[id].due_step;
    }
    for (int id = 0; id < t->now.counts.due && t->trips[id].due_step <= last_entered_step; id++) {
        if (!is_outside(t, id)) continue;
        sum_s -= (t->now.step - t->trips[id].due_step) * t->step_s;
        count--;
    }
    return sum_s / count;
}

static bool totals(gw_traffic *traffic, gw_trip_totals *sum, gw_error *err) {
    (void)err;
    const gw_simulator *t = seen(traffic);
    const gw_tally *now = &t->now;
    *sum = (gw_trip_totals){.counts = now->counts, .max_wait_s = now->longest_stop_steps * t->step_s};
    if (now->counts.due == 0) return true;
    double free_flow_s = now->free_flow_s;
    for (int index = 0; index < t->piece_count; index++) {
        const gw_piece *piece = &t->pieces[index];
        for (int at = piece->first; at < piece->first + piece->count; at++) {
            const gw_vehicle *vehicle = &t->vehicles[at];
            free_flow_s += free_flow_so_far_s(t, vehicle);
            sum->max_wait_s = gw_greater(sum->max_wait_s, gw_traffic_stop_s(traffic, vehicle));
        }
    }
    sum->trip_time_s = (double)now->trip_steps * t->step_s / now->counts.due;
    sum->delay_s = sum->trip_time_s - free_flow_s / now->counts.due;
    sum->resco_delay_s = resco_delay_s(t, sum->delay_s);
    return true;
}

static void add_delays(const gw_traffic *traffic, double *delays_s) {
    gw_add_delays(seen(traffic), delays_s);
}

static void add_waiting(const gw_traffic *traffic, double each, double *sums) {
    gw_add_waiting(seen(traffic), each, sums);
}

const gw_traffic_backend gw_builtin_backend = {
    .create = create,
    .destroy = destroy,
    .reset = reset,
    .copy = copy,
    .step = step,
    .set_lights = set_lights,
    .lights = lights,
    .on_piece = on_piece,
    .in_use = in_use,
    .lost_s = lost_s,
    .length_m = length_m,
    .lane_events = lane_events,
    .counts = counts,
    .totals = totals,
    .add_delays = add_delays,
    .add_waiting = add_waiting,
};
