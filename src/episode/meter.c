// ATT sums, over vehicles and signals, the last leaving less the first entering, so running totals suffice.
// Only a vehicle whose route meets a signal twice needs its visits remembered.
#include "episode/meter.h"

#include <stdlib.h>
#include <string.h>

#include "traffic/roll.h"

enum { UNSEEN = -3, NEVER_RETURNS = -2 };

typedef struct visit {
    int signal;
    int left_step;  // GW_NONE until the vehicle first leaves
    int earlier;    // the same vehicle's visit before this, or GW_NONE
} visit;

typedef struct totals {
    int64_t visit_steps;  // leavings less enterings
    int open_visits, vehicles_seen;
    int samples;
    int64_t queue_sum;
    double wait_sum_s;
    size_t vehicle_count, visit_count;
} totals;

struct gw_meter {
    const gw_scenario *scenario;
    const gw_layout *layout;
    int *lane_signals;  // [the network's lane_count] the signal whose figures a lane counts in, or GW_NONE
    totals sum;
    int *latest_visits;  // [vehicle_count] by vehicle id: an index, GW_NONE, UNSEEN or NEVER_RETURNS
    visit *visits;       // [visit_count]
    size_t vehicle_capacity, visit_capacity;
    int64_t routes_checked;
    int64_t *marks;  // [1 + signal_count] from GW_NONE up: the last route checked that meets it
};

// SUMO's entering lanes can be too short to hold a vehicle, so there the roads behind them count too.
static void find_lane_signals(int *lane_signals, const gw_layout *layout) {
    memcpy(lane_signals, layout->lane_signals, (size_t)layout->network->lane_count * sizeof(int));
    for (int s = 0; layout->sumo && s < layout->signal_count; s++) {
        for (int a = 0; a < layout->signals[s].approach_count; a++) {
            const gw_approach *approach = &layout->signals[s].approaches[a];
            for (int i = 0; i < approach->stretch_count; i++) {
                int lane = approach->stretches[i].network_lane;
                if (lane != GW_NONE && lane_signals[lane] == GW_NONE) lane_signals[lane] = s;
            }
        }
    }
}

gw_meter *gw_meter_create(const gw_scenario *scenario, const gw_layout *layout, gw_error *err) {
    gw_meter *meter = gw_alloc(1, sizeof *meter, err);
    if (!meter) return NULL;
    *meter = (gw_meter){.scenario = scenario, .layout = layout};
    meter->marks = gw_alloc((size_t)layout->signal_count + 1, sizeof *meter->marks, err);
    meter->lane_signals = gw_alloc((size_t)layout->network->lane_count, sizeof(int), err);
    if (!meter->marks || !meter->lane_signals) {
        gw_meter_destroy(meter);
        return NULL;
    }
    find_lane_signals(meter->lane_signals, layout);
    return meter;
}

void gw_meter_destroy(gw_meter *meter) {
    if (!meter) return;
    free(meter->latest_visits);
    free(meter->visits);
    free(meter->marks);
    free(meter->lane_signals);
    free(meter);
}

void gw_meter_reset(gw_meter *meter) {
    meter->sum = (totals){0};
}

bool gw_meter_copy(gw_meter *to, const gw_meter *from, gw_error *err) {
    size_t vehicles = from->sum.vehicle_count, visits = from->sum.visit_count;
    if (!gw_reserve(&to->latest_visits, &to->vehicle_capacity, vehicles, sizeof(int), err) ||
        !gw_reserve(&to->visits, &to->visit_capacity, visits, sizeof(visit), err)) {
        return false;
    }
    to->sum = from->sum;
    if (vehicles > 0) memcpy(to->latest_visits, from->latest_visits, vehicles * sizeof(int));
    if (visits > 0) memcpy(to->visits, from->visits, visits * sizeof(visit));
    return true;
}

// ---- ATT ----

static bool may_meet_a_signal_twice(gw_meter *meter, const gw_traffic *traffic, int id) {
    if (meter->scenario->sumo) return true;  // which keeps its routes to itself
    const gw_flow *flow = &meter->scenario->demand->flows[gw_traffic_trip(traffic, id).flow];
    const int *route = &meter->scenario->demand->route_roads[flow->first_road];
    int64_t mark = ++meter->routes_checked;
    bool repeated = false;
    for (int i = 0; i < flow->road_count; i++) {
        int signal = meter->layout->lane_signals[meter->layout->network->roads[route[i]].first_lane];
        repeated |= (meter->marks[signal - GW_NONE] == mark) & (signal != GW_NONE);
        meter->marks[signal - GW_NONE] = mark;
    }
    return repeated;
}

