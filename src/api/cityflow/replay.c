// A step's line is "x y heading id 0 length width," for each vehicle, ";", and "road g r ...," for each road
// into a junction. An hour holds millions of vehicles, so all that can be is spelled beforehand.
#include "api/cityflow/replay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/decimal.h"
#include "base/file.h"
#include "scenario/geometry.h"

enum { WORD_BYTES = 31, MAX_VEHICLE_BYTES = 2 * GW_DECIMAL_BYTES + 2 * WORD_BYTES + GW_VEHICLE_ID_BYTES };

// Copied whole, which is quicker than by its length.
typedef struct word {
    char text[WORD_BYTES];
    uint8_t length;
} word;

// From one point of a lane or link to the next.
typedef struct stretch {
    gw_point start, direction;
    double length_m;
    word heading;
} stretch;

struct gw_replay {
    const gw_network *network;
    stretch *stretches;  // [point_count], each at the index of its start
    uint8_t *lights;     // [movement_count] as lights_text has them
    char *lights_text;   // from ";" to the end of the line
    size_t lights_length;
    FILE *file;
    gw_path path;
    char *line;
    size_t line_capacity;
    double length_m, width_m;  // of the last vehicle
    word size;                 // as spelled for it
};

static inline char *put_hundredths(char *at, double number) {
    at = gw_write_decimal(at, (int64_t)(100 * number + copysign(0.5, number)), 2);
    *at = ' ';
    return at + 1;
}

static inline char *put_word(char *at, const word *spelled) {
    memcpy(at, spelled->text, sizeof spelled->text);
    return at + spelled->length;
}

static void describe_line(gw_replay *replay, int first, int count) {
    const gw_point *points = replay->network->points;
    for (int i = first; i < first + count - 1; i++) {
        double heading_rad = gw_heading_rad(points[i], points[i + 1]);
        stretch *s = &replay->stretches[i];
        *s = (stretch){.start = points[i],
                       .direction = {cos(heading_rad), sin(heading_rad)},
                       .length_m = gw_distance_m(points[i], points[i + 1])};
        char *end = gw_write_decimal(s->heading.text, llround(1000 * heading_rad), 3);
        s->heading.length = (uint8_t)(stpcpy(end, " ") - s->heading.text);
    }
}

gw_replay *gw_replay_create(const gw_network *network, gw_error *err) {
    gw_replay *replay = gw_alloc(1, sizeof *replay, err);
    if (replay) replay->stretches = gw_alloc(network->point_count, sizeof *replay->stretches, err);
    if (!replay || !replay->stretches) {
        gw_replay_destroy(replay);
        return NULL;
    }
    replay->network = network;
    for (int i = 0; i < network->lane_count; i++)
        describe_line(replay, network->lanes[i].first_point, network->lanes[i].point_count);
    for (int i = 0; i < network->link_count; i++)
        describe_line(replay, network->links[i].first_point, network->links[i].point_count);
    size_t lights_bytes = sizeof ";\n" + 2 * (size_t)network->lane_count;
    for (int i = 0; i < network->road_count; i++) lights_bytes += strlen(network->roads[i].name) + 1;
    replay->lights = gw_alloc(network->movement_count, sizeof *replay->lights, err);
    replay->lights_text = gw_alloc(lights_bytes, 1, err);
    if (replay->lights && replay->lights_text) return replay;
    gw_replay_destroy(replay);
    return NULL;
}

void gw_replay_destroy(gw_replay *replay) {
    if (!replay) return;
    if (replay->file) (void)fclose(replay->file);  // it holds nothing back
    free(replay->stretches);
    free(replay->lights);
    free(replay->lights_text);
    free(replay->line);
    free(replay);
}

bool gw_replay_open(gw_replay *replay, const char *path, gw_error *err) {
    FILE *file = fopen(path, "we");
    if (!file) return gw_file_fail(path, "write", err);
    (void)setvbuf(file, NULL, _IONBF, 0);
    if (replay->file) (void)fclose(replay->file);
    replay->file = file;
    return gw_path_format(&replay->path, err, "%s", path);
}

static void spell_size(gw_replay *replay, double length_m, double width_m) {
    replay->length_m = length_m;
    replay->width_m = width_m;
    char *end = put_hundredths(put_hundredths(stpcpy(replay->size.text, " 0 "), length_m), width_m);
    end[-1] = ',';
    replay->size.length = (uint8_t)(end - replay->size.text);
}

