#include "scenario/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/least.h"
#include "base/memory.h"
#include "scenario/conflicts.h"
#include "scenario/names.h"
#include "scenario/network_builder.h"

enum { MAX_POINTS = 1 << 26, MAX_NAME_BYTES = 1000 };

struct gw_network_store {
    gw_arena arena;
    gw_names junction_names, road_names;
    struct {
        size_t junctions, roads, lanes, movements, links, phases, points;
    } capacity;
};

// Makes room for `more` items at the end of one of the network's arrays.
#define RESERVE(network, array, count, more, err)                                                            \
    gw_reserve(&(network)->array, &(network)->store->capacity.array, (size_t)(network)->count + (more),      \
               sizeof *(network)->array, err)

gw_network *gw_network_create(gw_error *err) {
    gw_network *network = gw_alloc(1, sizeof *network, err);
    if (!network) return NULL;
    network->store = gw_alloc(1, sizeof *network->store, err);
    if (network->store) return network;
    free(network);
    return NULL;
}

void gw_network_destroy(gw_network *network) {
    if (!network) return;
    free(network->junctions);
    free(network->roads);
    free(network->lanes);
    free(network->movements);
    free(network->links);
    free(network->exits);
    free(network->exit_roads);
    free(network->conflicts);
    free(network->phases);
    free(network->points);
    gw_names_free(&network->store->junction_names);
    gw_names_free(&network->store->road_names);
    gw_arena_free(&network->store->arena);
    free(network->store);
    free(network);
}

int gw_find_junction(const gw_network *network, const char *name) {
    return gw_names_find(&network->store->junction_names, name);
}

int gw_find_road(const gw_network *network, const char *name) {
    return gw_names_find(&network->store->road_names, name);
}

// Returns the network's own copy of the name.
static const char *claim_name(gw_network *network, gw_names *names, const char *name, gw_error *err) {
    if (!name[0] || strlen(name) > MAX_NAME_BYTES) {
        gw_error_set(err, GW_BAD_INPUT, "an id must be 1 to %d bytes long", MAX_NAME_BYTES);
        return NULL;
    }
    if (gw_names_find(names, name) != GW_NONE) {
        gw_error_set(err, GW_BAD_INPUT, "this id is used twice; give each its own");
        return NULL;
    }
    const char *copy = gw_arena_strdup(&network->store->arena, name, err);
    return copy && gw_names_add(names, copy, (int)names->count, err) ? copy : NULL;
}

static bool reserve_points(gw_network *network, int more, gw_error *err) {
    if (network->point_count + more <= MAX_POINTS) return RESERVE(network, points, point_count, more, err);
    return gw_fail(err, GW_BAD_INPUT, "the network is over the limit of %d points", MAX_POINTS);
}

static gw_line lane_line(const gw_network *network, int lane) {
    return (gw_line){&network->points[network->lanes[lane].first_point], network->lanes[lane].point_count};
}

bool gw_network_add_junction(gw_network *network, const char *name, gw_point position, double width_m,
                             bool is_virtual, gw_error *err) {
    name = claim_name(network, &network->store->junction_names, name, err);
    if (!name || !RESERVE(network, junctions, junction_count, 1, err)) return false;
    network->junctions[network->junction_count++] = (gw_junction){
        .name = name, .position = position, .width_m = is_virtual ? 0 : width_m, .is_virtual = is_virtual};
    return true;
}

// A repeated point has no direction, so it is left out.
static int copy_distinct(gw_point *to, gw_line line) {
    int count = 0;
    for (int i = 0; i < line.count; i++) {
        if (count == 0 || gw_distance_m(to[count - 1], line.at[i]) > 0) to[count++] = line.at[i];
    }
    return count;
}

// Room for the lanes and their points has been made.
static bool add_lanes(gw_network *network, const gw_road *road, const gw_road_def *def, gw_line trimmed,
                      gw_error *err) {
    double inside_m = 0;
    for (int i = 0; i < def->lane_count; i++) {
        char name[MAX_NAME_BYTES + 16];
        (void)snprintf(name, sizeof name, "%s_%d", road->name, i);
        double outside_m = inside_m + def->lanes[i].width_m;
        gw_point *points = &network->points[network->point_count];
        gw_line_shift(points, trimmed, (inside_m + outside_m) / 2);
        gw_lane lane = {.name = gw_arena_strdup(&network->store->arena, name, err),
                        .road = network->road_count,
                        .index = i,
                        .length_m = gw_line_length_m((gw_line){points, trimmed.count}),
                        .width_m = def->lanes[i].width_m,
                        .max_speed_mps = def->lanes[i].max_speed_mps,
                        .first_point = network->point_count,
                        .point_count = trimmed.count};
        if (!lane.name) return false;
        network->lanes[network->lane_count++] = lane;
        network->point_count += trimmed.count;
        inside_m = outside_m;
    }
    return true;
}

