// What a finished study's seeds say: each figure's mean with its interval, and its paired test against a
// baseline. The seed is the unit of replication.
#ifndef GW_REPORT_COMPARISON_H
#define GW_REPORT_COMPARISON_H

#include "base/statistics.h"
#include "report/figures.h"

// About one figure of one controller on one scenario.
typedef struct gw_finding {
    gw_estimate own;
    bool paired;             // there is a baseline, this is not it, and the figure applies to both
    gw_estimate difference;  // from the baseline, seed by seed
    double holm_p;           // among this figure's paired findings, over all scenarios and controllers
} gw_finding;

typedef struct gw_comparison {
    const gw_study *study;
    int baseline;          // a controller's index, or GW_NONE
    int pair_count;        // scenarios times controllers other than the baseline; 0 if there is none
    gw_finding *findings;  // by figure, then scenario, then controller
} gw_comparison;

// Fails if two controllers met different traffic with one seed. The study must outlive the comparison.
gw_comparison *gw_comparison_create(const gw_study *study, int baseline, gw_error *err);
void gw_comparison_destroy(gw_comparison *comparison);

// `runs` come from gw_study_runs.
const gw_finding *gw_comparison_finding(const gw_comparison *comparison, const gw_figure *figure,
                                        const gw_run *runs);

// Adds what the seeds varied on a scenario, and so what its intervals cover. For two seeds or more.
void gw_comparison_describe_seeds(gw_text *text, const gw_comparison *comparison, int scenario);

#endif
