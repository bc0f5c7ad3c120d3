// Attention for blocks of one query, and the cache that it reads.
//
// One query would leave a tile's lanes idle, so here the lanes hold keys, which are read where they lie.
#ifndef GW_NN_CPU_DECODING_H
#define GW_NN_CPU_DECODING_H

#include "nn/cpu/attention_task.h"

enum { DECODE_HEADS = 4, LINE_FLOATS = 16 };

// Fills t->weights[head_count, key_count], and fetches the values towards the processor meanwhile.
INLINE void score_keys(const attention_task *t, const float *queries, int head_count, int key_count,
                       int width) {
    gw_key_values memory = memory_of_head(t);
    for (int key = 0; key < key_count; key += LANES) {
        const size_t *offsets = t->key_offsets + key;
        for (int head = 0; head < head_count; head++) {
            vec dots[LANES] = {0};
            for (int d = 0; d < width; d += LANES) {
                vec part = load_within(queries + at(head, width) + d, width - d);
                UNROLLED for (int i = 0; i < LANES; i++) {
                    dots[i] += part * load_within(memory.keys + offsets[i] + d, width - d);
                    if (head == 0 && d % LINE_FLOATS == 0) __builtin_prefetch(memory.values + offsets[i] + d);
                }
            }
            store(t->weights + at(head, key_count) + key,
                  choose(lane_numbers() < t->block.key_count - key, sums_of_lanes(dots), splat(-INFINITY)));
        }
    }
}

INLINE void mix_values(const attention_task *t, float *outputs, const float *totals, int head_count,
                       int key_count, int width) {
    enum { CHAINS = 4 };  // separate sums, so that no addition waits for the one before
    const float *values = memory_of_head(t).values;
    const size_t *offsets = t->key_offsets;
    const float *weights = t->weights;
    for (int d = 0; d < width; d += LANES) {
        vec sums[DECODE_HEADS][CHAINS] = {0};
        for (int key = 0; key < t->block.key_count; key += CHAINS) {
            UNROLLED for (int i = 0; i < CHAINS; i++) {
                vec value = load_within(values + offsets[key + i] + d, width - d);
                UNROLLED for (int head = 0; head < head_count; head++) {
                    sums[head][i] += weights[at(head, key_count) + key + i] * value;
                }
            }
        }
        UNROLLED for (int head = 0; head < head_count; head++) {
            vec sum = (sums[head][0] + sums[head][1]) + (sums[head][2] + sums[head][3]);
            store_within(outputs + at(head, width) + d, sum / totals[head], width - d);
        }
    }
}

INLINE void decode_heads(const attention_task *t, int first_head, int head_count, int width) {
    const gw_attention_args *args = t->args;
    int key_count = round_up(t->block.key_count, LANES);
    score_keys(t, args->qkv + at(t->block.query_row, qkv_width(args)) + at(first_head, width), head_count,
               key_count, width);
    float totals[DECODE_HEADS];
    for (int head = 0; head < head_count; head++) {
        float *weights = t->weights + at(head, key_count);
        totals[head] =
            exponentiate(weights, weights, key_count, largest(weights, key_count), query_scale(args));
    }
    mix_values(t, args->output + at(t->block.output_row * args->head_count + first_head, width), totals,
               head_count, key_count, width);
}

// The heads of a group go a few at a time. Constant sizes let the compiler keep their sums in registers.
static void decode(const attention_task *t) {
    int width = t->args->head_width;
    int end = (t->kv_head + 1) * t->group;
    for (int head = t->kv_head * t->group; head < end; head += DECODE_HEADS) {
        if (end - head >= DECODE_HEADS) {
            decode_heads(t, head, DECODE_HEADS, width);
        } else if (end - head == 3) {
            decode_heads(t, head, 3, width);
        } else if (end - head == 2) {
            decode_heads(t, head, 2, width);
        } else if (width == LANES) {
            decode_heads(t, head, 1, LANES);
        } else {
            decode_heads(t, head, 1, width);
        }
    }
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
