#include "nn/lstm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nn/narrow_kernel.h"

enum { WIDTH = GW_NARROW_WIDTH, GATES = GW_LSTM_GATES };

static const gw_narrow_row ZERO;

bool gw_lstm_tape_init(gw_lstm_tape *tape, int steps, int rows, gw_error *err) {
    int all = steps * rows;
    gw_narrow_row *next = gw_narrow_alloc((GATES + 2) * all + (GATES + 1) * rows, sizeof *next, err);
    *tape = (gw_lstm_tape){steps, rows, .cell = next};
    if (!next) return false;
    tape->squashed_cell = next += all;
    for (int g = 0; g < GATES; g++) tape->gates[g] = next += all;
    tape->carried = next += all;
    for (int g = 0; g < GATES; g++) tape->recurrent[g] = next += rows;
    return true;
}

void gw_lstm_tape_free(gw_lstm_tape *tape) {
    free(tape->cell);
}

INLINE float sigmoid(float x) {
    float small = exp_negative(-fabsf(x));
    return (x < 0 ? small : 1) / (1 + small);
}

INLINE float squash(float x) {
    return 2 * sigmoid(2 * x) - 1;  // tanh
}

// Turns one step's gates from their input's share into their values, and moves the state on.
KERNEL static void advance(gw_narrow_row *y, const gw_lstm_tape *tape, const gw_lstm *lstm, int step) {
    for (int r = 0, at = step * tape->rows; r < tape->rows; r++, at++) {
        for (int g = 0; g < GATES; g++) {
            float *gate = tape->gates[g][at].at;
            const float *recurrent = step ? tape->recurrent[g][r].at : lstm->from_hidden[g].bias.at;
            float scale = g == GW_LSTM_CANDIDATE ? 2 : 1;  // 2 makes it `squash`
#pragma omp simd
            for (int i = 0; i < WIDTH; i++)
                gate[i] = scale * sigmoid(scale * (gate[i] + recurrent[i])) - (scale - 1);
        }
        const float *input = tape->gates[GW_LSTM_INPUT][at].at, *forget = tape->gates[GW_LSTM_FORGET][at].at;
        const float *candidate = tape->gates[GW_LSTM_CANDIDATE][at].at;
        const float *output = tape->gates[GW_LSTM_OUTPUT][at].at;
        const float *before = step ? tape->cell[at - tape->rows].at : ZERO.at;
        float *cell = tape->cell[at].at, *squashed = tape->squashed_cell[at].at;
#pragma omp simd
        for (int i = 0; i < WIDTH; i++) {
            cell[i] = forget[i] * before[i] + input[i] * candidate[i];
            squashed[i] = squash(cell[i]);
            y[at].at[i] = output[i] * squashed[i];
        }
    }
}

void gw_lstm_forward(gw_narrow_row *y, gw_lstm_tape *tape, const gw_narrow_row *x, const gw_lstm *lstm) {
    int rows = tape->rows;
    for (int g = 0; g < GATES; g++)
        gw_narrow_forward(tape->gates[g], x, &lstm->from_input[g], tape->steps * rows, false);
    for (int step = 0; step < tape->steps; step++) {
        for (int g = 0; step > 0 && g < GATES; g++)
            gw_narrow_forward(tape->recurrent[g], &y[(step - 1) * rows], &lstm->from_hidden[g], rows, false);
        advance(y, tape, lstm, step);
    }
}

// Replaces one step's gates by the gradients before their activations, and carries the cell's a step back.
KERNEL static void retreat(const gw_lstm_tape *tape, const gw_narrow_row *dy, int step) {
    for (int r = 0, at = step * tape->rows; r < tape->rows; r++, at++) {
        float *input = tape->gates[GW_LSTM_INPUT][at].at, *forget = tape->gates[GW_LSTM_FORGET][at].at;
        float *candidate = tape->gates[GW_LSTM_CANDIDATE][at].at,
              *output = tape->gates[GW_LSTM_OUTPUT][at].at;
        const float *before = step ? tape->cell[at - tape->rows].at : ZERO.at;
        const float *squashed = tape->squashed_cell[at].at;
        float *carried = tape->carried[r].at;
#pragma omp simd
        for (int i = 0; i < WIDTH; i++) {
            float dcell = carried[i] + dy[at].at[i] * output[i] * (1 - squashed[i] * squashed[i]);
            float dinput = dcell * candidate[i], dcandidate = dcell * input[i];
            carried[i] = dcell * forget[i];
            input[i] *= dinput * (1 - input[i]);
            forget[i] *= dcell * before[i] * (1 - forget[i]);
            candidate[i] = dcandidate * (1 - candidate[i] * candidate[i]);
            output[i] *= dy[at].at[i] * squashed[i] * (1 - output[i]);
        }
    }
}

KERNEL static void add_rows(gw_narrow_row *sum, const gw_narrow_row *rows, int count) {
    for (int r = 0; r < count; r++) {
#pragma omp simd
        for (int i = 0; i < WIDTH; i++) sum->at[i] += rows[r].at[i];
    }
}

void gw_lstm_backward(gw_narrow_row *dx, gw_lstm *grad, gw_narrow_row *dy, gw_lstm_tape *tape,
                      const gw_narrow_row *y, const gw_narrow_row *x, const gw_lstm *transposed) {
    int rows = tape->rows;
    memset(tape->carried, 0, rows * sizeof *tape->carried);
    for (int step = tape->steps - 1; step >= 0; step--) {
        retreat(tape, dy, step);
        for (int g = 0, before = (step - 1) * rows; step > 0 && g < GATES; g++) {
            gw_narrow_backward(&dy[before], &grad->from_hidden[g], &tape->gates[g][step * rows], NULL,
                               &y[before], &transposed->from_hidden[g], rows);
        }
    }
    for (int g = 0; g < GATES; g++) {
        add_rows(&grad->from_hidden[g].bias, tape->gates[g], rows);  // the first step saw only the bias
        gw_narrow_backward(dx, &grad->from_input[g], tape->gates[g], NULL, x, &transposed->from_input[g],
                           tape->steps * rows);
    }
}
