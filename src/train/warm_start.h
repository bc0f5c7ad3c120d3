// Supervised training on generated explanations of a plain rule's choices. It teaches a model the form of an
// answer and to quote its prompt truly, which GRPO needs before any answer scores.
#ifndef GW_TRAIN_WARM_START_H
#define GW_TRAIN_WARM_START_H

#include "base/random.h"
#include "train/learner.h"

// The teacher: the longest queue, drawn softly among the phases for which a true reason can be given.
// Each `softness` vehicles of queue make a phase e times as likely.
int gw_longest_queue_draw(const gw_situation *situation, double softness, gw_random *random);

// Appends the tokens of its answer for a phase that it drew.
bool gw_teacher_answer(gw_speaker *speaker, const gw_situation *situation, int phase, gw_token_list *tokens,
                       gw_error *err);

typedef struct gw_warm_step {
    const gw_situation *situations;  // [count]
    int count;
    double softness;
    double learning_rate;
    gw_random *random;
} gw_warm_step;

// One optimiser step. `loss` gets the cross-entropy per answer token.
bool gw_warm_start_step(gw_learner *learner, const gw_warm_step *step, double *loss, gw_error *err);

#endif
