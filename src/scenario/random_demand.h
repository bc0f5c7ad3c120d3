// Demand for a network that came with none.
#ifndef GW_SCENARIO_RANDOM_DEMAND_H
#define GW_SCENARIO_RANDOM_DEMAND_H

#include "scenario/grid.h"

#define GW_RANDOM_FLOWS "random"  // in place of a flow file

// Trips arrive as on a grid, and take the shortest path to any way out that they can reach.
gw_demand *gw_random_demand(const gw_network *network, const gw_grid_def *def, uint64_t seed, gw_error *err);

#endif
