// Supervised training on generated explanations of a teacher's choices. It teaches a model the form of an
// answer and to quote its prompt truly, which GRPO needs before any answer scores.
#ifndef GW_TRAIN_WARM_START_H
#define GW_TRAIN_WARM_START_H

#include "train/cases.h"
#include "train/imitation.h"
#include "train/teacher.h"

typedef struct gw_warm_step {
    const gw_cases *cases;
    int first, count;  // the cases of this step
    gw_teacher teacher;
    int explanations;      // for each case: the teacher's, then those of other phases
    double choice_weight;  // of the choice of phase, beside 1 for each token of the explanation
    double learning_rate;
    gw_random *random;
} gw_warm_step;

// One optimiser step.
bool gw_warm_start_step(gw_learner *learner, const gw_warm_step *step, gw_warm_loss *loss, gw_error *err);

#endif