static char *put_vehicle(gw_replay *replay, const gw_fleet *fleet, int id, char *at) {
    const gw_network *network = replay->network;
    gw_sighting seen = fleet->sightings[id];
    int link = seen.drivable - network->lane_count;
    int first = link < 0 ? network->lanes[seen.drivable].first_point : network->links[link].first_point;
    int count = link < 0 ? network->lanes[seen.drivable].point_count : network->links[link].point_count;
    const stretch *s = &replay->stretches[first], *last = s + count - 2;
    double along_m = seen.vehicle->position_m;
    for (; s < last && along_m > s->length_m; s++) along_m -= s->length_m;
    at = put_hundredths(at, s->start.x_m + along_m * s->direction.x_m);
    at = put_hundredths(at, s->start.y_m + along_m * s->direction.y_m);
    at = put_word(at, &s->heading);
    memcpy(at, fleet->names[id].text, sizeof fleet->names[id].text);
    at += fleet->names[id].length;
    double length_m = fleet->routes.demand.types[seen.vehicle->type].length_m,
           width_m = fleet->tickets[id].width_m;
    if (length_m != replay->length_m || width_m != replay->width_m) spell_size(replay, length_m, width_m);
    return put_word(at, &replay->size);
}

// Green if every way out of it is, and "i", which is not drawn, where the lights never change.
static char lane_light(const gw_network *network, const gw_junction *junction, const uint8_t *lights,
                       const gw_lane *lane) {
    if (junction->phase_count <= 1) return 'i';
    for (int i = lane->first_exit; i < lane->first_exit + lane->exit_count; i++) {
        if (!gw_light_is_go(lights[network->links[network->exits[i]].movement - junction->first_movement]))
            return 'r';
    }
    return 'g';
}

static char *put_lights(const gw_network *network, const gw_traffic *traffic, char *at) {
    for (const gw_road *road = network->roads; road < network->roads + network->road_count; road++) {
        const gw_junction *junction = &network->junctions[road->to_junction];
        if (junction->is_virtual) continue;
        const uint8_t *lights = gw_traffic_lights(traffic, road->to_junction);
        at = stpcpy(at, road->name);
        for (int i = 0; i < road->lane_count; i++) {
            *at++ = ' ';
            *at++ = lane_light(network, junction, lights, &network->lanes[road->first_lane + i]);
        }
        *at++ = ',';
    }
    return at;
}

static void update_lights(gw_replay *replay, const gw_traffic *traffic) {
    const gw_network *network = replay->network;
    bool changed = replay->lights_length == 0;
    for (int i = 0; i < network->junction_count; i++) {
        const uint8_t *lights = gw_traffic_lights(traffic, i);
        uint8_t *shown = &replay->lights[network->junctions[i].first_movement];
        changed |= memcmp(shown, lights, network->junctions[i].movement_count) != 0;
        memcpy(shown, lights, network->junctions[i].movement_count);
    }
    if (!changed) return;
    char *end = stpcpy(put_lights(network, traffic, stpcpy(replay->lights_text, ";")), "\n");
    replay->lights_length = end - replay->lights_text;
}

bool gw_replay_add_step(gw_replay *replay, gw_fleet *fleet, gw_error *err) {
    gw_fleet_survey(fleet);
    update_lights(replay, fleet->traffic);
    size_t most_bytes = (size_t)fleet->running_count * MAX_VEHICLE_BYTES + replay->lights_length;
    if (!gw_reserve(&replay->line, &replay->line_capacity, most_bytes, 1, err)) return false;
    for (int i = 0; i < fleet->running_count; i++) {  // the caller's work between steps has emptied the cache
        __builtin_prefetch(&fleet->names[fleet->running[i]]);
        __builtin_prefetch(&fleet->tickets[fleet->running[i]].width_m);
    }
    char *at = replay->line;
    for (int i = 0; i < fleet->running_count; i++) at = put_vehicle(replay, fleet, fleet->running[i], at);
    memcpy(at, replay->lights_text, replay->lights_length);
    at += replay->lights_length;
    return fwrite(replay->line, at - replay->line, 1, replay->file) == 1 ||
           gw_file_fail(replay->path.text, "write", err);
}
