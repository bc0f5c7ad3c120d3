// An archive as a JSON file. Roads, drivables and flows are numbers, which the fingerprint ties to a
// scenario.
#include <inttypes.h>
#include <math.h>

#include "api/cityflow/engine.h"
#include "base/json.h"

static json_t *given_json(const gw_saved_vehicle *saved) {
    gw_cityflow_setting settings[GW_VEHICLE_KEY_COUNT];
    gw_given_vehicle_write(&(gw_given_vehicle){.type = saved->type, .width_m = saved->ticket.width_m},
                           settings);
    json_t *object = json_object();
    for (int i = 0; i < GW_VEHICLE_KEY_COUNT; i++) {
        if (json_object_set_new(object, settings[i].name, json_real(settings[i].value)) == 0) continue;
        json_decref(object);
        return NULL;
    }
    return object;
}

static json_t *running_json(const gw_placement *place) {
    return json_pack("{sfsisisisi}", "distance_m", place->position_m, "arrival_step", place->arrival_step,
                     "stop_step", place->stop_step, "from_link", place->from_link, "blocker",
                     place->blocker_id);
}

static json_t *vehicle_json(const gw_cityflow_archive *archive, const gw_saved_vehicle *saved) {
    const gw_ticket *ticket = &saved->ticket;
    const gw_placement *place = &ticket->place;
    json_t *route = json_array();
    for (int at = place->road_at; at <= place->last_road_at; at++)
        route = gw_json_append(route, json_integer(archive->roads[at]));
    return json_pack("{sisIsisisisfsosososo}", "flow", ticket->flow, "serial", (json_int_t)ticket->serial,
                     "due_step", ticket->due_step, "priority", (int)place->priority, "drivable", place->piece,
                     "speed_mps", place->speed_mps, "wish_mps", gw_json_real_or_null(ticket->wish_mps),
                     "route", route, "pushed", ticket->flow == GW_NONE ? given_json(saved) : json_null(),
                     "running", saved->running ? running_json(place) : json_null());
}

static json_t *archive_json(const gw_cityflow_archive *archive) {
    const gw_engine_tally *now = &archive->now;
    json_t *words = json_array(), *lights = json_array(), *vehicles = json_array();
    for (int i = 0; i < GW_TWISTER_WORDS; i++)
        words =
            gw_json_append(words, json_integer(now->twister.words[(now->twister.at + i) % GW_TWISTER_WORDS]));
    for (const gw_saved_light *light = archive->lights; light < archive->lights + archive->junction_count;
         light++) {
        lights =
            gw_json_append(lights, light->phase == GW_NONE ? json_null()
                                                           : json_pack("{sisf}", "phase", light->phase,
                                                                       "remaining_s", light->remaining_s));
    }
    for (int i = 0; i < archive->vehicle_count; i++)
        vehicles = gw_json_append(vehicles, vehicle_json(archive, &archive->vehicles[i]));
    return json_pack("{sssisosisIsIsIsososo}", "format", GW_ARCHIVE_FORMAT, "version", GW_ARCHIVE_VERSION,
                     "fingerprint", json_sprintf("%016" PRIx64, archive->fingerprint), "step", now->step,
                     "due_count", (json_int_t)now->due_count, "trip_steps", (json_int_t)now->trip_steps,
                     "pushed_count", (json_int_t)now->pushed_count, "lights", lights, "vehicles", vehicles,
                     "random", words);
}

// With all 17 digits, since a stop turns on the last bit of a speed.
bool gw_cityflow_dump(const gw_cityflow_archive *archive, const char *path, gw_error *err) {
    json_t *root = archive_json(archive);
    gw_text text = {0};
    gw_json_dump_to(&text, root, JSON_COMPACT | JSON_REAL_PRECISION(17));
    gw_text_add(&text, "\n");
    bool ok = gw_text_check(&text, err) && gw_file_write(path, text.bytes, text.length, err);
    gw_text_free(&text);
    json_decref(root);
    return ok;
}
