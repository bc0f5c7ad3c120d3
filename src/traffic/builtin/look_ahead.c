// The bounds on speed that come from beyond a vehicle's own piece: lights, full exits, foes, and the leader
// of a piece's first vehicle. They are all found before anyone moves.
#include "traffic/builtin/simulator.h"

static const double FLOWING_MPS = 2;  // a lane's last vehicle at this speed is making room

static inline bool exit_is_full(const gw_simulator *t, const gw_vehicle *vehicle) {
    const gw_vehicle *last = gw_last_vehicle(t, &t->pieces[t->crossings[vehicle->link].to_lane]);
    return (last->speed_mps < FLOWING_MPS) &
           (last->position_m <= gw_vehicle_length_m(t, last) + gw_vehicle_length_m(t, vehicle));
}

// For a vehicle with no link ahead: how far it is from where it must wait for another lane.
static double wait_for_lane_m(gw_simulator *t, int slot, double to_line_m) {
    int at = (int)t->movers.at[slot];
    const gw_journey *journey = &t->journeys[at];
    gw_piece *lane = &t->pieces[journey->piece];
    t->movers.bounds[slot].limit_mps = lane->max_speed_mps;
    if (at == lane->first && t->vehicles[at].speed_mps == 0) lane->waiting_step = t->now.step;
    return to_line_m - gw_waiting_place_m(t, journey->piece, journey);
}

static void sort_approaching(gw_simulator *t) {
    gw_group group = t->now.groups[GW_APPROACH];
    gw_concerns firsts = {t->before_links.items, 0}, crossers = {t->crossers.items, 0},
                stoppers = {t->stoppers.items, 0};
    for (int slot = group.first; slot < group.end; slot++) {
        const gw_vehicle *vehicle = gw_mover(t, slot);
        const gw_driver *driver = gw_driver_of(t, vehicle);
        gw_bounds *bounds = &t->movers.bounds[slot];
        double to_line_m = bounds->end_m - vehicle->position_m;
        bool in_sight = to_line_m <= driver->look_ahead_m;
        int link = vehicle->link;
        if (link == GW_NONE) {
            gw_keep_if(&stoppers, (gw_concern){slot, link, wait_for_lane_m(t, slot, to_line_m)}, in_sight);
            continue;
        }
        const gw_crossing *crossing = &t->crossings[link];
        bool full = exit_is_full(t, vehicle), red = !gw_is_green(t, link);
        bool stops = (full | red) & (gw_vehicle_braking_m(t, vehicle) <= to_line_m);
        bool crosses = in_sight & !stops;
        bounds->limit_mps =
            gw_lesser(crossing->lane_limit_mps, gw_pick(crosses, crossing->max_speed_mps, INFINITY));
        gw_keep_if(&firsts, (gw_concern){slot, link, to_line_m}, gw_is_first(vehicle));
        gw_keep_if(&stoppers, (gw_concern){slot, link, to_line_m}, in_sight & stops);
        gw_keep_if(&crossers, (gw_concern){slot, link, -to_line_m}, crosses);
    }
    t->before_links = firsts;
    t->crossers = crossers;
    t->stoppers = stoppers;
}

static void sort_crossing(gw_simulator *t) {
    gw_group group = t->now.groups[GW_CROSSING];
    gw_concerns firsts = {t->before_lanes.items, 0}, crossers = t->crossers;
    for (int slot = group.first; slot < group.end; slot++) {
        const gw_vehicle *vehicle = gw_mover(t, slot);
        gw_bounds *bounds = &t->movers.bounds[slot];
        bounds->limit_mps = INFINITY;
        gw_keep_if(&firsts, (gw_concern){slot, vehicle->link, bounds->end_m - vehicle->position_m},
                   gw_is_first(vehicle));
        gw_keep_if(&crossers, (gw_concern){slot, vehicle->link, vehicle->position_m}, true);
    }
    t->before_lanes = firsts;
    t->crossers = crossers;
}

static void slow_stoppers(gw_simulator *t) {
    for (const gw_concern *stopper = t->stoppers.items; stopper < t->stoppers.items + t->stoppers.count;
         stopper++) {
        const gw_vehicle *vehicle = gw_mover(t, stopper->slot);
        gw_lower_limit(t, stopper->slot,
                       gw_stopping_speed(gw_driver_of(t, vehicle), vehicle->speed_mps, stopper->distance_m));
    }
}

void gw_look_ahead(gw_simulator *t) {
    sort_approaching(t);
    sort_crossing(t);
    gw_follow_across(t);
    if (t->isolated) {
        gw_follow_into_bays(t);
        gw_wait_for_gaps(t);
    } else {
        gw_give_way(t);
    }
    slow_stoppers(t);
}
