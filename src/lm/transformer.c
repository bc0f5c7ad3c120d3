#include "lm/transformer.h"

#include <stdlib.h>

#include "base/least.h"
#include "base/random.h"

enum { LOGIT_FLOATS = 8 << 20 };  // about as many logits as are worked on at once

// The backward pass puts the gradients of normed, mixed, mlp_normed, gate_up and activated in their place.
// All layers share normed, mlp_normed and activated, which cost little to work out again.
typedef struct activations {
    float *input, *normed;   // [rows, width]
    float *projected, *qkv;  // before and after the heads' norms, if any; qkv is then rotated
    // In the last layer, these have only the output rows.
    float *mixed;                         // [rows, head_count * head_width]
    float *middle, *mlp_normed, *output;  // [rows, width]
    float *gate_up, *activated;           // [rows, 2 * mlp_width], [rows, mlp_width]
    float *low_rank[GW_LINEAR_COUNT];
} activations;

enum { TOKENS, POSITIONS, SLOTS, OUTPUT_ROWS, BLOCKS, LAST_BLOCKS, SPANS, INDEX_COUNT };

struct gw_lm_transformer {
    gw_lm *model;
    gw_backend *be;
    const gw_lm_shape *shape;
    gw_projection projections[GW_PROJECTION_COUNT];
    int query_width, qkv_width, logit_rows;

    gw_lm_run run;
    gw_lm_values *weights, *adapter;
    gw_lm_batch batch;  // only its counts: the arrays are in `indexes`
    int most_queries;
    gw_buffer indexes[INDEX_COUNT], memory;
    size_t used_floats;
    activations *layers;  // [layer_count]
    int sharing_count;    // the first layers, which work in the same memory
    float *hidden, *logits;
    bool has_room_for_logits, holds_all_logits;
    float *d_residual, *d_outputs, *d_qkv, *d_low_rank, *dropped;
};

size_t gw_lm_cache_slot_bytes(const gw_lm_shape *shape) {
    return 2 * sizeof(float) * (size_t)shape->layer_count *
           (size_t)(shape->kv_head_count * shape->head_width);
}

gw_lm_transformer *gw_lm_transformer_create(gw_lm *model, gw_error *err) {
    gw_lm_transformer *t = gw_alloc(1, sizeof *t, err);
    if (!t) return NULL;
    const gw_lm_shape *shape = &model->config.shape;
    int tile = model->backend->row_tile;
    *t = (gw_lm_transformer){.model = model,
                             .be = model->backend,
                             .shape = shape,
                             .query_width = shape->head_count * shape->head_width,
                             .qkv_width = (shape->head_count + 2 * shape->kv_head_count) * shape->head_width,
                             .logit_rows = (LOGIT_FLOATS / shape->vocab_size / tile + 1) * tile,
                             .layers = gw_alloc((size_t)shape->layer_count, sizeof *t->layers, err)};
    gw_lm_projections(t->projections, shape);
    if (t->layers) return t;
    free(t);
    return NULL;
}

void gw_lm_transformer_free(gw_lm_transformer *t) {
    if (!t) return;
    for (int i = 0; i < INDEX_COUNT; i++) gw_buffer_free(t->be, &t->indexes[i]);
    gw_buffer_free(t->be, &t->memory);
    free(t->layers);
    free(t);
}

static bool is_last(const gw_lm_transformer *t, int layer) {
    return layer == t->shape->layer_count - 1;
}

static int rows_after_attention(const gw_lm_transformer *t, int layer) {
    return is_last(t, layer) ? t->batch.output_count : t->batch.row_count;
}

// NULL once the memory has run out, which used_floats then shows.
static float *take(gw_lm_transformer *t, int rows, int width) {
    size_t first = t->used_floats;
    t->used_floats += ((size_t)rows * (size_t)width + 15) / 16 * 16;
    return t->memory.data && t->used_floats * sizeof(float) <= t->memory.bytes
               ? (float *)t->memory.data + first
               : NULL;
}

static float *take_low_rank(gw_lm_transformer *t) {
    return take(t, t->batch.row_count, GW_MAX_PARTS * t->model->adapter.rank);
}

