// One four-leg junction where every lane may turn every way, with ten minutes of traffic.
#ifndef GW_TESTS_CROSSROADS_H
#define GW_TESTS_CROSSROADS_H

#include "scenario/scenario.h"

// Each of its 12 movements has a link from each lane to the lane of the same index, which is the one that
// vehicles take, and with `all_links` to every other lane too.
gw_scenario *crossroads(int lane_count, bool all_links);

#endif
