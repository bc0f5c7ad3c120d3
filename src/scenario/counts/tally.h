// Adds up the rows of one time bin, and checks them.
#ifndef GW_SCENARIO_COUNTS_TALLY_H
#define GW_SCENARIO_COUNTS_TALLY_H

#include "scenario/counts/survey.h"

enum { GW_MAX_SERIES = 64 };

typedef struct gw_count_bin {
    int64_t instant_s, clock_s;  // of its start
    int length_s;
    int first_row, end_row;  // in the survey
    int vehicles, excess;
    uint8_t busy_bounds, idle_bounds;  // a bit for each approach with much traffic, and with none
    bool faulty;
} gw_count_bin;

typedef struct gw_tally {
    int vehicles[GW_MOVE_COUNT], heavy[GW_MOVE_COUNT], pedestrians[GW_BOUND_COUNT], bicycles;
    int excess;  // the largest count that was refused for its size
    uint16_t stated_moves;
    int blank_row, blank_column;         // in the book, of an empty cell that was taken as 0; else -1
    uint64_t series[GW_COMPASS_POINTS];  // those that had a row in a table of their own
} gw_tally;

// What has been counted in the bin in hand, to notice a repeat. Start with a zeroed struct.
typedef struct gw_tally_sheet {
    uint32_t series[GW_MAX_SERIES];
    int series_count, serial;
    struct gw_tally_mark {
        int serial, count, row, column, block;
    } marks[GW_MAX_SERIES][GW_COMPASS_POINTS][GW_VEER_COUNT + 1];
} gw_tally_sheet;

// False, with the first fault in `fault`, if the bin has any. The tally then has what could be read.
bool gw_tally_bin(gw_tally *tally, gw_tally_sheet *sheet, const gw_survey *survey, const gw_count_bin *bin,
                  gw_error *fault);

#endif
