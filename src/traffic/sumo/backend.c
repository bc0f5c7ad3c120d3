// SUMO behind traffic.h. Lights and the steps between them are queued, and go out together at the next look.
#include "traffic/backend.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "traffic/sumo/letters.h"
#include "traffic/sumo/server.h"
#include "traffic/sumo/state_file.h"
#include "traffic/sumo/trip_log.h"
#include "traffic/sumo/view.h"

// Subscribed to, so that they come with every reply to a step. The counts are since the last such reply,
// but for the last: that is 0 only when no vehicle or person is under way or yet to come.
static const uint8_t COUNTS[] = {GW_TRACI_DEPARTED_COUNT, GW_TRACI_ARRIVED_COUNT, GW_TRACI_TELEPORT_COUNT,
                                 GW_TRACI_EXPECTED_COUNT};
enum { ENTERED, FINISHED, TELEPORTS, EXPECTED };

static const double LOCKED_S = 3600;

typedef struct client {
    gw_traffic base;
    const gw_scenario *scenario;
    gw_traffic_def def;
    gw_sumo_server server;
    gw_text letters;          // scratch
    struct client *onlooker;  // NULL before the first glance. It has a view, and no SUMO of its own.

    // The state, which a copy carries over.
    gw_view view;
    gw_trip_log trips;
    uint8_t *lights;   // [movement_count]
    bool *overridden;  // [junction_count]
    struct {
        int requested_steps;
        int progress_step;  // of the last look that found a vehicle to have entered or finished
        int64_t progress;   // how many had, by then
        int64_t counts[GW_COUNT(COUNTS)];
        bool is_copy;
        bool ended;  // SUMO has exited, and left these
        gw_trip_totals totals;
    } now;

    pthread_mutex_t saving;
    int saved_step;  // that the state file is of, or GW_NONE
} client;

static client *own(gw_traffic *traffic) {
    return (client *)traffic;
}

static const client *seen(const gw_traffic *traffic) {
    return (const client *)traffic;
}

static double sumo_time_s(const client *c) {
    return c->scenario->sumo->begin_s + c->base.steps * c->scenario->step_s;
}

static bool give_up(client *c, gw_error *err) {
    return gw_sumo_give_up(&c->server, err) || gw_fail_within(err, "%s", c->scenario->name);
}

// ---- Talking ----

static void request_steps(client *c) {
    if (c->server.port && c->base.steps > c->now.requested_steps)
        gw_traci_step(&c->server.traci, sumo_time_s(c));
    c->now.requested_steps = c->base.steps;
}

static void request_lights(client *c, int junction) {
    const char *id = c->scenario->sumo->lights[junction].id;
    if (!id || !c->server.port) return;
    const uint8_t *lights = &c->lights[c->scenario->network->junctions[junction].first_movement];
    gw_spell_lights(&c->letters, c->scenario, junction, lights);
    gw_traci_set(&c->server.traci, GW_TRACI_SET_LIGHT, GW_TRACI_LIGHT_STATE, id, gw_text_string(&c->letters));
}

static void read_counts(int64_t *counts, gw_traci_reader *reader) {
    gw_traci_result(reader, GW_TRACI_SUBSCRIBE_SIMULATION, GW_COUNT(COUNTS));
    counts[EXPECTED] = 0;
    for (size_t i = 0; i < GW_COUNT(COUNTS); i++) {
        gw_traci_variable(reader, COUNTS[i], GW_TRACI_INT);
        counts[i] += gw_traci_count(reader);
    }
}

static bool next_is_for_caller(gw_traci_reader reader) {
    uint8_t command = gw_traci_status(&reader);
    return command == GW_TRACI_GET_VEHICLE || command == GW_TRACI_GET_LIGHT;
}

// Sends what is queued, and reads the replies up to the answers about vehicles or lights.
static bool converse(client *c, gw_traci_reader *reader, gw_error *err) {
    if (!gw_text_check(&c->letters, err) || !gw_traci_exchange(&c->server.traci, reader, err)) return false;
    while (gw_traci_has_more(reader) && !next_is_for_caller(*reader)) {
        uint8_t command = gw_traci_status(reader);
        if (command == GW_TRACI_SUBSCRIBE_SIMULATION) read_counts((int64_t[GW_COUNT(COUNTS)]){0}, reader);
        if (command != GW_TRACI_STEP) continue;
        if (gw_traci_count(reader) != 1) reader->bad = true;
        read_counts(c->now.counts, reader);
    }
    return true;
}

static bool flush(client *c, gw_error *err) {
    gw_traci_reader reader;
    return !c->server.port || (converse(c, &reader, err) && gw_traci_finish(&reader, err));
}

