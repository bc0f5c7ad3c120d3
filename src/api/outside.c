#include "api/outside.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "traffic/backend.h"

static const double OVERHANG_M = 10;  // by which a measured position may miss its lane

typedef struct sighting {
    gw_vehicle vehicle;  // its `type` is its index in the report
    double length_m;
    int piece;
    int earlier;  // the same vehicle in the report before, or GW_NONE
    bool stayed;  // on this piece, by the report after
} sighting;

typedef struct report {
    sighting *sightings;
    size_t count, capacity;
    gw_names ids;
    gw_arena texts;
} report;

struct gw_outside {
    gw_traffic traffic;
    const gw_scenario *scenario;
    int piece_count;  // the lanes, then the links
    gw_names pieces;  // unless the scenario is SUMO's
    uint8_t *lights;  // [movement_count]
    report taken, coming;
    int next_id;

    // The taken report, by piece and then front to back.
    int *starts;  // [piece_count + 1]
    gw_vehicle *vehicles;
    gw_demand demand;
    size_t vehicle_capacity, type_capacity;
    gw_arena arena;
};

// ---- As traffic ----

static gw_vehicles on_piece(const gw_traffic *traffic, int piece) {
    const gw_outside *self = (const gw_outside *)traffic;
    return (gw_vehicles){.at = self->vehicles + self->starts[piece],
                         .count = self->starts[piece + 1] - self->starts[piece]};
}

static const uint8_t *lights(const gw_traffic *traffic, int junction) {
    const gw_outside *self = (const gw_outside *)traffic;
    return &self->lights[self->scenario->network->junctions[junction].first_movement];
}

static void set_lights(gw_traffic *traffic, int junction, const uint8_t *shown) {
    gw_outside *self = (gw_outside *)traffic;
    const gw_junction *at = &self->scenario->network->junctions[junction];
    memcpy(&self->lights[at->first_movement], shown, (size_t)at->movement_count);
}

static const gw_traffic_backend as_traffic = {
    .on_piece = on_piece, .lights = lights, .set_lights = set_lights};

gw_traffic *gw_outside_traffic(gw_outside *outside) {
    return &outside->traffic;
}

const gw_demand *gw_outside_demand(const gw_outside *outside) {
    return &outside->demand;
}

// ---- Setting up ----

static bool name_pieces(gw_outside *self, gw_error *err) {
    const gw_network *network = self->scenario->network;
    gw_text joined = {0};
    bool ok = true;
    for (int piece = 0; ok && piece < self->piece_count; piece++) {
        const char *name = NULL;
        if (piece < network->lane_count) {
            name = network->lanes[piece].name;
        } else {
            const gw_link *link = &network->links[piece - network->lane_count];
            gw_text_clear(&joined);
            gw_text_addf(&joined, "%s_TO_%s", network->lanes[link->from_lane].name,
                         network->lanes[link->to_lane].name);
            if (gw_text_check(&joined, err)) name = gw_arena_strdup(&self->arena, joined.bytes, err);
        }
        ok = name &&
             (gw_names_find(&self->pieces, name) != GW_NONE || gw_names_add(&self->pieces, name, piece, err));
    }
    gw_text_free(&joined);
    return ok;
}

static bool make_room(gw_outside *self, size_t count, gw_error *err) {
    return gw_reserve((void *)&self->vehicles, &self->vehicle_capacity, count, sizeof(gw_vehicle), err) &&
           gw_reserve((void *)&self->demand.types, &self->type_capacity, count, sizeof(gw_vehicle_type), err);
}

gw_outside *gw_outside_create(const gw_scenario *scenario, gw_error *err) {
    const gw_network *network = scenario->network;
    gw_outside *self = gw_alloc(1, sizeof *self, err);
    if (!self) return NULL;
    *self = (gw_outside){.traffic = {&as_traffic, network->lane_count, 0, scenario->step_s},
                         .scenario = scenario,
                         .piece_count = network->lane_count + network->link_count};
    self->lights = gw_arena_alloc(&self->arena, network->movement_count, 1, err);
    self->starts = gw_arena_alloc(&self->arena, (size_t)self->piece_count + 1, sizeof(int), err);
    if (!self->arena.failed && make_room(self, 1, err) && (scenario->sumo || name_pieces(self, err)))
        return self;
    gw_outside_destroy(self);
    return NULL;
}

