// How vehicles reach an isolated junction: already moving, and in the least busy lane that suits them.
#include "scenario/paths.h"
#include "traffic/builtin/simulator.h"

// The lane that runs the whole length beside a bay, or the lane itself if it is none.
static int feeder_of(const gw_network *network, const gw_road *road, int lane) {
    int first = road->first_lane, last = first + road->lane_count - 1;
    while (network->lanes[first].bay_m > 0) first++;
    while (network->lanes[last].bay_m > 0) last--;
    return lane < first ? first : lane > last ? last : lane;
}

// The highest speed that a driver at the lane's start could keep, or a negative one if that would hold up
// the lane: then the driver waits, as if in a line upstream.
static double entry_speed_mps(const gw_simulator *t, const gw_driver *driver, const gw_piece *lane) {
    enum { TRIES = 8 };
    double free_mps = gw_lesser(driver->type.max_speed_mps, lane->max_speed_mps);
    if (lane->count == 0) return free_mps;
    const gw_vehicle *last = gw_last_vehicle(t, lane);
    double gap_m = last->position_m - gw_vehicle_length_m(t, last),
           slowest_mps = gw_lesser(free_mps, last->speed_mps);
    for (int i = 0; gap_m >= driver->type.min_gap_m && i <= TRIES; i++) {
        double v = free_mps + (slowest_mps - free_mps) * i / TRIES;
        if (gw_following_speed(driver, v, gw_driver_of(t, last), last->speed_mps, gap_m) >=
            v - driver->loss_mps / 4)
            return v;
    }
    return -1;
}

// In metres of queue. Drivers avoid a lane in which someone will wait to turn left.
static double lane_load_m(const gw_simulator *t, const gw_piece *lane) {
    enum { LEFT_TURN_WEIGHT = 2 };
    double load_m = 0;
    for (const gw_vehicle *ahead = &t->vehicles[lane->first]; ahead <= gw_last_vehicle(t, lane); ahead++) {
        const gw_vehicle_type *type = &gw_driver_of(t, ahead)->type;
        bool turns_left = ahead->link != GW_NONE && t->crossings[ahead->link].turn == GW_TURN_LEFT;
        load_m += (type->length_m + type->min_gap_m) * (turns_left ? LEFT_TURN_WEIGHT : 1);
    }
    return load_m;
}

bool gw_find_way_in(const gw_simulator *t, const gw_flow *flow, int *lane, double *speed_mps) {
    const int *route = &t->demand->route_roads[flow->first_road];
    const gw_road *road = &t->network->roads[route[0]];
    double least_m = INFINITY;
    int drawn = *lane - road->first_lane;  // which wins a tie
    for (int i = 0; i < road->lane_count; i++) {
        int goal = road->first_lane + (drawn + i) % road->lane_count;
        if (!gw_lane_leads_to(t->network, goal, route[1])) continue;
        int way_in = feeder_of(t->network, road, goal);
        double v = entry_speed_mps(t, &t->drivers[flow->type], &t->pieces[way_in]);
        double load_m = v < 0 ? INFINITY : lane_load_m(t, &t->pieces[way_in]);
        if (load_m >= least_m) continue;
        least_m = load_m;
        *lane = way_in;
        *speed_mps = v;
    }
    return least_m < INFINITY;
}
