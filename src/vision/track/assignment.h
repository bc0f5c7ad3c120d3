// The cheapest pairing of rows with columns, by shortest augmenting paths (the Hungarian method).
#ifndef GW_VISION_TRACK_ASSIGNMENT_H
#define GW_VISION_TRACK_ASSIGNMENT_H

#include "base/error.h"

// Sets column_of[rows] from costs[rows, columns]. A row may go without, as -1, at a cost of 0, so only pairs
// that cost less than that are made.
bool gw_assign(int *column_of, const float *costs, int rows, int columns, gw_error *err);

#endif
