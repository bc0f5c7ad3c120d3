// DDR's Q-network. Every lane goes through the same layers, so it fits any junction:
//
//     counts -> encoder -> LSTM -> + -> mixer -> readout -> the lane's score, and its part of the value
//                       \__________/
//
// A phase's score is the sum of its lanes'. The Q-values (train/ddr/fit.h) rank phases as the scores do.
#ifndef GW_CONTROL_DDR_NETWORK_H
#define GW_CONTROL_DDR_NETWORK_H

#include "base/random.h"
#include "control/ddr/lanes.h"
#include "nn/lstm.h"

// On the heap, it needs gw_narrow_alloc.
typedef struct gw_ddr_weights {
    gw_narrow_layer encoder;
    gw_lstm lstm;
    gw_narrow_layer mixer, readout;
} gw_ddr_weights;

enum { GW_DDR_LAYERS = sizeof(gw_ddr_weights) / sizeof(gw_narrow_layer) };
enum { GW_DDR_SCORE, GW_DDR_VALUE };  // in a row of outputs

void gw_ddr_randomise(gw_ddr_weights *weights, gw_random *random);

// A batch of sequences of one length. Each array is [tape.steps, tape.rows], with a row for each lane.
typedef struct gw_ddr_pass {
    gw_lstm_tape tape;
    gw_narrow_row *input, *encoded, *remembered, *joined, *mixed, *output;
    gw_narrow_row *doutput, *dmixed, *djoined, *dencoded;
} gw_ddr_pass;

// Call gw_ddr_pass_free whether or not it succeeds.
bool gw_ddr_pass_init(gw_ddr_pass *pass, int most_steps, int most_rows, gw_error *err);
void gw_ddr_pass_free(gw_ddr_pass *pass);

// Puts counts[tape.steps] in a junction's rows, once the tape's steps and rows are set.
void gw_ddr_pass_load(gw_ddr_pass *pass, int first_row, const gw_ddr_junction *junction,
                      const gw_ddr_counts *counts);

void gw_ddr_forward(gw_ddr_pass *pass, const gw_ddr_weights *weights);

// From pass->doutput. Adds to `grad`.
void gw_ddr_backward(gw_ddr_weights *grad, gw_ddr_pass *pass, const gw_ddr_weights *transposed);

// scores[phase_count] from outputs[lane_count].
void gw_ddr_phase_scores(double *scores, const gw_ddr_junction *junction, const gw_narrow_row *outputs);

// The same from a history of one count or more, which it runs through the network.
void gw_ddr_score(double *scores, gw_ddr_pass *pass, const gw_ddr_weights *weights,
                  const gw_ddr_junction *junction, const gw_ddr_history *history);

#endif
