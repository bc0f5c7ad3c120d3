// Taking an engine's state out, and beginning an era from one.
#include <stdlib.h>
#include <string.h>

#include "api/cityflow/engine.h"

gw_cityflow_archive *gw_archive_create(int junction_count, int vehicle_count, size_t road_count,
                                       gw_error *err) {
    gw_cityflow_archive *archive = gw_alloc(1, sizeof *archive, err);
    if (!archive) return NULL;
    archive->junction_count = junction_count;
    archive->lights = gw_alloc(junction_count, sizeof *archive->lights, err);
    archive->vehicles = gw_alloc(vehicle_count, sizeof *archive->vehicles, err);
    archive->roads = gw_alloc(road_count, sizeof *archive->roads, err);
    if (archive->lights && archive->vehicles && archive->roads) return archive;
    gw_cityflow_archive_destroy(archive);
    return NULL;
}

void gw_cityflow_archive_destroy(gw_cityflow_archive *archive) {
    if (!archive) return;
    free(archive->lights);
    free(archive->vehicles);
    free(archive->roads);
    free(archive);
}

// ---- Out ----

static gw_placement place_of(const gw_fleet *fleet, int vehicle) {
    const gw_vehicle *running = fleet->sightings[vehicle].vehicle;
    if (running) return gw_steered_placement(fleet->traffic, running);
    gw_placement place = fleet->tickets[vehicle].place;
    place.blocker_id = GW_NONE;
    return place;
}

static size_t count_roads(const gw_fleet *fleet) {
    size_t count = 0;
    for (int vehicle = 0; vehicle < fleet->count; vehicle++) {
        if (fleet->sightings[vehicle].drivable == GW_CITYFLOW_GONE) continue;
        gw_placement place = place_of(fleet, vehicle);
        count += place.last_road_at - place.road_at + 1;
    }
    return count;
}

// Where a vehicle stands in the survey's `running`, as it does in the archive; GW_NONE if it has finished.
static int running_index(const gw_fleet *fleet, int vehicle) {
    gw_sighting seen = vehicle == GW_NONE ? (gw_sighting){0} : fleet->sightings[vehicle];
    if (!seen.vehicle) return GW_NONE;
    return fleet->piece_starts[seen.drivable] +
           (int)(seen.vehicle - gw_fleet_on_piece(fleet, seen.drivable).at);
}

static void save_vehicle(gw_cityflow_archive *archive, const gw_fleet *fleet, int vehicle) {
    gw_saved_vehicle *saved = &archive->vehicles[archive->vehicle_count++];
    gw_placement place = place_of(fleet, vehicle);
    int count = place.last_road_at - place.road_at + 1;
    memcpy(&archive->roads[archive->road_count], &fleet->routes.demand.route_roads[place.road_at],
           count * sizeof *archive->roads);
    place.road_at = archive->road_count;
    archive->road_count += count;
    place.last_road_at = archive->road_count - 1;
    place.blocker_id = running_index(fleet, place.blocker_id);
    *saved = (gw_saved_vehicle){fleet->tickets[vehicle], fleet->routes.demand.types[place.type],
                                fleet->sightings[vehicle].vehicle != NULL};
    saved->ticket.place = place;
}

gw_cityflow_archive *gw_cityflow_snapshot(gw_cityflow *engine, gw_error *err) {
    gw_fleet *fleet = engine->fleet;
    gw_fleet_survey(fleet);
    size_t road_count = count_roads(fleet);
    if (road_count > GW_MAX_SAVED_ROADS) {
        gw_error_set(err, GW_RUN_FAILED,
                     "the vehicles have over %d roads ahead of them in all, which is the limit",
                     GW_MAX_SAVED_ROADS);
        return NULL;
    }
    gw_cityflow_archive *archive =
        gw_archive_create(engine->scenario->network->junction_count,
                          fleet->running_count + fleet->outside_count, road_count, err);
    if (!archive) return NULL;
    archive->fingerprint = engine->fingerprint;
    archive->now = engine->now;
    for (int i = 0; i < archive->junction_count; i++)
        archive->lights[i] =
            (gw_saved_light){gw_engine_phase(engine, i), gw_steered_plan_remaining_s(fleet->traffic, i)};
    for (int i = 0; i < fleet->running_count; i++) save_vehicle(archive, fleet, fleet->running[i]);
    for (int vehicle = 0; vehicle < fleet->count; vehicle++) {
        if (fleet->sightings[vehicle].drivable == GW_CITYFLOW_WAITING) save_vehicle(archive, fleet, vehicle);
    }
    return archive;
}

