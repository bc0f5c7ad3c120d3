#include "scenario/grid.h"

#include <stdlib.h>

#include "scenario/grid_build.h"

const gw_setting gw_grid_settings[] = {
    GW_REAL_SETTING(gw_grid_def, min_block_m, 60, 10000),
    GW_REAL_SETTING(gw_grid_def, max_block_m, 60, 10000),
    GW_REAL_SETTING(gw_grid_def, speed_limit_mps, 1, 50),
    GW_REAL_SETTING(gw_grid_def, headway_s, 0.5, 10),
    GW_REAL_SETTING(gw_grid_def, load_vph, 0, 10000),
    GW_REAL_SETTING(gw_grid_def, imbalance, 0, 1),
    GW_REAL_SETTING(gw_grid_def, surge, 0, 1),
    GW_REAL_SETTING(gw_grid_def, left_share, 0, 1),
    GW_REAL_SETTING(gw_grid_def, right_share, 0, 1),
    GW_REAL_SETTING(gw_grid_def, irregular_share, 0, 1),
    GW_REAL_SETTING(gw_grid_def, demand_s, 0, 1e7),
    {0},
};

gw_grid_def gw_default_grid_def(void) {
    return (gw_grid_def){.min_block_m = 300,
                         .max_block_m = 800,
                         .speed_limit_mps = 11.111,
                         .headway_s = 2,
                         .load_vph = 360,
                         .imbalance = 0.5,
                         .surge = 0.4,
                         .left_share = 0.12,
                         .right_share = 0.25,
                         .demand_s = 3600};
}

static bool check_def(const gw_grid_def *def, gw_error *err) {
    if (def->min_block_m > def->max_block_m) {
        return gw_fail(err, GW_BAD_INPUT, "min_block_m (%g) must not exceed max_block_m (%g)",
                       def->min_block_m, def->max_block_m);
    }
    return def->left_share + def->right_share <= 1 ||
           gw_fail(err, GW_BAD_INPUT, "left_share and right_share must add up to 1 at most");
}

bool gw_grid_generate(gw_network **network, gw_demand **demand, int rows, int columns, const gw_grid_def *def,
                      uint64_t seed, gw_error *err) {
    gw_grid_map *map = check_def(def, err) ? gw_grid_map_draw(rows, columns, def, seed, err) : NULL;
    gw_grid_roads roads = {0};
    *demand = map && gw_grid_build_roads(&roads, map, def, seed, err) ? gw_grid_demand(&roads, def, seed, err)
                                                                      : NULL;
    *network = roads.network;
    free(roads.loads);
    free(map);
    return *demand;
}