// `a` has the input, and what all layers share.
static activations take_layer(gw_lm_transformer *t, activations a, int later_rows) {
    int rows = t->batch.row_count;
    int width = t->shape->width;
    a.qkv = take(t, rows, t->qkv_width);
    a.projected = t->run.keep && t->model->config.has_head_norms ? take(t, rows, t->qkv_width) : a.qkv;
    a.mixed = take(t, later_rows, t->query_width);
    a.middle = t->run.keep ? take(t, later_rows, width) : a.input;
    a.output = t->run.keep ? take(t, later_rows, width) : a.input;
    a.gate_up = take(t, later_rows, 2 * t->shape->mlp_width);
    for (int i = 0; i < GW_LINEAR_COUNT; i++) a.low_rank[i] = take_low_rank(t);
    return a;
}

// Without a backward pass to come, all the layers work in the same memory. With one, as few do as the limit
// on memory allows: they keep only their inputs, and are run again on the way back, up to their last product.
static void take_layers(gw_lm_transformer *t, size_t activation_bytes) {
    int count = t->shape->layer_count, rows = t->batch.row_count, width = t->shape->width;
    activations a = {.input = take(t, rows, width)};
    a.normed = take(t, rows, width);
    a.mlp_normed = t->run.keep ? take(t, rows, width) : a.normed;
    a.activated = take(t, rows, t->shape->mlp_width);
    size_t shared_floats = t->used_floats;
    t->layers[0] = take_layer(t, a, rows_after_attention(t, 0));
    size_t room = activation_bytes / ((t->used_floats - shared_floats) * sizeof(float));
    t->sharing_count = room >= (size_t)count ? 1 : gw_least(count - (int)room + 1, count - 1);
    if (!t->run.keep) t->sharing_count = count;
    for (int i = 1; i < count; i++) {
        a.input = t->layers[i - 1].output;
        if (i >= t->sharing_count) {
            t->layers[i] = take_layer(t, a, rows_after_attention(t, i));
            continue;
        }
        t->layers[i] = t->layers[0];
        t->layers[i].input = a.input;
        if (!t->run.keep) continue;
        t->layers[i].output = take(t, rows, width);
        t->layers[i].low_rank[GW_DOWN] = take_low_rank(t);
    }
}

static void take_all(gw_lm_transformer *t, size_t activation_bytes) {
    const gw_lm_shape *shape = t->shape;
    int rows = t->batch.row_count;
    int outputs = t->batch.output_count;
    t->used_floats = 0;
    take_layers(t, activation_bytes);
    t->hidden = take(t, outputs, shape->width);
    size_t with_logits = t->used_floats + (size_t)outputs * (size_t)shape->vocab_size;
    t->has_room_for_logits =
        outputs <= t->logit_rows || (t->run.keep && with_logits * sizeof(float) <= activation_bytes);
    t->logits = take(t, t->has_room_for_logits ? outputs : t->logit_rows, shape->vocab_size);
    if (!t->run.keep) {
        activations *last = &t->layers[shape->layer_count - 1];
        last->middle = last->output = t->hidden;
        return;
    }
    t->d_residual = take(t, rows, shape->width);
    t->d_outputs = t->hidden;
    t->d_qkv = take(t, rows, t->qkv_width);
    t->d_low_rank = take_low_rank(t);
    int widest = shape->width > shape->mlp_width ? shape->width : shape->mlp_width;
    t->dropped = take(t, t->adapter ? rows : 0, widest > t->query_width ? widest : t->query_width);
}

size_t gw_lm_transformer_least_bytes(gw_lm_transformer *t, int rows, bool keep) {
    t->run = (gw_lm_run){.keep = keep};
    t->batch = (gw_lm_batch){.row_count = rows, .output_count = rows};
    take_all(t, 0);
    return t->used_floats * sizeof(float);
}

static bool upload_batch(gw_lm_transformer *t, const gw_lm_batch *batch, gw_error *err) {
    const struct {
        const void *items;
        int count;
        size_t item_bytes;
    } arrays[INDEX_COUNT] = {
        [TOKENS] = {batch->tokens, batch->row_count, sizeof(int32_t)},
        [POSITIONS] = {batch->positions, batch->row_count, sizeof(int32_t)},
        [SLOTS] = {batch->slots, batch->row_count, sizeof(int32_t)},
        [OUTPUT_ROWS] = {batch->output_rows, batch->output_count, sizeof(int32_t)},
        [BLOCKS] = {batch->blocks, batch->block_count, sizeof(gw_attention_block)},
        [LAST_BLOCKS] = {batch->last_blocks, batch->block_count, sizeof(gw_attention_block)},
        [SPANS] = {batch->spans, batch->span_count, sizeof(gw_span)},
    };
    for (int i = 0; i < INDEX_COUNT; i++) {
        size_t bytes = (size_t)arrays[i].count * arrays[i].item_bytes;
        if (!gw_buffer_upload(t->be, &t->indexes[i], arrays[i].items, bytes, err)) return false;
    }
    int length = t->most_queries = 0;
    for (int i = 0; i < batch->block_count; i++) {
        if (batch->blocks[i].query_count > t->most_queries) t->most_queries = batch->blocks[i].query_count;
        if (batch->blocks[i].key_count > length) length = batch->blocks[i].key_count;
    }
    return gw_lm_reach(t->model, length, err);
}

