// The lane use and the plan of one signal in a generated grid.
#ifndef GW_SCENARIO_GRID_DESIGN_H
#define GW_SCENARIO_GRID_DESIGN_H

#include "base/random.h"
#include "scenario/grid_map.h"

enum { GW_GRID_MAX_GREENS = 8 };

// The turns that may go from each leg, a bit for each gw_turn.
typedef struct gw_grid_green {
    int turns[GW_GRID_LEGS];
} gw_grid_green;

typedef struct gw_grid_design {
    int lanes[GW_GRID_LEGS][GW_GRID_TURNS];  // that each turn may start from, a bit for each from the left
    double clearance_s;                      // 0 if the plan states none
    int always;                              // turns that are never stopped
    int green_count;
    gw_grid_green greens[GW_GRID_MAX_GREENS];
} gw_grid_design;

// The benchmarks' design, unless the junction is irregular.
gw_grid_design gw_grid_design_draw(const gw_grid_map *map, gw_spot at, gw_random *random);

// The turn from one leg to another, or GW_NONE if the junction has no such movement.
int gw_grid_turn(const gw_grid_map *map, gw_spot at, int from_leg, int to_leg);

#endif