bool gw_network_add_road(gw_network *network, const gw_road_def *def, gw_error *err) {
    const char *name = claim_name(network, &network->store->road_names, def->name, err);
    if (!name || !RESERVE(network, roads, road_count, 1, err) ||
        !RESERVE(network, lanes, lane_count, def->lane_count, err) ||
        !reserve_points(network, (def->lane_count + 2) * gw_most(def->line.count, 1), err)) {
        return false;
    }
    gw_point *points = &network->points[network->point_count];
    int count = copy_distinct(points, def->line);
    if (count < 2) return gw_fail(err, GW_BAD_INPUT, "a road needs two different points at least");
    gw_road road = {.name = name,
                    .from_junction = def->from_junction,
                    .to_junction = def->to_junction,
                    .first_lane = network->lane_count,
                    .lane_count = def->lane_count,
                    .first_point = network->point_count,
                    .point_count = count,
                    .length_m = gw_line_length_m((gw_line){points, count}),
                    .start_heading_rad = gw_heading_rad(points[0], points[1]),
                    .end_heading_rad = gw_heading_rad(points[count - 2], points[count - 1])};
    network->point_count += count;
    gw_point *trimmed = memcpy(&points[(def->lane_count + 1) * count], points, count * sizeof *points);
    gw_line_trim(trimmed, count, network->junctions[def->from_junction].width_m,
                 network->junctions[def->to_junction].width_m);
    if (!add_lanes(network, &road, def, (gw_line){trimmed, count}, err)) return false;
    network->roads[network->road_count++] = road;
    return true;
}

static bool add_stated_lane(gw_network *network, const gw_stated_lane_def *def, int index, gw_error *err) {
    const char *name = gw_arena_strdup(&network->store->arena, def->name, err);
    if (!name || !RESERVE(network, lanes, lane_count, 1, err) ||
        !reserve_points(network, def->line.count, err))
        return false;
    memcpy(&network->points[network->point_count], def->line.at, def->line.count * sizeof(gw_point));
    network->lanes[network->lane_count++] = (gw_lane){.name = name,
                                                      .road = network->road_count,
                                                      .index = index,
                                                      .length_m = def->length_m,
                                                      .width_m = def->width_m,
                                                      .max_speed_mps = def->max_speed_mps,
                                                      .first_point = network->point_count,
                                                      .point_count = def->line.count};
    network->point_count += def->line.count;
    return true;
}

bool gw_network_add_stated_road(gw_network *network, const gw_stated_road_def *def, gw_error *err) {
    gw_road road = {.name = claim_name(network, &network->store->road_names, def->name, err),
                    .from_junction = def->from_junction,
                    .to_junction = def->to_junction,
                    .first_lane = network->lane_count,
                    .lane_count = def->lane_count,
                    .first_point = network->point_count,
                    .point_count = def->lanes[0].line.count,
                    .length_m = def->lanes[0].length_m,
                    .start_heading_rad = def->start_heading_rad,
                    .end_heading_rad = def->end_heading_rad};
    if (!road.name || !RESERVE(network, roads, road_count, 1, err)) return false;
    for (int i = 0; i < def->lane_count; i++) {
        if (!add_stated_lane(network, &def->lanes[i], i, err)) return false;
    }
    network->roads[network->road_count++] = road;
    return true;
}

static bool check_junction_limit(int count, const char *items, gw_error *err) {
    if (count < GW_MAX_JUNCTION_LINKS) return true;
    return gw_fail(err, GW_BAD_INPUT, "a junction may have %d %s at most", GW_MAX_JUNCTION_LINKS, items);
}

static bool append_movement(gw_network *network, gw_movement movement, gw_error *err) {
    gw_junction *owner = &network->junctions[movement.junction];
    if (!check_junction_limit(owner->movement_count, "movements", err)) return false;
    if (!RESERVE(network, movements, movement_count, 1, err)) return false;
    if (owner->movement_count++ == 0) {
        owner->first_movement = network->movement_count;
        owner->first_link = network->link_count;
    }
    movement.first_link = network->link_count;
    network->movements[network->movement_count++] = movement;
    return true;
}

