// Makes a completed junction into roads, lights and trips.
#ifndef GW_SCENARIO_JUNCTION_BUILD_H
#define GW_SCENARIO_JUNCTION_BUILD_H

#include "scenario/scenario.h"

// Fills in the rest of a scenario that has its `intersection`.
bool gw_build_intersection(gw_scenario *scenario, gw_error *err);

#endif
