// Fills an observation from the simulated traffic.
#ifndef GW_EPISODE_OBSERVER_H
#define GW_EPISODE_OBSERVER_H

#include "episode/observation.h"
#include "signal/cabinet.h"

// What the signals at a road's two ends need to know of it.
typedef struct gw_road_view {
    int queue;
    double room_m;
    double inbound;
} gw_road_view;

static inline int gw_stopped_among(gw_vehicles vehicles) {
    if (vehicles.none_stopped) return 0;
    int count = 0;
    for (int i = 0; i < vehicles.count; i++) count += vehicles.at[i].stop_step != GW_NONE;
    return count;
}

// Sets all but `asked`, `asked_count` and the lanes' `departed`. roads[the network's road_count] is scratch
// space.
void gw_observe(gw_observation *observation, gw_road_view *roads, const gw_traffic *traffic,
                const gw_cabinet *cabinets, const gw_demand *demand);

#endif
