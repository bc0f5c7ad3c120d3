// Car following and moving. Whether a vehicle cruises, follows or stands is too irregular to branch on, so
// vehicles are gathered into batches and all go through the same arithmetic, several at a time.
#include "traffic/simulator.h"

enum { BATCH_VEHICLES = 256 };  // about as many as stay in the first-level cache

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

// Adds a piece's unsettled vehicles to the batch. Whole blocks are written, since one nearly always does.
static inline int list_piece(gw_traffic *t, gw_batch batch, int count, int index) {
    const gw_piece *piece = &t->pieces[index];
    const gw_vehicle *next = &t->vehicles[piece->first + piece->settled - (piece->settled == piece->count)];
    if ((piece->settled > 0) & (next->stop_step != GW_NONE)) settle_queue(t, index);
    int at = piece->first + piece->settled, end = count + piece->count - piece->settled;
    do {
#pragma omp simd
        for (int i = 0; i < GW_BATCH_BLOCK; i++) {
            batch.at[count + i] = at + i;
            batch.piece[count + i] = index;
        }
        at += GW_BATCH_BLOCK;
        count += GW_BATCH_BLOCK;
    } while (count < end);
    return end;
}

static void load_vehicles(const gw_traffic *t, gw_batch batch, int count) {
    static const double MORE_GAP_M[] = {INFINITY, 0};  // by whether it has a leader on its piece
    for (int i = 0; i < count; i++) {
        int at = batch.at[i];
        bool follows = at != t->pieces[batch.piece[i]].first;
        const gw_vehicle *vehicle = &t->vehicles[at], *ahead = vehicle - 1;
        batch.position_m[i] = vehicle->position_m;
        batch.speed_mps[i] = vehicle->speed_mps;
        batch.gap_m[i] =
            ahead->position_m - gw_vehicle_length_m(t, ahead) - vehicle->position_m + MORE_GAP_M[follows];
        batch.leader_mps[i] = ahead->speed_mps;
        batch.limit_mps[i] = t->journeys[at].limit_mps;
    }
}

static inline void drive(gw_batch batch, int i, const gw_driver *driver, const gw_driver *leader) {
    double v = batch.speed_mps[i];
    double next_mps =
        gw_lesser(gw_lesser(driver->type.max_speed_mps, v + driver->gain_mps), batch.limit_mps[i]);
    next_mps =
        gw_lesser(next_mps, gw_following_speed(driver, v, leader, batch.leader_mps[i], batch.gap_m[i]));
    next_mps = gw_greater(next_mps, v - driver->loss_mps);
    double braking_m = gw_braking_distance_m(driver, v), rolling_m = (v + next_mps) * driver->step_s / 2;
    batch.position_m[i] += gw_pick(next_mps < 0, braking_m, rolling_m);
    batch.speed_mps[i] = gw_pick(next_mps > 0, next_mps, 0);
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
        const gw_vehicle *vehicle = &t->vehicles[batch.at[i]], *ahead = vehicle - 1;
        drive(batch, i, &t->drivers[vehicle->type], &t->drivers[ahead->type]);
    }
}

// GW_NONE counts as the latest.
static inline int earlier_step(unsigned a, unsigned b) {
    return (int)(a < b ? a : b);
}

// Returns how many are listed in batch.nearing.
static int store_vehicles(gw_traffic *t, gw_batch batch, int count) {
    int step = t->now.step, longest_steps = t->now.longest_stop_steps, nearing_count = 0;
    for (int i = 0; i < count; i++) {
        gw_vehicle *vehicle = &t->vehicles[batch.at[i]];
        double position_m = batch.position_m[i], speed_mps = batch.speed_mps[i];
        int since = earlier_step(vehicle->stop_step, step);
        vehicle->position_m = position_m;
        vehicle->speed_mps = speed_mps;
        vehicle->stop_step = since | -(speed_mps >= GW_STOPPED_BELOW_MPS);  // GW_NONE is all ones
        longest_steps = step - since > longest_steps ? step - since : longest_steps;
        const gw_piece *piece = &t->pieces[batch.piece[i]];
        t->journeys[batch.at[i]].limit_mps = piece->max_speed_mps;
        batch.nearing[nearing_count] = i;
        nearing_count += position_m >= piece->near_m;
    }
    t->now.longest_stop_steps = longest_steps;
    return nearing_count;
}

// Usually only a piece's first has passed its end, but vehicles that overlap after a merge can overtake.
// They are taken out backwards, so that none shifts those still to be taken.
static void take_leavers(gw_traffic *t, gw_batch batch, int nearing_count) {
    int leaver_count = 0;
    for (int k = 0; k < nearing_count; k++) {
        int i = batch.nearing[k];
        gw_bits_put(t->near, batch.piece[i], true);
        batch.nearing[leaver_count] = i;
        leaver_count += batch.position_m[i] > t->pieces[batch.piece[i]].length_m;
    }
    for (int k = leaver_count - 1; k >= 0; k--) {
        int index = batch.piece[batch.nearing[k]],
            place = batch.at[batch.nearing[k]] - t->pieces[index].first;
        t->transfers[t->transfer_count + k] = gw_piece_remove(t, index, place);
    }
    t->transfer_count += leaver_count;
}

static void move_batch(gw_traffic *t, int count) {
    load_vehicles(t, t->batch, count);
    if (t->demand->type_count == 1) {
        drive_one_type(t->batch, count, t->drivers[0]);
    } else {
        drive_mixed_types(t, t->batch, count);
    }
    take_leavers(t, t->batch, store_vehicles(t, t->batch, count));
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