static bool prepare(gw_lm_transformer *t, const gw_lm_run *run, const gw_lm_batch *batch, gw_error *err) {
    const gw_lm *model = t->model;
    gw_lm_values *trainable = run->reference ? model->reference : gw_lm_trainable(model);
    if (!trainable) return gw_fail(err, GW_BAD_USAGE, "the model has no reference; take a snapshot first");
    t->run = *run;
    t->batch = *batch;
    t->weights = gw_lm_has_lora(model) ? model->weights : trainable;
    t->adapter = gw_lm_has_lora(model) ? trainable : NULL;
    t->holds_all_logits = false;
    take_all(t, model->activation_bytes);
    if (!gw_buffer_reserve(t->be, &t->memory, t->used_floats * sizeof(float), err)) return false;
    take_all(t, model->activation_bytes);
    return upload_batch(t, batch, err) && gw_lm_values_pack(t->weights, err) &&
           (!t->adapter || gw_lm_values_pack(t->adapter, err));
}

static const gw_parameter *parameter(const gw_lm_values *values, int layer, int role) {
    return &values->parameters[gw_layer_parameter(layer, role)];
}

static gw_linear linear_of(const gw_lm_transformer *t, int layer, gw_lm_linear which) {
    const gw_parameter *bias = parameter(t->weights, layer, GW_BIAS + (int)which);
    gw_linear linear = {.weight = parameter(t->weights, layer, GW_WEIGHT + (int)which),
                        .bias = bias->rows > 0 ? bias : NULL};
    if (!t->adapter) return linear;
    const gw_lm_adapter *adapter = &t->model->adapter;
    for (int i = 0; i < GW_PROJECTION_COUNT && linear.lora_count < GW_MAX_PARTS; i++) {
        if (t->projections[i].linear != which || !(adapter->targets >> i & 1)) continue;
        linear.lora_output[linear.lora_count] = t->projections[i].first_output;
        linear.lora_b[linear.lora_count++] = parameter(t->adapter, layer, GW_LORA_B + i);
    }
    gw_random random = gw_random_stream(t->run.dropout_seed, (uint64_t)layer * GW_LINEAR_COUNT + which);
    linear.lora_a = parameter(t->adapter, layer, GW_LORA_A + (int)which);
    linear.lora_scale = gw_lm_adapter_scale(adapter);
    linear.dropout = t->run.dropout_seed ? (float)adapter->dropout : 0;
    linear.dropout_seed = gw_random_next(&random);
    if (t->run.row_numbers) {
        bool of_outputs = is_last(t, layer) && which != GW_QKV;
        linear.row_numbers =
            (const int32_t *)t->run.row_numbers->data + (of_outputs ? t->batch.row_count : 0);
    }
    linear.low_rank = t->layers[layer].low_rank[which];
    linear.d_low_rank = t->d_low_rank;
    linear.dropped = t->dropped;
    return linear;
}

static void project(const gw_lm_transformer *t, int layer, gw_lm_linear which, float *y, const float *x,
                    int rows) {
    gw_linear linear = linear_of(t, layer, which);
    bool residual = which == GW_ATTENTION_OUT || which == GW_DOWN;
    gw_linear_forward(t->be, y, residual, x, &linear, rows);
}

// Replaces x by its gradient.
static void project_backward(const gw_lm_transformer *t, int layer, gw_lm_linear which, const float *dy,
                             float *x, int rows) {
    gw_linear linear = linear_of(t, layer, which);
    gw_linear_backward(t->be, x, dy, x, &linear, rows);
}