static bool check_running(const client *c, gw_error *err) {
    return c->server.port ||
           gw_fail(err, GW_BAD_USAGE, "%s: SUMO has ended; reset it first", c->scenario->name);
}

static bool renew_view(client *c, gw_view *view, gw_error *err) {
    gw_traci_reader reader;
    request_steps(c);
    gw_view_request(&c->server.traci);
    return converse(c, &reader, err) && gw_view_look(view, &c->server.traci, reader, c->base.steps, err);
}

static bool take_look(client *c, gw_error *err) {
    if (!renew_view(c, &c->view, err)) return false;
    int64_t progress = c->now.counts[ENTERED] + c->now.counts[FINISHED];
    if (progress > c->now.progress) c->now.progress_step = c->base.steps;
    c->now.progress = progress;
    return !(c->def.tracks & GW_TRACK_DELAYS) || gw_trip_log_read(&c->trips, false, err);
}

static bool look(gw_traffic *traffic, gw_error *err) {
    client *c = own(traffic);
    if (c->view.now.step == traffic->steps) return true;
    return check_running(c, err) && (take_look(c, err) || give_up(c, err));
}

// ---- Starting ----

// Some file systems write a file out at once when it replaces an older one's contents.
static bool remove_own_file(const client *c, const char *name, gw_path *path, gw_error *err) {
    if (!gw_path_join(path, c->server.process.folder.text, name, err)) return false;
    unlink(path->text);
    return true;
}

// SUMO's own command to load a state keeps some of the old one, its random numbers included. So even a copy
// loads the whole simulation afresh.
static bool load(client *c, const char *state_path, gw_error *err) {
    gw_sumo_run run = {c->scenario, &c->def, state_path, sumo_time_s(c)};
    gw_path trips;
    c->saved_step = GW_NONE;
    if (c->onlooker) gw_view_clear(&c->onlooker->view);
    if (c->server.port && !remove_own_file(c, GW_SUMO_TRIPS_FILE, &trips, err)) return false;
    if (!gw_sumo_load(&c->server, &run, err) ||
        !gw_trip_log_open(&c->trips, c->server.process.folder.text, err))
        return false;
    gw_traci_subscribe(&c->server.traci, GW_TRACI_SUBSCRIBE_SIMULATION, COUNTS, GW_COUNT(COUNTS));
    for (int j = 0; j < c->scenario->network->junction_count; j++) {
        if (c->overridden[j]) request_lights(c, j);
    }
    return flush(c, err);
}

static bool restart(client *c, gw_error *err) {
    if (!flush(c, err)) return false;
    memset(&c->now, 0, sizeof c->now);
    memset(c->overridden, 0, (size_t)c->scenario->network->junction_count * sizeof *c->overridden);
    c->trips.sums = (gw_trip_sums){0};
    gw_view_clear(&c->view);
    if (!load(c, NULL, err) || !take_look(c, err)) return false;
    // A config may start from a state of its own.
    c->now.progress = c->now.counts[ENTERED] = (int64_t)c->view.roster.count;
    return true;
}

static bool reset(gw_traffic *traffic, uint64_t seed, gw_error *err) {
    client *c = own(traffic);
    c->def.seed = seed;
    return restart(c, err) || give_up(c, err);
}

static void release(client *c) {
    if (!c) return;
    gw_sumo_stop(&c->server);
    gw_trip_log_close(&c->trips);
    gw_view_free(&c->view);
    gw_text_free(&c->letters);
    pthread_mutex_destroy(&c->saving);
    free(c->lights);
    free(c->overridden);
    free(c);
}

static void destroy(gw_traffic *traffic) {
    if (traffic) release(own(traffic)->onlooker);
    release(own(traffic));
}

static void charge_finish(void *view, const char *vehicle, double time_loss_s) {
    gw_view_charge_finish(view, vehicle, time_loss_s);
}

// With no SUMO yet.
static client *allocate(const gw_scenario *scenario, const gw_traffic_def *def, gw_error *err) {
    client *c = gw_alloc(1, sizeof *c, err);
    if (!c) return NULL;
    *c = (client){.scenario = scenario, .def = *def, .saving = PTHREAD_MUTEX_INITIALIZER};
    c->trips.on_finish = def->tracks & GW_TRACK_DELAYS ? charge_finish : NULL;
    c->trips.context = &c->view;
    c->lights = gw_alloc((size_t)scenario->network->movement_count, sizeof *c->lights, err);
    c->overridden = gw_alloc((size_t)scenario->network->junction_count, sizeof *c->overridden, err);
    if (c->lights && c->overridden && gw_view_init(&c->view, scenario, def->tracks, err)) return c;
    destroy(&c->base);
    return NULL;
}

