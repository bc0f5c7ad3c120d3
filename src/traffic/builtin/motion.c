// Car following and moving.
#include "base/least.h"
#include "traffic/builtin/batch.h"

_Static_assert(offsetof(gw_vehicle, position_m) == offsetof(gw_motion, position_m) &&
                   offsetof(gw_vehicle, speed_mps) == offsetof(gw_motion, speed_mps),
               "a vehicle begins with its motion");

// An unused slot names some place, if only 0, so it too has a leader to read.
static void read_those_ahead(const gw_simulator *t, gw_batch *b) {
    const gw_vehicle *ahead = t->vehicles - 1;
    const unsigned *places = b->movers.at;
    for (int block = 0, count = b->count; block < count; block += GW_BLOCK) {
#pragma GCC unroll 8
        for (int i = block; i < block + GW_BLOCK; i++) gw_copy_motion(&b->ahead[i], &ahead[places[i]]);
    }
    for (int i = 0; !t->one_type && i < b->count; i++) {
        b->drivers[i] = &t->drivers[t->vehicles[places[i]].type];
        b->leaders[i] = &t->drivers[ahead[places[i]].type];
    }
}

GW_ALWAYS_INLINE void follow(gw_batch *b, const gw_driver *only, bool at_junction) {
    gw_movers movers = b->movers;
    int count = gw_batch_extent(b, only);
    GW_INDEPENDENT
    for (int i = 0; i < count; i++) {
        const gw_driver *driver = only ? only : b->drivers[i], *leader = only ? only : b->leaders[i];
        double gap_m = at_junction
                           ? b->gap_m[i]
                           : b->ahead[i].position_m - leader->type.length_m - movers.motion[i].position_m;
        b->following_mps[i] =
            gw_following_speed(driver, movers.motion[i].speed_mps, leader,
                               at_junction ? b->leader_mps[i] : b->ahead[i].speed_mps, gap_m);
    }
}

GW_ALWAYS_INLINE void move(gw_simulator *t, gw_batch *b, const gw_driver *only, bool at_junction) {
    gw_movers movers = b->movers;
    uint64_t leaving = 0, stopped = 0, count = (uint64_t)gw_batch_extent(b, only);
    GW_INDEPENDENT
    for (uint64_t i = 0; i < count; i++) {
        const gw_driver *driver = only ? only : b->drivers[i];
        double position_m = movers.motion[i].position_m, v = movers.motion[i].speed_mps;
        double next_mps = gw_lesser(gw_lesser(driver->type.max_speed_mps, v + driver->gain_mps),
                                    at_junction ? b->limit_mps[i] : movers.bounds[i].limit_mps);
        next_mps = gw_greater(gw_lesser(next_mps, b->following_mps[i]), v - driver->loss_mps);
        position_m +=
            gw_pick(next_mps < 0, gw_braking_distance_m(driver, v), (v + next_mps) * driver->step_s / 2);
        movers.motion[i].position_m = position_m;
        movers.motion[i].speed_mps = gw_greater(next_mps, 0);
        leaving |= (uint64_t)(position_m > movers.bounds[i].end_m) << i;
        stopped |= (uint64_t)(gw_lesser(v, next_mps) < GW_STOPPED_BELOW_MPS) << i;
    }
    t->leaving[b->first_slot / GW_BATCH] = leaving & gw_batch_members(b);
    t->stopped[b->first_slot / GW_BATCH] = stopped & gw_batch_members(b);
}

GW_ALWAYS_INLINE void follow_and_move(gw_simulator *t, gw_batch *b, const gw_driver *only, bool at_junction) {
    follow(b, only, at_junction);
    if (t->has_wishes) gw_grant_wishes(t, b);
    move(t, b, only, at_junction);
}

// Each call below is compiled apart, with what it knows.
GW_ALWAYS_INLINE void drive(gw_simulator *t, gw_batch *b, bool at_junction) {
    read_those_ahead(t, b);
    if (at_junction) gw_look_ahead(t, b);
    if (!t->one_type) {
        follow_and_move(t, b, NULL, at_junction);
        return;
    }
    gw_driver only = t->drivers[0];
    if (only.step_s != 1) {
        follow_and_move(t, b, &only, at_junction);
        return;
    }
    only.step_s = 1;  // as a constant, it drops out of the arithmetic
    follow_and_move(t, b, &only, at_junction);
}

static void drive_group(gw_simulator *t, gw_zone zone) {
    gw_group group = t->now.groups[zone];
    gw_batch *b = t->batch;
    for (int first = group.first; first < group.end; first += GW_BATCH) {
        b->first_slot = first;
        b->count = gw_least(group.end - first, GW_BATCH);
        b->movers = (gw_movers){&t->movers.at[first], &t->movers.motion[first], &t->movers.bounds[first]};
        drive(t, b, zone == GW_JUNCTION);
    }
}

static void store(gw_simulator *t, gw_group slots) {
    gw_vehicle *vehicles = t->vehicles;
    gw_movers movers = t->movers;
#pragma GCC unroll 4
    for (ptrdiff_t slot = slots.first; slot < slots.end; slot++)
        gw_copy_motion(&vehicles[movers.at[slot]], &movers.motion[slot]);
}

// Threads would share the pool's cache lines, which costs more than they save where cores share no cache.
GW_FOR_EACH_PROCESSOR void gw_move_vehicles(gw_simulator *t) {
    gw_find_claimed_links(t);
    t->new_block_count = 0;
    drive_group(t, GW_JUNCTION);
    drive_group(t, GW_OPEN_ROAD);
    for (int zone = 0; zone < GW_GROUP_COUNT; zone++) store(t, t->now.groups[zone]);
    gw_set_blocks(t, t->new_blocks, t->new_block_count);
}
