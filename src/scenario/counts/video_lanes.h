// The entry lanes that `count` saw, from the summary beside its counts.
#ifndef GW_SCENARIO_COUNTS_VIDEO_LANES_H
#define GW_SCENARIO_COUNTS_VIDEO_LANES_H

#include "scenario/counts/counts.h"

bool gw_read_video_lanes(gw_counts *counts, const char *summary_path, gw_error *err);

#endif
