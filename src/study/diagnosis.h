// A study whose runs are each looked into: a critic's by trials of its phases, and a language model's by
// removing the causes that it names.
#ifndef GW_STUDY_DIAGNOSIS_H
#define GW_STUDY_DIAGNOSIS_H

#include "study/removals.h"
#include "study/trials.h"

typedef struct gw_examination {
    bool of_language;  // it has removals, not trials
    gw_trials trials;
    gw_removals removals;
} gw_examination;

typedef struct gw_diagnosis {
    gw_diagnose_def def;
    gw_study *study;
    gw_examination *examinations;  // [study->run_count]
    double examine_s;              // after the runs
} gw_diagnosis;

// For one seed. Its own settings are in the study's config. It checks all that it can without running.
gw_diagnosis *gw_diagnosis_create(const gw_study_def *def, gw_error *err);
void gw_diagnosis_destroy(gw_diagnosis *diagnosis);  // NULL is fine

bool gw_diagnosis_run(gw_diagnosis *diagnosis, gw_progress progress, gw_error *err);

#endif
