#include "control/critic/network.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = GW_NARROW_WIDTH };

static void draw_row(gw_narrow_row *row, double mean, double deviation, gw_random *random) {
    for (int i = 0; i < WIDTH; i++) row->at[i] = (float)(mean + deviation * gw_random_normal(random));
}

// The side branches start small, so that a phase is first judged by its own lanes.
void gw_critic_randomise(gw_critic_weights *weights, gw_random *random) {
    *weights = (gw_critic_weights){0};
    for (int l = 0; l < GW_CRITIC_LAYERS; l++) {
        bool trunk =
            l == GW_CRITIC_LANE1 || l == GW_CRITIC_LANE2 || l == GW_CRITIC_PHASE1 || l == GW_CRITIC_PHASE2;
        for (int i = 0; i < WIDTH; i++)
            draw_row(&weights->layers[l].weight[i], 0, trunk ? 0.2 : 0.02, random);
    }
    for (int current = 0; current < 2; current++) {
        for (int service = 0; service < GW_SERVICE_COUNT; service++)
            draw_row(&weights->gates[current][service], 1 - 0.25 * service, 0.1, random);
    }
    draw_row(&weights->phase_readout, 0, 0.02, random);
    draw_row(&weights->signal_readout, 0, 0.02, random);
}

// ---- Memory ----

// Hands out runs of rows. With no memory it only counts them.
typedef struct cutter {
    gw_narrow_row *memory;
    int used;
} cutter;

static gw_narrow_row *cut(cutter *from, int rows) {
    from->used += rows;
    return from->memory ? from->memory + from->used - rows : NULL;
}

static void *cut_numbers(cutter *from, int count) {
    return cut(from, (count + WIDTH - 1) / WIDTH);
}

static void cut_activations(gw_critic_activations *a, cutter *from, const gw_critic_graph *graph) {
    gw_narrow_row **by_row[] = {&a->encoded, &a->messages[0], &a->messages[1], &a->mixed, &a->lane};
    gw_narrow_row **by_signal[] = {&a->total, &a->context, &a->mean, &a->rivals};
    gw_narrow_row **by_phase[] = {&a->pooled, &a->first, &a->joined, &a->second};
    for (size_t i = 0; i < GW_COUNT(by_row); i++) *by_row[i] = cut(from, graph->row_count);
    for (size_t i = 0; i < GW_COUNT(by_signal); i++) *by_signal[i] = cut(from, graph->signal_count);
    for (size_t i = 0; i < GW_COUNT(by_phase); i++) *by_phase[i] = cut(from, graph->phase_count);
    a->phase_costs = cut_numbers(from, graph->phase_count);
    a->signal_costs = cut_numbers(from, graph->signal_count);
}

static int cut_pass(gw_critic_pass *pass) {
    cutter from = {pass->memory, 0};
    int rows = pass->graph.row_count;
    pass->inputs.rows = cut(&from, rows);
    pass->inputs.phases = cut_numbers(&from, pass->graph.signal_count);
    cut_activations(&pass->out, &from, &pass->graph);
    cut_activations(&pass->d, &from, &pass->graph);
    for (int side = 0; side < GW_CRITIC_SIDES; side++)
        pass->shares[side] = cut_numbers(&from, rows * GW_CRITIC_SPAN);
    pass->dhead.query = cut(&from, rows);
    pass->dhead.key = cut(&from, rows);
    pass->dhead.share = cut_numbers(&from, rows * GW_CRITIC_SPAN);
    return from.used;
}

bool gw_critic_pass_init(gw_critic_pass *pass, const gw_layout *layout, gw_error *err) {
    *pass = (gw_critic_pass){0};
    if (!gw_critic_graph_init(&pass->graph, layout, err)) return false;
    pass->memory = gw_narrow_alloc(cut_pass(pass), sizeof(gw_narrow_row), err);
    cut_pass(pass);
    return pass->memory;
}

