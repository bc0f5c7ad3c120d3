// One set of weights on the device: a model's, an adapter's, or a snapshot of either.
//
// The large matrices of a model that is only run, or trained through LoRA, go from its files straight to
// their packed form. They are held in f32 only once something needs them so.
#ifndef GW_LM_VALUES_H
#define GW_LM_VALUES_H

#include "lm/shards.h"
#include "nn/linear.h"

typedef struct gw_lm_values {
    gw_backend *backend;
    const gw_lm_layout *layout;
    gw_parameter *parameters;  // [layout->parameter_count]
    gw_lm_shards *shards;      // while on-demand matrices are still there; NULL once `flat` is whole
    float *flat;               // [layout->length], or [layout->resident_length]
    float *gradients;          // [layout->length], or NULL
    void *packed;
    bool is_packed;
} gw_lm_values;

// All zero.
gw_lm_values *gw_lm_values_create(gw_backend *be, const gw_lm_layout *layout, gw_error *err);
// Checks and takes over `shards`, whether or not it succeeds.
gw_lm_values *gw_lm_values_open(gw_backend *be, const gw_lm_layout *layout, gw_lm_shards *shards,
                                gw_error *err);
void gw_lm_values_free(gw_lm_values *values);

// Gives each tensor its first values. `fill` writes them to the host array that it is handed.
typedef void gw_lm_filler(float *host, const gw_lm_tensor *tensor, void *context);
bool gw_lm_values_fill(gw_lm_values *values, gw_lm_filler *fill, void *context, gw_error *err);

bool gw_lm_values_make_whole(gw_lm_values *values, gw_error *err);
// Makes them whole and gives them gradients, if they have none.
bool gw_lm_values_make_trainable(gw_lm_values *values, gw_error *err);
void gw_lm_values_freeze(gw_lm_values *values);

size_t gw_lm_packed_bytes(const gw_backend *be, const gw_lm_layout *layout);
// Packs the matrices, unless that was done since they last changed.
bool gw_lm_values_pack(gw_lm_values *values, gw_error *err);
void gw_lm_values_changed(gw_lm_values *values);

// Writes the tensors of `flat`, which is the whole values or their gradients, under their names.
bool gw_lm_values_write(const gw_lm_values *values, const float *flat, const char *path, gw_error *err);

#endif
