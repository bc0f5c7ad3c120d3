// Advanced-CoLight's Q-network. Each row is one junction, and all rows share the weights:
// two ReLU layers, attention over the nearest junctions, a ReLU layer, and a linear layer to one Q per phase.
#ifndef GW_CONTROL_COLIGHT_QNET_H
#define GW_CONTROL_COLIGHT_QNET_H

#include "base/error.h"
#include "base/random.h"
#include "nn/narrow.h"

enum { GW_QNET_MAX_HEADS = 16, GW_QNET_MAX_NEIGHBOURS = 16, GW_QNET_MAX_PHASES = GW_NARROW_WIDTH };

typedef struct gw_qnet_shape {
    int heads;
    int neighbours;  // junctions that each one attends to, itself included
    int phases;
} gw_qnet_shape;

// Weights and gradients are arrays of gw_qnet_layer_count() layers in this order. Head h has its query, key
// and value at GW_QNET_HEADS + 3h. Outputs past the last phase have weights of 0.
enum { GW_QNET_ENCODE1, GW_QNET_ENCODE2, GW_QNET_MERGE, GW_QNET_OUTPUT, GW_QNET_HEADS };

static inline int gw_qnet_layer_count(gw_qnet_shape shape) {
    return GW_QNET_HEADS + 3 * shape.heads;
}

// Zeroed weights, released with free().
gw_narrow_layer *gw_qnet_alloc(gw_qnet_shape shape, gw_error *err);
void gw_qnet_copy(gw_narrow_layer *to, const gw_narrow_layer *from, gw_qnet_shape shape);
void gw_qnet_randomise(gw_narrow_layer *weights, gw_qnet_shape shape, double deviation, gw_random *random);

// The inputs and activations of up to `capacity` rows, for one thread.
typedef struct gw_qnet_pass {
    gw_qnet_shape shape;
    int capacity;

    // Set by the caller.
    int rows;
    gw_narrow_row *input;  // [rows]
    int *seen;             // [rows, shape.neighbours] as in gw_narrow_graph
    gw_narrow_row *dq;     // [rows] for the backward pass

    gw_narrow_row *q;  // [rows] the result

    gw_narrow_row *hidden, *encoded, *mixed, *merged;
    gw_narrow_head heads[GW_QNET_MAX_HEADS];
    gw_narrow_row *dhidden, *dencoded, *dmixed, *dmerged;
    gw_narrow_head dhead;
} gw_qnet_pass;

// On failure, as after gw_qnet_pass_free, the pass is zeroed.
bool gw_qnet_pass_init(gw_qnet_pass *pass, gw_qnet_shape shape, int capacity, gw_error *err);
void gw_qnet_pass_free(gw_qnet_pass *pass);

// Sets pass->q.
void gw_qnet_forward(gw_qnet_pass *pass, const gw_narrow_layer *weights);

// Adds to `grad`, given pass->dq and the forward pass before it. `transposed` holds each layer of the
// weights after gw_narrow_transpose.
void gw_qnet_backward(gw_narrow_layer *grad, gw_qnet_pass *pass, const gw_narrow_layer *transposed);

#endif
