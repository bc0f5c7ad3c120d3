#include "report/html/tracks.h"

#include <math.h>
#include <stdlib.h>

#include "report/html/packing.h"
#include "traffic/roll.h"

static const double UNITS_PER_M = 4;

typedef struct point {
    int step, piece;
    float position_m;
    int stopped;  // the padding of a bool stalls each copy
} point;

typedef struct kept_point {
    point at;
    int path;
} kept_point;

typedef struct path {
    int id, type;
    int count;             // of the kept points
    int end;               // of those among `ordered`
    point anchor, latest;  // the last kept, and the last seen
    // The speeds from the anchor that pass near enough to every sighting since, in metres a step.
    float least_speed, most_speed;
} path;

struct gw_tracks {
    const gw_scenario *scenario;
    int *paths_by_id;  // each may be left over from an earlier clip
    path *paths;
    kept_point *points;
    point *ordered;  // the same by path, while they are packed
    size_t id_count, path_count, point_count;
    size_t id_capacity, path_capacity, point_capacity, ordered_capacity;
};

gw_tracks *gw_tracks_create(const gw_scenario *scenario, gw_error *err) {
    gw_tracks *tracks = gw_alloc(1, sizeof *tracks, err);
    if (tracks) tracks->scenario = scenario;
    return tracks;
}

void gw_tracks_destroy(gw_tracks *tracks) {
    if (!tracks) return;
    free(tracks->paths_by_id);
    free(tracks->paths);
    free(tracks->points);
    free(tracks->ordered);
    free(tracks);
}

void gw_tracks_clear(gw_tracks *tracks) {
    tracks->path_count = tracks->point_count = 0;
}

// Keeps the latest sighting, unless it is kept already.
static bool keep_latest(gw_tracks *tracks, path *way, gw_error *err) {
    if (way->count > 0 && way->anchor.step == way->latest.step) return true;
    if (!gw_reserve((void *)&tracks->points, &tracks->point_capacity, tracks->point_count + 1,
                    sizeof(kept_point), err))
        return false;
    tracks->points[tracks->point_count++] = (kept_point){way->latest, (int)(way - tracks->paths)};
    way->count++;
    way->anchor = way->latest;
    way->least_speed = -INFINITY;
    way->most_speed = INFINITY;
    return true;
}

static bool start_path(gw_tracks *tracks, const gw_vehicle *vehicle, point seen, gw_error *err) {
    size_t id = vehicle->id;
    if (!gw_reserve((void *)&tracks->paths_by_id, &tracks->id_capacity, id + 1, sizeof(int), err) ||
        !gw_reserve((void *)&tracks->paths, &tracks->path_capacity, tracks->path_count + 1, sizeof(path),
                    err)) {
        return false;
    }
    while (tracks->id_count <= id) tracks->paths_by_id[tracks->id_count++] = 0;
    tracks->paths_by_id[id] = (int)tracks->path_count;
    path *way = &tracks->paths[tracks->path_count++];
    *way = (path){.id = vehicle->id, .type = vehicle->type, .latest = seen};
    return keep_latest(tracks, way, err);
}

static bool extend_path(gw_tracks *tracks, path *way, point seen, gw_error *err) {
    if (seen.piece != way->latest.piece || seen.stopped != way->latest.stopped) {
        if (!keep_latest(tracks, way, err)) return false;
        way->latest = seen;
        return keep_latest(tracks, way, err);
    }
    float steps = (float)(seen.step - way->anchor.step), moved_m = seen.position_m - way->anchor.position_m;
    if (moved_m < way->least_speed * steps || moved_m > way->most_speed * steps) {
        if (!keep_latest(tracks, way, err)) return false;
        steps = (float)(seen.step - way->anchor.step);
        moved_m = seen.position_m - way->anchor.position_m;
    }
    float least = (moved_m - (float)GW_TRACK_TOLERANCE_M) / steps,
          most = (moved_m + (float)GW_TRACK_TOLERANCE_M) / steps;
    way->least_speed = least > way->least_speed ? least : way->least_speed;
    way->most_speed = most < way->most_speed ? most : way->most_speed;
    way->latest = seen;
    return true;
}

// It may be another vehicle's.
static path *slot_of(const gw_tracks *tracks, int id) {
    if ((size_t)id >= tracks->id_count) return NULL;
    size_t index = tracks->paths_by_id[id];
    return index < tracks->path_count ? &tracks->paths[index] : NULL;
}

bool gw_tracks_add(gw_tracks *tracks, const gw_traffic *traffic, gw_error *err) {
    const gw_network *network = tracks->scenario->network;
    int step = gw_traffic_steps(traffic);
    for (gw_roll roll = {0}; gw_roll_call(&roll, traffic, network);) {
        for (int i = 0; i < roll.count; i++) __builtin_prefetch(slot_of(tracks, roll.at[i].vehicle->id));
        for (int i = 0; i < roll.count; i++) {
            const gw_vehicle *vehicle = roll.at[i].vehicle;
            point seen = {step, roll.at[i].piece, (float)vehicle->position_m, vehicle->stop_step != GW_NONE};
            path *way = slot_of(tracks, vehicle->id);
            if (!(way && way->id == vehicle->id ? extend_path(tracks, way, seen, err)
                                                : start_path(tracks, vehicle, seen, err)))
                return false;
        }
    }
    return true;
}

static void pack_points(const gw_tracks *tracks, const path *way, int first_step, gw_text *bytes) {
    point last = {.step = first_step};
    for (int i = way->end - way->count; i < way->end; i++) {
        point at = tracks->ordered[i];
        bool moved_on = at.piece != last.piece;
        gw_pack_count(bytes, 4 * (uint64_t)(at.step - last.step) + 2 * (uint64_t)at.stopped + moved_on);
        if (moved_on) gw_pack_signed(bytes, at.piece - last.piece);
        gw_pack_signed(bytes, lrint(at.position_m * UNITS_PER_M) -
                                  (moved_on ? 0 : lrint(last.position_m * UNITS_PER_M)));
        last = at;
    }
}

static bool end_paths(gw_tracks *tracks, gw_error *err) {
    int start = 0;
    for (path *way = tracks->paths; way < tracks->paths + tracks->path_count; start += way++->count) {
        if (!keep_latest(tracks, way, err)) return false;
        way->end = start;
    }
    if (!gw_reserve(&tracks->ordered, &tracks->ordered_capacity, tracks->point_count, sizeof(point), err))
        return false;
    for (const kept_point *kept = tracks->points; kept < tracks->points + tracks->point_count; kept++)
        tracks->ordered[tracks->paths[kept->path].end++] = kept->at;
    return true;
}

bool gw_tracks_pack(gw_tracks *tracks, int first_step, gw_text *bytes, gw_error *err) {
    if (!end_paths(tracks, err)) return false;
    gw_pack_count(bytes, tracks->path_count);
    for (path *way = tracks->paths; way < tracks->paths + tracks->path_count; way++) {
        gw_pack_count(bytes, lrint(10 * tracks->scenario->demand->types[way->type].length_m));
        gw_pack_count(bytes, way->count);
        pack_points(tracks, way, first_step, bytes);
    }
    return true;
}