static void clear(report *old) {
    old->count = 0;
    gw_names_free(&old->ids);
    gw_arena_free(&old->texts);
    old->ids = (gw_names){0};
    old->texts = (gw_arena){0};
}

void gw_outside_destroy(gw_outside *outside) {
    if (!outside) return;
    clear(&outside->taken);
    clear(&outside->coming);
    free(outside->taken.sightings);
    free(outside->coming.sightings);
    free(outside->vehicles);
    free(outside->demand.types);
    gw_names_free(&outside->pieces);
    gw_arena_free(&outside->arena);
    free(outside);
}

// ---- The coming report ----

// SUMO gives "" for a vehicle that is parked or being teleported, and has lanes that no car may use.
static bool may_be_sumo_lane(const gw_scenario *scenario, const char *name) {
    return scenario->sumo &&
           (!*name || (strchr(name, '_') && gw_find_road(scenario->network, name) == GW_NONE));
}

// SUMO has several lanes on some links, so the position may move.
static bool find_piece(const gw_outside *self, const char *name, int *piece, double *position_m,
                       gw_error *err) {
    const gw_sumo_scenario *sumo = self->scenario->sumo;
    if (!name) return gw_fail(err, GW_BAD_USAGE, "a lane needs an id");
    *piece = gw_names_find(sumo ? &sumo->lane_ids : &self->pieces, name);
    if (*piece == GW_NONE)
        return may_be_sumo_lane(self->scenario, name) ||
               gw_fail(err, GW_BAD_INPUT, "%s has no lane \"%.200s\"", self->scenario->name, name);
    if (!sumo) return true;
    const gw_sumo_lane *lane = &sumo->lanes[*piece];
    *piece = lane->lane != GW_NONE ? lane->lane : self->traffic.lane_count + lane->link;
    if (lane->lane == GW_NONE) *position_m += lane->start_m;
    return true;
}

bool gw_outside_find_lane(const gw_outside *outside, const char *name, int *lane, gw_error *err) {
    double position_m = 0;
    if (!find_piece(outside, name, lane, &position_m, err)) return false;
    if (*lane >= outside->traffic.lane_count) *lane = GW_NONE;
    return true;
}

static bool locate(sighting *seen, const gw_outside *self, gw_reported_vehicle reported, gw_error *err) {
    const gw_network *network = self->scenario->network;
    const gw_demand *demand = self->scenario->demand;
    double position_m = reported.position_m;
    if (!find_piece(self, reported.lane, &seen->piece, &position_m, err)) return false;
    if (seen->piece == GW_NONE) return true;
    int link = seen->piece - network->lane_count;
    double end_m = link < 0 ? network->lanes[seen->piece].length_m : network->links[link].length_m;
    if (!isfinite(position_m) ||
        (link < 0 && (position_m < -OVERHANG_M || position_m > end_m + OVERHANG_M))) {
        return gw_fail(err, GW_BAD_INPUT, "its position is %g m, and lane \"%.200s\" runs from 0 to %.1f m",
                       reported.position_m, reported.lane, end_m);
    }
    if (!isfinite(reported.speed_mps) || reported.speed_mps < 0 || !isfinite(reported.length_m) ||
        reported.length_m < 0)
        return gw_fail(err, GW_BAD_INPUT, "its speed and length must be 0 or more, not %g and %g",
                       reported.speed_mps, reported.length_m);
    seen->vehicle = (gw_vehicle){.position_m = fmin(fmax(position_m, 0), end_m),
                                 .speed_mps = reported.speed_mps,
                                 .link = link < 0 ? GW_NONE : link};
    seen->length_m =
        reported.length_m == 0 && demand->type_count > 0 ? demand->types[0].length_m : reported.length_m;
    return true;
}

