// One signal's fixed-time plan, with its cycle and splits by Webster's method.
#ifndef GW_CONTROL_WEBSTER_PLAN_H
#define GW_CONTROL_WEBSTER_PLAN_H

#include "base/settings.h"
#include "control/stages.h"

typedef struct gw_webster_def {
    double saturation_vph;  // of one lane
    double startup_lost_s;  // of each green; its clearance is lost too
    double max_cycle_s;
    double max_saturation;  // the cycle grows past Webster's to keep every stage under this
    double retime_s;
    double memory_s;  // a count this old has 1/e of the weight of a new one
    bool coordinate;
    double min_platoon_vph;  // a lighter flow does not tie two signals together
} gw_webster_def;

gw_webster_def gw_default_webster_def(const gw_layout *layout);

typedef struct gw_stage_timing {
    double clearance_s;  // before its green
    double run_on_s;     // after it, while its walks clear; counted as green only at an imported junction
    double min_green_s;  // the protocol's
    double flow_ratio;   // Webster's y: the critical lane's flow over its saturation flow
    double start_s;      // of its green, within the cycle
    double green_s;
} gw_stage_timing;

typedef struct gw_timing_plan {
    const gw_signal *signal;
    bool trusts_arrows_only;  // a left turn that has an arrow is timed as if it found no gaps
    double slot_s;            // the time between decisions, by which a green can grow
    double min_cycle_s, cycle_s;
    double origin_s;  // a time at which the first stage's green begins
    int leader;       // the neighbour from which its heaviest coordinated platoon comes, or GW_NONE
    gw_stages stages;
    gw_stage_timing timings[GW_MAX_PHASES];  // [stages.count]
} gw_timing_plan;

// (1.5 L + 5) / (1 - Y), or infinity if Y >= 1.
double gw_webster_cycle_s(double lost_s, double flow_ratio_sum);

// The shortest cycle, for a signal with no counts yet.
void gw_webster_start(gw_timing_plan *plan, const gw_layout *layout, int signal);

// Sets the stages' flow ratios from flows_vph[the signal's lane_count].
void gw_webster_load(gw_timing_plan *plan, const double *flows_vph, const gw_webster_def *def);

// The cycle that the signal would run on its own.
double gw_webster_best_cycle_s(const gw_timing_plan *plan, const gw_webster_def *def);

// Shares a cycle of at least min_cycle_s among the stages.
void gw_webster_split(gw_timing_plan *plan, double cycle_s, const gw_webster_def *def);

// How long to hold a green that began at began_s: its split, stretched or cut to get back in step.
double gw_webster_green_s(const gw_timing_plan *plan, int stage, double began_s);

#endif
