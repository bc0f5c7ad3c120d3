// Files that are given as a scenario by mistake.
#ifndef GW_SCENARIO_MISTAKEN_H
#define GW_SCENARIO_MISTAKEN_H

#include "base/error.h"

// For a file that failed to load as one of CityFlow's. If it is recognisably something else, `err` says that
// instead, and what to do. Always false.
bool gw_fail_if_mistaken(const char *path, gw_error *err);

#endif
