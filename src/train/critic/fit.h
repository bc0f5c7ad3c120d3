// Fits a critic to a round's lessons with AdamW, on the calling thread. Ranks divide each batch.
#ifndef GW_TRAIN_CRITIC_FIT_H
#define GW_TRAIN_CRITIC_FIT_H

#include "base/ranks.h"
#include "nn/adamw.h"
#include "train/critic/lesson.h"

// A model being trained. On the heap, it needs gw_narrow_alloc.
typedef struct gw_critic_student {
    gw_critic_model model;
    gw_critic_weights first_moment, second_moment;
    int64_t step_count;

    // Scratch space.
    gw_critic_weights grad;
    gw_narrow_layer transposed[GW_CRITIC_LAYERS];
} gw_critic_student;

gw_adamw gw_critic_optimiser(gw_critic_student *student);

// Weighted squared errors, summed over `signals` targets, of which `trials` have phase costs.
typedef struct gw_critic_losses {
    double signal, phase;
    int64_t signals, trials;
} gw_critic_losses;

// Adds one moment's errors to `losses`. It leaves in the lesson's pass.d the derivatives of
// (signal_weight * signal + phase) / 2 by the costs.
void gw_critic_measure(gw_critic_losses *losses, gw_critic_lesson *lesson, int moment,
                       const gw_critic_weights *weights, double signal_weight);

// Fits lessons[def->episodes]. `losses` gets those of the first epoch, when each moment is still new.
bool gw_critic_fit(gw_critic_student *student, gw_critic_lesson *lessons, const gw_critic_def *def,
                   gw_ranks *ranks, double learning_rate, gw_random *random, gw_critic_losses *losses,
                   gw_error *err);

#endif
