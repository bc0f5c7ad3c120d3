// Attention for blocks of one query, and the cache that it reads.
//
// One query would leave a tile's lanes idle, so here the lanes hold keys, which are read where they lie.
#ifndef GW_NN_CPU_DECODING_H
#define GW_NN_CPU_DECODING_H

#include "nn/cpu/attention_task.h"

enum {
    DECODE_HEADS = 4,
    CHAINS = 4,  // separate sums of values, so that no addition waits for the one before
    LINE_FLOATS = LINE_BYTES / sizeof(float),
    KEYS_AHEAD = 24,
    USUAL_WIDTH = 64,
};

// Fills t->weights[head_count, key_count]. The cache is in main memory, so meanwhile it fetches the keys that
// come next, and the values.
INLINE void score_keys(const attention_task *t, const float *queries, int head_count, int key_count,
                       int width) {
    gw_key_values memory = memory_of_head(t);
    for (int key = 0; key < key_count; key += LANES) {
        const size_t *offsets = t->key_offsets + key;
        const size_t *later = t->key_offsets + least(key + KEYS_AHEAD, key_count - LANES);
        vec dots[DECODE_HEADS][LANES];
        UNROLLED for (int i = 0; i < LANES; i++) {
            vec sums[DECODE_HEADS] = {0};
            for (int d = 0; d < width; d += LANES) {
                vec part = load_within(memory.keys + offsets[i] + d, width - d);
                UNROLLED for (int head = 0; head < head_count; head++) sums[head] +=
                    load_within(queries + at(head, width) + d, width - d) * part;
                if (d % LINE_FLOATS != 0) continue;
                if (width > LINE_FLOATS) fetch(memory.keys + later[i] + d);
                fetch(memory.values + offsets[i] + d);
            }
            UNROLLED for (int head = 0; head < head_count; head++) dots[head][i] = sums[head];
        }
        UNROLLED for (int head = 0; head < head_count; head++) {
            store(t->weights + at(head, key_count) + key,
                  choose(lane_numbers() < t->block.key_count - key, sums_of_lanes(dots[head]),
                         splat(-INFINITY)));
        }
    }
}

INLINE void mix_values(const attention_task *t, float *outputs, const float *totals, int head_count,
                       int key_count, int width) {
    // Two vectors of each value at a time, if there are registers for their sums.
    const int vectors = width == USUAL_WIDTH && head_count * CHAINS < 2 * REGISTER_ROWS ? 2 : 1;
    const float *values = memory_of_head(t).values;
    const size_t *offsets = t->key_offsets;
    const float *weights = t->weights;
    for (int first = 0; first < width; first += vectors * LANES) {
        vec sums[2][DECODE_HEADS][CHAINS] = {0};
        for (int key = 0; key < t->block.key_count; key += CHAINS) {
            UNROLLED for (int i = 0; i < CHAINS; i++) {
                UNROLLED for (int v = 0, d = first; v < vectors; v++, d += LANES) {
                    vec value = load_within(values + offsets[key + i] + d, width - d);
                    UNROLLED for (int head = 0; head < head_count; head++) sums[v][head][i] +=
                        weights[at(head, key_count) + key + i] * value;
                }
            }
        }
        UNROLLED for (int v = 0, d = first; v < vectors; v++, d += LANES) {
            UNROLLED for (int head = 0; head < head_count; head++) {
                const vec *chains = sums[v][head];
                vec sum = (chains[0] + chains[1]) + (chains[2] + chains[3]);
                store_within(outputs + at(head, width) + d, sum / totals[head], width - d);
            }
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
INLINE void decode_group(const attention_task *t, int width) {
    int end = (t->kv_head + 1) * t->group;
    for (int head = t->kv_head * t->group; head < end; head += DECODE_HEADS) {
        UNROLLED for (int count = 1; count <= DECODE_HEADS; count++) {
            if (count == least(end - head, DECODE_HEADS)) decode_heads(t, head, count, width);
        }
    }
}

static void decode(const attention_task *t) {
    int width = t->args->head_width;
    if (width == USUAL_WIDTH) {
        decode_group(t, USUAL_WIDTH);
    } else if (width == LANES && t->group == 1) {
        decode_heads(t, t->kv_head, 1, LANES);
    } else {
        decode_group(t, width);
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
