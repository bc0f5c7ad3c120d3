#ifndef GW_SCENARIO_CONFLICTS_H
#define GW_SCENARIO_CONFLICTS_H

#include "base/error.h"
#include "scenario/network.h"

// Fills the network's `conflicts`, and each link's run of them, from the links' lines.
bool gw_network_find_conflicts(gw_network *network, gw_error *err);

#endif
