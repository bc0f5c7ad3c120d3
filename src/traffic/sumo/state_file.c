#include "traffic/sumo/state_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "scenario/names.h"

enum { MAX_STATE_BYTES = 1 << 30 };

static const char VEHICLE[] = "<vehicle id=\"";

// SUMO's ids hold no character that XML escapes, so they are taken as they stand.
static char *copy_value(gw_arena *arena, const char *value, gw_error *err) {
    size_t length = strcspn(value, "\"");
    char *copy = gw_arena_alloc(arena, length + 1, 1, err);
    if (copy) memcpy(copy, value, length);
    return copy;
}

// What follows the next `words`, or NULL.
static const char *after(const char *text, const char *words) {
    const char *found = strstr(text, words);
    return found ? found + strlen(words) : NULL;
}

static bool fetch_route(gw_text *routes, gw_traci *traci, const char *route, const char *vehicle,
                        gw_error *err) {
    gw_traci_reader reader;
    gw_traci_get(traci, GW_TRACI_GET_VEHICLE, GW_TRACI_ROUTE_EDGES,
                 (gw_traci_string){vehicle, strcspn(vehicle, "\"")});
    if (!gw_traci_exchange(traci, &reader, err)) return false;
    gw_traci_answer(&reader, GW_TRACI_GET_VEHICLE, GW_TRACI_ROUTE_EDGES, GW_TRACI_STRINGS);
    gw_text_addf(routes, "<route id=\"%s\" state=\"0\" edges=\"", route);
    for (int left = gw_traci_count(&reader); left > 0 && !reader.bad; left--) {
        gw_traci_string edge = gw_traci_text(&reader);
        gw_text_addf(routes, "%.*s%s", (int)edge.length, edge.bytes, left > 1 ? " " : "");
    }
    gw_text_add(routes, "\"/>\n");
    return gw_traci_finish(&reader, err) && gw_text_check(routes, err);
}

static bool fetch_missing_routes(gw_text *routes, const char *state, gw_traci *traci, gw_error *err) {
    gw_arena arena = {0};
    gw_names known = {0};
    bool ok = true;
    for (const char *at = state; ok && (at = after(at, "<route id=\""));) {
        const char *route = copy_value(&arena, at, err);
        ok = route && (gw_names_find(&known, route) >= 0 || gw_names_add(&known, route, 0, err));
    }
    for (const char *at = state, *vehicle;
         ok && (vehicle = after(at, VEHICLE)) && (at = after(vehicle, " route=\""));) {
        const char *route = copy_value(&arena, at, err);
        ok = route &&
             (gw_names_find(&known, route) >= 0 ||
              (gw_names_add(&known, route, 0, err) && fetch_route(routes, traci, route, vehicle, err)));
    }
    gw_names_free(&known);
    gw_arena_free(&arena);
    return ok;
}

// In place and with no wait for the disk, since the file is only scratch.
static bool insert_routes(const char *path, const char *state, const gw_text *routes, gw_error *err) {
    const char *vehicles = strstr(state, VEHICLE);
    FILE *file = fopen(path, "r+e");
    if (!file) return gw_file_fail(path, "write", err);
    bool ok = fseek(file, vehicles - state, SEEK_SET) == 0 && fputs(routes->bytes, file) >= 0 &&
              fputs(vehicles, file) >= 0;
    return (fclose(file) == 0 && ok) || gw_file_fail(path, "write", err);
}

bool gw_sumo_mend_state(const char *path, gw_traci *traci, gw_error *err) {
    char *state = gw_file_read(path, MAX_STATE_BYTES, NULL, err);
    gw_text routes = {0};
    bool ok = state && fetch_missing_routes(&routes, state, traci, err) &&
              (routes.length == 0 || insert_routes(path, state, &routes, err));
    gw_text_free(&routes);
    free(state);
    return ok;
}
