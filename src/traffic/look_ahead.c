// The bounds on speed that come from beyond a vehicle's own piece: lights, full exits, foes, and the leader
// of a piece's first vehicle. They are all found before anyone moves.
#include <limits.h>

#include "traffic/simulator.h"

static const double FLOWING_MPS = 2;  // a lane's last vehicle at this speed is making room

typedef struct leader {
    const gw_vehicle *vehicle;
    double gap_m;
} leader;

// Takes the piece's last vehicle as leader if it is the nearest so far. One admitted in this step leads no
// one.
static void consider_last(const gw_traffic *t, const gw_piece *piece, double distance_m, leader *nearest) {
    int count = piece->count - (piece->admitted_step == t->now.step);
    if (count == 0) return;
    const gw_vehicle *last = &t->vehicles[piece->first + count - 1];
    double gap_m = distance_m + last->position_m - gw_vehicle_length_m(t, last);
    if (gap_m < nearest->gap_m) *nearest = (leader){last, gap_m};
}

// Links that leave one lane overlap at first, so a vehicle on any of them may lead.
static void consider_exits(const gw_traffic *t, int lane, double distance_m, leader *nearest) {
    const gw_network *network = t->network;
    const int *exits = &network->exits[network->lanes[lane].first_exit];
    for (int i = 0; i < network->lanes[lane].exit_count; i++) {
        consider_last(t, gw_link_piece(t, exits[i]), distance_m, nearest);
    }
}

static leader find_leader(const gw_traffic *t, int piece, const gw_vehicle *vehicle,
                          const gw_journey *journey) {
    double look_ahead_m = t->drivers[vehicle->type].look_ahead_m;
    double distance_m = t->pieces[piece].length_m - vehicle->position_m;
    leader nearest = {NULL, INFINITY};
    int lane = piece < t->lane_count ? piece : GW_NONE, road_at = journey->road_at;
    for (int link = vehicle->link; link != GW_NONE;
         link = gw_choose_link(t, lane, ++road_at, journey->last_road_at)) {
        if (lane != GW_NONE) {
            consider_exits(t, lane, distance_m, &nearest);
            distance_m += gw_link_piece(t, link)->length_m;
            if (nearest.vehicle || distance_m > look_ahead_m) break;
        }
        lane = t->network->links[link].to_lane;
        consider_last(t, &t->pieces[lane], distance_m, &nearest);
        distance_m += t->pieces[lane].length_m;
        if (nearest.vehicle || distance_m > look_ahead_m) break;
    }
    return nearest;
}

static double speed_behind_leader(const gw_traffic *t, int piece, const gw_vehicle *vehicle,
                                  const gw_journey *journey) {
    const gw_driver *driver = &t->drivers[vehicle->type];
    leader ahead = find_leader(t, piece, vehicle, journey);
    if (!ahead.vehicle || ahead.gap_m >= driver->free_gap_m) return INFINITY;
    return gw_following_speed(driver, vehicle->speed_mps, &t->drivers[ahead.vehicle->type],
                              ahead.vehicle->speed_mps, ahead.gap_m);
}

static bool exit_is_full(const gw_traffic *t, const gw_vehicle *vehicle) {
    const gw_vehicle *last = gw_last_vehicle(t, &t->pieces[t->network->links[vehicle->link].to_lane]);
    return (last->position_m <= gw_vehicle_length_m(t, last) + gw_vehicle_length_m(t, vehicle)) &
           (last->speed_mps < FLOWING_MPS);
}

static double approach_speed(gw_traffic *t, int lane, const gw_vehicle *vehicle, const gw_journey *journey) {
    const gw_driver *driver = &t->drivers[vehicle->type];
    double to_line_m = t->pieces[lane].length_m - vehicle->position_m, v = vehicle->speed_mps;
    if (to_line_m > driver->look_ahead_m) return INFINITY;
    if (vehicle->link == GW_NONE) {
        if (!gw_needs_lane_change(vehicle, journey)) return INFINITY;
        return gw_stopping_speed(driver, v, to_line_m - gw_waiting_place_m(t, lane, journey));
    }
    bool shut = !gw_is_green(t, vehicle->link) || exit_is_full(t, vehicle);
    if (shut && gw_braking_distance_m(driver, v) <= to_line_m) return gw_stopping_speed(driver, v, to_line_m);
    double speed_mps = gw_yielding_speed(t, vehicle, -to_line_m, INT_MAX);
    return gw_lesser(speed_mps, t->crossings[vehicle->link].max_speed_mps);
}

// Also finds whether the first vehicle stays where it is, which keeps the queue behind it settled.
static void limit_first_on_lane(gw_traffic *t, int index) {
    gw_piece *lane = &t->pieces[index];
    const gw_vehicle *vehicle = &t->vehicles[lane->first];
    gw_journey *journey = &t->journeys[lane->first];
    double approach_mps = approach_speed(t, index, vehicle, journey);
    journey->bounds.limit_mps = gw_lesser(gw_lesser(approach_mps, lane->max_speed_mps),
                                          speed_behind_leader(t, index, vehicle, journey));
    if (vehicle->speed_mps > 0 || journey->bounds.limit_mps > 0) {
        lane->settled = 0;
        return;
    }
    if (lane->settled == 0) lane->settled = 1;
    lane->held = approach_mps <= 0 && vehicle->link != GW_NONE && !gw_is_green(t, vehicle->link);
}

static void limit_lane(gw_traffic *t, int index) {
    gw_piece *lane = &t->pieces[index];
    if (!lane->held) limit_first_on_lane(t, index);
    int place = lane->settled > 1 ? lane->settled : 1;
    for (; place < lane->count && t->vehicles[lane->first + place].position_m >= lane->near_m; place++) {
        gw_journey *journey = &t->journeys[lane->first + place];
        journey->bounds.limit_mps = gw_lesser(
            lane->max_speed_mps, approach_speed(t, index, &t->vehicles[lane->first + place], journey));
    }
}

static void limit_link(gw_traffic *t, int index) {
    gw_piece *link = &t->pieces[index];
    const gw_vehicle *vehicles = &t->vehicles[link->first];
    gw_journey *journeys = &t->journeys[link->first];
    for (int i = 0; i < link->count; i++) {
        journeys[i].bounds.limit_mps =
            gw_yielding_speed(t, &vehicles[i], vehicles[i].position_m, journeys[i].arrival_step);
    }
    journeys->bounds.limit_mps =
        gw_lesser(journeys->bounds.limit_mps, speed_behind_leader(t, index, vehicles, journeys));
}

void gw_look_ahead(gw_traffic *t) {
    t->new_block_count = 0;
    for (int word = 0; word < gw_bits_words(t->piece_count); word++) {
        for (uint64_t pieces = t->near[word]; pieces;) {
            int index = 64 * word + gw_bits_take(&pieces);
            if (index < t->lane_count) {
                limit_lane(t, index);
            } else {
                limit_link(t, index);
            }
        }
    }
    gw_set_blocks(t, t->new_blocks, t->new_block_count);
}
