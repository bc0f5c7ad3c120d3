// An archive from a file, with every value checked against the engine's scenario before the engine changes.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/cityflow/engine.h"
#include "base/json.h"

static const size_t MAX_FILE_BYTES = (size_t)1 << 30;
static const double MAX_COUNT = 9e15, MAX_TIME_S = 1e12;

typedef struct reader {
    const gw_scenario *scenario;
    gw_cityflow_archive *archive;
    int vehicle_count;
    gw_error *err;
    bool failed;  // once set, every read gives the least allowed value, so a run of them needs one check
} reader;

static void refuse(reader *r, const char *problem) {
    if (!r->failed) gw_error_set(r->err, GW_BAD_INPUT, "%s", problem);
    r->failed = true;
}

static double in_range(reader *r, const json_t *value, bool whole, const char *key, double min, double max) {
    double number = json_number_value(value);
    bool fits = (whole ? json_is_integer(value) : json_is_number(value)) && number >= min && number <= max;
    if (!fits && !r->failed) {
        gw_error_set(r->err, GW_BAD_INPUT, "\"%s\" must be a %snumber from %.16g to %.16g", key,
                     whole ? "whole " : "", min, max);
    }
    r->failed |= !fits;
    return r->failed ? min : number;
}

static double real(reader *r, const json_t *object, const char *key, double min, double max) {
    return in_range(r, json_object_get(object, key), false, key, min, max);
}

static int64_t whole(reader *r, const json_t *object, const char *key, double min, double max) {
    return (int64_t)in_range(r, json_object_get(object, key), true, key, min, max);
}

// ---- Vehicles ----

static void read_type(reader *r, json_t *object, gw_saved_vehicle *saved) {
    gw_given_vehicle given = {0};
    gw_cityflow_setting settings[GW_VEHICLE_KEY_COUNT];
    gw_given_vehicle_write(&given, settings);
    for (int i = 0; i < GW_VEHICLE_KEY_COUNT; i++)
        settings[i].value = real(r, object, settings[i].name, 0, 1000);
    r->failed = r->failed || !gw_given_vehicle_read(&given, settings, GW_VEHICLE_KEY_COUNT, r->err);
    saved->type = given.type;
    saved->ticket.width_m = given.width_m;
}

static void read_origin(reader *r, const json_t *object, gw_saved_vehicle *saved) {
    const gw_engine_tally *now = &r->archive->now;
    gw_ticket *ticket = &saved->ticket;
    ticket->flow = (int)whole(r, object, "flow", GW_NONE, r->scenario->demand->flow_count - 1);
    ticket->due_step = (int)whole(r, object, "due_step", 0, now->step);
    if (ticket->flow == GW_NONE) {
        ticket->serial = whole(r, object, "serial", 0, (double)now->pushed_count - 1);
        read_type(r, json_object_get(object, "pushed"), saved);
        return;
    }
    const gw_flow *flow = &r->scenario->demand->flows[ticket->flow];
    ticket->serial = whole(r, object, "serial", 0, MAX_COUNT);
    ticket->place.type = flow->type;
    ticket->width_m = gw_flow_width_m(flow);
    if (gw_flow_due_step(flow, ticket->serial, r->scenario->step_s) >= now->step)
        refuse(r, "its flow has not released it yet");
}

static void read_route(reader *r, const json_t *list, gw_placement *place) {
    const gw_network *network = r->scenario->network;
    int *roads = &r->archive->roads[r->archive->road_count], count = (int)json_array_size(list);
    if (count == 0) refuse(r, "\"route\" must be a list of roads");
    for (int i = 0; i < count && !r->failed; i++) {
        roads[i] = (int)in_range(r, json_array_get(list, i), true, "route", 0, network->road_count - 1);
        if (!r->failed && i > 0 && !gw_roads_joined(network, roads[i - 1], roads[i]))
            refuse(r, "its route has a gap");
    }
    place->road_at = r->archive->road_count;
    r->archive->road_count += count;
    place->last_road_at = r->archive->road_count - 1;
}

