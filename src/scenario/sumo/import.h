// The steps that turn SUMO's net into a gw_network, and what they hand on.
#ifndef GW_SCENARIO_SUMO_IMPORT_H
#define GW_SCENARIO_SUMO_IMPORT_H

#include "scenario/network_builder.h"
#include "scenario/sumo/config.h"
#include "scenario/sumo/net.h"
#include "scenario/sumo/sumo.h"

typedef struct gw_import {
    const gw_sumo_config *config;
    const gw_net *net;
    gw_network *network;
    gw_sumo_scenario *sumo;
    gw_arena *scratch;
    int *node_junctions;          // [the net's node_count] GW_NONE if no vehicle comes there
    const gw_program **programs;  // [the network's junction_count] NULL where there is no signal
    int *lanes;                   // [the net's lane_count] the network's, or GW_NONE
} gw_import;

// In this order.
bool gw_import_junctions(gw_import *import, gw_error *err);
bool gw_import_roads(gw_import *import, gw_error *err);
bool gw_import_movements(gw_import *import, gw_error *err);

// Adds to the newest movement.
bool gw_import_link(gw_import *import, const gw_net_connection *connection, gw_error *err);

// Adds to the scenario's table of lanes, which has room for all of the net's.
bool gw_import_name_lane(gw_import *import, gw_sumo_lane lane, gw_error *err);

// Once there are links: a road's length runs from the middle of one junction to the middle of the next.
bool gw_import_road_lengths(gw_import *import, gw_error *err);

// [count] of GW_NONE, in the scratch arena.
static inline int *gw_import_indices(gw_import *import, int count, gw_error *err) {
    int *indices = gw_arena_alloc(import->scratch, (size_t)count, sizeof(int), err);
    for (int i = 0; indices && i < count; i++) indices[i] = GW_NONE;
    return indices;
}

static inline bool gw_net_is_road_lane(const gw_net *net, int lane) {
    return net->lanes[lane].for_vehicles && gw_net_edge_of(net, lane)->kind == GW_EDGE_ORDINARY;
}

static inline bool gw_net_is_link(const gw_net *net, const gw_net_connection *connection) {
    return gw_net_is_road_lane(net, connection->from_lane) && gw_net_is_road_lane(net, connection->to_lane);
}

#endif
