// A finished study's results, as JSON and as text.
#ifndef GW_REPORT_SUMMARY_H
#define GW_REPORT_SUMMARY_H

#include "report/comparison.h"

enum { GW_SUMMARY_VERSION = 1 };

// Adds a heading that names a scenario and how it was run.
void gw_add_conditions(gw_text *text, const gw_study *study, int scenario);

// Sets the figures that apply, as means over runs[count].
bool gw_add_figures(json_t *object, const gw_run *runs, int count, gw_error *err);

// Sets "standstill" only if one of runs[count] ended in one: the first of them.
bool gw_add_standstill(json_t *object, const gw_run *runs, int count, gw_error *err);

// For a study of one run.
json_t *gw_run_json(const gw_study *study, gw_error *err);
void gw_run_text(gw_text *text, const gw_study *study);

json_t *gw_comparison_json(const gw_comparison *comparison, gw_error *err);
void gw_comparison_text(gw_text *text, const gw_comparison *comparison);

#endif
