// The bounds on speed that come from beyond a vehicle's own piece: lights, full exits, foes, and the leader
// of a piece's first vehicle.
#include "traffic/builtin/batch.h"

static const double FLOWING_MPS = 2;  // a lane's last vehicle at this speed is making room

// A mover's signs. GCC does not vectorise a test of bit 0.
enum {
    NO_LINK = 1 << 1,
    GREEN = 1 << 2,
    EXITING = 1 << 3,  // there may be vehicles on the links that leave its link's start lane
    UNSURE = 1 << 4,   // the last on the end lane leads no one, or that lane is short and empty
};

// What a batch's movers must have looked into one by one.
typedef struct doubts {
    uint64_t leaders, lanes;
} doubts;

static const gw_vehicle *last_beyond(const gw_simulator *t, int link) {
    return gw_last_vehicle(t, &t->pieces[t->crossings[link].to_lane]);
}

static void read_signs(const gw_simulator *restrict t, gw_batch *restrict b) {
    int count = b->count;
    for (int i = 0; i < count; i++) b->links[i] = gw_batch_vehicle(t, b, i)->link;
    for (int i = 0; i < count; i++) {
        int link = b->links[i];
        const gw_crossing *crossing = &t->crossings[link];
        const gw_piece *exit = &t->pieces[crossing->to_lane];
        bool unsure =
            (exit->admitted_step == t->now.step) | ((exit->count == 0) & (exit->length_m <= t->horizon_m));
        bool exiting = (crossing->word_count > 1) |
                       ((crossing->relations->siblings & t->occupied[crossing->first_word]) != 0);
        b->signs[i] =
            NO_LINK * (link == GW_NONE) + GREEN * gw_is_green(t, link) + EXITING * exiting + UNSURE * unsure;
        b->link_m[i] = crossing->length_m;
        b->turning_mps[i] = crossing->max_speed_mps;
        gw_copy_motion(&b->beyond[i], gw_last_vehicle(t, exit));
    }
}

// Decides who stops at the line and who crosses. A first vehicle is taken to follow the last beyond its link.
GW_ALWAYS_INLINE doubts size_up(const gw_simulator *t, gw_batch *b, const gw_driver *only) {
    gw_movers movers = b->movers;
    uint64_t crossers = 0, leaders = 0, lanes = 0, count = (uint64_t)gw_batch_extent(b, only);
    GW_INDEPENDENT
    for (uint64_t i = 0; i < count; i++) {
        const gw_driver *driver = only ? only : b->drivers[i], *ahead = only ? only : b->leaders[i],
                        *last = only ? only : &t->drivers[last_beyond(t, b->links[i])->type];
        double position_m = movers.motion[i].position_m, to_end_m = movers.bounds[i].end_m - position_m;
        double limit_mps = movers.bounds[i].limit_mps;
        double braking_m = b->braking_m[i] = gw_braking_distance_m(driver, movers.motion[i].speed_mps);
        double last_m = b->beyond[i].position_m, last_mps = b->beyond[i].speed_mps;
        uint64_t signs = b->signs[i];
        bool on_link = limit_mps == INFINITY, has_link = !(signs & NO_LINK);
        bool in_sight = to_end_m <= driver->look_ahead_m;
        bool full = (last_mps < FLOWING_MPS) & (last_m <= last->type.length_m + driver->type.length_m);
        bool stops = (full | !(signs & GREEN)) & (braking_m <= to_end_m);
        bool enters = has_link & !on_link & in_sight & !stops;
        b->limit_mps[i] = gw_lesser(limit_mps, gw_pick(enters, b->turning_mps[i], INFINITY));
        b->stop_within_m[i] = gw_pick(!on_link & in_sight & stops, to_end_m, INFINITY);
        b->along_link_m[i] = gw_pick(on_link, position_m, -to_end_m);

        double to_exit_m = to_end_m + gw_pick(on_link, 0, b->link_m[i]);
        bool first = has_link & (b->ahead[i].position_m == INFINITY);
        bool sees_exit = first & (on_link | (to_exit_m <= driver->look_ahead_m));
        b->gap_m[i] = gw_pick(sees_exit, to_exit_m + last_m - last->type.length_m,
                              b->ahead[i].position_m - ahead->type.length_m - position_m);
        b->leader_mps[i] = gw_pick(sees_exit, last_mps, b->ahead[i].speed_mps);
        if (!only && sees_exit) b->leaders[i] = last;

        bool in_doubt = (first & !on_link & ((signs & EXITING) != 0)) | (sees_exit & ((signs & UNSURE) != 0));
        crossers |= (uint64_t)(on_link | enters) << i;
        leaders |= (uint64_t)in_doubt << i;
        lanes |= (uint64_t)!has_link << i;
    }
    b->crossers = crossers & gw_batch_members(b);
    return (doubts){leaders & gw_batch_members(b), lanes & gw_batch_members(b)};
}

static void find_leader(const gw_simulator *t, gw_batch *b, int i) {
    gw_leader leader = gw_find_leader(t, (int)b->movers.at[i]);
    b->gap_m[i] = leader.gap_m;
    b->leader_mps[i] = t->vehicles[leader.at].speed_mps;
    b->leaders[i] = gw_driver_of(t, &t->vehicles[leader.at]);
}

// A vehicle with no link ahead stops where it must wait for another lane.
static void wait_for_lane(gw_simulator *t, gw_batch *b, int i) {
    int at = (int)b->movers.at[i];
    const gw_vehicle *vehicle = &t->vehicles[at];
    const gw_journey *journey = &t->journeys[at];
    gw_piece *lane = &t->pieces[journey->piece];
    if (at == lane->first && vehicle->speed_mps == 0) lane->waiting_step = t->now.step;
    double to_line_m = lane->length_m - vehicle->position_m;
    b->stop_within_m[i] = to_line_m <= gw_driver_of(t, vehicle)->look_ahead_m
                              ? to_line_m - gw_waiting_place_m(t, journey->piece, journey)
                              : INFINITY;
    if (t->isolated) b->limit_mps[i] = gw_lesser(b->limit_mps[i], gw_bay_speed_mps(t, at));
}

GW_ALWAYS_INLINE void slow_stoppers(gw_batch *b, const gw_driver *only) {
    const gw_motion *motion = b->movers.motion;
    int count = gw_batch_extent(b, only);
    GW_INDEPENDENT
    for (int i = 0; i < count; i++) {
        double distance_m = b->stop_within_m[i];
        double speed_mps = gw_stopping_speed(only ? only : b->drivers[i], motion[i].speed_mps, distance_m);
        b->limit_mps[i] = gw_lesser(b->limit_mps[i], gw_pick(distance_m < INFINITY, speed_mps, INFINITY));
    }
}

GW_ALWAYS_INLINE void look_ahead(gw_simulator *t, gw_batch *b, const gw_driver *only) {
    doubts left = size_up(t, b, only);
    while (left.leaders) find_leader(t, b, gw_bits_take(&left.leaders));
    while (left.lanes) wait_for_lane(t, b, gw_bits_take(&left.lanes));
    if (t->isolated) {
        gw_wait_for_gaps(t, b);
    } else {
        gw_give_way(t, b);
    }
    slow_stoppers(b, only);
}

GW_FOR_EACH_PROCESSOR void gw_look_ahead(gw_simulator *t, gw_batch *b) {
    read_signs(t, b);
    if (t->one_type) {
        gw_driver only = t->drivers[0];
        look_ahead(t, b, &only);
    } else {
        look_ahead(t, b, NULL);
    }
}
