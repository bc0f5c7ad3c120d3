// The simulator's arrays, cut from one allocation. Most are sized for the worst case, but pages that are
// never touched cost no memory.
#include <assert.h>

#include "traffic/builtin/batch.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size_bytes) ((void)(start), (void)(size_bytes))
#endif

typedef struct carver {
    char *bytes;  // NULL while only measuring
    size_t used_bytes;
} carver;

// Items from the start of a cache line, with one more before them at GW_NONE, and a gap after them.
static void *carve(carver *c, size_t count, size_t item_bytes) {
    size_t start =
        (c->used_bytes + item_bytes + GW_CACHE_LINE_BYTES - 1) / GW_CACHE_LINE_BYTES * GW_CACHE_LINE_BYTES;
    size_t end = start + count * item_bytes;
    c->used_bytes = end + GW_CACHE_LINE_BYTES;
    if (!c->bytes) return NULL;
    ASAN_POISON_MEMORY_REGION(c->bytes + end, GW_CACHE_LINE_BYTES);
    return c->bytes + start;
}

static void *carve_span(gw_simulator *t, carver *c, int count, size_t item_bytes) {
    assert(t->span_count < GW_MAX_SPANS);
    void *bytes = carve(c, count, item_bytes);
    t->spans[t->span_count++] = (gw_span){bytes, count * item_bytes};
    return bytes;
}

static void carve_spans(gw_simulator *t, carver *c) {
    t->pieces = carve_span(t, c, t->piece_count, sizeof *t->pieces);
    t->line_heads = carve_span(t, c, t->lane_count, sizeof *t->line_heads);
    t->clocks = carve_span(t, c, t->network->junction_count, sizeof *t->clocks);
    t->lights = carve_span(t, c, t->network->movement_count, sizeof *t->lights);
    t->in_use = carve_span(t, c, gw_bits_words(t->piece_count), sizeof(uint64_t));
    t->waiting = carve_span(t, c, gw_bits_words(t->lane_count), sizeof(uint64_t));
    t->changing = carve_span(t, c, gw_bits_words(t->lane_count), sizeof(uint64_t));
    t->green = carve_span(t, c, t->crossing_words, sizeof(uint64_t));
    t->approached = carve_span(t, c, t->crossing_words, sizeof(uint64_t));
    t->occupied = carve_span(t, c, t->crossing_words, sizeof(uint64_t));
    t->trailing = carve_span(t, c, t->crossing_words, sizeof(uint64_t));
}

static void carve_vehicles(gw_simulator *t, carver *c) {
    size_t trips = t->trip_capacity, running = t->running_capacity;
    t->trips = carve(c, trips, sizeof *t->trips);
    t->departures = carve(c, trips, sizeof *t->departures);
    t->draw_order = carve(c, trips, sizeof *t->draw_order);
    t->blocker_of = carve(c, trips, sizeof *t->blocker_of);
    t->vehicles = carve(c, 2 * (size_t)t->pool_half + 1, sizeof *t->vehicles);
    t->journeys = carve(c, 2 * (size_t)t->pool_half + 2, sizeof *t->journeys);
    t->events = carve(c, 2 * running, sizeof *t->events);
    t->blocks = carve(c, running, sizeof *t->blocks);
}

static void carve_movers(gw_simulator *t, carver *c) {
    size_t slots = (size_t)GW_GROUP_COUNT * t->group_slots;
    t->movers.at = carve(c, slots, sizeof *t->movers.at);
    t->movers.motion = carve(c, slots, sizeof *t->movers.motion);
    t->movers.bounds = carve(c, slots, sizeof *t->movers.bounds);
    t->leaving = carve(c, slots / GW_BATCH, sizeof *t->leaving);
    t->stopped = carve(c, slots / GW_BATCH, sizeof *t->stopped);
    t->wishes = (const gw_speed_wish **)carve(c, slots, sizeof *t->wishes);
}

static void carve_scratch(gw_simulator *t, carver *c) {
    size_t running = t->running_capacity;
    t->batch = carve(c, 1, sizeof *t->batch);
    for (size_t i = 0; i < GW_COUNT(t->lists); i++) t->lists[i] = carve(c, running + GW_BATCH, sizeof(int));
    t->busy = carve(c, t->crossing_words, sizeof *t->busy);
    t->claimed = carve(c, t->crossing_words, sizeof *t->claimed);
    t->left = carve(c, gw_bits_words(t->piece_count), sizeof *t->left);
    t->left_pieces = carve(c, t->piece_count, sizeof *t->left_pieces);
    t->new_blocks = carve(c, running, sizeof *t->new_blocks);
    t->transfers = carve(c, running, sizeof *t->transfers);
}

static size_t carve_all(gw_simulator *t, char *bytes) {
    carver c = {.bytes = bytes};
    t->span_count = 0;
    carve_spans(t, &c);
    carve_vehicles(t, &c);
    carve_movers(t, &c);
    carve_scratch(t, &c);
    return c.used_bytes;
}

// Twice what fits bumper to bumper, which leaves room for overlaps, or every trip if that is less.
static int most_running(const gw_simulator *t) {
    double shortest_m = INFINITY, length_m = 0;
    for (int i = 0; i < t->demand->type_count; i++)
        shortest_m = fmin(shortest_m, t->demand->types[i].length_m);
    for (int i = 0; i < t->lane_count; i++) length_m += t->network->lanes[i].length_m;
    for (int i = 0; i < t->network->link_count; i++) length_m += t->network->links[i].length_m;
    return (int)fmin(t->trip_capacity, 2 * (length_m / shortest_m + t->piece_count));
}

bool gw_lay_out(gw_simulator *t, gw_error *err) {
    t->running_capacity = most_running(t);
    t->group_slots = (t->running_capacity / GW_BATCH + 1) * GW_BATCH;
    // Packed, a vehicle takes 4 places at most. Twice that keeps packing rare.
    t->pool_half = 8 * (t->running_capacity + 1);
    char *bytes = gw_arena_alloc(&t->arena, carve_all(t, NULL) + GW_CACHE_LINE_BYTES, 1, err);
    if (!bytes) return false;
    carve_all(t, bytes + -(uintptr_t)bytes % GW_CACHE_LINE_BYTES);
    return true;
}
