// Making, resetting and copying the simulator's state.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "traffic/simulator.h"

gw_traffic_def gw_default_traffic_def(void) {
    return (gw_traffic_def){.duration_s = 3600, .variation = gw_default_variation()};
}

static bool set_up(gw_traffic *t, const gw_scenario *scenario, const gw_traffic_def *def, gw_error *err) {
    t->network = scenario->network;
    t->demand = scenario->demand;
    t->step_s = scenario->step_s;
    t->trips_def = (gw_trips_def){t->demand, t->step_s, def->duration_s, def->variation};
    t->lane_count = t->network->lane_count;
    t->piece_count = t->lane_count + t->network->link_count;
    if (!gw_trips_capacity(&t->trips_def, &t->trip_capacity, err) || !gw_build_tables(t, err)) return false;
    if (!gw_lay_out(t, err)) return false;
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
