// Car following and moving, in one pass along each piece.
#include "traffic/simulator.h"

// The vehicle ahead, as it was before it moved.
typedef struct leader {
    const gw_driver *driver;
    double tail_m, speed_mps;
} leader;

static inline leader as_leader(const gw_driver *driver, const gw_vehicle *vehicle) {
    return (leader){driver, vehicle->position_m - driver->type.length_m, vehicle->speed_mps};
}

static inline void advance(gw_traffic *t, gw_vehicle *vehicle, const gw_driver *driver, double next_mps) {
    double v = vehicle->speed_mps;
    next_mps = gw_greater(next_mps, v - driver->loss_mps);
    if (next_mps < 0) {
        vehicle->position_m += gw_braking_distance_m(driver, v);
        next_mps = 0;
    } else {
        vehicle->position_m += (v + next_mps) * driver->step_s / 2;
    }
    vehicle->speed_mps = next_mps;
    if (next_mps < GW_STOPPED_BELOW_MPS) {
        if (vehicle->stop_step == GW_NONE) vehicle->stop_step = t->now.step;
    } else if (vehicle->stop_step != GW_NONE) {
        gw_end_stop(t, vehicle);
    }
}

// Usually only the first has passed the end, but vehicles that merged at speed can overlap and overtake.
static void take_leavers(gw_traffic *t, int index) {
    const gw_piece *piece = &t->pieces[index];
    for (int place = 0; place < piece->count;) {
        if (t->vehicles[piece->first + place].position_m > piece->length_m) {
            t->transfers[t->transfer_count++] = gw_piece_remove(t, index, place);
        } else {
            place++;
        }
    }
}

static inline void move_piece(gw_traffic *t, int index) {
    gw_piece *piece = &t->pieces[index];
    gw_vehicle *vehicles = &t->vehicles[piece->first];
    int place = piece->settled, count = piece->count, limited = piece->limited;
    double max_speed_mps = piece->max_speed_mps, farthest_m = 0;
    leader ahead = {t->drivers, INFINITY, 0};
    if (place > 0) ahead = as_leader(&t->drivers[vehicles[place - 1].type], &vehicles[place - 1]);
    for (; place < count; place++) {
        gw_vehicle *vehicle = &vehicles[place];
        const gw_driver *driver = &t->drivers[vehicle->type];
        double v = vehicle->speed_mps, gap_m = ahead.tail_m - vehicle->position_m;
        double next_mps =
            gw_lesser(gw_lesser(driver->type.max_speed_mps, max_speed_mps), v + driver->gain_mps);
        if (place < limited) next_mps = gw_lesser(next_mps, t->journeys[piece->first + place].limit_mps);
        if (gap_m < driver->free_gap_m) {
            double following_mps = gw_following_speed(driver, v, ahead.driver, ahead.speed_mps, gap_m);
            next_mps = gw_lesser(next_mps, following_mps);
            // One whose tail is still in the junction behind may be a foe there, so it stays awake.
            if (following_mps <= 0 && v == 0 && place == piece->settled &&
                vehicle->position_m > driver->type.length_m) {
                piece->settled++;
            }
        }
        ahead = as_leader(driver, vehicle);
        advance(t, vehicle, driver, next_mps);
        farthest_m = gw_greater(farthest_m, vehicle->position_m);
    }
    piece->limited = 0;
    if (farthest_m < piece->near_m && piece->settled == 0) return;
    if (farthest_m > piece->length_m) take_leavers(t, index);
    gw_piece_review(t, index);
}

void gw_move_vehicles(gw_traffic *t) {
    for (int word = 0; word < gw_bits_words(t->piece_count); word++) {
        for (uint64_t pieces = t->moving[word]; pieces;) move_piece(t, 64 * word + gw_bits_take(&pieces));
    }
}
