// From logits to log-probabilities, their gradients, and sampled tokens.
#ifndef GW_NN_CPU_LOGITS_H
#define GW_NN_CPU_LOGITS_H

#include "nn/cpu/vector.h"

// `total` is the sum of e^(logit - top), or 0 if that is not known yet.
static void set_log_probs(const gw_pick_args *args, int row, float top, float total) {
    const float *logits = args->logits + at(row, args->vocab_size);
    float log_total = logf(total > 0 ? total : exponentiate(NULL, logits, args->vocab_size, top, 1));
    for (int pick = args->first_pick[row]; pick < args->first_pick[row + 1]; pick++) {
        args->log_probs[pick] = logits[args->tokens[pick]] - top - log_total;
    }
}

static void log_prob_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    const gw_pick_args *args = job;
    for (int row = first; row < end; row++) {
        set_log_probs(args, row, largest(args->logits + at(row, args->vocab_size), args->vocab_size), 0);
    }
}

static void log_probs(gw_backend *be, const gw_pick_args *args) {
    gw_cpu_run_rows(be, args->rows, args->vocab_size, log_prob_rows, args);
}

static void log_prob_backward_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    const gw_pick_args *args = job;
    int count = args->vocab_size;
    for (int row = first; row < end; row++) {
        float *logits = args->logits + at(row, count);
        float pull = 0;
        for (int pick = args->first_pick[row]; pick < args->first_pick[row + 1]; pick++) {
            pull += args->log_probs[pick];
        }
        float scale = -pull / exponentiate(logits, logits, count, largest(logits, count), 1);
        for (int i = 0; i < count; i += LANES) {
            store_within(logits + i, load_within(logits + i, count - i) * scale, count - i);
        }
        for (int pick = args->first_pick[row]; pick < args->first_pick[row + 1]; pick++) {
            logits[args->tokens[pick]] += args->log_probs[pick];
        }
    }
}

static void log_probs_backward(gw_backend *be, const gw_pick_args *args) {
    gw_cpu_run_rows(be, args->rows, args->vocab_size, log_prob_backward_rows, args);
}

// Among the tokens whose logit is at least `floor`, the one at which the running sum of weights passes
// `mark`. If rounding leaves the sum short of that, it is `otherwise`.
static int token_at(const float *weights, const float *logits, int count, float floor, double mark,
                    int otherwise) {
    for (int first = 0; first < count; first += LANES) {
        vec part = choose(load_logits(logits + first, count - first) >= floor,
                          load_within(weights + first, count - first), splat(0));
        float sum = sum_of_lanes(part);
        if (mark >= sum) {
            mark -= sum;
            continue;
        }
        for (int i = 0; i < LANES; i++) {
            mark -= part[i];
            if (mark < 0) return first + i;
        }
    }
    return otherwise;
}

static int count_above(const float *logits, int count, float floor) {
    vec above = {0};
    for (int i = 0; i < count; i += LANES) {
        above += choose(load_logits(logits + i, count - i) > floor, splat(1), splat(0));
    }
    return (int)sum_of_lanes(above);
}

// Keeps the k largest so far in heap[k], with the least of them on top.
static float kth_largest(const float *logits, int count, int k, float *heap) {
    for (int i = 0; i < k; i++) heap[i] = -INFINITY;
    for (int i = 0; i < count; i++) {
        if (!(logits[i] > heap[0])) continue;
        int place = 0;
        for (int child = 1; child < k; place = child, child = 2 * child + 1) {
            if (child + 1 < k && heap[child + 1] < heap[child]) child++;
            if (heap[child] >= logits[i]) break;
            heap[place] = heap[child];
        }
        heap[place] = logits[i];
    }
    return heap[0];
}

// A draw from all the tokens that lands in the top k is a fair draw from the top k. It nearly always does, so
// they are only picked out when it does not. `scratch` has room for 2 * vocab_size. Returns the weights' sum.
static float draw_tokens(const gw_pick_args *args, int row, int likeliest, float *scratch) {
    int count = args->vocab_size;
    const float *logits = args->logits + at(row, count);
    float *weights = scratch;
    float total = exponentiate(weights, logits, count, logits[likeliest], 1 / args->temperature);
    float floor = 0;
    double top_total = 0;
    for (int pick = args->first_pick[row]; pick < args->first_pick[row + 1]; pick++) {
        const float *uniforms = args->uniforms + at(pick, 2);
        int token = token_at(weights, logits, count, -INFINITY, (double)uniforms[0] * total, likeliest);
        if (args->top_k > 0 && token != likeliest &&
            count_above(logits, count, logits[token]) >= args->top_k) {
            if (top_total == 0) {
                floor = kth_largest(logits, count, args->top_k, scratch + count);
                for (int i = 0; i < count; i++) top_total += logits[i] >= floor ? weights[i] : 0;
            }
            token = token_at(weights, logits, count, floor, uniforms[1] * top_total, likeliest);
        }
        args->tokens[pick] = token;
    }
    return total;
}

// The first place of `value`, or the last place of all. Places are exact in a float.
static int place_of(const float *logits, int count, float value) {
    vec places = __builtin_convertvector(lane_numbers(), vec), first = splat((float)(count - 1));
    for (int i = 0; i < count; i += LANES, places += LANES)
        first = smaller(first, choose(load_logits(logits + i, count - i) == value, places, splat(INFINITY)));
    return (int)-largest_lane(-first);
}

static void sample_rows(const void *job, int first, int end, gw_worker *worker) {
    const gw_pick_args *args = job;
    int count = args->vocab_size;
    float *scratch = gw_cpu_scratch(worker->backend, &worker->scratch, at(2, count));
    for (int row = first; scratch && row < end; row++) {
        const float *logits = args->logits + at(row, count);
        float top = largest(logits, count);
        int likeliest = place_of(logits, count, top);
        for (int pick = args->first_pick[row]; pick < args->first_pick[row + 1]; pick++) {
            args->tokens[pick] = likeliest;
        }
        float total = args->temperature > 0 ? draw_tokens(args, row, likeliest, scratch) : 0;
        set_log_probs(args, row, top, args->temperature == 1 ? total : 0);
    }
}

static void sample(gw_backend *be, const gw_pick_args *args) {
    gw_cpu_run_rows(be, args->rows, 4 * args->vocab_size, sample_rows, args);
}

#endif
