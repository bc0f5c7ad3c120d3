#include "control/ddr/network.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = GW_NARROW_WIDTH };
enum { PRESENT, QUEUED, GREEN, INPUTS };

static const float VEHICLES_PER_UNIT = 8;

static void draw_layer(gw_narrow_layer *layer, int inputs, int outputs, double deviation, gw_random *random) {
    for (int i = 0; i < inputs; i++) {
        for (int o = 0; o < outputs; o++)
            layer->weight[i].at[o] = (float)(deviation * gw_random_normal(random));
    }
}

void gw_ddr_randomise(gw_ddr_weights *weights, gw_random *random) {
    *weights = (gw_ddr_weights){0};
    draw_layer(&weights->encoder, INPUTS, WIDTH, 0.8, random);
    for (int g = 0; g < GW_LSTM_GATES; g++) {
        draw_layer(&weights->lstm.from_input[g], WIDTH, WIDTH, 0.1, random);
        draw_layer(&weights->lstm.from_hidden[g], WIDTH, WIDTH, 0.1, random);
    }
    draw_layer(&weights->mixer, WIDTH, WIDTH, 0.25, random);
    draw_layer(&weights->readout, WIDTH, GW_DDR_VALUE + 1, 0.02, random);
}

bool gw_ddr_pass_init(gw_ddr_pass *pass, int most_steps, int most_rows, gw_error *err) {
    *pass = (gw_ddr_pass){0};
    gw_narrow_row **arrays[] = {&pass->input,   &pass->encoded, &pass->remembered, &pass->joined,
                                &pass->mixed,   &pass->output,  &pass->doutput,    &pass->dmixed,
                                &pass->djoined, &pass->dencoded};
    int rows = most_steps * most_rows;
    gw_narrow_row *memory = gw_narrow_alloc(rows, GW_COUNT(arrays) * sizeof *memory, err);
    for (size_t i = 0; memory && i < GW_COUNT(arrays); i++) *arrays[i] = &memory[i * rows];
    return memory && gw_lstm_tape_init(&pass->tape, most_steps, most_rows, err);
}

void gw_ddr_pass_free(gw_ddr_pass *pass) {
    free(pass->input);
    gw_lstm_tape_free(&pass->tape);
}

void gw_ddr_pass_load(gw_ddr_pass *pass, int first_row, const gw_ddr_junction *junction,
                      const gw_ddr_counts *counts) {
    for (int step = 0; step < pass->tape.steps; step++) {
        gw_narrow_row *rows = &pass->input[step * pass->tape.rows + first_row];
        for (int l = 0; l < junction->lane_count; l++) {
            rows[l].at[PRESENT] = (float)counts[step].present[l] / VEHICLES_PER_UNIT;
            rows[l].at[QUEUED] = (float)counts[step].queued[l] / VEHICLES_PER_UNIT;
            rows[l].at[GREEN] = gw_set_has(counts[step].green, l);
        }
    }
}

// An empty lane at red scores 0. Otherwise a model that had only seen phases with equal numbers of lanes
// could add any constant to every lane, and go wrong where they are unequal.
static void clear_idle_scores(gw_narrow_row *outputs, const gw_narrow_row *inputs, int rows) {
    for (int r = 0; r < rows; r++) {
        if (inputs[r].at[PRESENT] == 0 && inputs[r].at[GREEN] == 0) outputs[r].at[GW_DDR_SCORE] = 0;
    }
}

void gw_ddr_forward(gw_ddr_pass *pass, const gw_ddr_weights *weights) {
    int rows = pass->tape.steps * pass->tape.rows;
    gw_narrow_forward(pass->encoded, pass->input, &weights->encoder, rows, true);
    gw_lstm_forward(pass->remembered, &pass->tape, pass->encoded, &weights->lstm);
    // The LSTM's output is bounded, and a queue is not.
    for (int r = 0; r < rows; r++) {
#pragma omp simd
        for (int i = 0; i < WIDTH; i++)
            pass->joined[r].at[i] = pass->encoded[r].at[i] + pass->remembered[r].at[i];
    }
    gw_narrow_forward(pass->mixed, pass->joined, &weights->mixer, rows, true);
    gw_narrow_forward(pass->output, pass->mixed, &weights->readout, rows, false);
    clear_idle_scores(pass->output, pass->input, rows);
}

void gw_ddr_backward(gw_ddr_weights *grad, gw_ddr_pass *pass, const gw_ddr_weights *transposed) {
    int rows = pass->tape.steps * pass->tape.rows;
    size_t size_bytes = rows * sizeof(gw_narrow_row);
    clear_idle_scores(pass->doutput, pass->input, rows);
    memset(pass->dmixed, 0, size_bytes);
    memset(pass->djoined, 0, size_bytes);
    gw_narrow_backward(pass->dmixed, &grad->readout, pass->doutput, NULL, pass->mixed, &transposed->readout,
                       rows);
    gw_narrow_backward(pass->djoined, &grad->mixer, pass->dmixed, pass->mixed, pass->joined,
                       &transposed->mixer, rows);
    memcpy(pass->dencoded, pass->djoined, size_bytes);
    gw_lstm_backward(pass->dencoded, &grad->lstm, pass->djoined, &pass->tape, pass->remembered, pass->encoded,
                     &transposed->lstm);
    gw_narrow_backward(NULL, &grad->encoder, pass->dencoded, pass->encoded, pass->input, NULL, rows);
}

void gw_ddr_phase_scores(double *scores, const gw_ddr_junction *junction, const gw_narrow_row *outputs) {
    for (int p = 0; p < junction->phase_count; p++) {
        scores[p] = 0;
        GW_EACH(l, junction->served[p])
        scores[p] += gw_ddr_share(junction, p, l) * outputs[l].at[GW_DDR_SCORE];
    }
}

void gw_ddr_score(double *scores, gw_ddr_pass *pass, const gw_ddr_weights *weights,
                  const gw_ddr_junction *junction, const gw_ddr_history *history) {
    pass->tape.steps = history->length;
    pass->tape.rows = junction->lane_count;
    gw_ddr_pass_load(pass, 0, junction, history->counts);
    gw_ddr_forward(pass, weights);
    gw_ddr_phase_scores(scores, junction, &pass->output[(history->length - 1) * junction->lane_count]);
}
