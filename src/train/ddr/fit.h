// Q-learning through time. A Q-value is the junction's value plus an advantage that rises with the phase's
// score.
#ifndef GW_TRAIN_DDR_FIT_H
#define GW_TRAIN_DDR_FIT_H

#include "base/ranks.h"
#include "control/ddr/model.h"
#include "nn/adamw.h"
#include "train/ddr/def.h"
#include "train/ddr/replay.h"

// A model being trained. On the heap, it needs gw_narrow_alloc.
typedef struct gw_ddr_student {
    gw_ddr_model model;
    gw_ddr_weights grad, first_moment, second_moment, transposed;
    gw_adamw adam;
    const gw_ddr_def *def;
    gw_ranks *ranks;  // that divide each batch; NULL at first
    gw_ddr_pass pass;
    const gw_ddr_sequence **batch;  // [def->batch]
    float *targets;                 // [def->batch, def->history]
} gw_ddr_student;

// With random weights. The def must outlive it.
gw_ddr_student *gw_ddr_student_create(const gw_ddr_def *def, gw_random *random, gw_error *err);
void gw_ddr_student_destroy(gw_ddr_student *student);  // NULL is fine

// Half the mean squared error of the student's batch. Adds its gradient to `grad`. Both are only this rank's
// terms.
double gw_ddr_batch_loss(gw_ddr_student *student, const gw_ddr_weights *target_weights);

// Takes def->updates steps, each on a new batch. `loss` gets the mean.
bool gw_ddr_fit(gw_ddr_student *student, const gw_ddr_replay *replay, const gw_ddr_weights *target_weights,
                double learning_rate, gw_random *random, double *loss, gw_error *err);

#endif
