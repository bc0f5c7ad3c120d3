#ifndef GW_SCENARIO_FINGERPRINT_H
#define GW_SCENARIO_FINGERPRINT_H

#include "scenario/scenario.h"

// A hash of all that shapes a run. How the files were named or placed plays no part, nor how CityFlow's
// were spaced.
uint64_t gw_scenario_fingerprint(const gw_scenario *scenario);

#endif