static gw_norm_args norm_of(const gw_lm_transformer *t, const gw_parameter *weight, const float *x,
                            int rows) {
    return (gw_norm_args){.rows = rows,
                          .groups = 1,
                          .width = weight->rows,
                          .stride = weight->rows,
                          .epsilon = (float)t->shape->norm_epsilon,
                          .x = x,
                          .weight = weight->values,
                          .d_weight = weight->gradient};
}

// `residual` gets a copy of x, for the block's result to be added to.
static void normalise(const gw_lm_transformer *t, const gw_parameter *weight, float *y, float *residual,
                      const float *x, int rows) {
    gw_norm_args args = norm_of(t, weight, x, rows);
    args.y = y;
    args.copy = residual == x ? NULL : residual;
    t->be->ops->rms_norm(t->be, &args);
}

// Adds to dx, or replaces dy if they are the same.
static void normalise_backward(const gw_lm_transformer *t, const gw_parameter *weight, float *dx,
                               const float *dy, const float *x, int rows) {
    gw_norm_args args = norm_of(t, weight, x, rows);
    args.dx = dx;
    args.dy = dy;
    args.add = dx != dy;
    t->be->ops->rms_norm_backward(t->be, &args);
}

// Normalises each query and key within qkv, or turns their gradients into those from before the norm.
static void normalise_heads(const gw_lm_transformer *t, int layer, gw_direction direction) {
    if (!t->model->config.has_head_norms) return;
    const activations *a = &t->layers[layer];
    if (direction == GW_FORWARD && a->projected != a->qkv) {
        t->be->ops->copy(t->be, a->projected, a->qkv,
                         (size_t)t->batch.row_count * (size_t)t->qkv_width * sizeof(float));
    }
    for (int role = GW_QUERY_NORM; role <= GW_KEY_NORM; role++) {
        int column = role == GW_QUERY_NORM ? 0 : t->query_width;
        gw_norm_args args =
            norm_of(t, parameter(t->weights, layer, role), a->projected + column, t->batch.row_count);
        args.groups = role == GW_QUERY_NORM ? t->shape->head_count : t->shape->kv_head_count;
        args.stride = t->qkv_width;
        if (direction == GW_FORWARD) {
            args.y = a->qkv + column;
            t->be->ops->rms_norm(t->be, &args);
        } else {
            args.dy = args.dx = t->d_qkv + column;
            t->be->ops->rms_norm_backward(t->be, &args);
        }
    }
}

static void rotate(const gw_lm_transformer *t, float *qkv, gw_direction direction) {
    t->be->ops->rope(t->be, &(gw_rope_args){.x = qkv,
                                            .rows = t->batch.row_count,
                                            .stride = t->qkv_width,
                                            .head_count = t->shape->head_count + t->shape->kv_head_count,
                                            .head_width = t->shape->head_width,
                                            .positions = t->indexes[POSITIONS].data,
                                            .table = t->model->rope_table.data,
                                            .inverse = direction == GW_BACKWARD});
}

static gw_key_values key_values_of(const gw_lm_transformer *t, int layer) {
    size_t head_width = (size_t)t->shape->head_width;
    size_t heads = (size_t)t->shape->kv_head_count;
    if (!t->run.cache) {
        float *keys = t->layers[layer].qkv + t->query_width;
        return (gw_key_values){keys, keys + heads * head_width, (size_t)t->qkv_width, head_width};
    }
    size_t head_stride = (size_t)t->run.cache->slot_count * head_width;
    float *keys = (float *)t->run.cache->memory.data + 2 * (size_t)layer * heads * head_stride;
    return (gw_key_values){keys, keys + heads * head_stride, head_width, head_stride};
}

static gw_attention_args attention_of(const gw_lm_transformer *t, int layer) {
    return (gw_attention_args){.head_count = t->shape->head_count,
                               .kv_head_count = t->shape->kv_head_count,
                               .head_width = t->shape->head_width,
                               .rows = t->batch.row_count,
                               .qkv = t->layers[layer].qkv,
                               .memory = key_values_of(t, layer),
                               .slots = t->indexes[SLOTS].data,
                               .spans = t->indexes[SPANS].data,
                               .blocks = t->indexes[is_last(t, layer) ? LAST_BLOCKS : BLOCKS].data,
                               .block_count = t->batch.block_count,
                               .most_queries = t->most_queries,
                               .inherited_count = t->batch.inherited_count,
                               .decoding = t->batch.decoding,
                               .output = t->layers[layer].mixed,
                               .d_qkv = t->d_qkv};
}

