// A .net.xml as SUMO has it: tables joined by indices, in the file's order.
#ifndef GW_SCENARIO_SUMO_NET_H
#define GW_SCENARIO_SUMO_NET_H

#include "scenario/geometry.h"
#include "scenario/sumo/programs.h"

typedef enum gw_edge_kind {
    GW_EDGE_ORDINARY,
    GW_EDGE_INTERNAL,
    GW_EDGE_CROSSING,
    GW_EDGE_CORNER
} gw_edge_kind;

typedef struct gw_net_edge {
    const char *id;
    gw_edge_kind kind;            // a corner is SUMO's walking area
    const char *from_id, *to_id;  // an edge that is not ordinary has the node that it lies in for both
    int from_node, to_node;
    int first_lane, lane_count;  // the outermost first
    gw_xml_place place;
} gw_net_edge;

typedef struct gw_net_lane {
    const char *id;
    int edge;
    bool for_vehicles;
    double length_m, width_m, speed_mps;
    int first_point, point_count;
    int first_connection, last_connection;  // of those that leave it, or GW_NONE
    int request;                            // of a crossing: that of the connection onto it
} gw_net_lane;

typedef struct gw_net_node {
    const char *id;
    gw_point position;
    bool is_railway;  // a rail signal or a level crossing, which SUMO works by itself
    // The rest only at a traffic light.
    char *entering_lane_ids;
    int request_count;
    const char **responses;  // [request_count] each may be NULL
    gw_xml_place place;
} gw_net_node;

typedef struct gw_net_connection {
    int from_lane, to_lane;
    int via_lane;          // the internal lane that comes next, or GW_NONE
    int next;              // from the same lane, or GW_NONE
    int request;           // its row and column in the right-of-way table of a traffic light, or GW_NONE
    const char *light_id;  // NULL if no letter controls it
    int letter;
    char direction;  // one of s, l, r, L, R, and t for a U-turn
    bool is_major;   // without a light, it has right of way
    gw_xml_place place;
} gw_net_connection;

// Start with a zeroed struct that has `programs` set.
typedef struct gw_net {
    gw_programs *programs;  // takes the net's own, and its arena takes the names
    bool keeps_left;
    int edge_count, lane_count, node_count, connection_count, point_count;
    gw_net_edge *edges;
    gw_net_lane *lanes;
    gw_net_node *nodes;
    gw_net_connection *connections;
    gw_point *points;
    gw_names edge_ids, lane_ids, node_ids;
    struct {
        size_t edges, lanes, nodes, connections, points;
    } capacity;
} gw_net;

gw_xml_handler gw_net_handler(gw_net *net);

// After the last file: joins edges to their nodes, and connections to their requests.
bool gw_net_finish(gw_net *net, gw_error *err);
void gw_net_free(gw_net *net);

// Whether one connection gives way to another, by the table of a traffic light that both pass.
bool gw_net_gives_way(const gw_net *net, const gw_net_connection *own, const gw_net_connection *other);

static inline const gw_net_edge *gw_net_edge_of(const gw_net *net, int lane) {
    return &net->edges[net->lanes[lane].edge];
}

static inline int gw_net_node_of(const gw_net *net, const gw_net_connection *connection) {
    return gw_net_edge_of(net, connection->from_lane)->to_node;
}

static inline gw_line gw_net_line(const gw_net *net, int lane) {
    return (gw_line){&net->points[net->lanes[lane].first_point], net->lanes[lane].point_count};
}

#endif
