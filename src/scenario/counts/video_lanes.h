// The entry lanes that `count` saw, from the summary beside its counts.
#ifndef GW_SCENARIO_COUNTS_VIDEO_LANES_H
#define GW_SCENARIO_COUNTS_VIDEO_LANES_H

#include <jansson.h>

#include "scenario/counts/counts.h"

json_t *gw_video_summary_read(const char *path, gw_error *err);

bool gw_add_video_lanes(gw_counts *counts, const json_t *summary, gw_error *err);

#endif