static bool is_on_route(const reader *r, const gw_placement *place) {
    const gw_network *network = r->scenario->network;
    const int *route = &r->archive->roads[place->road_at];
    if (place->piece == GW_NONE) return true;
    if (place->piece < network->lane_count) return network->lanes[place->piece].road == route[0];
    const gw_movement *movement =
        &network->movements[network->links[place->piece - network->lane_count].movement];
    return place->road_at < place->last_road_at && movement->from_road == route[0] &&
           movement->to_road == route[1];
}

static void read_running(reader *r, const json_t *object, gw_placement *place) {
    const gw_network *network = r->scenario->network;
    int link = place->piece - network->lane_count, last_step = r->archive->now.step - 1;
    double length_m = link < 0 ? network->lanes[place->piece].length_m : network->links[link].length_m;
    bool stopped = place->speed_mps < GW_STOPPED_BELOW_MPS;
    place->position_m = real(r, object, "distance_m", 0, length_m);
    place->arrival_step = (int)whole(r, object, "arrival_step", 0, last_step);
    place->stop_step =
        (int)whole(r, object, "stop_step", stopped ? 0 : GW_NONE, stopped ? last_step : GW_NONE);
    place->from_link = (int)whole(r, object, "from_link", GW_NONE, network->link_count - 1);
    place->blocker_id = (int)whole(r, object, "blocker", GW_NONE, r->vehicle_count - 1);
}

static void read_vehicle(reader *r, const json_t *object, gw_saved_vehicle *saved) {
    const gw_network *network = r->scenario->network;
    const json_t *running = json_object_get(object, "running");
    gw_placement *place = &saved->ticket.place;
    saved->running = !json_is_null(running);
    read_origin(r, object, saved);
    read_route(r, json_object_get(object, "route"), place);
    place->priority = (int32_t)whole(r, object, "priority", INT32_MIN, INT32_MAX);
    place->speed_mps = real(r, object, "speed_mps", 0, GW_MAX_GIVEN_SPEED_MPS);
    place->piece = (int)whole(r, object, "drivable", saved->running ? 0 : GW_NONE,
                              network->lane_count + saved->running * network->link_count - 1);
    saved->ticket.wish_mps =
        json_is_null(json_object_get(object, "wish_mps"))
            ? NAN
            : real(r, object, "wish_mps", -GW_MAX_GIVEN_SPEED_MPS, GW_MAX_GIVEN_SPEED_MPS);
    if (!r->failed && !is_on_route(r, place)) refuse(r, "it is not on its route");
    if (!r->failed && saved->running) read_running(r, running, place);
}

static int compare_names(const void *left, const void *right) {
    const gw_ticket *a = *(const gw_ticket *const *)left, *b = *(const gw_ticket *const *)right;
    return a->flow != b->flow ? a->flow - b->flow : (a->serial > b->serial) - (a->serial < b->serial);
}

static bool check_names(const gw_cityflow_archive *archive, gw_error *err) {
    const gw_ticket **tickets = gw_alloc(archive->vehicle_count, sizeof(gw_ticket *), err);
    if (!tickets) return false;
    for (int i = 0; i < archive->vehicle_count; i++) tickets[i] = &archive->vehicles[i].ticket;
    qsort(tickets, archive->vehicle_count, sizeof(gw_ticket *), compare_names);
    bool repeats = false;
    for (int i = 1; i < archive->vehicle_count; i++)
        repeats |= compare_names(&tickets[i - 1], &tickets[i]) == 0;
    free(tickets);
    return !repeats || gw_fail(err, GW_BAD_INPUT, "two vehicles have the same \"flow\" and \"serial\"");
}

// ---- The rest ----

