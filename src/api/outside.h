// Vehicles that a caller reports, as traffic that detectors and the observer can read and lights can be shown
// to.
#ifndef GW_API_OUTSIDE_H
#define GW_API_OUTSIDE_H

#include "episode/observation.h"
#include "traffic/traffic.h"

typedef struct gw_outside gw_outside;

// The scenario must outlive it.
gw_outside *gw_outside_create(const gw_scenario *scenario, gw_error *err);
void gw_outside_destroy(gw_outside *outside);  // NULL is fine

typedef struct gw_reported_vehicle {
    const char *lane, *id;
    double position_m, speed_mps, length_m;
} gw_reported_vehicle;

// Sets *lane to the network's, or to GW_NONE for a link and for any of SUMO's that greenwise does not read.
bool gw_outside_find_lane(const gw_outside *outside, const char *name, int *lane, gw_error *err);

// Adds to the coming report.
bool gw_outside_add(gw_outside *outside, gw_reported_vehicle reported, gw_error *err);
void gw_outside_drop(gw_outside *outside);

// Makes that report the traffic after `steps`, and adds to the `departed` of the observation's lanes.
bool gw_outside_take(gw_outside *outside, int steps, gw_observation *observation, gw_error *err);

// It has only vehicles, lights and a time.
gw_traffic *gw_outside_traffic(gw_outside *outside);

// It has only the vehicles' lengths, as a type for each.
const gw_demand *gw_outside_demand(const gw_outside *outside);

#endif
