// One vehicle's leader, found on request, and the vehicles that keep a wished speed instead of following it.
#include "traffic/builtin/leaders.h"

// The steps find only leaders near enough to matter, and for many vehicles at once.
static gw_leader find_leader(gw_simulator *t, int at) {
    const gw_vehicle *vehicle = &t->vehicles[at];
    if (!gw_is_first(vehicle)) {
        return (gw_leader){at - 1, vehicle[-1].position_m - gw_vehicle_length_m(t, vehicle - 1) -
                                       vehicle->position_m};
    }
    const gw_journey *journey = &t->journeys[at];
    int piece = journey->piece, link = vehicle->link, road_at = journey->road_at;
    double distance_m = t->pieces[piece].length_m - vehicle->position_m;
    gw_leader ahead = {0, INFINITY};
    while (link != GW_NONE) {
        if (piece < t->lane_count) {
            ahead = gw_leader_on_exits(t, piece, distance_m);
            piece = t->lane_count + link;
        } else {
            piece = t->crossings[link].to_lane;
            ahead = gw_last_on(t, &t->pieces[piece], distance_m);
            link = gw_choose_link(t, piece, ++road_at, journey->last_road_at);
        }
        distance_m += t->pieces[piece].length_m;
        if (ahead.gap_m < INFINITY || distance_m > gw_driver_of(t, vehicle)->look_ahead_m) break;
    }
    return ahead;
}

const gw_vehicle *gw_steered_leader(gw_traffic *traffic, const gw_vehicle *vehicle) {
    gw_simulator *t = (gw_simulator *)traffic;
    gw_leader ahead = find_leader(t, (int)(vehicle - t->vehicles));
    return ahead.gap_m < INFINITY ? &t->vehicles[ahead.at] : NULL;
}

// `eventful` is free until the vehicles move, and marks the wishers here.
void gw_release_wishers(gw_simulator *t) {
    gw_concerns all = t->followers, kept = {all.items, 0};
    for (size_t i = 0; i < all.count; i++) t->movers.eventful[all.items[i].slot] = false;
    for (int i = 0; i < t->wish_count; i++)
        t->movers.eventful[t->journeys[t->wishes[i].vehicle - t->vehicles].slot] = true;
    for (size_t i = 0; i < all.count; i++)
        gw_keep_if(&kept, all.items[i], !t->movers.eventful[all.items[i].slot]);
    t->followers = kept;
}

void gw_drive_wishers(gw_simulator *t) {
    for (const gw_speed_wish *wish = t->wishes; wish < t->wishes + t->wish_count; wish++) {
        int at = (int)(wish->vehicle - t->vehicles);
        double speed_mps = wish->speed_mps;
        gw_leader ahead = find_leader(t, at);
        if (ahead.gap_m < INFINITY) {
            const gw_vehicle *leader = &t->vehicles[ahead.at];
            double clear_mps =
                gw_safe_speed(wish->vehicle->speed_mps, leader->speed_mps, ahead.gap_m,
                              gw_driver_of(t, leader)->type.max_brake_mps2,
                              gw_driver_of(t, wish->vehicle)->type.max_brake_mps2, 0, t->step_s);
            speed_mps = gw_lesser(speed_mps, clear_mps);
        }
        gw_move_again(t, at, speed_mps);
    }
}
