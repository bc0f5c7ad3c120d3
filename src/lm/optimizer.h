// AdamW or Muon over a model's trainable values, and checkpoints of it.
#ifndef GW_LM_OPTIMIZER_H
#define GW_LM_OPTIMIZER_H

#include "lm/model.h"
#include "nn/adamw.h"
#include "nn/safetensors.h"

typedef struct gw_lm_optimizer gw_lm_optimizer;

// Starts with zero moments. Weight decay applies to every trainable value.
gw_lm_optimizer *gw_lm_optimizer_create(gw_lm *model, const gw_adamw_def *def, gw_error *err);
void gw_lm_optimizer_free(gw_lm_optimizer *optimizer);

// Has Muon move the layers' matrices from now on, at this multiple of the learning rate. 0 leaves all to
// AdamW.
void gw_lm_optimizer_use_muon(gw_lm_optimizer *optimizer, double relative_rate);

// Clips the gradients, steps, and zeroes them. `grad_norm`, which may be NULL, gets their norm before
// clipping. Gradients that are not finite are refused and dropped, and nothing else changes.
bool gw_lm_optimizer_step(gw_lm_optimizer *optimizer, double learning_rate, double *grad_norm, gw_error *err);
int64_t gw_lm_optimizer_step_count(const gw_lm_optimizer *optimizer);
// Zeroes the moments and the step count, as between two stages of training.
void gw_lm_optimizer_reset(gw_lm_optimizer *optimizer);

// One safetensors file, written whole or not at all, with all that an exact resume needs: the trainable
// values, the reference if there is one, the moments and the step count. The caller's own progress can
// ride along as `metadata`, to be read back with gw_safetensors_metadata.
bool gw_lm_optimizer_save(gw_lm_optimizer *optimizer, const char *path, const gw_metadata *metadata,
                          size_t metadata_count, gw_error *err);
// The model must be set up as the saved one was: the same shape, base and adapter. A file that is
// refused changes nothing.
bool gw_lm_optimizer_load(gw_lm_optimizer *optimizer, const char *path, gw_error *err);

// Writes the gradients gathered so far, each under the name that gw_lm_save gives its tensor.
bool gw_lm_save_gradients(gw_lm *model, const char *path, gw_error *err);

#endif
