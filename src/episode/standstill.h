// A standstill: vehicles that have stood for ten minutes for want of room, so that no green would move them.
// Gridlock is the usual cause.
#ifndef GW_EPISODE_STANDSTILL_H
#define GW_EPISODE_STANDSTILL_H

#include "episode/metrics.h"

// As it is now. SUMO does not tell where a vehicle on a lane is bound, so there only those within junctions
// show one.
gw_standstill gw_find_standstill(const gw_traffic *traffic, const gw_network *network);

#endif
