// Choosing one of the sites that a file holds.
#ifndef GW_SCENARIO_COUNTS_SITES_H
#define GW_SCENARIO_COUNTS_SITES_H

#include "base/error.h"

// The index of the only name, or of the one that `wanted` is or is part of, in any letter case. Otherwise -1,
// with an error that lists them. `wanted` may be NULL.
int gw_choose_site(const char *const *names, int count, const char *wanted, gw_error *err);

#endif
