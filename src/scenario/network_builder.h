// How readers and generators make a gw_network. Add all junctions, then all roads, then junction by
// junction its movements (each followed by its links) and its phases, and finish. Errors say what is
// inconsistent; the caller adds the place and destroys the network.
#ifndef GW_SCENARIO_NETWORK_BUILDER_H
#define GW_SCENARIO_NETWORK_BUILDER_H

#include "base/error.h"
#include "scenario/geometry.h"
#include "scenario/network.h"

enum {
    GW_MAX_ROAD_LANES = 32,
    GW_MAX_JUNCTION_LINKS = 512,  // also of movements and phases; conflicts grow as its square
    GW_MAX_LINE_POINTS = 4096,
};

typedef struct gw_lane_def {
    double width_m, max_speed_mps;
} gw_lane_def;

typedef struct gw_road_def {
    const char *name;
    int from_junction, to_junction;
    gw_line line;
    const gw_lane_def *lanes;  // [lane_count]
    int lane_count;
} gw_road_def;

// Of a `stated` network, whose files give what is otherwise worked out from a road's line.
typedef struct gw_stated_lane_def {
    const char *name;
    gw_line line;
    double length_m, width_m, max_speed_mps;
} gw_stated_lane_def;

typedef struct gw_stated_road_def {
    const char *name;
    int from_junction, to_junction;
    double start_heading_rad, end_heading_rad;
    const gw_stated_lane_def *lanes;  // [lane_count], 1 at least
    int lane_count;
} gw_stated_road_def;

gw_network *gw_network_create(gw_error *err);

bool gw_network_add_junction(gw_network *network, const char *name, gw_point position, double width_m,
                             bool is_virtual, gw_error *err);
bool gw_network_add_road(gw_network *network, const gw_road_def *def, gw_error *err);
bool gw_network_add_stated_road(gw_network *network, const gw_stated_road_def *def, gw_error *err);
bool gw_network_add_movement(gw_network *network, int junction, int from_road, int to_road, gw_turn turn,
                             gw_error *err);
bool gw_network_add_walk(gw_network *network, int junction, gw_point middle, double length_m, gw_error *err);

// Adds to the newest movement. Lanes are counted within their roads. A line of no points becomes a curve.
bool gw_network_add_link(gw_network *network, int from_index, int to_index, gw_line line, gw_error *err);

// Returns the new phase's lights[the junction's movement_count], all red, for the caller to set.
uint8_t *gw_network_add_phase(gw_network *network, int junction, double duration_s, gw_error *err);

// Works out each lane's exits and, unless the network is `stated`, each link's conflict points.
bool gw_network_finish(gw_network *network, gw_error *err);

#endif
