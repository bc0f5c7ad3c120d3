// How far a signal sees. Where junctions without signals cut a street into short roads, an approach reaches
// back across them and an exit on across them, as if the street were one road.
#ifndef GW_SIGNAL_REACH_H
#define GW_SIGNAL_REACH_H

#include "signal/layout.h"

// One more road is taken in, whole, while less than this is covered.
#define GW_REACH_M 200.0

// A lane shorter than this may be empty while a vehicle waits for its light. That vehicle stands within the
// zone, behind the lane or behind the junction before it.
#define GW_SHORT_LANE_M 10.0
#define GW_STOP_LINE_ZONE_M 30.0

// Sets the approaches' stretches, the lanes' reach_m and the layout's onward_links. Every signal is in the
// layout by now.
bool gw_find_reaches(gw_layout *layout, gw_error *err);

#endif
