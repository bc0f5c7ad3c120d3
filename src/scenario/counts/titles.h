// What the rows above a table state of it: "Location,Ash St", "Date: 2026-03-04", "15 Minute Counts",
// "Buses".
#ifndef GW_SCENARIO_COUNTS_TITLES_H
#define GW_SCENARIO_COUNTS_TITLES_H

#include "scenario/counts/survey.h"

// Each fact holds until another title replaces it. Start with a zeroed struct and a sheet.
typedef struct gw_titles {
    const char *site;  // or NULL
    bool site_is_location;
    gw_written_date date;
    gw_stream sheet, block;
    bool by_class;          // some title has named one
    bool after_counts;      // no title has stated a stream since the last row of counts
    const char *odd_title;  // the last since then that stood alone and said nothing known, or NULL
} gw_titles;

void gw_titles_start_sheet(gw_titles *titles, const char *name);
void gw_titles_read(gw_titles *titles, gw_survey *survey, int row);

// Call at a header.
void gw_titles_end(gw_titles *titles);

gw_stream gw_titles_stream(const gw_titles *titles);

#endif
