// One junction of a combined UTDF file, while it is read.
#ifndef GW_SCENARIO_COUNTS_SYNCHRO_NODE_H
#define GW_SCENARIO_COUNTS_SYNCHRO_NODE_H

#include "scenario/counts/compass.h"
#include "scenario/counts/utdf.h"

enum { GW_MAX_LANE_GROUPS = 64 };

typedef struct gw_lane_group {
    int column, move;
    int lanes, volume;
    int host;  // the group whose lanes it uses: itself, a neighbour, or -1
} gw_lane_group;

typedef struct gw_synchro_node {
    gw_intersection *junction;
    const char *id;
    gw_utdf_section links, lanes;
    double length_unit_m, speed_unit_kmh;
    gw_compass compass;
    gw_lane_group groups[GW_MAX_LANE_GROUPS];  // each approach's run from left to right
    int group_count;
} gw_synchro_node;

// As gw_utdf_number, of the node's record `name`, from 0 up.
bool gw_synchro_number(const gw_synchro_node *node, const gw_utdf_section *section, const char *name,
                       int column, double max, double *value, gw_error *err);

// Rounds a value into the range that a junction may have, and notes if that changed it. 0 stays unknown.
double gw_synchro_within(const gw_synchro_node *node, const char *what, double value, double min, double max);

// Sets the groups, and the junction's lanes, speeds and lengths.
bool gw_synchro_read_legs(gw_synchro_node *node, double max_vph, gw_error *err);

// Sets the junction's stages, unless the node has no timing.
bool gw_synchro_read_timing(const gw_synchro_node *node, gw_error *err);

#endif
