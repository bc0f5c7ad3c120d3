#include "scenario/sumo/net.h"

#include <math.h>
#include <stdlib.h>

#include "scenario/sumo/attributes.h"

static const double MIN_SPEED_MPS = 0.1;  // a closed lane may state 0, and travel times divide by it
static const double MAX_COORDINATE_M = 1e9;

static gw_arena *arena_of(const gw_net *net) {
    return net->programs->arena;
}

static bool claim_id(gw_net *net, gw_names *ids, const gw_xml_element *element, const char **id,
                     gw_error *err) {
    if (!gw_xml_copy(element, "id", arena_of(net), id, err)) return false;
    if (gw_names_find(ids, *id) == GW_NONE) return gw_names_add(ids, *id, (int)ids->count, err);
    return gw_fail(err, GW_BAD_INPUT, "there is another %s with the id \"%.200s\"", element->name, *id);
}

static bool find_id(const gw_names *ids, const char *kind, const char *id, int *index, gw_error *err) {
    *index = gw_names_find(ids, id);
    return *index != GW_NONE || gw_fail(err, GW_BAD_INPUT, "there is no %s \"%.200s\"", kind, id);
}

// ---- Edges and lanes ----

static gw_edge_kind kind_of(const char *function) {
    if (strcmp(function, "internal") == 0) return GW_EDGE_INTERNAL;
    if (strcmp(function, "crossing") == 0) return GW_EDGE_CROSSING;
    return strcmp(function, "walkingarea") == 0 ? GW_EDGE_CORNER : GW_EDGE_ORDINARY;
}

// An edge within a node is named :<node>_<number>.
static bool name_own_node(gw_net *net, gw_net_edge *edge, gw_error *err) {
    char *id = gw_arena_strdup(arena_of(net), edge->id + (edge->id[0] == ':'), err);
    char *end = id ? strrchr(id, '_') : NULL;
    if (end) *end = '\0';
    edge->from_id = edge->to_id = id;
    return id != NULL;
}

static bool read_edge(gw_net *net, const gw_xml_element *element, gw_error *err) {
    if (!GW_SUMO_GROW(net, edges, edge_count, err)) return false;
    gw_net_edge *edge = &net->edges[net->edge_count++];
    *edge = (gw_net_edge){.kind = kind_of(gw_xml_find(element, "function", "")),
                          .first_lane = net->lane_count,
                          .place = element->place};
    if (!claim_id(net, &net->edge_ids, element, &edge->id, err)) return false;
    if (edge->kind != GW_EDGE_ORDINARY) return name_own_node(net, edge, err);
    return gw_xml_copy(element, "from", arena_of(net), &edge->from_id, err) &&
           gw_xml_copy(element, "to", arena_of(net), &edge->to_id, err);
}

static bool admits_vehicles(const gw_xml_element *lane) {
    static const char walkers[] = "pedestrian";
    const char *allowed = gw_xml_find(lane, "allow", "");
    if (!allowed[0]) return strcmp(gw_xml_find(lane, "disallow", ""), "all") != 0;
    allowed += strspn(allowed, " ");
    if (strncmp(allowed, walkers, strlen(walkers)) == 0) allowed += strlen(walkers);
    return allowed[strspn(allowed, " ")] != '\0';
}

// Reads x,y or x,y,z. Returns what follows, or NULL.
static const char *scan_point(const char *text, gw_point *point) {
    char *end;
    point->x_m = strtod(text, &end);
    if (end == text || *end != ',') return NULL;
    text = end + 1;
    point->y_m = strtod(text, &end);
    if (end == text || !(fabs(point->x_m) + fabs(point->y_m) <= MAX_COORDINATE_M)) return NULL;
    if (*end == ',') end += strcspn(end, " ");
    return end + strspn(end, " ");
}

static bool read_shape(gw_net *net, gw_net_lane *lane, const char *shape, gw_error *err) {
    for (; shape && *shape; lane->point_count++) {
        if (!GW_SUMO_GROW(net, points, point_count, err)) return false;
        shape = scan_point(shape, &net->points[net->point_count++]);
    }
    if (shape && lane->point_count >= (net->edges[lane->edge].kind == GW_EDGE_ORDINARY ? 2 : 1)) return true;
    return gw_fail(err, GW_BAD_INPUT, "a lane's shape must be two or more points, as \"x,y x,y\"");
}

