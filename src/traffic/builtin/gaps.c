// Giving way at an isolated junction. A permitted turn waits until the traffic that it crosses or joins
// leaves a gap; a left turn waits inside the junction, and so can finish as the green ends.
#include "base/random.h"
#include "traffic/builtin/batch.h"

static const double LEFT_WAITS_AT_M = 8;  // along its link: room for two
static const double NEEDED_GAP_S = 3.5;   // from passing that point to a foe reaching the middle of its link
static const double CLEAR_BY_S = 0.25;    // by when after that an earlier foe must have passed the middle
static const double MOVING_MPS = 0.5;     // a slower foe is waiting too
static const double WALKERS_PASS_S = 4;

static double time_to_cover_s(const gw_simulator *t, const gw_vehicle *vehicle, double distance_m) {
    const gw_vehicle_type *type = &gw_driver_of(t, vehicle)->type;
    double v = vehicle->speed_mps, accel = type->usual_accel_mps2;
    if (distance_m <= 0) return distance_m / gw_greater(v, MOVING_MPS);
    double top_mps = gw_greater(v, gw_lesser(type->max_speed_mps, t->crossings[vehicle->link].max_speed_mps));
    double end_mps = gw_lesser(top_mps, sqrt(v * v + 2 * accel * distance_m));
    return (end_mps - v) / accel + (distance_m - (end_mps * end_mps - v * v) / (2 * accel)) / top_mps;
}

// For a driver who would set off across its path in start_s. One that is speeding up may be held back, so its
// tail is taken to pass at the speed it has.
static bool is_in_the_way(const gw_simulator *t, const gw_vehicle *foe, double to_middle_m, double start_s) {
    double tail_passes_s =
        (to_middle_m + gw_vehicle_length_m(t, foe)) / gw_greater(foe->speed_mps, MOVING_MPS);
    return foe->speed_mps >= MOVING_MPS && tail_passes_s > start_s + CLEAR_BY_S &&
           time_to_cover_s(t, foe, to_middle_m) < start_s + NEEDED_GAP_S;
}

static bool link_is_busy(const gw_simulator *t, int link, double start_s) {
    const gw_piece *piece = gw_link_piece(t, link), *lane = &t->pieces[t->crossings[link].from_lane];
    double middle_m = piece->length_m / 2;
    for (const gw_vehicle *foe = &t->vehicles[piece->first]; foe <= gw_last_vehicle(t, piece); foe++) {
        if (is_in_the_way(t, foe, middle_m - foe->position_m, start_s)) return true;
    }
    for (const gw_vehicle *foe = &t->vehicles[lane->first]; foe <= gw_last_vehicle(t, lane); foe++) {
        if (foe->link != link) continue;
        double to_line_m = lane->length_m - foe->position_m;
        if (!gw_is_green(t, link) && gw_vehicle_braking_m(t, foe) <= to_line_m) return false;
        if (is_in_the_way(t, foe, to_line_m + middle_m, start_s)) return true;
    }
    return false;
}

// Pedestrians are not simulated: a crossing is busy for a few seconds at a time, as the seed draws it.
static bool walk_is_busy(const gw_simulator *t, int walk) {
    uint64_t spell = (uint64_t)(t->now.step * t->step_s / WALKERS_PASS_S);
    gw_random random =
        gw_random_stream(t->seed, spell * (uint64_t)t->network->movement_count + (uint64_t)walk);
    return gw_random_uniform(&random) < t->network->movements[walk].walk_busy_share;
}

static bool must_wait(const gw_simulator *t, int movement, double start_s) {
    const gw_movement *movements = t->network->movements;
    for (uint64_t foes = movements[movement].yields_to; foes;) {
        int index = gw_bits_take(&foes);
        const gw_movement *foe = &movements[index];
        if (foe->turn == GW_TURN_WALK && t->lights[movement] == GW_LIGHT_PERMISSIVE && walk_is_busy(t, index))
            return true;
        bool outranks = movements[movement].turn == GW_TURN_LEFT || t->lights[index] != GW_LIGHT_PERMISSIVE;
        for (int link = foe->first_link; outranks && link < foe->first_link + foe->link_count; link++) {
            if (link_is_busy(t, link, start_s)) return true;
        }
    }
    return false;
}

void gw_wait_for_gaps(const gw_simulator *t, gw_batch *b) {
    for (uint64_t crossers = b->crossers; crossers;) {
        int i = gw_bits_take(&crossers), link = b->links[i], movement = t->network->links[link].movement;
        if (t->lights[movement] == GW_LIGHT_GREEN || !t->network->movements[movement].yields_to) continue;
        double waits_at_m = t->crossings[link].turn == GW_TURN_LEFT ? LEFT_WAITS_AT_M : 0;
        double distance_m = fmin(waits_at_m, b->link_m[i] / 2) - b->along_link_m[i];
        if (b->braking_m[i] <= distance_m &&
            must_wait(t, movement, time_to_cover_s(t, gw_batch_vehicle(t, b, i), distance_m)))
            b->stop_within_m[i] = distance_m;
    }
}