static gw_traffic *create(const gw_scenario *scenario, const gw_traffic_def *def, gw_error *err) {
    client *c = allocate(scenario, def, err);
    if (c) c->trips.listener = def->sumo_trips;
    if (c && (restart(c, err) || gw_sumo_give_up(&c->server, err))) return &c->base;
    destroy((gw_traffic *)c);
    return NULL;
}

// ---- Copying ----

static bool write_state(client *c, gw_error *err) {
    gw_path path;
    if (!remove_own_file(c, GW_SUMO_STATE_FILE, &path, err)) return false;
    gw_traci_set(&c->server.traci, GW_TRACI_SET_SIMULATION, GW_TRACI_SAVE_STATE, "", GW_SUMO_STATE_FILE);
    if (!flush(c, err) || !gw_sumo_mend_state(path.text, &c->server.traci, err) ||
        !gw_trip_log_read(&c->trips, false, err)) {
        return false;
    }
    c->saved_step = c->base.steps;
    return true;
}

// Saving changes nothing that a reader of the source can see, and is done once for all copies of a moment.
static bool save(const client *source, gw_path *path, gw_error *err) {
    client *c = (client *)source;
    pthread_mutex_lock(&c->saving);
    bool ok = check_running(c, err) &&
              (c->saved_step == c->base.steps || write_state(c, err) || give_up(c, err)) &&
              gw_path_join(path, c->server.process.folder.text, GW_SUMO_STATE_FILE, err);
    pthread_mutex_unlock(&c->saving);
    return ok;
}

static bool take_over(client *to, const client *from, const char *state_path, gw_error *err) {
    const gw_network *network = from->scenario->network;
    if (!flush(to, err) || !gw_view_copy(&to->view, &from->view, err)) return false;
    to->def.seed = from->def.seed;
    to->now = from->now;
    to->now.is_copy = true;
    to->trips.sums = from->trips.sums;
    memcpy(to->lights, from->lights, (size_t)network->movement_count * sizeof *to->lights);
    memcpy(to->overridden, from->overridden, (size_t)network->junction_count * sizeof *to->overridden);
    if (from->now.ended) gw_sumo_stop(&to->server);
    return from->now.ended || load(to, state_path, err);
}

static bool copy(gw_traffic *traffic, const gw_traffic *source, gw_error *err) {
    const client *from = seen(source);
    bool needs_state = source->steps > 0 && !from->now.ended;
    gw_path state;
    if (needs_state && !save(from, &state, err)) return false;
    return take_over(own(traffic), from, needs_state ? state.text : NULL, err) || give_up(own(traffic), err);
}

// ---- Totals ----

static bool check_all_recorded(const client *c, gw_error *err) {
    int recorded = c->trips.sums.entered, entered = (int)c->now.counts[ENTERED];
    if (recorded >= entered || c->now.is_copy) return true;
    return gw_fail(err, GW_BAD_INPUT,
                   "SUMO recorded the trips of only %d of %d vehicles; remove device.tripinfo.explicit from "
                   "the config, and any has.tripinfo.device from the routes",
                   recorded, entered);
}

static bool end(client *c, gw_error *err) {
    if (!check_running(c, err)) return false;
    gw_traci_quit(&c->server.traci);
    if (!flush(c, err) || !gw_sumo_await_exit(&c->server, err) || !gw_trip_log_read(&c->trips, true, err) ||
        !check_all_recorded(c, err))
        return give_up(c, err);
    gw_sumo_stop(&c->server);
    c->now.ended = true;
    c->now.totals = gw_trip_log_totals(&c->trips, sumo_time_s(c));
    c->now.totals.max_wait_s = c->view.now.longest_stop_steps * c->scenario->step_s;
    c->now.totals.teleports = (int)c->now.counts[TELEPORTS];
    return true;
}

static bool end_a_copy(const client *c, gw_trip_totals *sum, gw_error *err) {
    client *twin = allocate(c->scenario, &c->def, err);
    if (!twin) return false;
    twin->base = c->base;
    bool ok = copy(&twin->base, &c->base, err) && end(twin, err);
    *sum = twin->now.totals;
    destroy(&twin->base);
    return ok;
}

static bool is_locked(const client *c) {
    int since_step = c->base.steps - (int)(LOCKED_S / c->scenario->step_s);
    for (size_t i = 0; c->now.progress_step <= since_step && i < c->view.placed_count; i++) {
        int stop_step = c->view.vehicles[i].stop_step;
        if (stop_step != GW_NONE && stop_step <= since_step) return true;
    }
    return false;
}

static bool is_spent(const gw_traffic *traffic) {
    const client *c = seen(traffic);
    return c->def.open_ended && traffic->steps > 0 && (c->now.counts[EXPECTED] == 0 || is_locked(c));
}