static void attention_forward(const gw_lm_transformer *t, int layer) {
    const activations *a = &t->layers[layer];
    int rows = t->batch.row_count;
    normalise(t, parameter(t->weights, layer, GW_ATTENTION_NORM), a->normed,
              is_last(t, layer) ? NULL : a->middle, a->input, rows);
    project(t, layer, GW_QKV, a->qkv, a->normed, rows);
    normalise_heads(t, layer, GW_FORWARD);
    rotate(t, a->qkv, GW_FORWARD);
    gw_attention_args attention = attention_of(t, layer);
    if (t->run.cache) t->be->ops->remember(t->be, &attention);
    t->be->ops->attention(t->be, &attention);
    if (is_last(t, layer)) {
        t->be->ops->gather(t->be, a->middle, a->input, t->indexes[OUTPUT_ROWS].data, t->batch.output_count,
                           t->shape->width);
    }
    project(t, layer, GW_ATTENTION_OUT, a->middle, a->mixed, rows_after_attention(t, layer));
}

static float *d_output_of(const gw_lm_transformer *t, int layer) {
    return is_last(t, layer) ? t->d_outputs : t->d_residual;
}

static void attention_backward(const gw_lm_transformer *t, int layer) {
    const activations *a = &t->layers[layer];
    int rows = t->batch.row_count;
    project_backward(t, layer, GW_ATTENTION_OUT, d_output_of(t, layer), a->mixed,
                     rows_after_attention(t, layer));
    if (is_last(t, layer)) {
        t->be->ops->zero(t->be, t->d_residual, (size_t)rows * (size_t)t->shape->width * sizeof(float));
        t->be->ops->scatter_add(t->be, t->d_residual, t->d_outputs, t->indexes[OUTPUT_ROWS].data, -1,
                                t->batch.output_count, t->shape->width);
    }
    gw_attention_args attention = attention_of(t, layer);
    t->be->ops->attention_backward(t->be, &attention);
    rotate(t, t->d_qkv, GW_BACKWARD);
    normalise_heads(t, layer, GW_BACKWARD);
    project_backward(t, layer, GW_QKV, t->d_qkv, a->normed, rows);
    normalise_backward(t, parameter(t->weights, layer, GW_ATTENTION_NORM), t->d_residual, a->normed, a->input,
                       rows);
}

static void activate(const gw_lm_transformer *t, int layer) {
    const activations *a = &t->layers[layer];
    t->be->ops->swiglu(t->be, a->activated, a->gate_up, rows_after_attention(t, layer), t->shape->mlp_width);
}

static void mlp_backward(const gw_lm_transformer *t, int layer) {
    const activations *a = &t->layers[layer];
    int rows = rows_after_attention(t, layer);
    float *d_output = d_output_of(t, layer);
    project_backward(t, layer, GW_DOWN, d_output, a->activated, rows);
    t->be->ops->swiglu_backward(t->be, a->gate_up, a->activated, a->gate_up, rows, t->shape->mlp_width);
    project_backward(t, layer, GW_GATE_UP, a->gate_up, a->mlp_normed, rows);
    normalise_backward(t, parameter(t->weights, layer, GW_MLP_NORM), d_output, a->mlp_normed, a->middle,
                       rows);
}

// All but the last product, which adds to `residual`.
static void begin_layer(const gw_lm_transformer *t, int layer, float *residual) {
    const activations *a = &t->layers[layer];
    int rows = rows_after_attention(t, layer);
    attention_forward(t, layer);
    normalise(t, parameter(t->weights, layer, GW_MLP_NORM), a->mlp_normed, residual, a->middle, rows);
    project(t, layer, GW_GATE_UP, a->gate_up, a->mlp_normed, rows);
    activate(t, layer);
}

static void layer_forward(const gw_lm_transformer *t, int layer) {
    const activations *a = &t->layers[layer];
    begin_layer(t, layer, a->output);
    project(t, layer, GW_DOWN, a->output, a->activated, rows_after_attention(t, layer));
}

