// What `import` read and assumed.
#ifndef GW_REPORT_COUNTS_H
#define GW_REPORT_COUNTS_H

#include "scenario/counts/counts.h"

json_t *gw_counts_json(const gw_counts *counts, const gw_counts_def *def, gw_error *err);

void gw_counts_text(gw_text *text, const gw_counts *counts);

// A line for each of the faults outside the period.
void gw_counts_warnings(gw_text *text, const gw_counts *counts);

#endif
