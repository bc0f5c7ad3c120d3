// What a vehicle draws when it is released, as CityFlow draws it.
#ifndef GW_TRAFFIC_DRAWS_H
#define GW_TRAFFIC_DRAWS_H

#include <stdlib.h>

#include "scenario/network_builder.h"
#include "scenario/paths.h"
#include "traffic/twister.h"

// The first draw that is not taken, and then one that is unused. `is_taken` may be NULL.
static inline int32_t gw_draw_free_priority(gw_twister *twister, bool (*is_taken)(void *, int32_t),
                                            void *context) {
    int32_t priority = (int32_t)gw_twister_next(twister);
    while (is_taken && is_taken(context, priority)) priority = (int32_t)gw_twister_next(twister);
    gw_twister_next(twister);
    return priority;
}

static inline int32_t gw_draw_priority(gw_twister *twister) {
    return gw_draw_free_priority(twister, NULL, NULL);
}

static inline int gw_compare_draw_keys(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

// The vehicles of one step draw their lanes in the order of keys[count], each its first road << 32 | its id.
static inline void gw_sort_for_lane_draws(uint64_t *keys, int count) {
    if (count > 1) qsort(keys, count, sizeof *keys, gw_compare_draw_keys);
}

static inline int gw_draw_first_lane(const gw_network *network, const int *route, int road_count,
                                     gw_twister *twister) {
    const gw_road *road = &network->roads[route[0]];
    int candidates[GW_MAX_ROAD_LANES];
    uint32_t count = 0, draw = gw_twister_next(twister);
    for (int lane = road->first_lane; lane < road->first_lane + road->lane_count; lane++) {
        candidates[count] = lane;
        count += road_count == 1 || gw_lane_leads_to(network, lane, route[1]);
    }
    return count > 0 ? candidates[draw % count] : road->first_lane;
}

#endif
