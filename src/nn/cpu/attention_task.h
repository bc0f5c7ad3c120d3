// How attention is cut into tasks, and what a task works with.
#ifndef GW_NN_CPU_ATTENTION_TASK_H
#define GW_NN_CPU_ATTENTION_TASK_H

#include "nn/cpu/vector.h"

enum { TILE = 2 * LANES };

INLINE int qkv_width(const gw_attention_args *args) {
    return (args->head_count + 2 * args->kv_head_count) * args->head_width;
}

INLINE float query_scale(const gw_attention_args *args) {
    return 1 / sqrtf((float)args->head_width);
}

// One block and one key-value head, with room for dense copies. A head is padded with zeros to `width`.
typedef struct attention_task {
    const gw_attention_args *args;
    gw_attention_block block;
    int kv_head, group, width;
    int query_count;       // over the heads of the group
    int hand, hand_count;  // this task has every hand_count-th tile of queries
    float *owed;           // [kv_head_count, inherited_count, 2, head_width] gradients for earlier blocks

    size_t *key_offsets;                             // [keys] from the head's first slot
    float *keys, *values, *d_keys, *d_values;        // [keys, width]
    float *weights, *d_weights;                      // [keys, TILE]
    float *queries, *d_outputs;                      // [TILE, width]
    float *query_columns, *d_output_columns, *sums;  // [width, TILE]
} attention_task;

static bool take_scratch(attention_task *t, gw_worker *worker) {
    int keys = round_up(t->block.key_count, LANES);
    size_t offset_floats = at(keys, sizeof(size_t) / sizeof(float));
    size_t by_key = at(keys, t->width);
    size_t by_tile = at(TILE, t->width);
    float *scratch = gw_cpu_scratch(worker->backend, &worker->scratch,
                                    offset_floats + 4 * by_key + 5 * by_tile + at(keys, 2 * TILE));
    if (!scratch) return false;
    t->key_offsets = worker->scratch.data;
    t->weights = scratch + offset_floats;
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
    return true;
}

// The list is padded to whole vectors with the first key.
static void locate_keys(const attention_task *t) {
    size_t *offsets = t->key_offsets;
    size_t stride = t->args->memory.slot_stride;
    int key = 0;
    for (const gw_span *span = t->args->spans + t->block.first_span; key < t->block.key_count; span++) {
        size_t offset = (size_t)span->first * stride;
        for (int end = least(key + span->count, t->block.key_count); key < end; key++, offset += stride) {
            offsets[key] = offset;
        }
    }
    for (; key % LANES != 0; key++) offsets[key] = offsets[0];
}

INLINE gw_key_values memory_of_head(const attention_task *t) {
    gw_key_values memory = t->args->memory;
    memory.keys += (size_t)t->kv_head * memory.head_stride;
    memory.values += (size_t)t->kv_head * memory.head_stride;
    return memory;
}

typedef struct attention_job {
    const gw_attention_args *args;
    void (*kernel)(const attention_task *t);
    bool can_deal_tiles;
    float *owed;
    int head_parts, hand_count;
} attention_job;

static void run_attention_task(const void *job, int task, gw_worker *worker) {
    const attention_job *plan = job;
    const gw_attention_args *args = plan->args;
    int part = task / plan->hand_count;
    attention_task t = {.args = args,
                        .block = args->blocks[part / plan->head_parts],
                        .group = args->head_count / args->kv_head_count,
                        .width = round_up(args->head_width, LANES),
                        .hand = task % plan->hand_count,
                        .hand_count = plan->hand_count,
                        .owed = plan->owed};
    t.query_count = t.block.query_count * t.group;
    if (!take_scratch(&t, worker)) return;
    locate_keys(&t);
    for (t.kv_head = part % plan->head_parts; t.kv_head < args->kv_head_count;
         t.kv_head += plan->head_parts) {
        plan->kernel(&t);
    }
}

// A thread takes a whole block, whose heads lie side by side in memory. With too few blocks to go round it
// takes one head of a block, or some of that head's tiles. None of this changes a sum.
static void run_attention(gw_backend *be, attention_job plan) {
    int threads = gw_cpu_of(be)->thread_count;
    int enough = threads == 1 ? 1 : 6 * threads;
    plan.head_parts = plan.args->block_count < enough ? plan.args->kv_head_count : 1;
    int part_count = plan.args->block_count * plan.head_parts;
    plan.hand_count = plan.can_deal_tiles && part_count < enough ? threads : 1;
    gw_cpu_run(be, part_count * plan.hand_count, run_attention_task, &plan);
}

#endif
