// One round's fit: draw samples from the replay memory, fix their targets, and regress on them with Adam.
// Work is cut into shards by the settings alone and summed in order, so threads never change the result.
// Ranks divide each batch, which changes only its rounding.
#ifndef GW_TRAIN_COLIGHT_FIT_H
#define GW_TRAIN_COLIGHT_FIT_H

#include "base/ranks.h"
#include "train/colight/explore.h"

typedef struct gw_colight_fitter gw_colight_fitter;

// All that it is given must outlive it.
gw_colight_fitter *gw_colight_fitter_create(const gw_colight_def *def, gw_colight_model *model,
                                            const gw_replay *replay, const gw_colight_world *worlds,
                                            int threads, gw_ranks *ranks, gw_error *err);
void gw_colight_fitter_destroy(gw_colight_fitter *fitter);  // NULL is fine

// Mean squared errors.
typedef struct gw_colight_losses {
    double training, validation;
} gw_colight_losses;

typedef struct gw_colight_fit_result {
    int samples, epochs;
    gw_colight_losses losses;  // in the epoch whose weights were kept
} gw_colight_fit_result;

// Changes the model's weights. Adam starts afresh, so nothing carries over from one fit to the next.
bool gw_colight_fit(gw_colight_fitter *fitter, const gw_narrow_layer *target_weights, gw_random *random,
                    gw_colight_fit_result *result, gw_error *err);

#endif
