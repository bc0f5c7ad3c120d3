// Making, resetting and copying the simulator's state.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "traffic/simulator.h"

gw_traffic_def gw_default_traffic_def(void) {
    return (gw_traffic_def){.duration_s = 3600, .variation = gw_default_variation()};
}

// Twice what fits bumper to bumper, which leaves room for overlaps, or every trip if that is less.
static int most_running(const gw_traffic *t) {
    double shortest_m = INFINITY, length_m = 0;
    for (int i = 0; i < t->demand->type_count; i++)
        shortest_m = fmin(shortest_m, t->demand->types[i].length_m);
    for (int i = 0; i < t->lane_count; i++) length_m += t->network->lanes[i].length_m;
    for (int i = 0; i < t->network->link_count; i++) length_m += t->network->links[i].length_m;
    return (int)fmin(t->trip_capacity, 2 * (length_m / shortest_m + t->piece_count));
}

static void *alloc_span(gw_traffic *t, int count, size_t item_bytes, gw_error *err) {
    assert(t->span_count < GW_MAX_SPANS);
    void *bytes = gw_arena_alloc(&t->arena, count, item_bytes, err);
    t->spans[t->span_count++] = (gw_span){bytes, count * item_bytes};
    return bytes;
}

static void alloc_spans(gw_traffic *t, gw_error *err) {
    t->pieces = alloc_span(t, t->piece_count, sizeof *t->pieces, err);
    t->line_heads = alloc_span(t, t->lane_count, sizeof *t->line_heads, err);
    t->clocks = alloc_span(t, t->network->junction_count, sizeof *t->clocks, err);
    t->lights = alloc_span(t, t->network->movement_count, sizeof *t->lights, err);
    t->waiting = alloc_span(t, gw_bits_words(t->lane_count), sizeof(uint64_t), err);
    t->changing = alloc_span(t, gw_bits_words(t->lane_count), sizeof(uint64_t), err);
    t->green = alloc_span(t, t->crossing_words, sizeof(uint64_t), err);
    t->approached = alloc_span(t, t->crossing_words, sizeof(uint64_t), err);
    t->occupied = alloc_span(t, t->crossing_words, sizeof(uint64_t), err);
    t->trailing = alloc_span(t, t->crossing_words, sizeof(uint64_t), err);
}

static void *alloc_from_minus_one(gw_traffic *t, size_t count, size_t item_bytes, gw_error *err) {
    char *bytes = gw_arena_alloc(&t->arena, count + 1, item_bytes, err);
    return bytes ? bytes + item_bytes : NULL;
}

// These are sized for the worst case. Pages that are never touched cost no memory.
static void alloc_vehicles(gw_traffic *t, gw_error *err) {
    gw_arena *arena = &t->arena;
    size_t trips = t->trip_capacity, running = t->running_capacity;
    // Room, after packing, for every piece to double and then some, so packing stays rare.
    t->pool_half = 4 * t->running_capacity + 8 * t->piece_count;
    t->trips = gw_arena_alloc(arena, trips, sizeof *t->trips, err);
    t->departures = gw_arena_alloc(arena, trips, sizeof *t->departures, err);
    t->draw_order = gw_arena_alloc(arena, trips, sizeof *t->draw_order, err);
    t->blocker_of = alloc_from_minus_one(t, trips, sizeof *t->blocker_of, err);
    t->vehicles = alloc_from_minus_one(t, 2 * (size_t)t->pool_half, sizeof *t->vehicles, err);
    t->journeys = gw_arena_alloc(arena, 2 * (size_t)t->pool_half + 1, sizeof *t->journeys, err);
    t->events = gw_arena_alloc(arena, 2 * running, sizeof *t->events, err);
    t->blocks = gw_arena_alloc(arena, running, sizeof *t->blocks, err);
}

static void *alloc_slots(gw_traffic *t, size_t item_bytes, gw_error *err) {
    char *bytes = gw_arena_alloc(
        &t->arena, (size_t)GW_GROUP_COUNT * t->group_slots * item_bytes + GW_CACHE_LINE_BYTES, 1, err);
    return bytes ? bytes + -(uintptr_t)bytes % GW_CACHE_LINE_BYTES : NULL;
}

static void alloc_movers(gw_traffic *t, gw_error *err) {
    t->group_slots = (t->running_capacity / GW_BLOCK + 1) * GW_BLOCK;
    t->movers.at = alloc_slots(t, sizeof *t->movers.at, err);
    t->movers.motion = alloc_slots(t, sizeof *t->movers.motion, err);
    t->movers.bounds = alloc_slots(t, sizeof *t->movers.bounds, err);
    t->movers.eventful = alloc_slots(t, sizeof *t->movers.eventful, err);
}

