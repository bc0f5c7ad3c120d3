// Saving a simulation so that another SUMO can load it.
#ifndef GW_TRAFFIC_SUMO_STATE_FILE_H
#define GW_TRAFFIC_SUMO_STATE_FILE_H

#include "traffic/sumo/traci.h"

// When SUMO repeats a trip to scale the demand up, the repeats share its route, and once the first has
// finished SUMO leaves that route out of a saved state. This asks for such routes and puts them in. `traci`
// has nothing queued, and has not stepped since it saved the file.
bool gw_sumo_mend_state(const char *path, gw_traci *traci, gw_error *err);

#endif
