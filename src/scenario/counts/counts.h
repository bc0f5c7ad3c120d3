// Turning-movement counts, read into the description of one junction. docs/counts.md gives the layouts.
#ifndef GW_SCENARIO_COUNTS_COUNTS_H
#define GW_SCENARIO_COUNTS_COUNTS_H

#include "base/settings.h"
#include "base/text.h"
#include "scenario/junction/intersection.h"

typedef enum gw_date_order { GW_DATES_AS_FOUND, GW_MONTH_FIRST, GW_DAY_FIRST } gw_date_order;

typedef struct gw_counts_def {
    const char *path;                     // a file, or a folder made by `count`
    const char *site, *date, *from, *to;  // each may be NULL
    int date_order;
    double max_movement_vph;  // a count of one movement at a higher rate is impossible
} gw_counts_def;

#define GW_COUNTS_SECTION "import"
extern const gw_setting gw_counts_settings[];
gw_counts_def gw_default_counts_def(void);

enum { GW_MAX_LISTED_FAULTS = 10 };

typedef struct gw_counts {
    gw_intersection junction;  // completed
    bool is_peak;              // the period was chosen for being the busiest
    char end[16];              // of the period, as junction.start
    uint16_t stated_moves;     // those that the file has a value for, if only 0
    int bicycles;
    gw_text read;     // what was found, a line for each fact
    int fault_count;  // outside the period
    gw_text faults;   // a line for each of the nearest
} gw_counts;

gw_counts *gw_counts_read(const gw_counts_def *def, gw_error *err);
void gw_counts_destroy(gw_counts *counts);

#endif
