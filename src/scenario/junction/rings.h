// NEMA dual-ring timing, turned into stages.
#ifndef GW_SCENARIO_JUNCTION_RINGS_H
#define GW_SCENARIO_JUNCTION_RINGS_H

#include "scenario/junction/intersection.h"

enum { GW_MAX_RING_PHASES = 16 };

typedef struct gw_ring_phase {
    int barrier, ring, position;  // each from 1, as the digits of Synchro's BRP
    uint16_t protected_moves, permitted_moves;
    double green_s, yellow_s, all_red_s;  // the green of its split
} gw_ring_phase;

// Sets the junction's stages from the phases that are in use, in any order. Set the lanes first.
bool gw_intersection_set_rings(gw_intersection *site, const gw_ring_phase *phases, int phase_count,
                               gw_error *err);

#endif
