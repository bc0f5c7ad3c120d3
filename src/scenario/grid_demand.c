#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "scenario/demand_builder.h"
#include "scenario/grid_build.h"

// A junction of five legs has two lefts or two rights, so each turn has two choices: `turn` and `turn +
// TURNS`.
enum { TURNS = GW_GRID_TURNS, CHOICES = 2 * TURNS, MAX_TRIPS = 10000000, DEMAND_STREAM = 0x3e5a };

static const double MIN_PERIOD_S = 1200, MAX_PERIOD_S = 3600;  // of a road's swing in load
static const double SHARE_SPREAD = 0.5;                        // of turning shares between approaches
static const double LEAST_SHARE = 0.01;
static const int QUARTERS_LEFT[TURNS] = {[GW_TURN_LEFT] = 1, [GW_TURN_RIGHT] = -1};

// What vehicles do at the end of a road.
typedef struct approach {
    double weights[CHOICES];
    int next_road[CHOICES];  // GW_NONE where there is no such choice
} approach;

typedef struct generator {
    const gw_network *network;
    const double *loads;  // [road_count]
    const gw_grid_def *def;
    gw_demand_builder builder;
    approach *approaches;  // [road_count]
    double top_speed_mps;
    gw_random random;
} generator;

// Uniform within 1 - spread and 1 + spread.
static double draw_factor(generator *g, double spread) {
    return 1 + spread * (2 * gw_random_uniform(&g->random) - 1);
}

static bool is_entry(const gw_network *network, int road) {
    return network->junctions[network->roads[road].from_junction].is_virtual;
}

static void list_choices(generator *g) {
    for (int road = 0; road < g->network->road_count; road++) {
        for (int i = 0; i < CHOICES; i++) g->approaches[road].next_road[i] = GW_NONE;
    }
    for (int i = 0; i < g->network->movement_count; i++) {
        const gw_movement *movement = &g->network->movements[i];
        int *next = &g->approaches[movement->from_road].next_road[movement->turn];
        next[*next == GW_NONE ? 0 : TURNS] = movement->to_road;
    }
}

static bool has_every_turn(const approach *from) {
    return from->next_road[GW_TURN_LEFT] != GW_NONE && from->next_road[GW_TURN_STRAIGHT] != GW_NONE &&
           from->next_road[GW_TURN_RIGHT] != GW_NONE;
}

// A street draws traffic in proportion to its own load, so a minor one stays quiet. Where a turn is missing,
// the others stay open whatever the shares.
static void draw_turning(generator *g) {
    const gw_grid_def *def = g->def;
    double shares[TURNS] = {[GW_TURN_LEFT] = def->left_share,
                            [GW_TURN_RIGHT] = def->right_share,
                            [GW_TURN_STRAIGHT] = fmax(0, 1 - def->left_share - def->right_share)};
    for (int i = 0; i < g->network->movement_count; i++) {
        const gw_movement *movement = &g->network->movements[i];
        approach *from = &g->approaches[movement->from_road];
        double factor = movement->turn == GW_TURN_STRAIGHT ? 1 : draw_factor(g, SHARE_SPREAD);
        double share = fmax(shares[movement->turn], has_every_turn(from) ? 0 : LEAST_SHARE);
        int choice = (int)movement->turn + (from->next_road[movement->turn] == movement->to_road ? 0 : TURNS);
        from->weights[choice] = share * factor * g->loads[movement->to_road];
    }
}

// A vehicle never turns more than half a circle either way in all.
static int draw_choice(generator *g, const approach *from, int quarters_left) {
    int choice = gw_random_weighted(&g->random, from->weights, CHOICES);
    if (abs(quarters_left + QUARTERS_LEFT[choice % TURNS]) <= 2) return choice;
    if (from->next_road[GW_TURN_STRAIGHT] != GW_NONE) return GW_TURN_STRAIGHT;
    return quarters_left > 0 ? GW_TURN_RIGHT : GW_TURN_LEFT;
}

// A vehicle turns at random until it leaves the grid.
static bool add_trip(generator *g, int road, double time_s, gw_error *err) {
    const gw_vehicle_type car = {.length_m = 5,
                                 .min_gap_m = 2.5,
                                 .max_speed_mps = g->top_speed_mps,
                                 .max_accel_mps2 = 2,
                                 .max_brake_mps2 = 4.5,
                                 .usual_accel_mps2 = 2,
                                 .usual_brake_mps2 = 4.5,
                                 .headway_s = g->def->headway_s};
    for (int quarters_left = 0; gw_demand_add_road(&g->builder, road, err);) {
        if (g->network->junctions[g->network->roads[road].to_junction].is_virtual) {
            return gw_demand_add_flow(&g->builder, &car, time_s, time_s, 1, err);
        }
        int choice = draw_choice(g, &g->approaches[road], quarters_left);
        quarters_left += QUARTERS_LEFT[choice % TURNS];
        road = g->approaches[road].next_road[choice];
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

// The entries' factors are uneven but average 1, so seeds differ in pattern and not in weight.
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
        double mean_vph = total_vph * factors[road] / factor_sum * g->loads[road];
        if (factors[road] > 0 && !add_entry_trips(g, road, mean_vph, err)) return false;
    }
    return true;
}

gw_demand *gw_grid_demand(const gw_grid_roads *roads, const gw_grid_def *def, uint64_t seed, gw_error *err) {
    const gw_network *network = roads->network;
    generator g = {.network = network,
                   .loads = roads->loads,
                   .def = def,
                   .builder = {.network = network},
                   .approaches = gw_alloc(network->road_count, sizeof(approach), err),
                   .random = gw_random_stream(seed, DEMAND_STREAM)};
    for (int l = 0; l < network->lane_count; l++)
        g.top_speed_mps = fmax(g.top_speed_mps, network->lanes[l].max_speed_mps);
    double *factors = gw_alloc(network->road_count, sizeof *factors, err);
    bool ok = g.approaches && factors;
    if (ok) {
        list_choices(&g);
        draw_turning(&g);
        ok = add_trips(&g, factors, err);
    }
    free(g.approaches);
    free(factors);
    return gw_demand_finish(&g.builder, ok, err);
}
