// The diagnosis of a critic: every phase is tried at a sample of the decisions that it made in a run.
#ifndef GW_STUDY_TRIALS_H
#define GW_STUDY_TRIALS_H

#include "control/valuer.h"
#include "study/accuracy.h"

typedef struct gw_trials {
    gw_return_def returns;
    double horizon_s;  // of each trial
    double last_s;     // later decisions would be cut short by the end of the run
    gw_sample sample;  // of gw_trial
    int block_count;
    gw_accuracy accuracy;
} gw_trials;

// Before the run, whose controller is a critic. Call gw_trials_free whether or not it succeeds.
bool gw_trials_init(gw_trials *trials, const gw_study *study, const gw_run *run, const gw_diagnose_def *def,
                    gw_error *err);
void gw_trials_free(gw_trials *trials);  // a zeroed struct is fine

gw_episode_listener gw_trials_listener(gw_trials *trials);

// After the run. The results do not depend on the study's threads.
bool gw_trials_finish(gw_trials *trials, const gw_study *study, const gw_run *run, const gw_diagnose_def *def,
                      const gw_progress *progress, gw_error *err);

#endif
