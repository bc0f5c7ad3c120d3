// Intervals for figures of a series whose neighbouring items are not independent. The series is cut into
// blocks, and each figure is measured again with each block left out.
#ifndef GW_BASE_JACKKNIFE_H
#define GW_BASE_JACKKNIFE_H

#include "base/error.h"

// `low` and `high` bound the interval at GW_CONFIDENCE. They are NaN if there is one block, if the blocks all
// agree, or if the figure is NaN without one of them.
typedef struct gw_interval {
    double value, low, high;
} gw_interval;

// The items from `first` up to, but without, `end`.
typedef struct gw_gap {
    int first, end;
} gw_gap;

static inline bool gw_gap_has(gw_gap gap, int item) {
    return item >= gap.first && item < gap.end;
}

typedef struct gw_jackknife_def {
    int item_count;
    int block_count;  // at least 1; blocks differ in size by one item at most
    int figure_count;
    void (*measure)(double *figures, const void *context, gw_gap left_out);  // sets figures[figure_count]
    const void *context;
} gw_jackknife_def;

// Sets intervals[figure_count], by Student's t with block_count - 1 degrees of freedom.
bool gw_jackknife(gw_interval *intervals, const gw_jackknife_def *def, gw_error *err);

// Cuts the interval to the values that its figure can take.
gw_interval gw_interval_within(gw_interval interval, double min, double max);

#endif
