// Where a generated grid's streets run, and what kind each is. Signals stand at x from 1 to columns and y
// from 1 to rows, inside a rim of virtual junctions.
#ifndef GW_SCENARIO_GRID_MAP_H
#define GW_SCENARIO_GRID_MAP_H

#include "scenario/grid.h"

// The legs of a junction. The first four are also headings, and adding 1 turns left.
enum { GW_EAST, GW_NORTH, GW_WEST, GW_SOUTH, GW_HEADINGS, GW_DIAGONAL = GW_HEADINGS, GW_GRID_LEGS };

static inline int gw_opposite(int heading) {
    return (heading + 2) % GW_HEADINGS;
}

enum { GW_GRID_MAX_LANES = 3, GW_GRID_TURNS = 3 };

typedef struct gw_street {
    double load, speed;  // as shares of the def's
    int lane_count;      // each way
    bool irregular;
} gw_street;

typedef struct gw_spot {
    int x, y;
} gw_spot;

typedef struct gw_crossing {
    int missing_leg;  // or GW_NONE
    int diagonal;     // the heading that a fifth leg lies 45 degrees to the left of, or GW_NONE
    // How far along each leg its turn bay starts, at a junction with no signal. 0 if it has none.
    double bay_m[GW_HEADINGS];
} gw_crossing;

#define GW_BAY_JUNCTION_WIDTH_M 6.0

typedef struct gw_grid_map {
    int rows, columns;
    double x_m[GW_MAX_GRID_SIDE + 2], y_m[GW_MAX_GRID_SIDE + 2];
    gw_street row_streets[GW_MAX_GRID_SIDE + 2], column_streets[GW_MAX_GRID_SIDE + 2];
    gw_crossing crossings[];  // [columns + 2, rows + 2]
} gw_grid_map;

// The caller frees it.
gw_grid_map *gw_grid_map_draw(int rows, int columns, const gw_grid_def *def, uint64_t seed, gw_error *err);

gw_spot gw_spot_beside(gw_spot at, int leg);  // a diagonal leads to no other spot, and gives `at`

bool gw_map_has_signal(const gw_grid_map *map, gw_spot at);
bool gw_map_has_leg(const gw_grid_map *map, gw_spot at, int leg);

// These take only spots on the map.
bool gw_map_is_irregular(const gw_grid_map *map, gw_spot at);
const gw_crossing *gw_map_crossing(const gw_grid_map *map, gw_spot at);
const gw_street *gw_map_street(const gw_grid_map *map, gw_spot at, int leg);
int gw_map_bearing(const gw_grid_map *map, gw_spot at, int leg);  // in eighths of a turn from east
double gw_map_width_m(const gw_grid_map *map, gw_spot at);        // of a signal's junction

#endif
