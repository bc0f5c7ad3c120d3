// The steps from a grid's map to its network, and on to its demand.
#ifndef GW_SCENARIO_GRID_BUILD_H
#define GW_SCENARIO_GRID_BUILD_H

#include "scenario/grid_map.h"

typedef struct gw_grid_roads {
    gw_network *network;
    double *loads;  // [road_count] that of each road's street
} gw_grid_roads;

// `roads` starts zeroed, and the caller frees what it holds whether or not this succeeds.
bool gw_grid_build_roads(gw_grid_roads *roads, const gw_grid_map *map, const gw_grid_def *def, uint64_t seed,
                         gw_error *err);

gw_demand *gw_grid_demand(const gw_grid_roads *roads, const gw_grid_def *def, uint64_t seed, gw_error *err);

#endif
