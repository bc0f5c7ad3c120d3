// The options with which SUMO runs a scenario.
#ifndef GW_TRAFFIC_SUMO_OPTIONS_H
#define GW_TRAFFIC_SUMO_OPTIONS_H

#include "base/memory.h"
#include "traffic/traffic.h"

// Every file that SUMO writes lands in one folder, whatever its config says. These are ours.
#define GW_SUMO_TRIPS_FILE "greenwise-trips.xml"
#define GW_SUMO_STATE_FILE "greenwise-state.xml"

// One simulation, from the start or from a saved state.
typedef struct gw_sumo_run {
    const gw_scenario *scenario;
    const gw_traffic_def *def;
    const char *state_path;  // or NULL
    double state_time_s;     // on SUMO's clock
} gw_sumo_run;

// A command line that ends in NULL, held by the arena. `folder` is absolute. SUMO must run in the config's
// folder, since it would split that folder's path at any comma.
char **gw_sumo_command_line(gw_arena *arena, const char *program, const gw_sumo_run *run, const char *folder,
                            int port, gw_error *err);

#endif
