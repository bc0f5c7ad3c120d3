// `rank`: labels several areas at once, and gives each its controller and its next phase.
#ifndef GW_STUDY_AREA_STUDY_H
#define GW_STUDY_AREA_STUDY_H

#include "control/ranking/ranking.h"
#include "study/advice.h"

#define GW_GENERATED_AREAS "generated:"

enum { GW_MAX_AREAS = 10000 };

// All that it points to must outlive the study.
typedef struct gw_area_study_def {
    const char *const *paths;  // [path_count] folders; or "generated:N" alone, to test the ranker on N cases
    int path_count;
    const char *learner;  // ddr[:MODEL], for the high and medium areas
    gw_protocol protocol;
    const json_t *config;
    uint64_t seed;  // of generated cases
    int threads;
    gw_progress progress;
} gw_area_study_def;

typedef struct gw_studied_area {
    gw_counted_area counted;
    const char *controller;  // "ddr" or "actuated"
    gw_advice advice;
} gw_studied_area;

typedef struct gw_area_study {
    int count;                 // 0 for generated cases
    gw_studied_area *studied;  // [count], as are the next two
    gw_area *areas;
    gw_rank *ranks;
    json_t *test;  // of generated cases: gw_area_cases_score
    gw_ranking_counts counts;
    json_t *settings;                                  // as a config
    uint64_t ranker_fingerprint, learner_fingerprint;  // 0 if there is no such model
} gw_area_study;

// Free the study whether or not it succeeds.
bool gw_area_study_run(gw_area_study *study, const gw_area_study_def *def, gw_error *err);
void gw_area_study_free(gw_area_study *study);

#endif