static bool totals(gw_traffic *traffic, gw_trip_totals *sum, gw_error *err) {
    client *c = own(traffic);
    if (!look(traffic, err)) return false;
    if (gw_traffic_time_s(traffic) < c->def.duration_s - traffic->step_s / 2 && !is_spent(traffic))
        return end_a_copy(c, sum, err);
    if (!c->now.ended && !end(c, err)) return false;
    *sum = c->now.totals;
    return true;
}

static gw_trip_counts counts(const gw_traffic *traffic) {
    const client *c = seen(traffic);
    const int64_t *sums = c->now.counts;
    return (gw_trip_counts){(int)(sums[ENTERED] + c->view.now.pending_count), (int)sums[ENTERED],
                            (int)sums[FINISHED]};
}

static void add_scaled(const client *c, const double *by_junction, double scale, double *sums) {
    for (int j = 0; j < c->scenario->network->junction_count; j++) sums[j] += scale * by_junction[j];
}

static void add_delays(const gw_traffic *traffic, double *delays_s) {
    add_scaled(seen(traffic), seen(traffic)->view.delays_s, 1, delays_s);
}

static void add_waiting(const gw_traffic *traffic, double each, double *sums) {
    add_scaled(seen(traffic), seen(traffic)->view.pending, each, sums);
}

// ---- Lights and vehicles ----

static void set_lights(gw_traffic *traffic, int junction, const uint8_t *lights) {
    client *c = own(traffic);
    const gw_junction *at = &c->scenario->network->junctions[junction];
    memmove(&c->lights[at->first_movement], lights, (size_t)at->movement_count);
    c->overridden[junction] = true;
    request_steps(c);
    request_lights(c, junction);
}

static const uint8_t *lights(const gw_traffic *traffic, int junction) {
    const client *c = seen(traffic);
    return &c->lights[c->scenario->network->junctions[junction].first_movement];
}

static bool read_lights(gw_traffic *traffic, gw_error *err) {
    client *c = own(traffic);
    gw_traci_reader reader;
    if (!check_running(c, err)) return false;
    request_steps(c);
    gw_ask_for_lights(&c->server.traci, c->scenario);
    if (!converse(c, &reader, err)) return give_up(c, err);
    gw_read_lights(c->lights, &reader, c->scenario);
    return gw_traci_finish(&reader, err) || give_up(c, err);
}

static const gw_traffic *glance(gw_traffic *traffic, gw_error *err) {
    client *c = own(traffic);
    if (!c->onlooker)
        c->onlooker =
            allocate(c->scenario, &(gw_traffic_def){.tracks = GW_TRACK_SPEEDS | GW_TRACK_LENGTHS}, err);
    if (!c->onlooker || !check_running(c, err)) return NULL;
    c->onlooker->base = c->base;
    bool ok = c->onlooker->view.now.step == traffic->steps || renew_view(c, &c->onlooker->view, err) ||
              give_up(c, err);
    return ok ? &c->onlooker->base : NULL;
}

static gw_vehicles on_piece(const gw_traffic *traffic, int piece) {
    const gw_view *view = &seen(traffic)->view;
    return (gw_vehicles){.at = &view->vehicles[view->runs[piece].first], .count = view->runs[piece].count};
}

static bool may_have_stood(const gw_traffic *traffic, const gw_vehicle *vehicle) {
    const gw_view *view = &seen(traffic)->view;
    return view->order[vehicle - view->vehicles]->may_have_stood;
}

static double lost_s(const gw_traffic *traffic, const gw_vehicle *vehicle) {
    const gw_view *view = &seen(traffic)->view;
    return view->order[vehicle - view->vehicles]->time_loss_s;
}

static double length_m(const gw_traffic *traffic, const gw_vehicle *vehicle) {
    const gw_view *view = &seen(traffic)->view;
    return view->order[vehicle - view->vehicles]->length_m;
}

static gw_lane_events lane_events(const gw_traffic *traffic) {
    const gw_view *view = &seen(traffic)->view;
    return (gw_lane_events){view->events, (int)view->event_count};
}

const gw_traffic_backend gw_sumo_backend = {
    .create = create,
    .destroy = destroy,
    .reset = reset,
    .copy = copy,
    .look = look,
    .glance = glance,
    .read_lights = read_lights,
    .may_have_stood = may_have_stood,
    .is_spent = is_spent,
    .set_lights = set_lights,
    .lights = lights,
    .on_piece = on_piece,
    .lost_s = lost_s,
    .length_m = length_m,
    .lane_events = lane_events,
    .counts = counts,
    .totals = totals,
    .add_delays = add_delays,
    .add_waiting = add_waiting,
};
