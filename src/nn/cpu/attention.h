// Causal attention over a prefix tree, in f32.
//
// A task takes one block and one key-value head. Its queries, those of every head in the group, go side by
// side in the lanes of a tile, so the softmax runs down columns and no query's result depends on its
// neighbours.
#ifndef GW_NN_CPU_ATTENTION_H
#define GW_NN_CPU_ATTENTION_H

#include "nn/cpu/vector.h"

enum { TILE = 2 * LANES };

// c[rows, TILE] = a[rows, depth] b[depth, TILE], where a[i, k] is a[i * a_stride + k * a_step]. `rows` is
// rounded up to a multiple of REGISTER_ROWS.
INLINE void tile_product(float *c, int c_stride, bool add, const float *a, int a_stride, int a_step,
                         const float *b, int b_stride, int rows, int depth) {
    for (int row = 0; row < rows; row += REGISTER_ROWS) {
        vec left[REGISTER_ROWS];
        vec right[REGISTER_ROWS];
        UNROLLED for (int i = 0; i < REGISTER_ROWS; i++) {
            left[i] = add ? load(c + at(row + i, c_stride)) : splat(0);
            right[i] = add ? load(c + at(row + i, c_stride) + LANES) : splat(0);
        }
        const float *factors = a + at(row, a_stride);
        for (int k = 0; k < depth; k++, factors += a_step) {
            vec b_left = load(b + at(k, b_stride));
            vec b_right = load(b + at(k, b_stride) + LANES);
            UNROLLED for (int i = 0; i < REGISTER_ROWS; i++) {
                left[i] += factors[at(i, a_stride)] * b_left;
                right[i] += factors[at(i, a_stride)] * b_right;
            }
        }
        UNROLLED for (int i = 0; i < REGISTER_ROWS; i++) {
            store(c + at(row + i, c_stride), left[i]);
            store(c + at(row + i, c_stride) + LANES, right[i]);
        }
    }
}

INLINE int qkv_width(const gw_attention_args *args) {
    return (args->head_count + 2 * args->kv_head_count) * args->head_width;
}

INLINE float query_scale(const gw_attention_args *args) {
    return 1 / sqrtf((float)args->head_width);
}

// One task's dense copies. A head is padded with zeros to `width`.
typedef struct attention_task {
    const gw_attention_args *args;
    gw_attention_block block;
    int kv_head, group, width;
    int query_count;                                 // over the heads of the group
    int32_t *slots;                                  // [keys]
    float *keys, *values, *d_keys, *d_values;        // [keys, width]
    float *weights, *d_weights;                      // [keys, TILE]
    float *queries, *d_outputs;                      // [TILE, width]
    float *query_columns, *d_output_columns, *sums;  // [width, TILE]
} attention_task;

static void list_slots(const attention_task *t) {
    int key = 0;
    for (const gw_span *span = t->args->spans + t->block.first_span; key < t->block.key_count; span++) {
        int count = least(span->count, t->block.key_count - key);
        for (int i = 0; i < count; i++) t->slots[key + i] = span->first + i;
        key += count;
    }
    for (; key % LANES != 0; key++) t->slots[key] = t->slots[0];
}

static bool begin_task(attention_task *t, const gw_attention_args *args, int task, gw_worker *worker) {
    *t = (attention_task){.args = args,
                          .block = args->blocks[task / args->kv_head_count],
                          .kv_head = task % args->kv_head_count,
                          .group = args->head_count / args->kv_head_count,
                          .width = round_up(args->head_width, TILE)};
    t->query_count = t->block.query_count * t->group;
    int keys = round_up(t->block.key_count, LANES);
    size_t by_key = at(keys, t->width);
    size_t by_tile = at(TILE, t->width);
    float *scratch =
        gw_cpu_scratch(worker->backend, &worker->scratch, 4 * by_key + 5 * by_tile + at(keys, 2 * TILE + 1));
    if (!scratch) return false;
    t->slots = (int32_t *)scratch;
    t->weights = scratch + keys;
    t->d_weights = t->weights + at(keys, TILE);
    t->queries = t->d_weights + at(keys, TILE);
    t->d_outputs = t->queries + by_tile;
    t->query_columns = t->d_outputs + by_tile;
    t->d_output_columns = t->query_columns + by_tile;
    t->sums = t->d_output_columns + by_tile;
    t->keys = t->sums + by_tile;
    t->values = t->keys + by_key;
    t->d_keys = t->values + by_key;
    t->d_values = t->d_keys + by_key;
    list_slots(t);
    return true;
}

