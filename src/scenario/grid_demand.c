#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "scenario/demand_builder.h"
#include "scenario/grid.h"

enum { TURNS = 3, MAX_TRIPS = 10000000, DEMAND_STREAM = 0x3e5a };

static const double MIN_PERIOD_S = 1200, MAX_PERIOD_S = 3600;  // of a road's swing in load
static const double SHARE_SPREAD = 0.5;                        // of turning shares between approaches
static const int QUARTERS_LEFT[TURNS] = {[GW_TURN_LEFT] = 1, [GW_TURN_RIGHT] = -1};

// What vehicles do at the end of a road.
typedef struct approach {
    double weights[TURNS];
    int next_road[TURNS];
} approach;

typedef struct generator {
    const gw_network *network;
    const gw_grid_def *def;
    gw_demand_builder builder;
    approach *approaches;  // [road_count]
    gw_random random;
} generator;

// Uniform within 1 - spread and 1 + spread.
static double draw_factor(generator *g, double spread) {
    return 1 + spread * (2 * gw_random_uniform(&g->random) - 1);
}

static bool is_entry(const gw_network *network, int road) {
    return network->junctions[network->roads[road].from_junction].is_virtual;
}

static void draw_turning(generator *g) {
    const gw_grid_def *def = g->def;
    double shares[TURNS] = {[GW_TURN_LEFT] = def->left_share,
                            [GW_TURN_RIGHT] = def->right_share,
                            [GW_TURN_STRAIGHT] = fmax(0, 1 - def->left_share - def->right_share)};
    for (int i = 0; i < g->network->movement_count; i++) {
        const gw_movement *movement = &g->network->movements[i];
        approach *from = &g->approaches[movement->from_road];
        double factor = movement->turn == GW_TURN_STRAIGHT ? 1 : draw_factor(g, SHARE_SPREAD);
        from->weights[movement->turn] = shares[movement->turn] * factor;
        from->next_road[movement->turn] = movement->to_road;
    }
}

// A vehicle turns at random until it leaves the grid, but never more than half a circle either way.
static bool add_trip(generator *g, int road, double time_s, gw_error *err) {
    const gw_vehicle_type car = {.length_m = 5,
                                 .min_gap_m = 2.5,
                                 .max_speed_mps = g->def->speed_limit_mps,
                                 .max_accel_mps2 = 2,
                                 .max_brake_mps2 = 4.5,
                                 .usual_accel_mps2 = 2,
                                 .usual_brake_mps2 = 4.5,
                                 .headway_s = 2};
    for (int quarters_left = 0; gw_demand_add_road(&g->builder, road, err);) {
        if (g->network->junctions[g->network->roads[road].to_junction].is_virtual) {
            return gw_demand_add_flow(&g->builder, &car, time_s, time_s, 1, err);
        }
        int turn = gw_random_weighted(&g->random, g->approaches[road].weights, TURNS);
        if (abs(quarters_left + QUARTERS_LEFT[turn]) > 2) turn = GW_TURN_STRAIGHT;
        quarters_left += QUARTERS_LEFT[turn];
        road = g->approaches[road].next_road[turn];
    }
    return false;
}

// Poisson arrivals whose rate follows a sine wave: drawn at the peak rate, then thinned.
static bool add_entry_trips(generator *g, int road, double mean_vph, gw_error *err) {
    double surge = g->def->surge, peak_per_s = mean_vph * (1 + surge) / 3600;
    double period_s = MIN_PERIOD_S + gw_random_uniform(&g->random) * (MAX_PERIOD_S - MIN_PERIOD_S);
    double start_turns = gw_random_uniform(&g->random), time_s = 0;
    while (peak_per_s > 0) {
        time_s -= log(1 - gw_random_uniform(&g->random)) / peak_per_s;
        if (time_s >= g->def->demand_s) break;
        double level = 1 + surge * sin(2 * M_PI * (start_turns + time_s / period_s));
        if (gw_random_uniform(&g->random) * (1 + surge) >= level) continue;
        if (!add_trip(g, road, floor(time_s), err)) return false;
    }
    return true;
}

// The entries' loads are uneven but average load_vph, so seeds differ in pattern and not in weight.
static bool add_trips(generator *g, double *factors, gw_error *err) {
    int entry_count = 0;
    double factor_sum = 0;
    for (int road = 0; road < g->network->road_count; road++) {
        if (!is_entry(g->network, road)) continue;
        factors[road] = draw_factor(g, g->def->imbalance);
        factor_sum += factors[road];
        entry_count++;
    }
    double total_vph = g->def->load_vph * entry_count;
    if (total_vph * g->def->demand_s / 3600 > MAX_TRIPS) {
        return gw_fail(err, GW_BAD_INPUT, "the demand would be over %d trips; lower load_vph or demand_s",
                       MAX_TRIPS);
    }
    for (int road = 0; road < g->network->road_count; road++) {
        if (factors[road] > 0 && !add_entry_trips(g, road, total_vph * factors[road] / factor_sum, err)) {
            return false;
        }
    }
    return true;
}

gw_demand *gw_grid_demand(const gw_network *network, const gw_grid_def *def, uint64_t seed, gw_error *err) {
    if (def->left_share + def->right_share > 1) {
        gw_error_set(err, GW_BAD_INPUT, "left_share and right_share must add up to 1 at most");
        return NULL;
    }
    generator g = {.network = network,
                   .def = def,
                   .builder = {.network = network},
                   .approaches = gw_alloc(network->road_count, sizeof(approach), err),
                   .random = gw_random_stream(seed, DEMAND_STREAM)};
    double *factors = gw_alloc(network->road_count, sizeof *factors, err);
    bool ok = g.approaches && factors;
    if (ok) {
        draw_turning(&g);
        ok = add_trips(&g, factors, err);
    }
    free(g.approaches);
    free(factors);
    return gw_demand_finish(&g.builder, ok, err);
}
