// Causal attention over a prefix tree, in f32.
//
// The queries of a block, those of every head that shares a key-value head, go side by
// side in the lanes of a tile, so the softmax runs down columns and no query's result depends on its
// neighbours.
#ifndef GW_NN_CPU_ATTENTION_H
#define GW_NN_CPU_ATTENTION_H

#include "nn/cpu/decoding.h"

// c[rows, vectors * LANES] = a[rows, depth] b[depth, vectors * LANES], for one or two vectors, where a[i, k]
// is a[i * a_stride + k * a_step]. `rows` is rounded up to a multiple of REGISTER_ROWS.
INLINE void band_product(float *c, int c_stride, bool add, const float *a, int a_stride, int a_step,
                         const float *b, int b_stride, int rows, int depth, int vectors) {
    for (int row = 0; row < rows; row += REGISTER_ROWS) {
        vec sums[2][REGISTER_ROWS];
        UNROLLED for (int i = 0; i < REGISTER_ROWS; i++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                sums[v][i] = add ? load(c + at(row + i, c_stride) + at(v, LANES)) : splat(0);
            }
        }
        const float *factors = a + at(row, a_stride);
        for (int k = 0; k < depth; k++, factors += a_step) {
            UNROLLED for (int i = 0; i < REGISTER_ROWS; i++) {
                UNROLLED for (int v = 0; v < vectors; v++) {
                    sums[v][i] += factors[at(i, a_stride)] * load(b + at(k, b_stride) + at(v, LANES));
                }
            }
        }
        UNROLLED for (int i = 0; i < REGISTER_ROWS; i++) {
            UNROLLED for (int v = 0; v < vectors; v++)
                store(c + at(row + i, c_stride) + at(v, LANES), sums[v][i]);
        }
    }
}

// c[rows, TILE] = a b[depth, TILE]
INLINE void tile_product(float *c, const float *a, int a_stride, int a_step, const float *b, int rows,
                         int depth) {
    band_product(c, TILE, false, a, a_stride, a_step, b, TILE, rows, depth, 2);
}

// by_key[key_count, width] += weights[key_count, lanes] by_query[lanes, width]
static void add_to_keys(float *by_key, const float *weights, const float *by_query, int key_count, int lanes,
                        int width) {
    int d = 0;
    for (; d + TILE <= width; d += TILE) {
        band_product(by_key + d, width, true, weights, TILE, 1, by_query + d, width, key_count, lanes, 2);
    }
    if (d < width)
        band_product(by_key + d, width, true, weights, TILE, 1, by_query + d, width, key_count, lanes, 1);
}

static void gather_keys(const attention_task *t) {
    gw_key_values memory = memory_of_head(t);
    const size_t *offsets = t->key_offsets;
    float *keys = t->keys;
    float *values = t->values;
    int width = t->width;
    int count = round_up(t->block.key_count, REGISTER_ROWS);
    for (int d = 0, left = t->args->head_width; d < width; d += LANES, left -= LANES) {
        for (int key = 0; key < count; key++) {
            store(keys + at(key, width) + d, load_within(memory.keys + offsets[key] + d, left));
            store(values + at(key, width) + d, load_within(memory.values + offsets[key] + d, left));
        }
    }
}

// Where each query of a tile starts in a matrix whose rows hold all the heads. Returns how many there are.
static int locate_tile(size_t offsets[TILE], const attention_task *t, int first, int first_row, int stride) {
    int count = least(TILE, t->query_count - first);
    int row = first_row + first / t->group;
    for (int lane = 0, head = first % t->group; lane < count; lane++) {
        offsets[lane] = at(row, stride) + at(t->kv_head * t->group + head, t->args->head_width);
        if (++head == t->group) head = 0, row++;
    }
    return count;
}

static void load_tile(float *rows, float *columns, const attention_task *t, int first, const float *from,
                      int first_row, int stride, float scale) {
    size_t offsets[TILE];
    int count = locate_tile(offsets, t, first, first_row, stride);
    int width = t->width;
    for (int lane = 0; lane < TILE; lane += LANES) {
        for (int d = 0; d < width; d += LANES) {
            int left = t->args->head_width - d;
            vec block[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) {
                block[i] =
                    lane + i < count ? load_within(from + offsets[lane + i] + d, left) * scale : splat(0);
                store(rows + at(lane + i, width) + d, block[i]);
            }
            transpose(block);
            UNROLLED for (int i = 0; i < LANES; i++) store(columns + at(d + i, TILE) + lane, block[i]);
        }
    }
}

