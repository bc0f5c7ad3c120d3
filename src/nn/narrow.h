// Kernels for networks whose layers are all 32 wide. A layer is 4 KiB and a row is two vector registers, so
// these run near the processor's peak at sizes where a general matrix product spends its time setting up.
// They run on the calling thread, and a row's result does not depend on the rows around it.
#ifndef GW_NN_NARROW_H
#define GW_NN_NARROW_H

#include <stdalign.h>
#include <stdbool.h>

#include "base/error.h"

enum { GW_NARROW_WIDTH = 32 };

typedef struct gw_narrow_row {
    alignas(64) float at[GW_NARROW_WIDTH];
} gw_narrow_row;

typedef struct gw_narrow_layer {
    gw_narrow_row weight[GW_NARROW_WIDTH];  // by input, then output
    gw_narrow_row bias;
} gw_narrow_layer;

enum { GW_NARROW_LAYER_FLOATS = sizeof(gw_narrow_layer) / sizeof(float) };

// Zeroed and aligned for rows and layers; released with free().
void *gw_narrow_alloc(int count, unsigned item_bytes, gw_error *err);

// y[rows] = x[rows] W + b, then ReLU if `relu`.
void gw_narrow_forward(gw_narrow_row *y, const gw_narrow_row *x, const gw_narrow_layer *layer, int rows,
                       bool relu);

// Sets the weights of `transposed`, the form in which the backward pass reads a layer.
void gw_narrow_transpose(gw_narrow_layer *transposed, const gw_narrow_layer *layer);

// Adds to `grad`, and to dx[rows] unless that is NULL. For a ReLU layer pass its output as `y`, and dy[rows]
// is first cleared where that is 0; otherwise pass NULL.
void gw_narrow_backward(gw_narrow_row *dx, gw_narrow_layer *grad, gw_narrow_row *dy, const gw_narrow_row *y,
                        const gw_narrow_row *x, const gw_narrow_layer *transposed, int rows);

// One head of attention in which each row looks at a short list of rows. Scores are not scaled.
typedef struct gw_narrow_head {
    gw_narrow_row *query, *key, *value;  // [rows]
    float *share;                        // [span, rows] the softmax of each row's scores
} gw_narrow_head;

typedef struct gw_narrow_graph {
    int rows, span;
    const int *seen;  // [rows, span] the rows that each row looks at; -1 fills the end of a shorter list
} gw_narrow_graph;

// y[rows] += scale * the mean of the values seen, weighted by head->share, which this sets.
void gw_narrow_attend_forward(gw_narrow_row *y, const gw_narrow_head *head, const gw_narrow_graph *graph,
                              float scale);

// Sets the query, key and value of `grad`, and uses its `share` as scratch.
void gw_narrow_attend_backward(const gw_narrow_head *grad, const gw_narrow_row *dy,
                               const gw_narrow_head *head, const gw_narrow_graph *graph, float scale);

// sum[count] += more[count].
void gw_narrow_add(gw_narrow_layer *sum, const gw_narrow_layer *more, int count);

#endif
