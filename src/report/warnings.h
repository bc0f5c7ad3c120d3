// What is legal in a scenario, yet makes its figures mislead. Each warning is one line.
#ifndef GW_REPORT_WARNINGS_H
#define GW_REPORT_WARNINGS_H

#include "study/study.h"

// `trips` is the number due, or GW_NONE. If not `controlled`, the junctions follow their own plans.
void gw_site_warnings(gw_text *text, const gw_site *site, int trips, bool controlled);

// For each scenario of a finished study.
void gw_study_warnings(gw_text *text, const gw_study *study);

// If thresholds stood in for a ranker's model. `first` is the reason of the first such label.
void gw_fallbacks_warning(gw_text *text, int64_t fallbacks, int64_t labels, const char *first);

#endif