bool gw_network_add_movement(gw_network *network, int junction, int from_road, int to_road, gw_turn turn,
                             gw_error *err) {
    const gw_road *from = &network->roads[from_road], *to = &network->roads[to_road];
    if (from->to_junction != junction) {
        return gw_fail(err, GW_BAD_INPUT, "road \"%s\" ends at \"%s\", so no movement here can come from it",
                       from->name, network->junctions[from->to_junction].name);
    }
    if (to->from_junction != junction) {
        return gw_fail(err, GW_BAD_INPUT, "road \"%s\" starts at \"%s\", so no movement here can lead to it",
                       to->name, network->junctions[to->from_junction].name);
    }
    gw_movement movement = {.junction = junction, .from_road = from_road, .to_road = to_road, .turn = turn};
    return append_movement(network, movement, err);
}

bool gw_network_add_walk(gw_network *network, int junction, gw_point middle, double length_m, gw_error *err) {
    gw_movement walk = {.junction = junction,
                        .from_road = GW_NONE,
                        .to_road = GW_NONE,
                        .turn = GW_TURN_WALK,
                        .walk_middle = middle,
                        .walk_length_m = length_m};
    return append_movement(network, walk, err);
}

static bool find_lane(const gw_road *road, int index, int *lane, gw_error *err) {
    if (index < 0 || index >= road->lane_count) {
        return gw_fail(err, GW_BAD_INPUT, "road \"%s\" has no lane %d; use 0 to %d", road->name, index,
                       road->lane_count - 1);
    }
    *lane = road->first_lane + index;
    return true;
}

bool gw_network_add_link(gw_network *network, int from_index, int to_index, gw_line line, gw_error *err) {
    gw_movement *movement = &network->movements[network->movement_count - 1];
    gw_junction *junction = &network->junctions[movement->junction];
    gw_link link = {.movement = network->movement_count - 1,
                    .first_point = network->point_count,
                    .point_count = line.count ? line.count : GW_CURVE_POINTS};
    if (line.count == 1) return gw_fail(err, GW_BAD_INPUT, "a link needs two points at least, or none");
    if (!find_lane(&network->roads[movement->from_road], from_index, &link.from_lane, err) ||
        !find_lane(&network->roads[movement->to_road], to_index, &link.to_lane, err) ||
        !check_junction_limit(junction->link_count, "links", err) ||
        !RESERVE(network, links, link_count, 1, err) || !reserve_points(network, link.point_count, err)) {
        return false;
    }
    gw_point *points = &network->points[link.first_point];
    if (line.count) {
        memcpy(points, line.at, line.count * sizeof *points);
    } else {
        gw_line_join(points, lane_line(network, link.from_lane), lane_line(network, link.to_lane),
                     junction->width_m);
    }
    link.length_m = gw_line_length_m((gw_line){points, link.point_count});
    network->point_count += link.point_count;
    network->links[network->link_count++] = link;
    movement->link_count++;
    junction->link_count++;
    return true;
}

uint8_t *gw_network_add_phase(gw_network *network, int junction, double duration_s, gw_error *err) {
    gw_junction *owner = &network->junctions[junction];
    if (!check_junction_limit(owner->phase_count, "phases", err)) return NULL;
    uint8_t *lights = gw_arena_alloc(&network->store->arena, owner->movement_count, 1, err);
    if (!lights || !RESERVE(network, phases, phase_count, 1, err)) return NULL;
    if (owner->phase_count++ == 0) owner->first_phase = network->phase_count;
    network->phases[network->phase_count++] = (gw_light_phase){duration_s, lights};
    return lights;
}

static bool list_exits(gw_network *network, gw_error *err) {
    network->exits = gw_alloc(network->link_count, sizeof *network->exits, err);
    network->exit_roads = gw_alloc(network->link_count, sizeof *network->exit_roads, err);
    if (!network->exits || !network->exit_roads) return false;
    for (int i = 0; i < network->link_count; i++) network->lanes[network->links[i].from_lane].exit_count++;
    for (int i = 0, first = 0; i < network->lane_count; i++) {
        network->lanes[i].first_exit = first;
        first += network->lanes[i].exit_count;
        network->lanes[i].exit_count = 0;
    }
    for (int i = 0; i < network->link_count; i++) {
        gw_lane *lane = &network->lanes[network->links[i].from_lane];
        int exit = lane->first_exit + lane->exit_count++;
        network->exits[exit] = i;
        network->exit_roads[exit] = network->movements[network->links[i].movement].to_road;
    }
    return true;
}

bool gw_network_finish(gw_network *network, gw_error *err) {
    return list_exits(network, err) && (network->stated || gw_network_find_conflicts(network, err));
}