void gw_critic_pass_free(gw_critic_pass *pass) {
    gw_critic_graph_free(&pass->graph);
    free(pass->memory);
}

// ---- Arithmetic on rows ----

static inline void add_scaled(gw_narrow_row *restrict sum, float scale, const gw_narrow_row *restrict row) {
#pragma omp simd
    for (int i = 0; i < WIDTH; i++) sum->at[i] += scale * row->at[i];
}

static inline void add_product(gw_narrow_row *restrict sum, const gw_narrow_row *a, const gw_narrow_row *b) {
#pragma omp simd
    for (int i = 0; i < WIDTH; i++) sum->at[i] += a->at[i] * b->at[i];
}

static inline float dot(const gw_narrow_row *a, const gw_narrow_row *b) {
    float sums[4] = {0};
    for (int i = 0; i < WIDTH; i += 4) {
#pragma omp simd
        for (int j = 0; j < 4; j++) sums[j] += a->at[i + j] * b->at[i + j];
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static gw_narrow_row *cleared(gw_narrow_row *rows, int count) {
    return memset(rows, 0, count * sizeof *rows);
}

static float run_scale(const int *first, int run, bool mean) {
    return mean ? 1.F / (float)(first[run + 1] - first[run]) : 1;
}

// sums[run] = the sum or the mean of rows[first[run]] up to rows[first[run + 1]].
static void gather(gw_narrow_row *sums, const gw_narrow_row *rows, const int *first, int runs, bool mean) {
    for (int run = 0; run < runs; run++) {
        gw_narrow_row sum = {0};
        for (int i = first[run]; i < first[run + 1]; i++)
            add_scaled(&sum, run_scale(first, run, mean), &rows[i]);
        sums[run] = sum;
    }
}

// The reverse, which adds to `rows`. Each of the two is the other's gradient.
static void spread(gw_narrow_row *rows, const gw_narrow_row *sums, const int *first, int runs, bool mean) {
    for (int run = 0; run < runs; run++) {
        for (int i = first[run]; i < first[run + 1]; i++)
            add_scaled(&rows[i], run_scale(first, run, mean), &sums[run]);
    }
}

// ---- Lanes ----

static gw_narrow_head head_of(const gw_critic_pass *pass, int side) {
    gw_narrow_row *messages = pass->out.messages[side];
    return (gw_narrow_head){pass->out.encoded, messages, messages, pass->shares[side]};
}

static gw_narrow_graph neighbours_of(const gw_critic_pass *pass, int side) {
    return (gw_narrow_graph){pass->graph.row_count, GW_CRITIC_SPAN, pass->graph.seen[side]};
}

static void lanes_forward(gw_critic_pass *pass, const gw_narrow_layer *layers, const gw_narrow_row *inputs) {
    const gw_critic_activations *out = &pass->out;
    int rows = pass->graph.row_count;
    gw_narrow_forward(out->encoded, inputs, &layers[GW_CRITIC_LANE1], rows, true);
    memcpy(out->mixed, out->encoded, rows * sizeof *out->mixed);
    for (int side = 0; side < GW_CRITIC_SIDES; side++) {
        gw_narrow_head head = head_of(pass, side);
        gw_narrow_graph neighbours = neighbours_of(pass, side);
        gw_narrow_forward(out->messages[side], out->encoded, &layers[GW_CRITIC_MESSAGES + side], rows, false);
        gw_narrow_attend_forward(out->mixed, &head, &neighbours, 1);
    }
    gw_narrow_forward(out->lane, out->mixed, &layers[GW_CRITIC_LANE2], rows, true);
}

static void lanes_backward(gw_narrow_layer *grad, gw_critic_pass *pass, const gw_narrow_layer *transposed,
                           const gw_narrow_row *inputs) {
    const gw_critic_activations *out = &pass->out, *d = &pass->d;
    int rows = pass->graph.row_count;
    gw_narrow_backward(cleared(d->mixed, rows), &grad[GW_CRITIC_LANE2], d->lane, out->lane, out->mixed,
                       &transposed[GW_CRITIC_LANE2], rows);
    memcpy(d->encoded, d->mixed, rows * sizeof *d->encoded);
    for (int side = 0, l = GW_CRITIC_MESSAGES; side < GW_CRITIC_SIDES; side++, l++) {
        gw_narrow_head head = head_of(pass, side);
        gw_narrow_graph neighbours = neighbours_of(pass, side);
        pass->dhead.value = d->messages[side];
        gw_narrow_attend_backward(&pass->dhead, d->mixed, &head, &neighbours, 1);
        for (int r = 0; r < rows; r++) {
            add_scaled(&d->messages[side][r], 1, &pass->dhead.key[r]);
            add_scaled(&d->encoded[r], 1, &pass->dhead.query[r]);
        }
        gw_narrow_backward(d->encoded, &grad[l], d->messages[side], NULL, out->encoded, &transposed[l], rows);
    }
    gw_narrow_backward(NULL, &grad[GW_CRITIC_LANE1], d->encoded, out->encoded, inputs, NULL, rows);
}

// ---- From lanes to phases ----

static void pool_forward(gw_critic_pass *pass, const gw_critic_weights *weights, const int *current) {
    const gw_critic_graph *graph = &pass->graph;
    const gw_critic_activations *out = &pass->out;
    gather(out->total, out->lane, graph->first_row, graph->signal_count, false);
    gw_narrow_forward(out->context, out->total, &weights->layers[GW_CRITIC_TOTAL], graph->signal_count,
                      false);
    for (int s = 0; s < graph->signal_count; s++) {
        for (int p = graph->first_phase[s]; p < graph->first_phase[s + 1]; p++) {
            const gw_narrow_row *gates = weights->gates[p - graph->first_phase[s] == current[s]];
            gw_narrow_row sum = out->context[s];
            for (int m = graph->first_member[p]; m < graph->first_member[p + 1]; m++)
                add_product(&sum, &gates[graph->members[m].service], &out->lane[graph->members[m].row]);
            out->pooled[p] = sum;
        }
    }
}

// Adds to the derivative of `total`, which the readout has begun.
static void pool_backward(gw_critic_weights *grad, gw_critic_pass *pass, const gw_critic_weights *weights,
                          const gw_narrow_layer *transposed, const int *current) {
    const gw_critic_graph *graph = &pass->graph;
    const gw_critic_activations *out = &pass->out, *d = &pass->d;
    gather(d->context, d->pooled, graph->first_phase, graph->signal_count, false);
    gw_narrow_backward(d->total, &grad->layers[GW_CRITIC_TOTAL], d->context, NULL, out->total,
                       &transposed[GW_CRITIC_TOTAL], graph->signal_count);
    spread(cleared(d->lane, graph->row_count), d->total, graph->first_row, graph->signal_count, false);
    for (int s = 0; s < graph->signal_count; s++) {
        for (int p = graph->first_phase[s]; p < graph->first_phase[s + 1]; p++) {
            bool is_current = p - graph->first_phase[s] == current[s];
            for (int m = graph->first_member[p]; m < graph->first_member[p + 1]; m++) {
                gw_critic_member member = graph->members[m];
                add_product(&d->lane[member.row], &weights->gates[is_current][member.service], &d->pooled[p]);
                add_product(&grad->gates[is_current][member.service], &out->lane[member.row], &d->pooled[p]);
            }
        }
    }
}

// ---- Phases ----

static void phases_forward(gw_critic_pass *pass, const gw_narrow_layer *layers) {
    const gw_critic_activations *out = &pass->out;
    const int phases = pass->graph.phase_count, signals = pass->graph.signal_count,
              *first = pass->graph.first_phase;
    gw_narrow_forward(out->first, out->pooled, &layers[GW_CRITIC_PHASE1], phases, true);
    gather(out->mean, out->first, first, signals, true);
    gw_narrow_forward(out->rivals, out->mean, &layers[GW_CRITIC_RIVALS], signals, false);
    spread(memcpy(out->joined, out->first, phases * sizeof *out->first), out->rivals, first, signals, false);
    gw_narrow_forward(out->second, out->joined, &layers[GW_CRITIC_PHASE2], phases, true);
}

static void phases_backward(gw_narrow_layer *grad, gw_critic_pass *pass, const gw_narrow_layer *transposed) {
    const gw_critic_activations *out = &pass->out, *d = &pass->d;
    const int phases = pass->graph.phase_count, signals = pass->graph.signal_count,
              *first = pass->graph.first_phase;
    gw_narrow_backward(cleared(d->joined, phases), &grad[GW_CRITIC_PHASE2], d->second, out->second,
                       out->joined, &transposed[GW_CRITIC_PHASE2], phases);
    gather(d->rivals, d->joined, first, signals, false);
    gw_narrow_backward(cleared(d->mean, signals), &grad[GW_CRITIC_RIVALS], d->rivals, NULL, out->mean,
                       &transposed[GW_CRITIC_RIVALS], signals);
    spread(memcpy(d->first, d->joined, phases * sizeof *d->first), d->mean, first, signals, true);
    gw_narrow_backward(cleared(d->pooled, phases), &grad[GW_CRITIC_PHASE1], d->first, out->first, out->pooled,
                       &transposed[GW_CRITIC_PHASE1], phases);
}

// ---- Costs ----

static void readout_forward(gw_critic_pass *pass, const gw_critic_weights *weights) {
    const gw_critic_activations *out = &pass->out;
    const int *first = pass->graph.first_phase;
    for (int s = 0; s < pass->graph.signal_count; s++) {
        float sum = 0;
        for (int p = first[s]; p < first[s + 1]; p++) {
            out->phase_costs[p] = dot(&weights->phase_readout, &out->second[p]);
            sum += dot(&weights->signal_readout, &out->second[p]);
        }
        out->signal_costs[s] = sum * run_scale(first, s, true) + dot(&weights->total_readout, &out->total[s]);
    }
}

static void readout_backward(gw_critic_weights *grad, gw_critic_pass *pass,
                             const gw_critic_weights *weights) {
    const gw_critic_activations *out = &pass->out, *d = &pass->d;
    const int *first = pass->graph.first_phase;
    for (int s = 0; s < pass->graph.signal_count; s++) {
        add_scaled(cleared(&d->total[s], 1), d->signal_costs[s], &weights->total_readout);
        add_scaled(&grad->total_readout, d->signal_costs[s], &out->total[s]);
        float dshare = d->signal_costs[s] * run_scale(first, s, true);
        for (int p = first[s]; p < first[s + 1]; p++) {
            add_scaled(cleared(&d->second[p], 1), d->phase_costs[p], &weights->phase_readout);
            add_scaled(&d->second[p], dshare, &weights->signal_readout);
            add_scaled(&grad->phase_readout, d->phase_costs[p], &out->second[p]);
            add_scaled(&grad->signal_readout, dshare, &out->second[p]);
        }
    }
}

void gw_critic_forward(gw_critic_pass *pass, const gw_critic_weights *weights, gw_critic_inputs inputs) {
    lanes_forward(pass, weights->layers, inputs.rows);
    pool_forward(pass, weights, inputs.phases);
    phases_forward(pass, weights->layers);
    readout_forward(pass, weights);
}

void gw_critic_backward(gw_critic_weights *grad, gw_critic_pass *pass, const gw_critic_weights *weights,
                        const gw_narrow_layer *transposed, gw_critic_inputs inputs) {
    readout_backward(grad, pass, weights);
    phases_backward(grad->layers, pass, transposed);
    pool_backward(grad, pass, weights, transposed, inputs.phases);
    lanes_backward(grad->layers, pass, transposed, inputs.rows);
}