bool gw_outside_add(gw_outside *outside, gw_reported_vehicle reported, gw_error *err) {
    report *coming = &outside->coming;
    if (!reported.id) return gw_fail(err, GW_BAD_USAGE, "a vehicle needs an id");
    if (gw_names_find(&coming->ids, reported.id) != GW_NONE)
        return gw_fail(err, GW_BAD_INPUT, "vehicle \"%.200s\" is reported twice in one step", reported.id);
    sighting seen = {.earlier = gw_names_find(&outside->taken.ids, reported.id)};
    if (!locate(&seen, outside, reported, err)) return gw_fail_within(err, "vehicle \"%.200s\"", reported.id);
    if (seen.piece == GW_NONE) return true;
    seen.vehicle.type = (int)coming->count;
    const char *id = gw_arena_strdup(&coming->texts, reported.id, err);
    if (!id ||
        !gw_reserve((void *)&coming->sightings, &coming->capacity, coming->count + 1, sizeof seen, err) ||
        !gw_names_add(&coming->ids, id, (int)coming->count, err))
        return false;
    coming->sightings[coming->count++] = seen;
    return true;
}

void gw_outside_drop(gw_outside *outside) {
    clear(&outside->coming);
}

// ---- Taking it ----

// A stop begins in the step before it is first seen. Only SUMO's carries over to another piece.
static void follow(gw_outside *self, sighting *seen, int steps) {
    sighting *earlier = seen->earlier == GW_NONE ? NULL : &self->taken.sightings[seen->earlier];
    seen->vehicle.id = earlier ? earlier->vehicle.id : self->next_id;
    if (!earlier) self->next_id = self->next_id < INT_MAX ? self->next_id + 1 : 0;
    if (earlier) earlier->stayed = earlier->piece == seen->piece;
    bool stood =
        earlier && earlier->vehicle.stop_step != GW_NONE && (earlier->stayed || self->scenario->sumo);
    int stop_step = stood ? earlier->vehicle.stop_step : steps - (steps > 0);
    seen->vehicle.stop_step = seen->vehicle.speed_mps < GW_STOPPED_BELOW_MPS ? stop_step : GW_NONE;
}

static void count_departures(const report *before, gw_observation *observation) {
    const gw_layout *layout = observation->layout;
    for (size_t i = 0; i < before->count; i++) {
        int piece = before->sightings[i].piece;
        if (!before->sightings[i].stayed && piece < layout->network->lane_count &&
            layout->lane_slots[piece] != GW_NONE)
            observation->lanes[layout->lane_slots[piece]].departed++;
    }
}

static int front_first(const void *left, const void *right) {
    const gw_vehicle *a = left, *b = right;
    if (a->position_m == b->position_m) return a->type - b->type;
    return a->position_m > b->position_m ? -1 : 1;
}

static void line_up(gw_outside *self) {
    const report *taken = &self->taken;
    int *starts = self->starts;
    memset(starts, 0, ((size_t)self->piece_count + 1) * sizeof *starts);
    for (size_t i = 0; i < taken->count; i++) starts[taken->sightings[i].piece]++;
    for (int piece = 0; piece < self->piece_count; piece++) starts[piece + 1] += starts[piece];
    for (size_t i = taken->count; i-- > 0;) {
        self->vehicles[--starts[taken->sightings[i].piece]] = taken->sightings[i].vehicle;
        self->demand.types[i].length_m = taken->sightings[i].length_m;
    }
    for (int piece = 0; piece < self->piece_count; piece++) {
        int count = starts[piece + 1] - starts[piece];
        if (count > 1) qsort(self->vehicles + starts[piece], (size_t)count, sizeof(gw_vehicle), front_first);
    }
}

bool gw_outside_take(gw_outside *outside, int steps, gw_observation *observation, gw_error *err) {
    if (!make_room(outside, outside->coming.count, err)) return false;
    for (size_t i = 0; i < outside->coming.count; i++) follow(outside, &outside->coming.sightings[i], steps);
    count_departures(&outside->taken, observation);
    report old = outside->taken;
    outside->taken = outside->coming;
    outside->coming = old;
    clear(&outside->coming);
    line_up(outside);
    outside->traffic.steps = steps;
    return true;
}
