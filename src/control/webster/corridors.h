// Ties neighbouring signals together along their heaviest flows, with a common cycle and offsets.
#ifndef GW_CONTROL_WEBSTER_CORRIDORS_H
#define GW_CONTROL_WEBSTER_CORRIDORS_H

#include "control/webster/plan.h"

// plans[signal_count] are each split for their own cycle, from flows_vph[the layout's lane_count]. Every
// group of tied signals is split again for its longest cycle, and gets its origins and leaders.
bool gw_webster_coordinate(gw_timing_plan *plans, const gw_layout *layout, const double *flows_vph,
                           const gw_webster_def *def, gw_error *err);

#endif
