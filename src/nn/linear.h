// A linear layer, with or without LoRA, forward and backward. All arrays are device memory.
#ifndef GW_NN_LINEAR_H
#define GW_NN_LINEAR_H

#include "nn/backend.h"

typedef enum gw_direction { GW_FORWARD, GW_BACKWARD } gw_direction;

// A matrix [rows, columns], or a vector [rows]. One that a model lacks has no rows.
typedef struct gw_parameter {
    int rows, columns;
    float *values;
    float *gradient;  // NULL if frozen
    void *packed;     // for a matrix that multiplies, in either direction
} gw_parameter;

size_t gw_parameter_packed_bytes(const gw_backend *be, const gw_parameter *matrix);
void gw_parameter_pack(gw_backend *be, const gw_parameter *matrix, const float *values);

enum { GW_MAX_PARTS = GW_MAX_PRODUCTS };

// y = x W^T + bias. W may be several projections stacked, and any of those parts may add LoRA's
// scale * dropout(x) A^T B^T. The parts share one dropout mask, and their A are stacked too.
typedef struct gw_linear {
    const gw_parameter *weight;  // [outputs, inputs]
    const gw_parameter *bias;    // NULL, or [outputs]
    int lora_count;
    const gw_parameter *lora_a;                // [lora_count * rank, inputs]
    const gw_parameter *lora_b[GW_MAX_PARTS];  // [the part's outputs, rank]
    int lora_output[GW_MAX_PARTS];             // the part's first output
    float lora_scale, dropout;
    uint64_t dropout_seed;
    const int32_t *row_numbers;  // for the dropout kernel
    float *low_rank;             // [rows, lora_count * rank] kept from forward to backward
    float *d_low_rank;           // scratch of the same size, for backward
    float *dropped;              // [rows, inputs] scratch, if there is dropout
} gw_linear;

// Sets y[rows, outputs] from x[rows, inputs], or adds to it.
void gw_linear_forward(gw_backend *be, float *y, bool add, const float *x, const gw_linear *layer, int rows);
// Sets dx[rows, inputs], which may be x, and adds to the gradient of each parameter that has one.
void gw_linear_backward(gw_backend *be, float *dx, const float *dy, const float *x, const gw_linear *layer,
                        int rows);

#endif