static bool meet_vehicle(gw_meter *meter, const gw_traffic *traffic, int id, gw_error *err) {
    if ((size_t)id >= meter->sum.vehicle_count) {
        if (!gw_reserve(&meter->latest_visits, &meter->vehicle_capacity, (size_t)id + 1, sizeof(int), err))
            return false;
        while (meter->sum.vehicle_count <= (size_t)id)
            meter->latest_visits[meter->sum.vehicle_count++] = UNSEEN;
    }
    if (meter->latest_visits[id] != UNSEEN) return true;
    meter->latest_visits[id] = may_meet_a_signal_twice(meter, traffic, id) ? GW_NONE : NEVER_RETURNS;
    meter->sum.vehicles_seen++;
    return true;
}

static visit *find_visit(const gw_meter *meter, int id, int signal) {
    for (int i = meter->latest_visits[id]; i >= 0; i = meter->visits[i].earlier) {
        if (meter->visits[i].signal == signal) return &meter->visits[i];
    }
    return NULL;
}

// On SUMO a vehicle goes from lane to lane of one approach, and may be on a later one when the run ends.
static void reopen(gw_meter *meter, visit *known) {
    meter->sum.visit_steps -= known->left_step;
    meter->sum.open_visits++;
    known->left_step = GW_NONE;
}

static bool enter(gw_meter *meter, int id, int signal, int step, gw_error *err) {
    visit *known = find_visit(meter, id, signal);
    if (known && known->left_step != GW_NONE && meter->scenario->sumo) reopen(meter, known);
    if (known) return true;
    meter->sum.visit_steps -= step;
    meter->sum.open_visits++;
    if (meter->latest_visits[id] == NEVER_RETURNS) return true;
    if (!gw_reserve(&meter->visits, &meter->visit_capacity, meter->sum.visit_count + 1, sizeof(visit), err))
        return false;
    meter->visits[meter->sum.visit_count] = (visit){signal, GW_NONE, meter->latest_visits[id]};
    meter->latest_visits[id] = (int)meter->sum.visit_count++;
    return true;
}

static void leave(gw_meter *meter, int id, int signal, int step) {
    visit *known = find_visit(meter, id, signal);
    bool again = known && known->left_step != GW_NONE;
    meter->sum.visit_steps += again ? step - known->left_step : step;
    meter->sum.open_visits -= !again;
    if (known) known->left_step = step;
}

bool gw_meter_note_look(gw_meter *meter, const gw_traffic *traffic, gw_error *err) {
    gw_lane_events events = gw_traffic_lane_events(traffic);
    int step = gw_traffic_steps(traffic);
    for (int i = 0; i < events.count; i++) {
        int id = events.at[i].vehicle_id, signal = meter->lane_signals[events.at[i].lane];
        if (signal == GW_NONE) continue;
        if (!events.at[i].entered) {
            leave(meter, id, signal, step);
        } else if (!meet_vehicle(meter, traffic, id, err) || !enter(meter, id, signal, step, err)) {
            return false;
        }
    }
    return true;
}

// ---- AQL and AWT ----

typedef struct stops {
    int64_t count, start_steps;
} stops;

static int add_stops(stops *all, gw_vehicles vehicles) {
    int count = 0;
    for (int i = 0; i < vehicles.count; i++) {
        int stopped = vehicles.at[i].stop_step != GW_NONE;
        count += stopped;
        all->start_steps += (int64_t)stopped * vehicles.at[i].stop_step;
    }
    all->count += count;
    return count;
}

static bool is_within_approach(const gw_meter *meter, const gw_link *link) {
    return meter->scenario->sumo && meter->layout->lane_signals[link->from_lane] == GW_NONE &&
           meter->lane_signals[link->to_lane] != GW_NONE;
}

void gw_meter_sample(gw_meter *meter, const gw_traffic *traffic) {
    const gw_layout *layout = meter->layout;
    stops all = {0};
    const gw_network *network = layout->network;
    for (gw_tour tour = {0}; gw_tour_next(&tour, traffic, network);) {
        if (tour.vehicles.none_stopped) continue;
        int stopped = add_stops(&all, tour.vehicles), link = tour.piece - network->lane_count;
        if (link < 0 ? meter->lane_signals[tour.piece] != GW_NONE
                     : stopped > 0 && is_within_approach(meter, &network->links[link]))
            meter->sum.queue_sum += stopped;
    }
    int64_t stop_steps = all.count * gw_traffic_steps(traffic) - all.start_steps;
    if (all.count > 0) meter->sum.wait_sum_s += (double)stop_steps * layout->step_s / (double)all.count;
    meter->sum.samples++;
}

static double mean(double sum, int count) {
    return count > 0 ? sum / count : 0;
}

void gw_meter_read(const gw_meter *meter, const gw_traffic *traffic, gw_metrics *metrics) {
    const totals *sum = &meter->sum;
    int64_t visit_steps = sum->visit_steps + (int64_t)sum->open_visits * gw_traffic_steps(traffic);
    metrics->att_s = mean((double)visit_steps * meter->layout->step_s, sum->vehicles_seen);
    metrics->queue = mean((double)sum->queue_sum, sum->samples);
    metrics->awt_s = mean(sum->wait_sum_s, sum->samples);
}
