// Car following and moving. Whether a vehicle cruises, follows or stands is too irregular to branch on, so
// vehicles are gathered into batches and all go through the same arithmetic, several at a time.
#include <string.h>

#include "traffic/simulator.h"

enum { BATCH_VEHICLES = 1024 };  // enough to spread a batch's fixed cost, few enough to stay in cache

_Static_assert(offsetof(gw_vehicle, position_m) == offsetof(gw_motion, position_m) &&
                   offsetof(gw_vehicle, speed_mps) == offsetof(gw_motion, speed_mps),
               "a vehicle begins with its motion");

// Extends the settled queue over those who stand too close to the one ahead to move. One whose tail is
// still in the junction behind may be a foe there, so it stays awake.
static void settle_queue(gw_traffic *t, int index) {
    gw_piece *piece = &t->pieces[index];
    for (; piece->settled < piece->count; piece->settled++) {
        const gw_vehicle *vehicle = &t->vehicles[piece->first + piece->settled], *ahead = vehicle - 1;
        const gw_driver *driver = &t->drivers[vehicle->type], *leader = &t->drivers[ahead->type];
        double gap_m = ahead->position_m - leader->type.length_m - vehicle->position_m;
        if (vehicle->speed_mps > 0 || vehicle->position_m <= driver->type.length_m) break;
        if (gw_following_speed(driver, 0, leader, 0, gap_m) > 0) break;
    }
    gw_piece_review(t, index);
}

// Adds a piece's unsettled vehicles to the batch. Places are written in whole blocks, so the loop nearly
// always runs once and its end is easy to predict.
static inline int list_piece(gw_traffic *t, gw_batch batch, int count, int index) {
    const gw_piece *piece = &t->pieces[index];
    // The product is above 0 if there is a queue and the next behind it has stopped: one rare branch, not
    // two.
    const gw_vehicle *next = &t->vehicles[piece->first + piece->settled - (piece->settled == piece->count)];
    if (piece->settled * (int64_t)(next->stop_step + 1) > 0) settle_queue(t, index);
    int at = piece->first + piece->settled, end = count + piece->count - piece->settled;
    do {
#pragma omp simd
        for (int i = 0; i < GW_BATCH_BLOCK; i++) batch.at[count + i] = at + i;
        at += GW_BATCH_BLOCK;
        count += GW_BATCH_BLOCK;
    } while (count < end);
    return end;
}

static void load_vehicles(const gw_vehicle *vehicles, const gw_journey *journeys, gw_batch batch, int count) {
    for (int i = 0; i < count; i++) {
        int at = batch.at[i];
        memcpy(&batch.own[i], &vehicles[at], sizeof(gw_motion));
        memcpy(&batch.ahead[i], &vehicles[at - 1], sizeof(gw_motion));
        batch.bounds[i] = journeys[at].bounds;
    }
}

__attribute__((always_inline)) static inline void drive(gw_batch batch, int i, const gw_driver *driver,
                                                        const gw_driver *leader) {
    double position_m = batch.own[i].position_m, v = batch.own[i].speed_mps;
    double gap_m = batch.ahead[i].position_m - leader->type.length_m - position_m;
    double next_mps =
        gw_lesser(gw_lesser(driver->type.max_speed_mps, v + driver->gain_mps), batch.bounds[i].limit_mps);
    next_mps = gw_lesser(next_mps, gw_following_speed(driver, v, leader, batch.ahead[i].speed_mps, gap_m));
    next_mps = gw_greater(next_mps, v - driver->loss_mps);
    position_m +=
        gw_pick(next_mps < 0, gw_braking_distance_m(driver, v), (v + next_mps) * driver->step_s / 2);
    batch.own[i].position_m = position_m;
    batch.own[i].speed_mps = gw_pick(next_mps > 0, next_mps, 0);
    batch.eventful[i] = (position_m >= batch.bounds[i].near_m) |
                        ((v < GW_STOPPED_BELOW_MPS) ^ (next_mps < GW_STOPPED_BELOW_MPS));
}

// Every width gives the same bits, since no operation is fused or approximated.
#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void drive_one_type(gw_batch batch, int count, gw_driver driver) {
#pragma omp simd
    for (int i = 0; i < count; i++) drive(batch, i, &driver, &driver);
}

static void drive_mixed_types(const gw_traffic *t, gw_batch batch, int count) {
    for (int i = 0; i < count; i++) {
        const gw_vehicle *vehicle = &t->vehicles[batch.at[i]];
        drive(batch, i, &t->drivers[vehicle->type], &t->drivers[vehicle[-1].type]);
    }
}

// Keeps only the eventful in batch.at, and returns how many they are.
static int store_vehicles(gw_vehicle *vehicles, gw_batch batch, int count) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        int at = batch.at[i];
        memcpy(&vehicles[at], &batch.own[i], sizeof(gw_motion));
        batch.at[kept] = at;
        kept += (int)batch.eventful[i];
    }
    return kept;
}

// GW_NONE counts as the latest.
static inline int earlier_step(unsigned a, unsigned b) {
    return (int)(a < b ? a : b);
}

// Notes stops and who is near the end. Keeps only those past the end in places[count], and returns how many.
static int note_events(gw_traffic *t, int *places, int count) {
    int step = t->now.step, longest_steps = t->now.longest_stop_steps, kept = 0;
    for (int i = 0; i < count; i++) {
        int at = places[i];
        gw_vehicle *vehicle = &t->vehicles[at];
        gw_journey *journey = &t->journeys[at];
        const gw_piece *piece = &t->pieces[journey->piece];
        int since = earlier_step(vehicle->stop_step, step);
        longest_steps = step - since > longest_steps ? step - since : longest_steps;
        vehicle->stop_step = since | -(vehicle->speed_mps >= GW_STOPPED_BELOW_MPS);  // GW_NONE is all ones
        journey->bounds.limit_mps = piece->max_speed_mps;
        gw_bits_add_if(t->near, journey->piece, vehicle->position_m >= piece->near_m);
        places[kept] = at;
        kept += vehicle->position_m > piece->length_m;
    }
    t->now.longest_stop_steps = longest_steps;
    return kept;
}

// Usually only a piece's first has passed its end, but vehicles that overlap after a merge can overtake.
// They are taken out backwards, so that none shifts those still to be taken.
static void take_leavers(gw_traffic *t, const int *places, int count) {
    for (int i = count - 1; i >= 0; i--) {
        int index = t->journeys[places[i]].piece;
        t->transfers[t->transfer_count + i] = gw_piece_remove(t, index, places[i] - t->pieces[index].first);
    }
    t->transfer_count += count;
}

static void move_batch(gw_traffic *t, int count) {
    load_vehicles(t->vehicles, t->journeys, t->batch, count);
    if (t->demand->type_count == 1) {
        drive_one_type(t->batch, count, t->drivers[0]);
    } else {
        drive_mixed_types(t, t->batch, count);
    }
    int eventful_count = store_vehicles(t->vehicles, t->batch, count);
    take_leavers(t, t->batch.at, note_events(t, t->batch.at, eventful_count));
}

void gw_move_vehicles(gw_traffic *t) {
    int count = 0;
    for (int word = 0; word < gw_bits_words(t->piece_count); word++) {
        for (uint64_t pieces = t->moving[word]; pieces;) {
            count = list_piece(t, t->batch, count, 64 * word + gw_bits_take(&pieces));
        }
        if (count < BATCH_VEHICLES) continue;
        move_batch(t, count);
        count = 0;
    }
    move_batch(t, count);
}
