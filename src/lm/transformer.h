// The model's arithmetic on a batch of rows, forward and backward.
#ifndef GW_LM_TRANSFORMER_H
#define GW_LM_TRANSFORMER_H

#include "lm/model_parts.h"
#include "lm/tree.h"

// Device memory for [layer, keys or values, kv head, slot, head_width].
typedef struct gw_lm_cache {
    gw_buffer memory;
    int slot_count;
} gw_lm_cache;

size_t gw_lm_cache_slot_bytes(const gw_lm_shape *shape);

typedef struct gw_lm_run {
    bool reference;         // use the snapshot of the trainable values
    bool keep;              // every layer's activations, for a backward pass
    uint64_t dropout_seed;  // 0 for no dropout
    // For dropout in a part of a larger batch: the number there of each row, then of each output. Or NULL.
    const gw_buffer *row_numbers;
    const gw_lm_cache *cache;  // NULL if the batch holds every row that it attends to
} gw_lm_run;

typedef struct gw_lm_transformer gw_lm_transformer;

gw_lm_transformer *gw_lm_transformer_create(gw_lm *model, gw_error *err);
void gw_lm_transformer_free(gw_lm_transformer *t);

// The memory that a batch needs if it keeps as few layers as it can. This takes none, and needs no weights.
size_t gw_lm_transformer_least_bytes(gw_lm_transformer *t, int rows, bool keep);

// Runs the layers, up to the hidden state of each output row.
bool gw_lm_transformer_forward(gw_lm_transformer *t, const gw_lm_run *run, const gw_lm_batch *batch,
                               gw_error *err);

// Computes the logits of the outputs, some rows at a time, and hands each lot to `kernel`. Of `picks`, whose
// first_pick covers all the outputs, it sets the logits and the sizes itself.
typedef void gw_pick_kernel(gw_backend *be, const gw_pick_args *args);
void gw_lm_transformer_pick(gw_lm_transformer *t, gw_pick_kernel *kernel, gw_pick_args picks);

// Device logits[vocab_size] of the first output.
const float *gw_lm_transformer_first_logits(gw_lm_transformer *t);

// After a forward pass, on the device: the outputs' final states [output_count, width], and the states that
// enter the last layer [row_count, width].
const float *gw_lm_transformer_output_states(const gw_lm_transformer *t);
const float *gw_lm_transformer_row_states(const gw_lm_transformer *t);

// From the gradients of the picks' log-probabilities to those of the trainable values. It needs a forward
// pass with `keep`, whose activations it overwrites.
bool gw_lm_transformer_backward(gw_lm_transformer *t, gw_pick_args picks, gw_error *err);

#endif
