// A site's counts as a series of time bins, with their gaps and faults.
#ifndef GW_SCENARIO_COUNTS_BINS_H
#define GW_SCENARIO_COUNTS_BINS_H

#include "scenario/counts/tally.h"

typedef struct gw_count_bins {
    const gw_survey *survey;
    gw_count_bin *bins;  // [count], in order
    int count;
    uint16_t used_moves;  // that have traffic in some bin
    gw_tally_sheet *sheet;
    uint64_t series[GW_COMPASS_POINTS];  // that every bin should have
} gw_count_bins;

// The bins from `first` up to, but without, `end`.
typedef struct gw_bin_span {
    int first, end;
} gw_bin_span;

// Free them whether or not it succeeds.
bool gw_count_bins_make(gw_count_bins *bins, const gw_survey *survey, gw_error *err);
void gw_count_bins_free(gw_count_bins *bins);

// As gw_tally_bin, and also checks the bin against the others.
bool gw_count_bins_tally(const gw_count_bins *bins, int index, gw_tally *tally, gw_error *fault);

// False if time is missing before this bin. `gap` may be NULL.
bool gw_count_bins_follow(const gw_count_bins *bins, int index, gw_error *gap);

// Names the faults and gaps outside the span, nearest first.
void gw_count_bins_list_faults(const gw_count_bins *bins, gw_bin_span span, gw_counts *counts);

static inline int64_t gw_bin_end_s(const gw_count_bin *bin) {
    return bin->instant_s + bin->length_s;
}

#endif