// Writes weights^T rows, for weights[key_count, TILE] and rows[key_count, width], scaled lane by lane.
static void store_mixture(float *to, int first_row, int stride, const attention_task *t, int first,
                          const float *weights, const float *rows, int key_count, const vec scales[2]) {
    int head_width = t->args->head_width;
    tile_product(t->sums, rows, 1, t->width, weights, t->width, key_count);
    size_t offsets[TILE];
    int count = locate_tile(offsets, t, first, first_row, stride);
    for (int lane = 0; lane < count; lane += LANES) {
        for (int d = 0; d < head_width; d += LANES) {
            vec block[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) {
                block[i] = load(t->sums + at(d + i, TILE) + lane) * scales[lane / LANES];
            }
            transpose(block);
            UNROLLED for (int i = 0; i < LANES; i++) {
                if (lane + i < count) store_within(to + offsets[lane + i] + d, block[i], head_width - d);
            }
        }
    }
}

// The number of keys that a query sees.
INLINE int keys_seen(const attention_task *t, int query) {
    return t->block.key_count - t->block.query_count + least(query, t->query_count - 1) / t->group + 1;
}

// Fills t->weights with the softmax's numerators and `scales` with one over their sums. Returns the key
// count.
static int weigh_keys(const attention_task *t, int first, vec scales[2]) {
    const gw_attention_args *args = t->args;
    load_tile(t->queries, t->query_columns, t, first, args->qkv, t->block.query_row, qkv_width(args),
              query_scale(args));
    int key_count = keys_seen(t, first + TILE - 1);
    tile_product(t->weights, t->keys, t->width, 1, t->query_columns, key_count, args->head_width);
    float *weights = t->weights;
    int seen_by_all = keys_seen(t, first);
    for (int key = seen_by_all; key < key_count; key++) {
        int blind_lanes = (key - seen_by_all + 1) * t->group - first % t->group;
        for (int lane = 0; lane < TILE; lane += LANES) {
            float *scores = weights + at(key, TILE) + lane;
            store(scores, choose(lane_numbers() < blind_lanes - lane, splat(-INFINITY), load(scores)));
        }
    }
    vec top[2] = {splat(-INFINITY), splat(-INFINITY)};
    vec total[2] = {0};
    for (int key = 0; key < key_count; key++) {
        UNROLLED for (int i = 0; i < 2; i++) top[i] = larger(top[i], load(weights + at(2 * key + i, LANES)));
    }
    for (int key = 0; key < key_count; key++) {
        UNROLLED for (int i = 0; i < 2; i++) {
            vec weight = exponential(load(weights + at(2 * key + i, LANES)) - top[i]);
            store(weights + at(2 * key + i, LANES), weight);
            total[i] += weight;
        }
    }
    for (int i = 0; i < 2; i++) scales[i] = 1 / total[i];
    return key_count;
}

static void attend(const attention_task *t) {
    const gw_attention_args *args = t->args;
    if (t->hand * TILE < t->query_count) gather_keys(t);
    for (int first = t->hand * TILE; first < t->query_count; first += t->hand_count * TILE) {
        vec scales[2];
        int key_count = weigh_keys(t, first, scales);
        store_mixture(args->output, t->block.output_row, args->head_count * args->head_width, t, first,
                      t->weights, t->values, key_count, scales);
    }
}

static void attention(gw_backend *be, const gw_attention_args *args) {
    run_attention(be, (attention_job){.args = args,
                                      .kernel = args->decoding ? decode : attend,
                                      .can_deal_tiles = !args->decoding});
}

// Turns the weights into probabilities, and their gradients into those of the scores.
static void softmax_backward(float *weights, float *d_weights, int key_count, const vec scales[2]) {
    vec means[2] = {0};
    for (int key = 0; key < key_count; key++) {
        UNROLLED for (int i = 0; i < 2; i++) {
            size_t place = at(2 * key + i, LANES);
            vec probability = load(weights + place) * scales[i];
            store(weights + place, probability);
            means[i] += probability * load(d_weights + place);
        }
    }
    for (int key = 0; key < key_count; key++) {
        UNROLLED for (int i = 0; i < 2; i++) {
            size_t place = at(2 * key + i, LANES);
            store(d_weights + place, load(weights + place) * (load(d_weights + place) - means[i]));
        }
    }
    size_t padding = at(round_up(key_count, REGISTER_ROWS) - key_count, TILE) * sizeof(float);
    memset(weights + at(key_count, TILE), 0, padding);
    memset(d_weights + at(key_count, TILE), 0, padding);
}

