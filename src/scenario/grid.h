// Generated scenarios: a grid of signals laid out like the Jinan and Hangzhou benchmarks, or in part like an
// older town, with demand that varies in time and place.
#ifndef GW_SCENARIO_GRID_H
#define GW_SCENARIO_GRID_H

#include <stdint.h>

#include "base/error.h"
#include "base/settings.h"
#include "scenario/demand.h"
#include "scenario/network.h"

enum { GW_MAX_GRID_SIDE = 100 };

typedef struct gw_grid_def {
    double min_block_m, max_block_m;  // each row's and column's spacing is drawn from this range
    double speed_limit_mps;
    double headway_s;        // the time that drivers keep to the vehicle ahead
    double load_vph;         // mean vehicles an hour on each road into the grid
    double imbalance;        // 0 to 1: how far a road's load may lie from that mean, as a share of it
    double surge;            // 0 to 1: how far a road's load swings over time, as a share of its own mean
    double left_share;       // mean share of vehicles that turn left at a junction
    double right_share;      // and right
    double irregular_share;  // of junctions, whose legs, lanes and plan are drawn from other common kinds
    double demand_s;         // trips are generated for this long
} gw_grid_def;

gw_grid_def gw_default_grid_def(void);
extern const gw_setting gw_grid_settings[];

// `rows` and `columns` count signals, from 1 to GW_MAX_GRID_SIDE. The caller destroys both results, whether
// or not it succeeds.
bool gw_grid_generate(gw_network **network, gw_demand **demand, int rows, int columns, const gw_grid_def *def,
                      uint64_t seed, gw_error *err);

#endif
