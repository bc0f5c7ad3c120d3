// Which roads lead to which, and shortest paths between them in mean lane length.
#ifndef GW_SCENARIO_PATHS_H
#define GW_SCENARIO_PATHS_H

#include "base/error.h"
#include "scenario/network.h"

// Whether a link leads from the lane to the road.
static inline bool gw_lane_leads_to(const gw_network *network, int lane, int road) {
    const gw_lane *from = &network->lanes[lane];
    bool found = false;
    for (int i = from->first_exit; i < from->first_exit + from->exit_count; i++)
        found |= network->exit_roads[i] == road;
    return found;
}

bool gw_roads_joined(const gw_network *network, int from_road, int to_road);

typedef struct gw_paths gw_paths;

gw_paths *gw_paths_create(const gw_network *network, gw_error *err);
void gw_paths_destroy(gw_paths *paths);

// The roads[*count] after from_road, up to and including to_road, valid until the next call.
const int *gw_shortest_path(gw_paths *paths, int from_road, int to_road, int *count, gw_error *err);

#endif