static void tile_backward(const attention_task *t, int first) {
    const gw_attention_args *args = t->args;
    vec scales[2];
    int key_count = weigh_keys(t, first, scales);
    load_tile(t->d_outputs, t->d_output_columns, t, first, args->output, t->block.output_row,
              args->head_count * args->head_width, 1);
    tile_product(t->d_weights, t->values, t->width, 1, t->d_output_columns, key_count, args->head_width);
    softmax_backward(t->weights, t->d_weights, key_count, scales);
    scales[0] = scales[1] = splat(query_scale(args));
    store_mixture(args->d_qkv, t->block.query_row, qkv_width(args), t, first, t->d_weights, t->keys,
                  key_count, scales);
    int lanes = least(TILE, t->query_count - first);
    add_to_keys(t->d_keys, t->d_weights, t->queries, key_count, lanes, t->width);
    add_to_keys(t->d_values, t->weights, t->d_outputs, key_count, lanes, t->width);
}

INLINE float *owed_by(float *owed, const gw_attention_args *args, const gw_attention_block *block,
                      int kv_head) {
    return owed +
           (at(kv_head, args->inherited_count) + (size_t)block->inherited_before) * at(2, args->head_width);
}

INLINE float *d_key_of(const gw_attention_args *args, int slot, int kv_head) {
    return args->d_qkv + at(slot, qkv_width(args)) + at(args->head_count + kv_head, args->head_width);
}

// A block writes the gradients of its own keys and values. Those of inherited ones wait for pay_inherited.
static void attend_backward(const attention_task *task) {
    attention_task t = *task;
    const gw_attention_args *args = t.args;
    gather_keys(&t);
    memset(t.d_keys, 0, 2 * (size_t)(t.d_values - t.d_keys) * sizeof(float));
    for (int first = 0; first < t.query_count; first += TILE) tile_backward(task, first);

    int width = args->head_width;
    gw_span own = args->spans[t.block.first_span + t.block.span_count - 1];
    int inherited = t.block.key_count - own.count;
    float *owed = owed_by(t.owed, args, &t.block, t.kv_head);
    for (int key = 0; key < inherited; key++) {
        copy_row(owed + at(2 * key, width), t.d_keys + at(key, t.width), width);
        copy_row(owed + at(2 * key + 1, width), t.d_values + at(key, t.width), width);
    }
    float *d_key = d_key_of(args, own.first, t.kv_head);
    int to_value = args->kv_head_count * width;
    int stride = qkv_width(args);
    for (int i = 0; i < own.count; i++) {
        copy_row(d_key + at(i, stride), t.d_keys + at(inherited + i, t.width), width);
        copy_row(d_key + at(i, stride) + to_value, t.d_values + at(inherited + i, t.width), width);
    }
    for (int row = own.first; row < own.first + own.count - t.block.query_count; row++) {
        memset(args->d_qkv + at(row, stride) + at(t.kv_head * t.group, width), 0,
               at(t.group, width) * sizeof(float));
    }
}

static void pay_inherited(const void *job, int kv_head, gw_worker *worker) {
    (void)worker;
    const attention_job *plan = job;
    const gw_attention_args args = *plan->args;
    int width = args.head_width;
    for (const gw_attention_block *block = args.blocks; block < args.blocks + args.block_count; block++) {
        const float *owed = owed_by(plan->owed, &args, block, kv_head);
        for (int i = 0; i < block->span_count - 1; i++) {
            gw_span span = args.spans[block->first_span + i];
            for (int slot = span.first; slot < span.first + span.count; slot++, owed += at(2, width)) {
                float *d_key = d_key_of(&args, slot, kv_head);
                add_row(d_key, owed, width);
                add_row(d_key + at(args.kv_head_count, width), owed + width, width);
            }
        }
    }
}

static void attention_backward(gw_backend *be, const gw_attention_args *args) {
    size_t owed_floats = at(args->inherited_count, 2 * args->kv_head_count * args->head_width);
    attention_job plan = {.args = args,
                          .kernel = attend_backward,
                          .owed = gw_cpu_scratch(be, &gw_cpu_of(be)->partials, owed_floats)};
    if (!plan.owed) return;
    run_attention(be, plan);
    gw_cpu_run(be, args->kv_head_count, pay_inherited, &plan);
}

#endif
