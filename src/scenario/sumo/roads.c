// Where vehicles drive: a road for each ordinary edge that they may use, and a link for each connection.
#include <math.h>

#include "scenario/sumo/import.h"

enum { MAX_EDGE_LANES = 256, MAX_INTERNAL_LANES = 8 };

static const double HEADING_SPAN_M = 10;  // long enough to pass over a kink at the stop line
static const double SHORT_SHAPE_M = 1;

bool gw_import_name_lane(gw_import *import, gw_sumo_lane lane, gw_error *err) {
    gw_sumo_scenario *sumo = import->sumo;
    if (gw_names_find(&sumo->lane_ids, lane.id) != GW_NONE)
        return gw_fail(err, GW_BAD_INPUT, "lane \"%.200s\" is in use already, so it cannot be a via",
                       lane.id);
    lane.id = gw_arena_strdup(&sumo->arena, lane.id, err);
    if (!lane.id || !gw_names_add(&sumo->lane_ids, lane.id, sumo->lane_count, err)) return false;
    sumo->lanes[sumo->lane_count++] = lane;
    return true;
}

// ---- Roads ----

// The point that lies along_m from the line's start (step 1) or its end (step -1), or else its far end.
static gw_point point_along(gw_line line, int step, double along_m) {
    const gw_point *at = step > 0 ? line.at : &line.at[line.count - 1];
    for (int i = 1; i < line.count; i++, at += step) {
        double piece_m = gw_distance_m(at[0], at[step]);
        if (piece_m > along_m) {
            double share = along_m / piece_m;
            return (gw_point){at->x_m + share * (at[step].x_m - at->x_m),
                              at->y_m + share * (at[step].y_m - at->y_m)};
        }
        along_m -= piece_m;
    }
    return *at;
}

// Where two junctions overlap, netconvert leaves a stub between them, which may point anywhere.
static void find_headings(gw_stated_road_def *def, const gw_net *net, const gw_net_edge *edge) {
    gw_line line = def->lanes[0].line;
    def->start_heading_rad = gw_heading_rad(line.at[0], point_along(line, 1, HEADING_SPAN_M));
    def->end_heading_rad = gw_heading_rad(point_along(line, -1, HEADING_SPAN_M), line.at[line.count - 1]);
    double shape_m = gw_line_length_m(line);
    if (shape_m >= SHORT_SHAPE_M) return;
    double between_rad =
        gw_heading_rad(net->nodes[edge->from_node].position, net->nodes[edge->to_node].position);
    if (shape_m == 0 || cos(between_rad - def->end_heading_rad) < 0)
        def->start_heading_rad = def->end_heading_rad = between_rad;
}

static bool add_road(gw_import *import, const gw_net_edge *edge, gw_error *err) {
    const gw_net *net = import->net;
    if (edge->lane_count > MAX_EDGE_LANES)
        return gw_fail(err, GW_BAD_INPUT, "an edge may have %d lanes at most", MAX_EDGE_LANES);
    gw_stated_lane_def lanes[MAX_EDGE_LANES];
    gw_stated_road_def def = {.name = edge->id,
                              .from_junction = import->node_junctions[edge->from_node],
                              .to_junction = import->node_junctions[edge->to_node],
                              .lanes = lanes};
    for (int l = edge->first_lane + edge->lane_count - 1; l >= edge->first_lane; l--) {
        const gw_net_lane *lane = &net->lanes[l];
        if (!lane->for_vehicles) continue;
        import->lanes[l] = import->network->lane_count + def.lane_count;
        lanes[def.lane_count++] = (gw_stated_lane_def){lane->id, gw_net_line(net, l), lane->length_m,
                                                       lane->width_m, lane->speed_mps};
        if (!gw_import_name_lane(import, (gw_sumo_lane){lane->id, import->lanes[l], GW_NONE, 0}, err))
            return false;
    }
    if (def.lane_count == 0) return true;
    find_headings(&def, net, edge);
    return gw_network_add_stated_road(import->network, &def, err);
}

