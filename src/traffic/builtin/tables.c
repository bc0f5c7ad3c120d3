// What the simulator works out once from the scenario.
#include "traffic/builtin/simulator.h"

static const double ROUNDING_MARGIN_M = 1e-3;

// Each bound on the following speed falls as the driver's own speed rises and as the leader's falls, so
// the worst case is full speed towards a standing leader.
static double free_gap_m(const gw_vehicle_type *type, double hardest_brake_mps2, double dt) {
    double v = type->max_speed_mps;
    double brake_mps2 = gw_lesser(type->max_brake_mps2, type->usual_brake_mps2);
    double to_stop_m = type->min_gap_m + v * dt + v * v / (2 * brake_mps2);
    double to_keep_clear_m = type->min_gap_m + (v + hardest_brake_mps2 * dt) * dt / 2;
    double to_keep_headway_m = v * (type->headway_s + dt / 2);
    return gw_greater(to_stop_m, gw_greater(to_keep_clear_m, to_keep_headway_m)) + ROUNDING_MARGIN_M;
}

static void describe_drivers(gw_simulator *t) {
    const gw_demand *demand = t->demand;
    double dt = t->step_s, hardest_brake_mps2 = 0;
    t->one_type = demand->type_count == 1;
    for (int i = 0; i < demand->type_count; i++) {
        const gw_vehicle_type *type = &demand->types[i];
        t->longest_m = gw_greater(t->longest_m, type->length_m);
        hardest_brake_mps2 = fmax(hardest_brake_mps2, fmax(type->max_brake_mps2, type->usual_brake_mps2));
    }
    for (int i = 0; i < demand->type_count; i++) {
        const gw_vehicle_type *type = &demand->types[i];
        double v = type->max_speed_mps;
        gw_driver *driver = &t->drivers[i];
        *driver = (gw_driver){.type = *type,
                              .step_s = dt,
                              .gain_mps = type->max_accel_mps2 * dt,
                              .loss_mps = type->max_brake_mps2 * dt,
                              .look_ahead_m = v * v / (2 * type->usual_brake_mps2) + 2 * v * dt,
                              .free_gap_m = free_gap_m(type, hardest_brake_mps2, dt)};
        double reach_m =
            gw_greater(driver->look_ahead_m + ROUNDING_MARGIN_M, driver->free_gap_m + t->longest_m);
        t->horizon_m = gw_greater(t->horizon_m, reach_m);
    }
    double longest_bay_m = 0;  // a full bay slows drivers before its mouth
    for (int i = 0; i < t->lane_count; i++)
        longest_bay_m = gw_greater(longest_bay_m, t->network->lanes[i].bay_m);
    t->horizon_m += longest_bay_m;
}

static bool describe_crossings(gw_simulator *t, const gw_junction *junction, gw_error *err) {
    const gw_network *network = t->network;
    int count = junction->link_count, words = gw_bits_words(count);
    gw_link_relations *relations = gw_arena_alloc(&t->arena, count * words, sizeof *relations, err);
    uint16_t *conflict_of = gw_arena_alloc(&t->arena, count * count, sizeof *conflict_of, err);
    if (!relations || !conflict_of) return false;
    for (int i = 0; i < count; i++, relations += words, conflict_of += count) {
        const gw_link *link = &network->links[junction->first_link + i];
        for (int k = 0; k < link->conflict_count; k++) {
            int other = network->conflicts[link->first_conflict + k].other_link - junction->first_link;
            gw_bits_put(&relations[other / 64].rivals, other % 64, true);
            conflict_of[other] = (uint16_t)k;
        }
        const gw_lane *from = &network->lanes[link->from_lane];
        for (int exit = from->first_exit; exit < from->first_exit + from->exit_count; exit++) {
            int other = network->exits[exit] - junction->first_link;
            gw_bits_put(&relations[other / 64].siblings, other % 64, true);
        }
        gw_turn turn = network->movements[link->movement].turn;
        t->crossings[junction->first_link + i] =
            (gw_crossing){.bit = 64 * t->crossing_words + i,
                          .first_word = t->crossing_words,
                          .word_count = words,
                          .from_lane = link->from_lane,
                          .to_lane = link->to_lane,
                          .first_conflict = link->first_conflict,
                          .turn = turn,
                          .max_speed_mps = turn == GW_TURN_STRAIGHT ? INFINITY : GW_TURN_SPEED_MPS,
                          .length_m = link->length_m,
                          .relations = relations,
                          .conflict_of = conflict_of};
    }
    t->crossing_words += words;
    return true;
}

bool gw_build_tables(gw_simulator *t, gw_error *err) {
    t->drivers = gw_arena_alloc(&t->arena, t->demand->type_count, sizeof *t->drivers, err);
    t->crossings = gw_arena_alloc(&t->arena, t->network->link_count + 1, sizeof *t->crossings, err);
    t->movement_bits = gw_arena_alloc(&t->arena, t->network->movement_count, sizeof *t->movement_bits, err);
    if (t->arena.failed) return false;
    static const gw_link_relations unrelated;
    t->crossings++->relations = &unrelated;
    t->crossing_words = 1;  // bit 0 is that of crossings[GW_NONE], and nothing reads it
    describe_drivers(t);
    for (int i = 0; i < t->network->junction_count; i++) {
        if (!describe_crossings(t, &t->network->junctions[i], err)) return false;
    }
    for (int i = 0; i < t->network->movement_count; i++) {
        const gw_movement *movement = &t->network->movements[i];
        if (movement->link_count == 0) continue;
        t->movement_bits[i] = (gw_movement_bits){t->crossings[movement->first_link].bit, movement->first_link,
                                                 movement->link_count};
    }
    return gw_list_link_choices(t, err);
}
