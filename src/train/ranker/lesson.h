// What a ranker is taught about generated areas: the thresholds' label, and a reason that quotes the prompt.
#ifndef GW_TRAIN_RANKER_LESSON_H
#define GW_TRAIN_RANKER_LESSON_H

#include "control/ranking/ranking.h"
#include "train/imitation.h"

// For a new model. It points at `def`.
gw_vocabulary gw_ranker_vocabulary(const gw_ranking_def *def);

typedef struct gw_ranker_lesson {
    const gw_area *areas;  // [step.case_count]
    const gw_ranking_def *ranking;
    double stretched_share;  // of the areas: given sizes that the generated junctions do not reach
    gw_imitation_step step;
} gw_ranker_lesson;

// One optimiser step.
bool gw_ranker_teach(gw_learner *learner, const gw_ranker_lesson *lesson, gw_warm_loss *loss, gw_error *err);

#endif