static void gather_keys(const attention_task *t) {
    gw_key_values memory = t->args->memory;
    int head_width = t->args->head_width;
    int width = t->width;
    for (int key = 0; key < round_up(t->block.key_count, REGISTER_ROWS); key++) {
        size_t from = (size_t)t->slots[key] * memory.slot_stride + (size_t)t->kv_head * memory.head_stride;
        for (int i = 0; i < width; i += LANES) {
            store(t->keys + at(key, width) + i, load_within(memory.keys + from + i, head_width - i));
            store(t->values + at(key, width) + i, load_within(memory.values + from + i, head_width - i));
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
    tile_product(t->sums, TILE, false, rows, 1, t->width, weights, TILE, round_up(head_width, LANES),
                 key_count);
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
    tile_product(t->weights, TILE, false, t->keys, t->width, 1, t->query_columns, TILE, key_count,
                 args->head_width);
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

// With few blocks, the tiles of each are dealt out to several tasks.
typedef struct attention_job {
    const gw_attention_args *args;
    int hands;
} attention_job;

static void attend(const void *job, int task, gw_worker *worker) {
    const attention_job *plan = job;
    const gw_attention_args *args = plan->args;
    attention_task t;
    if (!begin_task(&t, args, task / plan->hands, worker)) return;
    int first = task % plan->hands * TILE;
    if (first < t.query_count) gather_keys(&t);
    for (; first < t.query_count; first += plan->hands * TILE) {
        vec scales[2];
        int key_count = weigh_keys(&t, first, scales);
        store_mixture(args->output, t.block.output_row, args->head_count * args->head_width, &t, first,
                      t.weights, t.values, key_count, scales);
    }
}

// One query would leave a tile's lanes idle, so decoding reads keys where they lie and puts them in the
// lanes. It takes a few heads of the group at a time, with their weights as [DECODE_HEADS, key_count].
enum { DECODE_HEADS = 4, LINE_FLOATS = 16 };

INLINE void prefetch_slots(const float *memory, const int32_t *slots, size_t slot_stride, int width) {
    for (int i = 0; i < LANES; i++) {
        for (int d = 0; d < width; d += LINE_FLOATS)
            __builtin_prefetch(memory + (size_t)slots[i] * slot_stride + d, 0, 2);
    }
}

INLINE void decode_scores(const attention_task *t, gw_key_values memory, const float *queries, int head_count,
                          int key_count) {
    int width = t->args->head_width;
    for (int key = 0; key < key_count; key += LANES) {
        const int32_t *slots = t->slots + key;
        if (key + 2 * LANES < key_count)
            prefetch_slots(memory.keys, slots + 2 * LANES, memory.slot_stride, width);
        prefetch_slots(memory.values, slots, memory.slot_stride, width);
        for (int head = 0; head < head_count; head++) {
            vec dots[LANES] = {0};
            for (int d = 0; d < width; d += LANES) {
                vec part = load_within(queries + at(head, width) + d, width - d);
                UNROLLED for (int i = 0; i < LANES; i++) {
                    dots[i] += part * load_within(memory.keys + (size_t)slots[i] * memory.slot_stride + d,
                                                  width - d);
                }
            }
            store(t->weights + at(head, key_count) + key,
                  choose(lane_numbers() < t->block.key_count - key, sums_of_lanes(dots), splat(-INFINITY)));
        }
    }
}

static void decode_heads(const attention_task *t, const float *queries, float *outputs, int head_count) {
    gw_key_values memory = t->args->memory;
    memory.keys += (size_t)t->kv_head * memory.head_stride;
    memory.values += (size_t)t->kv_head * memory.head_stride;
    int width = t->args->head_width;
    int key_count = round_up(t->block.key_count, LANES);
    decode_scores(t, memory, queries, head_count, key_count);
    const float *weights[DECODE_HEADS];
    float totals[DECODE_HEADS];
    for (int head = 0; head < DECODE_HEADS; head++) {
        float *row = t->weights + at(least(head, head_count - 1), key_count);  // spare heads repeat the last
        weights[head] = row;
        totals[head] = head < head_count
                           ? exponentiate(row, row, key_count, largest(row, key_count), query_scale(t->args))
                           : 1;
    }
    for (int d = 0; d < width; d += TILE) {
        vec left[DECODE_HEADS] = {0};
        vec right[DECODE_HEADS] = {0};
        for (int key = 0; key < t->block.key_count; key++) {
            const float *value = memory.values + (size_t)t->slots[key] * memory.slot_stride + d;
            vec value_left = load_within(value, width - d);
            vec value_right = load_within(value + LANES, width - d - LANES);
            UNROLLED for (int head = 0; head < DECODE_HEADS; head++) {
                left[head] += weights[head][key] * value_left;
                right[head] += weights[head][key] * value_right;
            }
        }
        UNROLLED for (int head = 0; head < DECODE_HEADS; head++) {
            if (head >= head_count) continue;
            store_within(outputs + at(head, width) + d, left[head] / totals[head], width - d);
            store_within(outputs + at(head, width) + d + LANES, right[head] / totals[head],
                         width - d - LANES);
        }
    }
}

// Tasks go head by head, so that keys which blocks share are still in the processor's cache.
static void decode(const void *job, int first, int end, gw_worker *worker) {
    const gw_attention_args *args = job;
    for (int i = first; i < end; i++) {
        attention_task t;
        if (!begin_task(&t, args, i % args->block_count * args->kv_head_count + i / args->block_count,
                        worker))
            return;
        for (int done = 0; done < t.group; done += DECODE_HEADS) {
            int head = t.kv_head * t.group + done;
            decode_heads(&t, args->qkv + at(t.block.query_row, qkv_width(args)) + at(head, args->head_width),
                         args->output + at(t.block.output_row * args->head_count + head, args->head_width),
                         least(DECODE_HEADS, t.group - done));
        }
    }
}

static void attention(gw_backend *be, const gw_attention_args *args) {
    int task_count = args->block_count * args->kv_head_count;
    if (args->decoding) {
        int keys_per_block = args->inherited_count / args->block_count + 1;
        int work = least(keys_per_block, 1024) * args->head_width * args->head_count / args->kv_head_count;
        gw_cpu_run_rows(be, task_count, pieces(work, 4), decode, args);
        return;
    }
    int threads = gw_cpu_of(be)->thread_count;
    attention_job plan = {args, task_count < 4 * threads ? threads : 1};
    gw_cpu_run(be, task_count * plan.hands, attend, &plan);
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
    tile_product(t->d_weights, TILE, false, t->values, t->width, 1, t->d_output_columns, TILE, key_count,
                 args->head_width);
    softmax_backward(t->weights, t->d_weights, key_count, scales);
    scales[0] = scales[1] = splat(query_scale(args));
    store_mixture(args->d_qkv, t->block.query_row, qkv_width(args), t, first, t->d_weights, t->keys,
                  key_count, scales);
    int lanes = least(TILE, t->query_count - first);
    for (int d = 0; d < t->width; d += TILE) {
        tile_product(t->d_keys + d, t->width, true, t->d_weights, TILE, 1, t->queries + d, t->width,
                     key_count, lanes);
        tile_product(t->d_values + d, t->width, true, t->weights, TILE, 1, t->d_outputs + d, t->width,
                     key_count, lanes);
    }
}

typedef struct attention_backward_job {
    const gw_attention_args *args;
    float *inherited;  // [kv_head_count, inherited_count, 2, head_width] gradients owed to earlier blocks
} attention_backward_job;

INLINE float *owed_by(const attention_backward_job *plan, const gw_attention_block *block, int kv_head) {
    const gw_attention_args *args = plan->args;
    return plan->inherited +
           (at(kv_head, args->inherited_count) + (size_t)block->inherited_before) * at(2, args->head_width);
}

INLINE float *d_key_of(const gw_attention_args *args, int slot, int kv_head) {
    return args->d_qkv + at(slot, qkv_width(args)) + at(args->head_count + kv_head, args->head_width);
}

static void attend_backward(const void *job, int task, gw_worker *worker) {
    const gw_attention_args *args = ((const attention_backward_job *)job)->args;
    attention_task t;
    if (!begin_task(&t, args, task, worker)) return;
    gather_keys(&t);
    memset(t.d_keys, 0, 2 * (size_t)(t.d_values - t.d_keys) * sizeof(float));
    for (int first = 0; first < t.query_count; first += TILE) tile_backward(&t, first);

    int width = args->head_width;
    gw_span own = args->spans[t.block.first_span + t.block.span_count - 1];
    float *owed = owed_by(job, &t.block, t.kv_head);
    for (int key = 0; key < t.block.key_count; key++) {
        bool inherited = key < t.block.key_count - own.count;
        float *d_key = inherited ? owed + at(key, 2 * width) : d_key_of(args, t.slots[key], t.kv_head);
        copy_row(d_key, t.d_keys + at(key, t.width), width);
        copy_row(d_key + (inherited ? width : args->kv_head_count * width), t.d_values + at(key, t.width),
                 width);
    }
    for (int row = own.first; row < own.first + own.count - t.block.query_count; row++) {
        memset(args->d_qkv + at(row, qkv_width(args)) + at(t.kv_head * t.group, width), 0,
               at(t.group, width) * sizeof(float));
    }
}

static void pay_inherited(const void *job, int kv_head, gw_worker *worker) {
    (void)worker;
    const gw_attention_args *args = ((const attention_backward_job *)job)->args;
    int width = args->head_width;
    for (const gw_attention_block *block = args->blocks; block < args->blocks + args->block_count; block++) {
        const float *owed = owed_by(job, block, kv_head);
        for (int i = 0; i < block->span_count - 1; i++) {
            gw_span span = args->spans[block->first_span + i];
            for (int slot = span.first; slot < span.first + span.count; slot++, owed += at(2, width)) {
                float *d_key = d_key_of(args, slot, kv_head);
                add_row(d_key, owed, width);
                add_row(d_key + at(args->kv_head_count, width), owed + width, width);
            }
        }
    }
}

static void attention_backward(gw_backend *be, const gw_attention_args *args) {
    size_t owed_floats = at(args->inherited_count, 2 * args->kv_head_count * args->head_width);
    attention_backward_job plan = {args, gw_cpu_scratch(be, &gw_cpu_of(be)->partials, owed_floats)};
    if (!plan.inherited) return;
    gw_cpu_run(be, args->block_count * args->kv_head_count, attend_backward, &plan);
    gw_cpu_run(be, args->kv_head_count, pay_inherited, &plan);
}

static void remember_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    gw_attention_args args = *(const gw_attention_args *)job;
    for (int row = first; row < end; row++) {
        for (int head = 0; head < args.kv_head_count; head++) {
            const float *key =
                args.qkv + at(row, qkv_width(&args)) + at(args.head_count + head, args.head_width);
            size_t to =
                (size_t)args.slots[row] * args.memory.slot_stride + (size_t)head * args.memory.head_stride;
            copy_row(args.memory.keys + to, key, args.head_width);
            copy_row(args.memory.values + to, key + at(args.kv_head_count, args.head_width), args.head_width);
        }
    }
}

static void remember(gw_backend *be, const gw_attention_args *args) {
    gw_cpu_run_rows(be, args->rows, 2 * args->kv_head_count * args->head_width, remember_rows, args);
}

#endif
