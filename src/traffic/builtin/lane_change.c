// The lane changes that a route needs: one lane a step, towards the nearest with a link to the next road.
#include "traffic/builtin/simulator.h"

static const double POCKET_MARGIN_M = 5;

static int wanted_lane(const gw_simulator *t, int lane, const gw_journey *journey) {
    int usable = gw_nearest_usable_lane(t, lane, t->demand->route_roads[journey->road_at + 1]);
    return usable < lane ? lane - 1 : lane + 1;
}

// One that must move right waits a vehicle's length back, so that one that must move left can pass in front.
double gw_waiting_place_m(const gw_simulator *t, int lane, const gw_journey *journey) {
    return !t->isolated && wanted_lane(t, lane, journey) > lane ? t->longest_m + POCKET_MARGIN_M : 0;
}

// Whether the follower can stay clear, at its usual braking, even if the leader brakes its hardest.
static bool gap_is_safe(const gw_simulator *t, const gw_vehicle *follower, double follower_m,
                        const gw_vehicle *leader, double leader_m) {
    const gw_driver *driver = &t->drivers[follower->type];
    double gap_m = leader_m - gw_vehicle_length_m(t, leader) - follower_m, v = follower->speed_mps;
    double stopping_m = v * t->step_s + v * v / (2 * driver->type.usual_brake_mps2);
    return gap_m >= 0 &&
           gap_m + gw_braking_distance_m(&t->drivers[leader->type], leader->speed_mps) >= stopping_m;
}

// Those about to come onto the lane would follow a vehicle that joins it last.
static bool clear_of_arrivals(const gw_simulator *t, int lane, const gw_vehicle *vehicle, double position_m) {
    const gw_network *network = t->network;
    const gw_junction *junction =
        &network->junctions[network->roads[network->lanes[lane].road].from_junction];
    for (int link = junction->first_link; link < junction->first_link + junction->link_count; link++) {
        const gw_piece *piece = gw_link_piece(t, link);
        if (piece->count == 0 || network->links[link].to_lane != lane) continue;
        const gw_vehicle *first = &t->vehicles[piece->first];
        if (!gap_is_safe(t, first, first->position_m - piece->length_m, vehicle, position_m)) return false;
    }
    return true;
}

// Lanes of a bent road differ in length; the distance to the line is kept.
static double position_across(const gw_simulator *t, int from, int to, const gw_vehicle *vehicle) {
    return gw_greater(0, t->pieces[to].length_m - (t->pieces[from].length_m - vehicle->position_m));
}

// The vehicle's place on the other lane, or GW_NONE if there is no safe gap.
static int find_gap(const gw_simulator *t, int to, const gw_vehicle *vehicle, double position_m) {
    const gw_piece *lane = &t->pieces[to];
    const gw_vehicle *others = &t->vehicles[lane->first];
    int place = 0;
    while (place < lane->count && others[place].position_m > position_m) place++;
    if (place > 0 && !gap_is_safe(t, vehicle, position_m, &others[place - 1], others[place - 1].position_m)) {
        return GW_NONE;
    }
    bool safe = place < lane->count
                    ? gap_is_safe(t, &others[place], others[place].position_m, vehicle, position_m)
                    : clear_of_arrivals(t, to, vehicle, position_m);
    return safe ? place : GW_NONE;
}

void gw_put_across(gw_simulator *t, gw_transfer *changer, int to, int place, double position_m) {
    gw_vehicle *vehicle = &changer->vehicle;
    gw_journey *journey = &changer->journey;
    vehicle->position_m = position_m;
    vehicle->link = gw_choose_link(t, to, journey->road_at, journey->last_road_at);
    journey->arrival_step = t->now.step;
    journey->from_link = GW_NONE;
    gw_restart_stop(t, vehicle);
    gw_piece_insert(t, to, place, vehicle, journey);
    gw_add_event(t, vehicle->id, journey->piece, false);
    gw_add_event(t, vehicle->id, to, true);
}

// One that came onto its lane in this step has not been seen there yet, and waits for the next.
static bool may_change(const gw_simulator *t, int at) {
    return gw_needs_lane_change(&t->vehicles[at], &t->journeys[at]) &&
           t->journeys[at].arrival_step < t->now.step;
}

static bool first_stands_waiting_for(const gw_simulator *t, int lane, int other) {
    const gw_piece *piece = &t->pieces[lane];
    return piece->count > 0 && piece->waiting_step == t->now.step &&
           t->vehicles[piece->first].speed_mps == 0 && may_change(t, piece->first) &&
           wanted_lane(t, lane, &t->journeys[piece->first]) == other;
}

// On a road too short for that pocket, two that each need the other's lane would wait for ever. They trade
// places, even if the longer then overlaps the vehicle behind.
static void swap_if_deadlocked(gw_simulator *t, int lane, int other) {
    if (!first_stands_waiting_for(t, lane, other) || !first_stands_waiting_for(t, other, lane)) return;
    gw_transfer a, b;
    gw_piece_remove(t, lane, 0, &a);
    gw_piece_remove(t, other, 0, &b);
    double a_m = a.vehicle.position_m, b_m = b.vehicle.position_m;
    gw_put_across(t, &a, other, 0, b_m);
    gw_put_across(t, &b, lane, 0, a_m);
}

static bool try_change(gw_simulator *t, int lane, int place) {
    int at = t->pieces[lane].first + place, to = wanted_lane(t, lane, &t->journeys[at]);
    double position_m = position_across(t, lane, to, &t->vehicles[at]);
    int new_place = find_gap(t, to, &t->vehicles[at], position_m);
    if (new_place == GW_NONE) {
        if (place == 0 && to < lane) swap_if_deadlocked(t, lane, to);
        return false;
    }
    gw_transfer changer;
    gw_piece_remove(t, lane, place, &changer);
    gw_put_across(t, &changer, to, new_place, position_m);
    return true;
}

static void change_from(gw_simulator *t, int lane) {
    const gw_piece *piece = &t->pieces[lane];
    bool any_left = false;
    for (int place = 0; place < piece->count;) {
        if (may_change(t, piece->first + place) && try_change(t, lane, place)) continue;
        any_left |=
            gw_needs_lane_change(&t->vehicles[piece->first + place], &t->journeys[piece->first + place]);
        place++;
    }
    gw_bits_put(t->changing, lane, any_left);
}

void gw_change_lanes(gw_simulator *t) {
    for (int word = 0; word < gw_bits_words(t->lane_count); word++) {
        for (uint64_t lanes = t->changing[word]; lanes;) change_from(t, 64 * word + gw_bits_take(&lanes));
    }
}
