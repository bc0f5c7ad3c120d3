// Car following and moving. All the vehicles of a group go through the same arithmetic, several at a time.
#include "traffic/builtin/groups.h"

_Static_assert(offsetof(gw_vehicle, position_m) == offsetof(gw_motion, position_m) &&
                   offsetof(gw_vehicle, speed_mps) == offsetof(gw_motion, speed_mps),
               "a vehicle begins with its motion");

enum { BATCH = 8 * GW_BLOCK };  // few enough to stay in cache between passes

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

// A run of movers, and what passes between the stages of driving them.
typedef struct batch {
    _Alignas(GW_CACHE_LINE_BYTES) gw_motion ahead[BATCH];
    double following_mps[BATCH];
    gw_movers movers;
    int count;
} batch;

ALWAYS_INLINE void follow(batch *b, gw_movers movers, int i, const gw_driver *driver,
                          const gw_driver *leader) {
    double v = movers.motion[i].speed_mps;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): drive_group fills whole blocks
    double gap_m = b->ahead[i].position_m - leader->type.length_m - movers.motion[i].position_m;
    b->following_mps[i] = gw_following_speed(driver, v, leader, b->ahead[i].speed_mps, gap_m);
}

ALWAYS_INLINE void move(gw_movers movers, int i, const gw_driver *driver, double following_mps) {
    double position_m = movers.motion[i].position_m, v = movers.motion[i].speed_mps;
    double next_mps =
        gw_lesser(gw_lesser(driver->type.max_speed_mps, v + driver->gain_mps), movers.bounds[i].limit_mps);
    next_mps = gw_greater(gw_lesser(next_mps, following_mps), v - driver->loss_mps);
    position_m +=
        gw_pick(next_mps < 0, gw_braking_distance_m(driver, v), (v + next_mps) * driver->step_s / 2);
    movers.motion[i].position_m = position_m;
    movers.motion[i].speed_mps = gw_greater(next_mps, 0);
    movers.eventful[i] =
        (position_m > movers.bounds[i].end_m) | (gw_lesser(v, next_mps) < GW_STOPPED_BELOW_MPS);
}

void gw_move_again(gw_simulator *t, int at, double following_mps) {
    const gw_vehicle *vehicle = &t->vehicles[at];
    int slot = t->journeys[at].slot;
    t->movers.motion[slot] = (gw_motion){vehicle->position_m, vehicle->speed_mps};
    move(t->movers, slot, gw_driver_of(t, vehicle), following_mps);
}

// It runs on to the end of a block, over unused slots. Two short loops overlap better than one long one.
ALWAYS_INLINE void drive_blocks(batch *b, gw_driver driver) {
    gw_movers movers = b->movers;
    int count = (b->count + GW_BLOCK - 1) & -GW_BLOCK;
#pragma omp simd
    for (int i = 0; i < count; i++) follow(b, movers, i, &driver, &driver);
#pragma omp simd
    for (int i = 0; i < count; i++) move(movers, i, &driver, b->following_mps[i]);
}

// Every width gives the same bits, since no operation is fused or approximated.
#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void drive_one_type(batch *b, const gw_driver *only) {
    gw_driver driver = *only;
    if (driver.step_s != 1) {
        drive_blocks(b, driver);
        return;
    }
    driver.step_s = 1;  // as a constant, it drops out of the arithmetic
    drive_blocks(b, driver);
}

static void drive_mixed_types(const gw_simulator *t, batch *b) {
    for (int i = 0; i < b->count; i++) {
        const gw_vehicle *vehicle = &t->vehicles[b->movers.at[i]];
        follow(b, b->movers, i, &t->drivers[vehicle->type], &t->drivers[vehicle[-1].type]);
        move(b->movers, i, &t->drivers[vehicle->type], b->following_mps[i]);
    }
}

// One load and one store, which memcpy does not always become.
static inline void copy_motion(void *to, const void *from) {
    typedef double pair __attribute__((vector_size(sizeof(gw_motion)), aligned(sizeof(double)), may_alias));
    *(pair *)to = *(const pair *)from;
}

