// Loads a .sumocfg, with its net and the signal programs of its additional files.
#ifndef GW_SCENARIO_SUMO_READER_H
#define GW_SCENARIO_SUMO_READER_H

#include "scenario/scenario.h"

// Fills all of a zeroed scenario but its name and fingerprint. On failure the caller destroys it.
bool gw_sumo_read(gw_scenario *scenario, const char *config_path, gw_error *err);

void gw_sumo_destroy(gw_sumo_scenario *sumo);

#endif
