#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "scenario/cityflow.h"
#include "scenario/fields.h"
#include "scenario/network_builder.h"

static const double MAX_COORDINATE_M = 1e8;

typedef struct reader {
    gw_fields fields;
    gw_network *network;
    int junction;                         // whose movements and phases are being read
    gw_point points[GW_MAX_LINE_POINTS];  // of the line last read
} reader;

typedef bool entry_reader(reader *r, const gw_node *entry);

// `list` may be NULL.
static bool read_each(reader *r, const gw_node *list, entry_reader *read_entry) {
    if (!list) return true;
    for (const gw_node *at = gw_node_first(list); at < gw_node_after(list); at = gw_node_after(at)) {
        if (!read_entry(r, at)) return false;
    }
    return true;
}

// Like read_each, with each entry named in errors by its id.
static bool read_subjects(reader *r, const gw_node *list, const char *subject, entry_reader *read_entry) {
    r->fields.subject = subject;
    r->fields.index = 0;
    for (const gw_node *at = gw_node_first(list); at < gw_node_after(list); at = gw_node_after(at)) {
        r->fields.name = NULL;
        const gw_node *id = gw_field(&r->fields, at, "id", GW_NODE_STRING);
        if (!id) return false;
        r->fields.name = id->string;
        if (!read_entry(r, at)) return false;
        r->fields.index++;
    }
    return true;
}

// Passes on the result of a call to the builder, adding the place to its error.
static bool built(reader *r, const gw_node *node, bool ok) {
    return ok || gw_fields_locate(&r->fields, node);
}

static bool read_point(reader *r, const gw_node *node, gw_point *point) {
    return gw_number_field(&r->fields, node, "x", -MAX_COORDINATE_M, MAX_COORDINATE_M, &point->x_m) &&
           gw_number_field(&r->fields, node, "y", -MAX_COORDINATE_M, MAX_COORDINATE_M, &point->y_m);
}

// `list` may be NULL.
static bool read_line(reader *r, const gw_node *list, gw_line *line) {
    *line = (gw_line){r->points, 0};
    if (!list) return true;
    if (list->count > GW_MAX_LINE_POINTS) {
        return gw_fields_fail(&r->fields, list, "a line may have %d points at most", GW_MAX_LINE_POINTS);
    }
    for (const gw_node *at = gw_node_first(list); at < gw_node_after(list); at = gw_node_after(at)) {
        if (!read_point(r, at, &r->points[line->count++])) return false;
    }
    return true;
}

static bool read_reference(reader *r, const gw_node *object, const char *key, bool is_road, int *index) {
    const gw_node *name = gw_field(&r->fields, object, key, GW_NODE_STRING);
    if (!name) return false;
    *index = is_road ? gw_find_road(r->network, name->string) : gw_find_junction(r->network, name->string);
    if (*index != GW_NONE) return true;
    return gw_fields_fail(&r->fields, name, "\"%s\" is \"%.200s\", which is not among the \"%s\"", key,
                          name->string, is_road ? "roads" : "intersections");
}

static bool read_junction(reader *r, const gw_node *node) {
    const gw_node *point = gw_field(&r->fields, node, "point", GW_NODE_OBJECT), *is_virtual;
    gw_point position;
    double width_m = 0;
    if (!point || !read_point(r, point, &position) ||
        !gw_optional_field(&r->fields, node, "virtual", GW_NODE_BOOL, &is_virtual)) {
        return false;
    }
    bool at_edge = is_virtual && is_virtual->truth;
    if (!at_edge && !gw_number_field(&r->fields, node, "width", 0, 1000, &width_m)) return false;
    return built(
        r, node,
        gw_network_add_junction(r->network, r->fields.name, position, width_m, at_edge, r->fields.err));
}

static bool read_lanes(reader *r, const gw_node *road, gw_lane_def *lanes, int *count) {
    const gw_node *list = gw_field(&r->fields, road, "lanes", GW_NODE_LIST);
    if (!list) return false;
    if (list->count < 1 || list->count > GW_MAX_ROAD_LANES) {
        return gw_fields_fail(&r->fields, list, "a road must have 1 to %d lanes", GW_MAX_ROAD_LANES);
    }
    for (const gw_node *at = gw_node_first(list); at < gw_node_after(list); at = gw_node_after(at)) {
        gw_lane_def *lane = &lanes[(*count)++];
        if (!gw_number_field(&r->fields, at, "width", 0, 1000, &lane->width_m) ||
            !gw_number_field(&r->fields, at, "maxSpeed", 0.1, 1000, &lane->max_speed_mps)) {
            return false;
        }
    }
    return true;
}

static bool read_road(reader *r, const gw_node *node) {
    gw_lane_def lanes[GW_MAX_ROAD_LANES];
    gw_road_def road = {.name = r->fields.name, .lanes = lanes};
    const gw_node *points = gw_field(&r->fields, node, "points", GW_NODE_LIST);
    return points && read_line(r, points, &road.line) && read_lanes(r, node, lanes, &road.lane_count) &&
           read_reference(r, node, "startIntersection", false, &road.from_junction) &&
           read_reference(r, node, "endIntersection", false, &road.to_junction) &&
           built(r, node, gw_network_add_road(r->network, &road, r->fields.err));
}

