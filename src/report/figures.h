// The metrics as a list, so that tables, means and JSON all follow one description.
#ifndef GW_REPORT_FIGURES_H
#define GW_REPORT_FIGURES_H

#include "study/study.h"

typedef enum gw_figure_type { GW_FIGURE_REAL, GW_FIGURE_INT, GW_FIGURE_INT64 } gw_figure_type;

typedef struct gw_figure {
    const char *group, *key;  // in JSON; the group is NULL at the top level
    const char *label;        // in the table of one run
    const char *heading;      // in a comparison's table, or NULL if it is left out
    size_t offset;            // in gw_metrics
    gw_figure_type type;
} gw_figure;

extern const gw_figure gw_figures[];  // ends with {0}; trip time comes first

// Some are for language models only, and some for one benchmark's conventions.
bool gw_figure_applies(const gw_figure *figure, const gw_run *run);

// Whether it is a benchmark's figure, which a comparison shows in a table of their own.
bool gw_figure_is_benchmarks(const gw_figure *figure);

double gw_figure_value(const gw_figure *figure, const gw_run *run);

// The mean over runs[count].
double gw_figure_mean(const gw_figure *figure, const gw_run *runs, int count);

// How far the mean over runs[count] lies above that over baseline[count], as a share of it. NaN if that is 0.
double gw_figure_change(const gw_figure *figure, const gw_run *runs, const gw_run *baseline, int count);

#endif
