// The critic's network. Every layer is shared by all lanes, phases or signals:
//
//     lane    = relu(LANE2(e + what e attends to upstream + downstream)), where e = relu(LANE1(inputs))
//     total   = the sum of a signal's lanes
//     first   = relu(PHASE1(the gated sum of a phase's lanes + TOTAL(total)))
//     second  = relu(PHASE2(first + RIVALS(the mean of the signal's `first`)))
//
// A phase's cost is read from its `second`, and a signal's from its total and the mean of its `second`.
#ifndef GW_CONTROL_CRITIC_NETWORK_H
#define GW_CONTROL_CRITIC_NETWORK_H

#include "base/random.h"
#include "control/critic/graph.h"

enum {
    GW_CRITIC_LANE1,
    GW_CRITIC_MESSAGES,  // one for each side: both the keys and the values of its attention
    GW_CRITIC_LANE2 = GW_CRITIC_MESSAGES + GW_CRITIC_SIDES,
    GW_CRITIC_TOTAL,
    GW_CRITIC_PHASE1,
    GW_CRITIC_RIVALS,
    GW_CRITIC_PHASE2,
    GW_CRITIC_LAYERS
};

// Also the shape of a gradient. It holds nothing but floats.
typedef struct gw_critic_weights {
    gw_narrow_layer layers[GW_CRITIC_LAYERS];
    gw_narrow_row gates[2][GW_SERVICE_COUNT];  // by whether the phase is the current one
    gw_narrow_row phase_readout, signal_readout, total_readout;
} gw_critic_weights;

enum { GW_CRITIC_FLOATS = sizeof(gw_critic_weights) / sizeof(float) };

void gw_critic_randomise(gw_critic_weights *weights, gw_random *random);

typedef struct gw_critic_activations {
    gw_narrow_row *encoded, *messages[GW_CRITIC_SIDES], *mixed, *lane;  // [row_count]
    gw_narrow_row *total, *context, *mean, *rivals;                     // [signal_count]
    gw_narrow_row *pooled, *first, *joined, *second;                    // [phase_count]

    // The results, in the model's units. Of a signal's phase costs, only the differences have a meaning.
    float *phase_costs;   // [phase_count]
    float *signal_costs;  // [signal_count]
} gw_critic_activations;

// A layout's graph, with room to run the network on it in one thread.
typedef struct gw_critic_pass {
    gw_critic_graph graph;
    gw_critic_inputs inputs;    // room for one moment
    gw_critic_activations out;  // of the last forward pass
    gw_critic_activations d;    // the loss's derivatives by the same
    float *shares[GW_CRITIC_SIDES];
    gw_narrow_head dhead;
    gw_narrow_row *memory;
} gw_critic_pass;

// Call gw_critic_pass_free whether or not it succeeds.
bool gw_critic_pass_init(gw_critic_pass *pass, const gw_layout *layout, gw_error *err);
void gw_critic_pass_free(gw_critic_pass *pass);

// Sets pass->out.
void gw_critic_forward(gw_critic_pass *pass, const gw_critic_weights *weights, gw_critic_inputs inputs);

// Adds to `grad`, given the costs in pass->d and the forward pass before it. `transposed` holds each layer of
// the weights after gw_narrow_transpose.
void gw_critic_backward(gw_critic_weights *grad, gw_critic_pass *pass, const gw_critic_weights *weights,
                        const gw_narrow_layer *transposed, gw_critic_inputs inputs);

#endif
