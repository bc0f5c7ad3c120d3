// How readers and generators make a gw_demand: for each flow, add its roads and then the flow itself.
#ifndef GW_SCENARIO_DEMAND_BUILDER_H
#define GW_SCENARIO_DEMAND_BUILDER_H

#include <stddef.h>

#include "base/error.h"
#include "scenario/demand.h"
#include "scenario/network.h"
#include "scenario/paths.h"

// Start with a zeroed struct that has its network set.
typedef struct gw_demand_builder {
    const gw_network *network;
    gw_demand demand;
    int first_road;  // of the flow being added
    size_t flow_capacity, type_capacity, road_capacity;
    gw_paths *paths;  // made when a route first has a gap
} gw_demand_builder;

// Extends the next flow's route to `road`, by the shortest path if no link leads straight there.
bool gw_demand_add_road(gw_demand_builder *builder, int road, gw_error *err);

bool gw_demand_add_flow(gw_demand_builder *builder, const gw_vehicle_type *type, double start_s, double end_s,
                        double interval_s, gw_error *err);

// Always releases the builder. Returns its demand if `ok`, else NULL.
gw_demand *gw_demand_finish(gw_demand_builder *builder, bool ok, gw_error *err);

#endif