static bool read_lane(gw_net *net, const gw_xml_element *element, gw_error *err) {
    if (net->edge_count == 0) return gw_fail(err, GW_BAD_INPUT, "a <lane> must be within an <edge>");
    if (!GW_SUMO_GROW(net, lanes, lane_count, err)) return false;
    gw_net_lane *lane = &net->lanes[net->lane_count++];
    *lane = (gw_net_lane){.edge = net->edge_count - 1,
                          .for_vehicles = admits_vehicles(element),
                          .first_point = net->point_count,
                          .first_connection = GW_NONE,
                          .last_connection = GW_NONE,
                          .request = GW_NONE};
    net->edges[lane->edge].lane_count++;
    const char *shape;
    if (!claim_id(net, &net->lane_ids, element, &lane->id, err) ||
        !gw_xml_number(element, "length", &lane->length_m, err) ||
        !gw_xml_number(element, "speed", &lane->speed_mps, err) ||
        !gw_sumo_number("width", gw_xml_find(element, "width", "3.2"), &lane->width_m, err) ||
        !gw_xml_text(element, "shape", &shape, err)) {
        return false;
    }
    if (lane->length_m < 0) return gw_fail(err, GW_BAD_INPUT, "a lane's length must not be negative");
    lane->speed_mps = fmax(lane->speed_mps, MIN_SPEED_MPS);
    return read_shape(net, lane, shape, err);
}

// ---- Nodes ----

static bool read_node(gw_net *net, const gw_xml_element *element, gw_error *err) {
    static const char light[] = "traffic_light", railway[] = "rail_";
    const char *type = gw_xml_find(element, "type", "");
    if (strcmp(type, "internal") == 0) return true;
    if (!GW_SUMO_GROW(net, nodes, node_count, err)) return false;
    gw_net_node *node = &net->nodes[net->node_count++];
    *node =
        (gw_net_node){.is_railway = strncmp(type, railway, strlen(railway)) == 0, .place = element->place};
    if (strncmp(type, light, strlen(light)) == 0) {
        node->entering_lane_ids = gw_arena_strdup(arena_of(net), gw_xml_find(element, "incLanes", ""), err);
        if (!node->entering_lane_ids) return false;
    }
    return claim_id(net, &net->node_ids, element, &node->id, err) &&
           gw_xml_number(element, "x", &node->position.x_m, err) &&
           gw_xml_number(element, "y", &node->position.y_m, err);
}

static bool read_request(gw_net *net, const gw_xml_element *element, gw_error *err) {
    gw_net_node *node = net->node_count > 0 ? &net->nodes[net->node_count - 1] : NULL;
    if (!node || !node->entering_lane_ids) return true;
    const char *response;
    int index;
    if (!gw_xml_integer(element, "index", &index, err) ||
        !gw_xml_copy(element, "response", arena_of(net), &response, err)) {
        return false;
    }
    size_t count = strlen(response);
    if (!node->responses) {
        node->request_count = (int)count;
        node->responses = (const char **)gw_arena_alloc(arena_of(net), count, sizeof *node->responses, err);
        if (!node->responses) return false;
    }
    if (index < 0 || index >= node->request_count || count != (size_t)node->request_count) {
        return gw_fail(err, GW_BAD_INPUT, "this request does not fit the %d links of junction \"%.200s\"",
                       node->request_count, node->id);
    }
    node->responses[index] = response;
    return true;
}

// ---- Connections ----

static bool read_end(const gw_net *net, const gw_xml_element *element, const char *edge_name,
                     const char *lane_name, int *lane, gw_error *err) {
    const char *id;
    int edge, index;
    if (!gw_xml_text(element, edge_name, &id, err) || !find_id(&net->edge_ids, "edge", id, &edge, err) ||
        !gw_xml_integer(element, lane_name, &index, err)) {
        return false;
    }
    if (index < 0 || index >= net->edges[edge].lane_count)
        return gw_fail(err, GW_BAD_INPUT, "edge \"%.200s\" has no lane %d", id, index);
    *lane = net->edges[edge].first_lane + index;
    return true;
}

static bool read_letter(gw_net *net, const gw_xml_element *element, gw_net_connection *connection,
                        gw_error *err) {
    if (!gw_xml_find(element, "tl", "")[0]) return true;
    if (!gw_xml_integer(element, "linkIndex", &connection->letter, err)) return false;
    return connection->letter < 0 || gw_xml_copy(element, "tl", arena_of(net), &connection->light_id, err);
}

static char direction_of(const char *text) {
    if (text[0] == 'T') return 't';
    return *(text[0] && strchr("lrLRt", text[0]) ? text : "s");
}

