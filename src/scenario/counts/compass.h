// Fits legs that may lie on diagonals to the four of a gw_intersection.
#ifndef GW_SCENARIO_COUNTS_COMPASS_H
#define GW_SCENARIO_COUNTS_COMPASS_H

#include "scenario/counts/caption.h"
#include "scenario/junction/intersection.h"

typedef struct gw_compass {
    int bounds[GW_COMPASS_POINTS];  // of the traffic that enters by each leg, or -1
} gw_compass;

// `legs` has a bit for each point with a leg. They keep their order, and turn as little as they can; a turn
// is noted. More than four are an error.
bool gw_compass_fit(gw_compass *compass, unsigned legs, gw_intersection *junction, gw_error *err);

// The move from one leg to another, or -1 if there is no leg at `leg`. If there is none at `exit`, `veer`
// decides.
int gw_compass_move(const gw_compass *compass, int leg, int exit, int veer);

#endif
