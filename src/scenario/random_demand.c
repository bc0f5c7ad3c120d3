#include "scenario/random_demand.h"

#include "base/memory.h"
#include "scenario/arrivals.h"

enum { DEMAND_STREAM = 0x72616e64 };

typedef struct generator {
    const gw_network *network;
    gw_demand_builder builder;
    gw_random random;
    bool *is_entry, *is_exit;  // [road_count]

    int searched_entry;  // the last, or GW_NONE. Its trips are drawn together.
    int *reached_from;   // [road_count] 1 + the entry of the last search that came there
    int *reached;        // [road_count]
    int *destinations;   // [destination_count] of that entry
    int destination_count;
} generator;

// Converted networks often mark no junction as virtual, so a road that nothing feeds is a way in too, and one
// that leads nowhere a way out.
static void find_edges(generator *g) {
    const gw_network *network = g->network;
    for (int road = 0; road < network->road_count; road++) g->is_entry[road] = g->is_exit[road] = true;
    for (const gw_movement *m = network->movements; m < network->movements + network->movement_count; m++) {
        if (m->link_count == 0 || network->junctions[m->junction].is_virtual) continue;
        bool turns_back =
            network->roads[m->from_road].from_junction == network->roads[m->to_road].to_junction;
        if (!turns_back) g->is_exit[m->from_road] = g->is_entry[m->to_road] = false;
    }
}

// The ways out that the entry leads to, apart from the one back to where it came from.
static void find_destinations(generator *g, int entry) {
    const gw_network *network = g->network;
    g->searched_entry = entry;
    g->destination_count = 0;
    g->reached[0] = entry;
    g->reached_from[entry] = entry + 1;
    for (int next = 0, count = 1; next < count; next++) {
        const gw_road *road = &network->roads[g->reached[next]];
        if (next > 0 && g->is_exit[g->reached[next]]) {
            if (road->to_junction != network->roads[entry].from_junction)
                g->destinations[g->destination_count++] = g->reached[next];
            continue;
        }
        const gw_lane *first = &network->lanes[road->first_lane], *last = first + road->lane_count - 1;
        for (int i = first->first_exit; i < last->first_exit + last->exit_count; i++) {
            int to_road = network->movements[network->links[network->exits[i]].movement].to_road;
            if (g->reached_from[to_road] == entry + 1) continue;
            g->reached_from[to_road] = entry + 1;
            g->reached[count++] = to_road;
        }
    }
}

static bool keep_useful_entries(generator *g, gw_error *err) {
    bool any = false;
    for (int road = 0; road < g->network->road_count; road++) {
        if (!g->is_entry[road]) continue;
        find_destinations(g, road);
        g->is_entry[road] = g->destination_count > 0;
        any |= g->is_entry[road];
    }
    for (int road = 0; road < g->network->road_count; road++) g->reached_from[road] = 0;
    g->searched_entry = GW_NONE;
    return any || gw_fail(err, GW_BAD_INPUT,
                          "no road leads from one edge of the network to another, so no trips can be drawn; "
                          "mark the junctions at its edge as \"virtual\", or give a flow file");
}

static bool add_route(void *context, int entry, gw_error *err) {
    generator *g = context;
    if (entry != g->searched_entry) find_destinations(g, entry);
    int destination = g->destinations[gw_random_below(&g->random, g->destination_count)];
    return gw_demand_add_road(&g->builder, entry, err) && gw_demand_add_road(&g->builder, destination, err);
}

gw_demand *gw_random_demand(const gw_network *network, const gw_grid_def *def, uint64_t seed, gw_error *err) {
    gw_arena arena = {0};
    int count = network->road_count;
    generator g = {.network = network,
                   .builder = {.network = network},
                   .random = gw_random_stream(seed, DEMAND_STREAM),
                   .is_entry = gw_arena_alloc(&arena, count, sizeof(bool), err),
                   .is_exit = gw_arena_alloc(&arena, count, sizeof(bool), err),
                   .reached_from = gw_arena_alloc(&arena, count, sizeof(int), err),
                   .reached = gw_arena_alloc(&arena, count, sizeof(int), err),
                   .destinations = gw_arena_alloc(&arena, count, sizeof(int), err)};
    if (!arena.failed) find_edges(&g);
    bool ok =
        !arena.failed && keep_useful_entries(&g, err) &&
        gw_arrivals_draw(&(gw_arrivals){def, &g.builder, &g.random, g.is_entry, NULL, add_route, &g}, err);
    gw_arena_free(&arena);
    return gw_demand_finish(&g.builder, ok, err);
}