// Works out again what later layers have written over.
static void recall_layer(const gw_lm_transformer *t, int layer) {
    const activations *a = &t->layers[layer];
    if (layer < t->sharing_count - 1) {
        begin_layer(t, layer, NULL);
        return;
    }
    normalise(t, parameter(t->weights, layer, GW_ATTENTION_NORM), a->normed, NULL, a->input,
              t->batch.row_count);
    normalise(t, parameter(t->weights, layer, GW_MLP_NORM), a->mlp_normed, NULL, a->middle,
              rows_after_attention(t, layer));
    activate(t, layer);
}

bool gw_lm_transformer_forward(gw_lm_transformer *t, const gw_lm_run *run, const gw_lm_batch *batch,
                               gw_error *err) {
    if (!prepare(t, run, batch, err)) return false;
    const gw_parameter *shared = t->weights->parameters;
    t->be->ops->gather(t->be, t->layers[0].input, shared[GW_EMBEDDINGS].values, t->indexes[TOKENS].data,
                       batch->row_count, t->shape->width);
    for (int layer = 0; layer < t->shape->layer_count; layer++) layer_forward(t, layer);
    normalise(t, &shared[GW_FINAL_NORM], t->hidden, NULL, t->layers[t->shape->layer_count - 1].output,
              batch->output_count);
    return gw_backend_check(t->be, err);
}

static gw_linear head_of(const gw_lm_transformer *t) {
    return (gw_linear){.weight =
                           &t->weights->parameters[t->shape->tied_embeddings ? GW_EMBEDDINGS : GW_HEAD]};
}

static float *hidden_from(const gw_lm_transformer *t, int output) {
    return t->hidden + (size_t)output * (size_t)t->shape->width;
}

// Makes sure of the logits of the next lot of outputs, and narrows the picks to them.
static gw_pick_args logits_from(gw_lm_transformer *t, int first, gw_pick_args picks) {
    picks.logits = t->logits + (t->has_room_for_logits ? (size_t)first * (size_t)t->shape->vocab_size : 0);
    picks.rows = gw_least(t->logit_rows, t->batch.output_count - first);
    picks.vocab_size = t->shape->vocab_size;
    if (first > 0) picks.first_pick += first;
    gw_linear head = head_of(t);
    if (!t->holds_all_logits)
        gw_linear_forward(t->be, picks.logits, false, hidden_from(t, first), &head, picks.rows);
    if (first + picks.rows == t->batch.output_count) t->holds_all_logits = t->has_room_for_logits;
    return picks;
}

void gw_lm_transformer_pick(gw_lm_transformer *t, gw_pick_kernel *kernel, gw_pick_args picks) {
    for (int first = 0; first < t->batch.output_count; first += t->logit_rows) {
        gw_pick_args lot = logits_from(t, first, picks);
        kernel(t->be, &lot);
    }
}

const float *gw_lm_transformer_first_logits(gw_lm_transformer *t) {
    return logits_from(t, 0, (gw_pick_args){0}).logits;
}

const float *gw_lm_transformer_output_states(const gw_lm_transformer *t) {
    return t->hidden;
}

const float *gw_lm_transformer_row_states(const gw_lm_transformer *t) {
    return t->layers[t->shape->layer_count - 1].input;
}

bool gw_lm_transformer_backward(gw_lm_transformer *t, gw_pick_args picks, gw_error *err) {
    if (!gw_lm_values_make_trainable(gw_lm_trainable(t->model), err)) return false;
    gw_linear head = head_of(t);
    for (int first = 0; first < t->batch.output_count; first += t->logit_rows) {
        gw_pick_args lot = logits_from(t, first, picks);
        t->be->ops->log_probs_backward(t->be, &lot);
        gw_linear_backward(t->be, hidden_from(t, first), lot.logits, hidden_from(t, first), &head, lot.rows);
    }
    const gw_parameter *shared = t->weights->parameters;
    int layer = t->shape->layer_count - 1;
    normalise_backward(t, &shared[GW_FINAL_NORM], t->d_outputs, t->hidden, t->layers[layer].output,
                       t->batch.output_count);
    for (; layer >= 0; layer--) {
        if (!is_last(t, layer)) recall_layer(t, layer);
        mlp_backward(t, layer);
        attention_backward(t, layer);
    }
    if (shared[GW_EMBEDDINGS].gradient) {
        t->be->ops->scatter_add(t->be, shared[GW_EMBEDDINGS].gradient, t->d_residual, t->indexes[TOKENS].data,
                                t->model->config.pad_token, t->batch.row_count, t->shape->width);
    }
    return gw_backend_check(t->be, err);
}
