#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "scenario/arrivals.h"
#include "scenario/grid_build.h"

// A junction of five legs has two lefts or two rights, so each turn has two choices: `turn` and `turn +
// TURNS`.
enum { TURNS = GW_GRID_TURNS, CHOICES = 2 * TURNS, DEMAND_STREAM = 0x3e5a };

static const double SHARE_SPREAD = 0.5;  // of turning shares between approaches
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
    gw_random random;
} generator;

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
        double factor = movement->turn == GW_TURN_STRAIGHT ? 1 : gw_draw_factor(&g->random, SHARE_SPREAD);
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
static bool add_route(void *context, int road, gw_error *err) {
    generator *g = context;
    for (int quarters_left = 0; gw_demand_add_road(&g->builder, road, err);) {
        if (g->network->junctions[g->network->roads[road].to_junction].is_virtual) return true;
        int choice = draw_choice(g, &g->approaches[road], quarters_left);
        quarters_left += QUARTERS_LEFT[choice % TURNS];
        road = g->approaches[road].next_road[choice];
    }
    return false;
}

gw_demand *gw_grid_demand(const gw_grid_roads *roads, const gw_grid_def *def, uint64_t seed, gw_error *err) {
    const gw_network *network = roads->network;
    generator g = {.network = network,
                   .loads = roads->loads,
                   .def = def,
                   .builder = {.network = network},
                   .approaches = gw_alloc(network->road_count, sizeof(approach), err),
                   .random = gw_random_stream(seed, DEMAND_STREAM)};
    bool *is_entry = gw_alloc(network->road_count, sizeof *is_entry, err), ok = g.approaches && is_entry;
    if (ok) {
        for (int road = 0; road < network->road_count; road++)
            is_entry[road] = network->junctions[network->roads[road].from_junction].is_virtual;
        list_choices(&g);
        draw_turning(&g);
        ok = gw_arrivals_draw(&(gw_arrivals){def, &g.builder, &g.random, is_entry, g.loads, add_route, &g},
                              err);
    }
    free(g.approaches);
    free(is_entry);
    return gw_demand_finish(&g.builder, ok, err);
}
