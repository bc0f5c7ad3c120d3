// Making, resetting and copying the simulator's state.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "traffic/builtin/simulator.h"

static bool set_up(gw_simulator *t, const gw_scenario *scenario, const gw_traffic_def *def, int spare_ids,
                   gw_error *err) {
    t->network = scenario->network;
    t->isolated = t->network->isolated;
    t->demand = scenario->demand;
    t->step_s = scenario->step_s;
    t->trips_def = (gw_trips_def){t->demand, t->step_s, def->duration_s, def->variation};
    t->lane_count = t->network->lane_count;
    t->piece_count = t->lane_count + t->network->link_count;
    if (!gw_trips_capacity(&t->trips_def, &t->trip_capacity, err) || !gw_build_tables(t, err)) return false;
    t->trip_capacity += spare_ids;
    if (!gw_lay_out(t, err)) return false;
    for (int id = GW_NONE; id < t->trip_capacity; id++) t->blocker_of[id] = GW_NONE;
    gw_simulator_reset(t, def->seed);
    return true;
}

gw_simulator *gw_simulator_create(const gw_scenario *scenario, const gw_traffic_def *def, int spare_ids,
                                  gw_error *err) {
    gw_simulator *t = gw_alloc(1, sizeof *t, err);
    if (t && set_up(t, scenario, def, spare_ids, err)) return t;
    gw_simulator_destroy(t);
    return NULL;
}

void gw_simulator_destroy(gw_simulator *t) {
    if (t) gw_arena_free(&t->arena);
    free(t);
}

void gw_simulator_reset(gw_simulator *t, uint64_t seed) {
    gw_set_blocks(t, NULL, 0);
    t->now = (gw_tally){0};
    for (int i = 0; i < t->span_count; i++) memset(t->spans[i].bytes, 0, t->spans[i].size_bytes);
    gw_pieces_clear(t);
    gw_start_plans(t);
    gw_draw_departures(t, seed);
}

static void copy_trips(gw_simulator *to, const gw_simulator *from) {
    to->seed = from->seed;
    to->trip_count = from->trip_count;
    memcpy(to->trips, from->trips, from->trip_count * sizeof *from->trips);
    memcpy(to->departures, from->departures, from->trip_count * sizeof *from->departures);
}

void gw_simulator_copy(gw_simulator *to, const gw_simulator *from) {
    assert(to->demand == from->demand && to->trip_capacity == from->trip_capacity);
    if (to->seed != from->seed) copy_trips(to, from);
    gw_set_blocks(to, from->blocks, from->now.block_count);
    to->now = from->now;
    memcpy(to->events, from->events, from->now.event_count * sizeof *from->events);
    for (int i = 0; i < from->span_count; i++) {
        memcpy(to->spans[i].bytes, from->spans[i].bytes, from->spans[i].size_bytes);
    }
    gw_pieces_copy(to, from);
}