static void drive_group(gw_simulator *t, gw_group group) {
    const gw_vehicle *vehicles = t->vehicles;
    batch b;
    for (int first = group.first; first < group.end; first += BATCH) {
        const unsigned *places = &t->movers.at[first];
        int count = b.count = group.end - first < BATCH ? group.end - first : BATCH;
        b.movers = (gw_movers){&t->movers.at[first], &t->movers.motion[first], &t->movers.bounds[first],
                               &t->movers.eventful[first]};
        // An unused slot names some place, if only 0, so it too has a leader to read.
        for (int block = 0; block < count; block += GW_BLOCK) {
#pragma GCC unroll 16
            for (int i = block; i < block + GW_BLOCK; i++) copy_motion(&b.ahead[i], &vehicles[places[i]] - 1);
        }
        if (t->one_type) {
            drive_one_type(&b, t->drivers);
        } else {
            drive_mixed_types(t, &b);
        }
    }
}

// Appends the places of the eventful to a list, and returns its new count.
static size_t store_group(gw_vehicle *vehicles, gw_movers movers, gw_group group, int *eventful,
                          size_t count) {
#pragma GCC unroll 4
    for (ptrdiff_t slot = group.first; slot < group.end; slot++) {
        unsigned at = movers.at[slot];
        copy_motion(&vehicles[at], &movers.motion[slot]);
        eventful[count] = (int)at;
        count += (uint32_t)movers.eventful[slot];
    }
    return count;
}

// GW_NONE counts as the latest.
static inline int earlier_step(unsigned a, unsigned b) {
    return (int)(a < b ? a : b);
}

// Starts and ends stops, wakes those whose leaders have moved off, and puts to sleep those who are stuck.
static void handle_stopped(gw_simulator *t, int *places, size_t count, int *starting) {
    int step = t->now.step, longest_steps = t->now.longest_stop_steps;
    size_t resting_count = 0, starting_count = 0;
    for (size_t i = 0; i < count; i++) {
        int at = places[i];
        gw_vehicle *vehicle = &t->vehicles[at];
        int since = earlier_step(vehicle->stop_step, step);
        longest_steps = step - since > longest_steps ? step - since : longest_steps;
        vehicle->stop_step = since | -(vehicle->speed_mps >= GW_STOPPED_BELOW_MPS);  // GW_NONE is all ones
        bool moving = vehicle->speed_mps > 0;
        places[resting_count] = starting[starting_count] = at;
        resting_count += !moving & (vehicle[-1].speed_mps == 0) & (t->journeys[at].zone != GW_CROSSING);
        starting_count += moving & gw_has_sleeping_follower(t, at);
    }
    t->now.longest_stop_steps = longest_steps;
    for (size_t i = 0; i < starting_count; i++) gw_wake(t, starting[i] + 1);
    for (size_t i = 0; i < resting_count; i++) gw_sleep_if_stuck(t, places[i]);
}

// Marks those past the end of their pieces for transfer, and regroups the rest.
static void handle_zone_leavers(gw_simulator *t, int *places, size_t count) {
    size_t nearing_count = 0;
    for (size_t i = 0; i < count; i++) {
        int at = places[i], index = t->journeys[at].piece;
        bool left = t->vehicles[at].position_m > t->pieces[index].length_m;
        t->pieces[index].leaver_count += left;
        gw_bits_add_if(t->left, index, left);
        places[nearing_count] = at;
        nearing_count += !left;
    }
    for (size_t i = 0; i < nearing_count; i++) {
        gw_group_leave(t, places[i]);
        gw_group_join(t, places[i]);
    }
}

static void handle_events(gw_simulator *t, int *places, size_t count) {
    int *leavers = t->lists[1], *stopped = t->lists[2];
    size_t leaver_count = 0, stopped_count = 0;
    for (size_t i = 0; i < count; i++) {
        int at = leavers[leaver_count] = stopped[stopped_count] = places[i];
        const gw_vehicle *vehicle = &t->vehicles[at];
        leaver_count += vehicle->position_m > t->movers.bounds[t->journeys[at].slot].end_m;
        stopped_count += (vehicle->stop_step != GW_NONE) | (vehicle->speed_mps < GW_STOPPED_BELOW_MPS);
    }
    handle_zone_leavers(t, leavers, leaver_count);
    handle_stopped(t, stopped, stopped_count, places);
}

void gw_move_vehicles(gw_simulator *t) {
    for (int zone = 0; zone < GW_GROUP_COUNT; zone++) drive_group(t, t->now.groups[zone]);
    if (t->wish_count > 0) gw_drive_wishers(t);
    size_t count = 0;
    for (int zone = 0; zone < GW_GROUP_COUNT; zone++) {
        count = store_group(t->vehicles, t->movers, t->now.groups[zone], t->lists[0], count);
    }
    handle_events(t, t->lists[0], count);
}