bool gw_import_roads(gw_import *import, gw_error *err) {
    const gw_net *net = import->net;
    import->lanes = gw_import_indices(import, net->lane_count, err);
    import->sumo->lanes =
        gw_arena_alloc(&import->sumo->arena, (size_t)net->lane_count, sizeof(gw_sumo_lane), err);
    if (!import->lanes || !import->sumo->lanes) return false;
    for (int e = 0; e < net->edge_count; e++) {
        const gw_net_edge *edge = &net->edges[e];
        if (edge->kind == GW_EDGE_ORDINARY && !add_road(import, edge, err))
            return gw_fail_at(err, edge->place);
    }
    return true;
}

bool gw_import_road_lengths(gw_import *import, gw_error *err) {
    gw_network *network = import->network;
    struct {
        double before_m, after_m;
    } *crossed = gw_arena_alloc(import->scratch, (size_t)network->road_count, sizeof *crossed, err);
    if (!crossed) return false;
    for (int m = 0; m < network->movement_count; m++) {
        const gw_movement *movement = &network->movements[m];
        if (movement->turn != GW_TURN_STRAIGHT) continue;
        double length_m = network->links[movement->first_link].length_m;
        crossed[movement->from_road].after_m = crossed[movement->to_road].before_m = length_m;
    }
    for (int r = 0; r < network->road_count; r++)
        network->roads[r].length_m += (crossed[r].before_m + crossed[r].after_m) / 2;
    return true;
}

// ---- Links ----

// Fills chain[MAX_INTERNAL_LANES]. A turn that waits within the junction has a lane before and one after.
static bool list_internal_lanes(int *chain, int *count, const gw_import *import,
                                const gw_net_connection *connection, gw_error *err) {
    const gw_net *net = import->net;
    int lane = import->config->no_internal_links ? GW_NONE : connection->via_lane;
    for (*count = 0; lane != GW_NONE; ++*count) {
        if (*count == MAX_INTERNAL_LANES) {
            return gw_fail(err, GW_BAD_INPUT, "a connection may lead through %d internal lanes at most",
                           MAX_INTERNAL_LANES);
        }
        chain[*count] = lane;
        int onward = net->lanes[lane].first_connection;
        lane = onward == GW_NONE ? GW_NONE : net->connections[onward].via_lane;
    }
    return true;
}

// From the end of one lane, through the chain, to the start of the other.
static bool trace_link(gw_line *line, gw_import *import, const gw_net_connection *connection,
                       const int *chain, int count, gw_error *err) {
    const gw_net *net = import->net;
    size_t most = 2;
    for (int i = 0; i < count; i++) most += (size_t)net->lanes[chain[i]].point_count;
    gw_point *points = gw_arena_alloc(import->scratch, most, sizeof *points, err);
    if (!points) return false;
    gw_line from = gw_net_line(net, connection->from_lane);
    points[0] = from.at[from.count - 1];
    *line = (gw_line){points, 1};
    for (int i = 0; i < count; i++) {
        gw_line piece = gw_net_line(net, chain[i]);
        for (int k = 1; k < piece.count; k++) points[line->count++] = piece.at[k];
    }
    if (line->count == 1) points[line->count++] = gw_net_line(net, connection->to_lane).at[0];
    return true;
}

bool gw_import_link(gw_import *import, const gw_net_connection *connection, gw_error *err) {
    gw_network *network = import->network;
    int chain[MAX_INTERNAL_LANES], count, link = network->link_count;
    gw_line line;
    if (!list_internal_lanes(chain, &count, import, connection, err) ||
        !trace_link(&line, import, connection, chain, count, err) ||
        !gw_network_add_link(network, network->lanes[import->lanes[connection->from_lane]].index,
                             network->lanes[import->lanes[connection->to_lane]].index, line, err)) {
        return false;
    }
    double length_m = 0;
    for (int i = 0; i < count; i++) {
        const gw_net_lane *lane = &import->net->lanes[chain[i]];
        if (!gw_import_name_lane(import, (gw_sumo_lane){lane->id, GW_NONE, link, length_m}, err))
            return false;
        length_m += lane->length_m;
    }
    network->links[link].length_m = length_m;
    return true;
}