static void read_tally(reader *r, const json_t *root) {
    gw_engine_tally *now = &r->archive->now;
    now->step = (int)whole(r, root, "step", 0, GW_MAX_ENGINE_STEPS);
    now->due_count = whole(r, root, "due_count", r->vehicle_count, MAX_COUNT);
    now->trip_steps = whole(r, root, "trip_steps", 0, MAX_COUNT);
    now->pushed_count = whole(r, root, "pushed_count", 0, MAX_COUNT);
    const json_t *words = json_object_get(root, "random");
    for (int i = 0; i < GW_TWISTER_WORDS; i++)
        now->twister.words[i] =
            (uint32_t)in_range(r, json_array_get(words, i), true, "random", 0, UINT32_MAX);
}

static void read_lights(reader *r, const json_t *list) {
    for (int i = 0; i < r->archive->junction_count; i++) {
        int phase_count = r->scenario->network->junctions[i].phase_count;
        if (phase_count == 0) continue;
        const json_t *light = json_array_get(list, i);
        r->archive->lights[i].phase = (int)whole(r, light, "phase", 0, phase_count - 1);
        r->archive->lights[i].remaining_s = real(r, light, "remaining_s", 0, MAX_TIME_S);
    }
}

static bool check_heading(const gw_cityflow *engine, const json_t *root, gw_error *err) {
    const char *format = json_string_value(json_object_get(root, "format"));
    if (!format || strcmp(format, GW_ARCHIVE_FORMAT) != 0) {
        return gw_fail(err, GW_BAD_INPUT, "this is %s; load a file that greenwise's Archive.dump wrote",
                       json_object_get(root, "rnd") ? "an archive of CityFlow's own" : "no archive");
    }
    if (json_integer_value(json_object_get(root, "version")) != GW_ARCHIVE_VERSION)
        return gw_fail(err, GW_UNSUPPORTED, "this greenwise reads archives of version %d only",
                       GW_ARCHIVE_VERSION);
    const char *fingerprint = json_string_value(json_object_get(root, "fingerprint"));
    return gw_engine_expect_fingerprint(engine, strtoull(fingerprint ? fingerprint : "", NULL, 16), err);
}

static bool read_archive(reader *r, const json_t *root) {
    const json_t *vehicles = json_object_get(root, "vehicles");
    size_t count = json_array_size(vehicles), road_count = 0;
    for (size_t i = 0; i < count; i++)
        road_count += json_array_size(json_object_get(json_array_get(vehicles, i), "route"));
    if (!json_is_array(vehicles) || count > GW_MAX_FLEET || road_count > GW_MAX_SAVED_ROADS) {
        return gw_fail(r->err, GW_BAD_INPUT,
                       "\"vehicles\" must be a list of up to %d, with up to %d roads in all", GW_MAX_FLEET,
                       GW_MAX_SAVED_ROADS);
    }
    r->vehicle_count = (int)count;
    r->archive =
        gw_archive_create(r->scenario->network->junction_count, r->vehicle_count, road_count, r->err);
    if (!r->archive) return false;
    r->archive->vehicle_count = r->vehicle_count;
    read_tally(r, root);
    read_lights(r, json_object_get(root, "lights"));
    if (r->failed) return false;
    for (int i = 0; i < r->vehicle_count; i++) {
        read_vehicle(r, json_array_get(vehicles, i), &r->archive->vehicles[i]);
        if (r->failed) return gw_fail_within(r->err, "vehicle %d", i);
    }
    return check_names(r->archive, r->err);
}

bool gw_cityflow_load_file(gw_cityflow *engine, const char *path, gw_error *err) {
    json_t *root = gw_json_read(path, MAX_FILE_BYTES, err);
    if (!root) return false;
    reader r = {.scenario = engine->scenario, .err = err};
    bool ok = check_heading(engine, root, err) && read_archive(&r, root);
    if (ok) r.archive->fingerprint = engine->fingerprint;
    ok = ok && gw_cityflow_load(engine, r.archive, err);
    gw_cityflow_archive_destroy(r.archive);
    json_decref(root);
    return ok || gw_fail_within(err, "%s", path);
}
