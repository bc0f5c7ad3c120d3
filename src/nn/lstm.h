// An LSTM layer 32 wide, as torch.nn.LSTM defines it, over a batch of sequences that start from a zero state.
// Every array of rows is [steps, rows]: the whole batch at one step, then at the next.
#ifndef GW_NN_LSTM_H
#define GW_NN_LSTM_H

#include "nn/narrow.h"

enum { GW_LSTM_INPUT, GW_LSTM_FORGET, GW_LSTM_CANDIDATE, GW_LSTM_OUTPUT, GW_LSTM_GATES };

typedef struct gw_lstm {
    gw_narrow_layer from_input[GW_LSTM_GATES], from_hidden[GW_LSTM_GATES];
} gw_lstm;

// What the forward pass keeps for the backward pass.
typedef struct gw_lstm_tape {
    int steps, rows;  // set before each forward pass, within those that the tape was made for
    gw_narrow_row *gates[GW_LSTM_GATES], *cell, *squashed_cell;
    gw_narrow_row *recurrent[GW_LSTM_GATES], *carried;  // [rows] scratch
} gw_lstm_tape;

bool gw_lstm_tape_init(gw_lstm_tape *tape, int steps, int rows, gw_error *err);
void gw_lstm_tape_free(gw_lstm_tape *tape);  // a zeroed tape is fine

// y = the hidden state after each step.
void gw_lstm_forward(gw_narrow_row *y, gw_lstm_tape *tape, const gw_narrow_row *x, const gw_lstm *lstm);

// Back through time. Adds to dx and `grad`, and uses up dy and the tape. Each layer of `transposed` is from
// gw_narrow_transpose.
void gw_lstm_backward(gw_narrow_row *dx, gw_lstm *grad, gw_narrow_row *dy, gw_lstm_tape *tape,
                      const gw_narrow_row *y, const gw_narrow_row *x, const gw_lstm *transposed);

#endif