static bool read_connection(gw_net *net, const gw_xml_element *element, gw_error *err) {
    const char *via = gw_xml_find(element, "via", "");
    gw_net_connection connection = {.via_lane = GW_NONE,
                                    .next = GW_NONE,
                                    .request = GW_NONE,
                                    .direction = direction_of(gw_xml_find(element, "dir", "")),
                                    .is_major = strpbrk(gw_xml_find(element, "state", "M"), "MO") != NULL,
                                    .place = element->place};
    if (!read_end(net, element, "from", "fromLane", &connection.from_lane, err) ||
        !read_end(net, element, "to", "toLane", &connection.to_lane, err) ||
        (via[0] && !find_id(&net->lane_ids, "lane", via, &connection.via_lane, err)) ||
        !read_letter(net, element, &connection, err) ||
        !GW_SUMO_GROW(net, connections, connection_count, err)) {
        return false;
    }
    gw_net_lane *lane = &net->lanes[connection.from_lane];
    if (lane->first_connection == GW_NONE) {
        lane->first_connection = net->connection_count;
    } else {
        net->connections[lane->last_connection].next = net->connection_count;
    }
    lane->last_connection = net->connection_count;
    net->connections[net->connection_count++] = connection;
    return true;
}

// ---- The whole ----

static bool read_root(gw_net *net, const gw_xml_element *element, gw_error *err) {
    if (!gw_xml_is(element, "net")) {
        return gw_fail(err, GW_BAD_INPUT, "this is <%.100s>, not a <net>; netconvert makes one",
                       element->name);
    }
    return gw_sumo_flag("lefthand", gw_xml_find(element, "lefthand", "false"), &net->keeps_left, err);
}

static bool on_open(void *context, const gw_xml_element *element, gw_error *err) {
    gw_net *net = context;
    if (element->is_root) return read_root(net, element, err);
    if (gw_xml_is(element, "lane")) return read_lane(net, element, err);
    if (gw_xml_is(element, "edge")) return read_edge(net, element, err);
    if (gw_xml_is(element, "connection")) return read_connection(net, element, err);
    if (gw_xml_is(element, "request")) return read_request(net, element, err);
    if (gw_xml_is(element, "junction")) return read_node(net, element, err);
    return gw_programs_handler(net->programs).open(net->programs, element, err);
}

static bool on_close(void *context, const char *name, gw_error *err) {
    gw_programs *programs = ((gw_net *)context)->programs;
    return gw_programs_handler(programs).close(programs, name, err);
}

gw_xml_handler gw_net_handler(gw_net *net) {
    return (gw_xml_handler){.context = net, .open = on_open, .close = on_close};
}

// The table has a row for each connection, lane by lane, but none for a walk that stays on the pavement.
static bool number_requests(gw_net *net, gw_net_node *node, gw_error *err) {
    int count = 0, lane;
    for (char *id, *rest = node->entering_lane_ids; (id = strsep(&rest, " "));) {
        if (!id[0]) continue;
        if (!find_id(&net->lane_ids, "lane", id, &lane, err)) return false;
        bool from_corner = gw_net_edge_of(net, lane)->kind == GW_EDGE_CORNER;
        for (int c = net->lanes[lane].first_connection; c != GW_NONE; c = net->connections[c].next) {
            gw_net_connection *connection = &net->connections[c];
            gw_edge_kind onto = gw_net_edge_of(net, connection->to_lane)->kind;
            if (onto == GW_EDGE_CORNER || (from_corner && onto != GW_EDGE_CROSSING)) continue;
            if (count == node->request_count) return true;
            if (onto == GW_EDGE_CROSSING) net->lanes[connection->to_lane].request = count;
            connection->request = count++;
        }
    }
    return true;
}

bool gw_net_finish(gw_net *net, gw_error *err) {
    for (int e = 0; e < net->edge_count; e++) {
        gw_net_edge *edge = &net->edges[e];
        if (!find_id(&net->node_ids, "junction", edge->from_id, &edge->from_node, err) ||
            !find_id(&net->node_ids, "junction", edge->to_id, &edge->to_node, err)) {
            return gw_fail_at(err, edge->place);
        }
    }
    for (int n = 0; n < net->node_count; n++) {
        if (!number_requests(net, &net->nodes[n], err)) return gw_fail_at(err, net->nodes[n].place);
    }
    return true;
}

// The connection off a crossing holds the light for those who walk it backwards.
static int request_of(const gw_net *net, const gw_net_connection *connection) {
    return connection->request != GW_NONE ? connection->request : net->lanes[connection->from_lane].request;
}

bool gw_net_gives_way(const gw_net *net, const gw_net_connection *own, const gw_net_connection *other) {
    if (gw_net_node_of(net, own) != gw_net_node_of(net, other)) return false;
    const gw_net_node *node = &net->nodes[gw_net_node_of(net, own)];
    int row = request_of(net, own), column = request_of(net, other), count = node->request_count;
    if (row == GW_NONE || column == GW_NONE || row >= count || column >= count) return false;
    return node->responses[row] && node->responses[row][count - 1 - column] == '1';
}

void gw_net_free(gw_net *net) {
    free(net->edges);
    free(net->lanes);
    free(net->nodes);
    free(net->connections);
    free(net->points);
    gw_names_free(&net->edge_ids);
    gw_names_free(&net->lane_ids);
    gw_names_free(&net->node_ids);
}
