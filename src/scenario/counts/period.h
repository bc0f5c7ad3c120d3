// The period to import: the one asked for, or the peak hour.
#ifndef GW_SCENARIO_COUNTS_PERIOD_H
#define GW_SCENARIO_COUNTS_PERIOD_H

#include "scenario/counts/bins.h"

typedef struct gw_period_request {
    int day;               // from 1970, or -1
    int from_s, length_s;  // from_s is -1 for the peak hour
} gw_period_request;

bool gw_period_request_read(gw_period_request *request, const gw_counts_def *def, gw_error *err);

// Sets the period and the volumes. A gap or a fault within the period is an error.
bool gw_period_take(gw_counts *counts, const gw_count_bins *bins, gw_period_request request, gw_error *err);

#endif
