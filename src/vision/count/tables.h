// The CSV files of a count, written as it goes.
#ifndef GW_VISION_COUNT_TABLES_H
#define GW_VISION_COUNT_TABLES_H

#include <time.h>

#include "base/file.h"
#include "vision/count/tally.h"

extern const char *const gw_way_words[GW_WAY_COUNT];  // "u-turn"

// Start from a zeroed struct with the first three set.
typedef struct gw_count_tables {
    const char *site;
    const gw_outlines *outlines;
    const time_t *start;  // the local time of the first frame, as if it were UTC; or NULL
    double end_s;         // of what was counted, once that is known; till then, infinite
    gw_file_writer counts, lanes, detections;
} gw_count_tables;

bool gw_count_tables_begin(gw_count_tables *tables, const char *folder, bool with_detections, gw_error *err);

// Both do nothing for a file that was not begun. Errors in writing surface in the commit.
void gw_count_tables_add_bin(gw_count_tables *tables, const gw_bin *bin);
void gw_count_tables_add_frame(gw_count_tables *tables, int frame, double time_s, const gw_detections *found,
                               const gw_classes *classes);

bool gw_count_tables_commit(gw_count_tables *tables, gw_error *err);
void gw_count_tables_abandon(gw_count_tables *tables);

#endif