// ---- In ----

static bool has_pushed(const gw_cityflow_archive *archive) {
    for (int i = 0; i < archive->vehicle_count; i++) {
        if (archive->vehicles[i].ticket.flow == GW_NONE) return true;
    }
    return false;
}

// Leaves each ticket, with its type and route in the fleet, where gw_fleet_add will put it.
static bool restore_routes(gw_fleet *fleet, const gw_cityflow_archive *archive, gw_error *err) {
    gw_demand *demand = &fleet->routes.demand;
    if (archive->vehicle_count > 0 &&
        !gw_reserve(&demand->route_roads, &fleet->routes.road_capacity,
                    (size_t)demand->route_road_count + archive->road_count, sizeof(int), err)) {
        return false;
    }
    for (int i = 0; i < archive->vehicle_count; i++) {
        const gw_saved_vehicle *saved = &archive->vehicles[i];
        gw_ticket *ticket = &fleet->tickets[i];
        *ticket = saved->ticket;
        for (int at = ticket->place.road_at; at <= ticket->place.last_road_at; at++)
            demand->route_roads[demand->route_road_count++] = archive->roads[at];
        if (!gw_fleet_keep_route(fleet, ticket->flow == GW_NONE ? &saved->type : NULL, &ticket->place, err))
            return false;
    }
    return true;
}

static bool fill_spare(gw_cityflow *engine, const gw_cityflow_archive *archive, gw_error *err) {
    if (!gw_fleet_prepare(&engine->spare, engine->scenario, archive->vehicle_count, has_pushed(archive), err))
        return false;
    gw_fleet *fleet = engine->spare;
    if (!restore_routes(fleet, archive, err) || !gw_fleet_start(fleet, archive->now.step, err)) return false;
    for (int i = 0; i < archive->vehicle_count; i++) {
        gw_ticket ticket = fleet->tickets[i];
        if (!gw_fleet_add(fleet, &ticket, archive->vehicles[i].running))
            return gw_fail(err, GW_BAD_INPUT, "far more vehicles are running than fit on the network");
    }
    return true;
}

// Leaves the schedule alone. Without lights, every plan is at its start.
static bool begin_era(gw_cityflow *engine, const gw_cityflow_archive *archive, gw_error *err) {
    if (!fill_spare(engine, archive, err)) return false;
    gw_fleet *fleet = engine->spare;
    engine->spare = engine->fleet;
    engine->fleet = fleet;
    engine->era++;
    int64_t pushed_count = engine->now.pushed_count;
    engine->now = archive->now;
    if (pushed_count > engine->now.pushed_count) engine->now.pushed_count = pushed_count;
    const gw_network *network = engine->scenario->network;
    for (int i = 0; i < network->junction_count; i++) {
        if (network->junctions[i].phase_count == 0) continue;
        int phase = archive->lights ? archive->lights[i].phase : 0;
        if (archive->lights) gw_steered_set_plan(fleet->traffic, i, phase, archive->lights[i].remaining_s);
        if (engine->controls_lights) gw_engine_show_phase(engine, i, phase);
    }
    return true;
}

bool gw_cityflow_load(gw_cityflow *engine, const gw_cityflow_archive *archive, gw_error *err) {
    if (!gw_engine_expect_fingerprint(engine, archive->fingerprint, err) || !begin_era(engine, archive, err))
        return false;
    gw_schedule_seek(&engine->schedule, engine->now.step);
    return true;
}

bool gw_engine_expect_fingerprint(const gw_cityflow *engine, uint64_t fingerprint, gw_error *err) {
    return fingerprint == engine->fingerprint ||
           gw_fail(err, GW_BAD_INPUT,
                   "the archive was taken with another road network, other flows or another interval");
}

bool gw_engine_empty(gw_cityflow *engine, gw_error *err) {
    gw_cityflow_archive start = {.fingerprint = engine->fingerprint, .now.twister = engine->now.twister};
    return gw_cityflow_load(engine, &start, err);
}

bool gw_engine_renew(gw_cityflow *engine, gw_error *err) {
    gw_cityflow_archive *archive = gw_cityflow_snapshot(engine, err);
    bool ok = archive && begin_era(engine, archive, err);
    gw_cityflow_archive_destroy(archive);
    return ok;
}