static void alloc_scratch(gw_traffic *t, gw_error *err) {
    gw_arena *arena = &t->arena;
    size_t running = t->running_capacity, links = t->network->link_count;
    gw_concerns *concerns[] = {&t->before_links, &t->before_lanes, &t->followers, &t->crossers, &t->stoppers};
    for (size_t i = 0; i < GW_COUNT(concerns); i++)
        concerns[i]->items = gw_arena_alloc(arena, running + 1, sizeof(gw_concern), err);
    for (size_t i = 0; i < GW_COUNT(t->lists); i++)
        t->lists[i] = gw_arena_alloc(arena, running + 1, sizeof(int), err);
    size_t encounters = (size_t)GW_CROSSER_BATCH * t->most_junction_links + 1;
    t->rivals = gw_arena_alloc(arena, encounters, sizeof *t->rivals, err);
    t->encounters = gw_arena_alloc(arena, encounters, sizeof *t->encounters, err);
    t->chosen_encounters = gw_arena_alloc(arena, encounters, sizeof(int), err);
    t->claimed = gw_arena_alloc(arena, t->crossing_words, sizeof *t->claimed, err);
    t->left = gw_arena_alloc(arena, gw_bits_words(t->piece_count), sizeof *t->left, err);
    t->left_pieces = gw_arena_alloc(arena, t->piece_count, sizeof *t->left_pieces, err);
    t->new_blocks = gw_arena_alloc(arena, running, sizeof *t->new_blocks, err);
    t->transfers = gw_arena_alloc(arena, running, sizeof *t->transfers, err);
    for (t->choice_bits = 1; (size_t)1 << t->choice_bits < 4 * links;) t->choice_bits++;
    t->choices = gw_arena_alloc(arena, (size_t)1 << t->choice_bits, sizeof *t->choices, err);
}

static bool set_up(gw_traffic *t, const gw_scenario *scenario, const gw_traffic_def *def, gw_error *err) {
    t->network = scenario->network;
    t->demand = scenario->demand;
    t->step_s = scenario->step_s;
    t->trips_def = (gw_trips_def){t->demand, t->step_s, def->duration_s, def->variation};
    t->lane_count = t->network->lane_count;
    t->piece_count = t->lane_count + t->network->link_count;
    if (!gw_trips_capacity(&t->trips_def, &t->trip_capacity, err) || !gw_build_tables(t, err)) return false;
    t->running_capacity = most_running(t);
    alloc_spans(t, err);
    alloc_vehicles(t, err);
    alloc_movers(t, err);
    alloc_scratch(t, err);
    if (t->arena.failed) return false;
    for (int id = GW_NONE; id < t->trip_capacity; id++) t->blocker_of[id] = GW_NONE;
    for (size_t i = 0; i < (size_t)1 << t->choice_bits; i++) t->choices[i].lane = GW_NONE;
    return gw_traffic_reset(t, def->seed, err);
}

gw_traffic *gw_traffic_create(const gw_scenario *scenario, const gw_traffic_def *def, gw_error *err) {
    gw_traffic *traffic = gw_alloc(1, sizeof *traffic, err);
    if (traffic && set_up(traffic, scenario, def, err)) return traffic;
    gw_error_prefix(err, "%s", scenario->name);
    gw_traffic_destroy(traffic);
    return NULL;
}

void gw_traffic_destroy(gw_traffic *traffic) {
    if (traffic) gw_arena_free(&traffic->arena);
    free(traffic);
}

bool gw_traffic_reset(gw_traffic *traffic, uint64_t seed, gw_error *err) {
    (void)err;
    gw_set_blocks(traffic, NULL, 0);
    traffic->now = (gw_tally){0};
    for (int i = 0; i < traffic->span_count; i++)
        memset(traffic->spans[i].bytes, 0, traffic->spans[i].size_bytes);
    gw_pieces_clear(traffic);
    gw_start_plans(traffic);
    gw_draw_departures(traffic, seed);
    return true;
}

static void copy_trips(gw_traffic *to, const gw_traffic *from) {
    to->seed = from->seed;
    to->trip_count = from->trip_count;
    memcpy(to->trips, from->trips, from->trip_count * sizeof *from->trips);
    memcpy(to->departures, from->departures, from->trip_count * sizeof *from->departures);
}

void gw_traffic_copy(gw_traffic *to, const gw_traffic *from) {
    assert(to->demand == from->demand && to->trip_capacity == from->trip_capacity);
    if (to == from) return;
    if (to->seed != from->seed) copy_trips(to, from);
    gw_set_blocks(to, from->blocks, from->now.block_count);
    to->now = from->now;
    memcpy(to->events, from->events, from->now.event_count * sizeof *from->events);
    for (int i = 0; i < from->span_count; i++) {
        memcpy(to->spans[i].bytes, from->spans[i].bytes, from->spans[i].size_bytes);
    }
    gw_pieces_copy(to, from);
}
