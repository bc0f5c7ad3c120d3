// A video's counts for people.
#ifndef GW_REPORT_LANE_COUNTS_H
#define GW_REPORT_LANE_COUNTS_H

#include <jansson.h>

#include "base/text.h"

// `summary` is from gw_count.
void gw_lane_counts_text(gw_text *text, const json_t *summary);

#endif