static bool read_lane_index(reader *r, const gw_node *link, const char *key, int *index) {
    const gw_node *node = gw_field(&r->fields, link, key, GW_NODE_NUMBER);
    return node && gw_expect_integer(&r->fields, node, key, index);
}

static bool read_link(reader *r, const gw_node *node) {
    int from_index, to_index;
    const gw_node *points;
    gw_line line;
    return read_lane_index(r, node, "startLaneIndex", &from_index) &&
           read_lane_index(r, node, "endLaneIndex", &to_index) &&
           gw_optional_field(&r->fields, node, "points", GW_NODE_LIST, &points) &&
           read_line(r, points, &line) &&
           built(r, node, gw_network_add_link(r->network, from_index, to_index, line, r->fields.err));
}

static bool read_turn(reader *r, const gw_node *movement, gw_turn *turn) {
    static const char *const names[] = {
        [GW_TURN_RIGHT] = "turn_right", [GW_TURN_LEFT] = "turn_left", [GW_TURN_STRAIGHT] = "go_straight"};
    const gw_node *type = gw_field(&r->fields, movement, "type", GW_NODE_STRING);
    if (!type) return false;
    for (*turn = 0; *turn < GW_COUNT(names); ++*turn) {
        if (strcmp(type->string, names[*turn]) == 0) return true;
    }
    return gw_fields_fail(&r->fields, type,
                          "\"type\" is \"%.200s\"; use go_straight, turn_left or turn_right", type->string);
}

static bool read_movement(reader *r, const gw_node *node) {
    int from, to;
    gw_turn turn;
    const gw_node *links = gw_field(&r->fields, node, "laneLinks", GW_NODE_LIST);
    return links && read_turn(r, node, &turn) && read_reference(r, node, "startRoad", true, &from) &&
           read_reference(r, node, "endRoad", true, &to) &&
           built(r, node, gw_network_add_movement(r->network, r->junction, from, to, turn, r->fields.err)) &&
           read_each(r, links, read_link);
}

static bool read_phase(reader *r, const gw_node *node) {
    double duration_s;
    if (!gw_number_field(&r->fields, node, "time", 0.01, 1e10, &duration_s)) return false;
    const gw_node *greens = gw_field(&r->fields, node, "availableRoadLinks", GW_NODE_LIST);
    if (!greens) return false;
    uint8_t *lights = gw_network_add_phase(r->network, r->junction, duration_s, r->fields.err);
    if (!lights) return gw_fields_locate(&r->fields, node);
    int count = r->network->junctions[r->junction].movement_count;
    for (const gw_node *at = gw_node_first(greens); at < gw_node_after(greens); at = gw_node_after(at)) {
        int movement;
        if (!gw_expect_integer(&r->fields, at, "each of \"availableRoadLinks\"", &movement)) return false;
        if (movement < 0 || movement >= count) {
            return gw_fields_fail(&r->fields, at, "a light phase names road link %d; use 0 to %d", movement,
                                  count - 1);
        }
        lights[movement] = GW_LIGHT_GREEN;
    }
    return true;
}

static bool read_movements_and_plan(reader *r, const gw_node *node) {
    r->junction = r->fields.index;
    const gw_node *movements, *signal, *phases = NULL;
    if (!gw_optional_field(&r->fields, node, "roadLinks", GW_NODE_LIST, &movements) ||
        !read_each(r, movements, read_movement)) {
        return false;
    }
    const gw_junction *junction = &r->network->junctions[r->junction];
    if (junction->is_virtual || junction->movement_count == 0) return true;
    if (!gw_optional_field(&r->fields, node, "trafficLight", GW_NODE_OBJECT, &signal)) return false;
    if (signal) phases = gw_field(&r->fields, signal, "lightphases", GW_NODE_LIST);
    return (!signal || phases) && read_each(r, phases, read_phase);
}

static bool read_network(reader *r, const char *path) {
    const gw_node *root = gw_document_root(r->fields.document);
    if (!gw_cityflow_expect(path, root, GW_CITYFLOW_ROADNET, r->fields.err)) return false;
    const gw_node *junctions = gw_field(&r->fields, root, "intersections", GW_NODE_LIST);
    const gw_node *roads = junctions ? gw_field(&r->fields, root, "roads", GW_NODE_LIST) : NULL;
    if (!roads) return false;
    if (roads->count == 0) return gw_fields_fail(&r->fields, roads, "the network has no roads");
    return read_subjects(r, junctions, "intersection", read_junction) &&
           read_subjects(r, roads, "road", read_road) &&
           read_subjects(r, junctions, "intersection", read_movements_and_plan) &&
           (gw_network_finish(r->network, r->fields.err) || gw_fail_within(r->fields.err, "%s", path));
}

gw_network *gw_cityflow_read_roadnet(const char *path, gw_error *err) {
    gw_document *document = gw_document_read(path, NULL, NULL, err);
    reader *r = document ? gw_alloc(1, sizeof *r, err) : NULL;
    gw_network *network = r ? gw_network_create(err) : NULL;
    if (network) {
        r->fields = (gw_fields){.document = document, .err = err};
        r->network = network;
        if (!read_network(r, path)) {
            gw_network_destroy(network);
            network = NULL;
        }
    }
    free(r);
    gw_document_destroy(document);
    return network;
}
