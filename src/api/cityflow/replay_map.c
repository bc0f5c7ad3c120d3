// The map of a replay: each junction with the outline to fill, and each road with its lanes.
#include <math.h>
#include <stdlib.h>

#include "api/cityflow/replay.h"
#include "base/json.h"
#include "scenario/geometry.h"

// Where the edge of a road meets a junction.
typedef struct corner {
    int junction;
    double bearing_rad;  // from the junction's middle
    gw_point point;
} corner;

static int compare_corners(const void *left, const void *right) {
    const corner *a = left, *b = right;
    if (a->junction != b->junction) return a->junction - b->junction;
    return (a->bearing_rad > b->bearing_rad) - (a->bearing_rad < b->bearing_rad);
}

static corner corner_at(const gw_network *network, int junction, gw_point point) {
    return (corner){junction, gw_heading_rad(network->junctions[junction].position, point), point};
}

// Both ends of a lane's left edge (side -1) or right edge (side 1).
static corner *add_edge(corner *at, const gw_network *network, const gw_lane *lane, int side) {
    const gw_point *points = &network->points[lane->first_point];
    gw_point start[2], end[2];
    gw_line_shift(start, (gw_line){points, 2}, side * lane->width_m / 2);
    gw_line_shift(end, (gw_line){points + lane->point_count - 2, 2}, side * lane->width_m / 2);
    *at++ = corner_at(network, network->roads[lane->road].from_junction, start[0]);
    *at++ = corner_at(network, network->roads[lane->road].to_junction, end[1]);
    return at;
}

static json_t *point_json(gw_point point) {
    return json_pack("[ff]", point.x_m, point.y_m);
}

// `corners` has room for four of each road.
static json_t *nodes_json(const gw_network *network, corner *corners) {
    corner *end = corners;
    for (const gw_road *road = network->roads; road < network->roads + network->road_count; road++) {
        end = add_edge(end, network, &network->lanes[road->first_lane], -1);
        end = add_edge(end, network, &network->lanes[road->first_lane + road->lane_count - 1], 1);
    }
    qsort(corners, end - corners, sizeof *corners, compare_corners);
    json_t *nodes = json_array();
    for (int i = 0; i < network->junction_count; i++) {
        const gw_junction *junction = &network->junctions[i];
        json_t *outline = json_array();
        for (; corners < end && corners->junction == i; corners++) {
            outline = gw_json_append(outline, json_real(corners->point.x_m));
            outline = gw_json_append(outline, json_real(corners->point.y_m));
        }
        nodes =
            gw_json_append(nodes, json_pack("{sssosbsfso}", "id", junction->name, "point",
                                            point_json(junction->position), "virtual", junction->is_virtual,
                                            "width", junction->width_m, "outline", outline));
    }
    return nodes;
}

static json_t *edge_json(const gw_network *network, const gw_road *road) {
    json_t *points = json_array(), *widths = json_array();
    for (int i = 0; i < road->point_count; i++)
        points = gw_json_append(points, point_json(network->points[road->first_point + i]));
    for (int i = 0; i < road->lane_count; i++)
        widths = gw_json_append(widths, json_real(network->lanes[road->first_lane + i].width_m));
    return json_pack("{sssssssosiso}", "id", road->name, "from", network->junctions[road->from_junction].name,
                     "to", network->junctions[road->to_junction].name, "points", points, "nLane",
                     road->lane_count, "laneWidths", widths);
}

bool gw_replay_write_map(const gw_network *network, const char *path, gw_error *err) {
    corner *corners = gw_alloc(4 * (size_t)network->road_count, sizeof *corners, err);
    if (!corners) return false;
    json_t *edges = json_array();
    for (int i = 0; i < network->road_count; i++)
        edges = gw_json_append(edges, edge_json(network, &network->roads[i]));
    json_t *map = json_pack("{s{soso}}", "static", "nodes", nodes_json(network, corners), "edges", edges);
    bool ok = gw_json_write(path, map, err);
    json_decref(map);
    free(corners);
    return ok;
}
