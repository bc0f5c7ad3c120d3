#include "lm/room.h"

#include "lm/transformer.h"

#define GIB 0x1p30
#define LEAST_WAVE_BYTES ((size_t)12 << 20)  // so that a small model's wave stays in the processor's cache

enum {
    LEAST_CACHE_SLOTS = 4096,
    TRAINING_COPIES = 5,  // of a trained value in f32: itself, its gradient, two moments and the reference
};

// A matrix passes through f32 on its way to being packed.
static size_t staging_bytes(const gw_lm_layout *layout) {
    size_t most = 0;
    for (const gw_lm_place *place = layout->places; place < layout->places + layout->parameter_count;
         place++) {
        size_t bytes = (size_t)place->rows * (size_t)place->columns * sizeof(float);
        if (place->on_demand && bytes > most) most = bytes;
    }
    return most;
}

static size_t adapter_count(const gw_lm_shape *shape, int rank) {
    gw_projection projections[GW_PROJECTION_COUNT];
    gw_lm_projections(projections, shape);
    size_t count = 0;
    for (int i = 0; i < GW_PROJECTION_COUNT; i++)
        count += (size_t)projections[i].inputs + projections[i].outputs;
    return count * rank * shape->layer_count;
}

static size_t weight_bytes(const gw_lm *model, const gw_compute_job *job) {
    const gw_lm_layout *layout = &model->layout;
    bool trains = job->batch_tokens > 0;
    int rank = model->adapter.rank ? model->adapter.rank : job->lora_rank;
    size_t packed = gw_lm_packed_bytes(model->backend, layout);
    if (trains && rank == 0) return 2 * packed + TRAINING_COPIES * layout->length * sizeof(float);
    size_t adapter_copies = trains ? TRAINING_COPIES + 2 : 2;  // with its packed forms
    return packed + (layout->resident_length + adapter_copies * adapter_count(&model->config.shape, rank)) *
                        sizeof(float);
}

static size_t least_wave_bytes(const gw_lm *model) {
    return LEAST_CACHE_SLOTS * gw_lm_cache_slot_bytes(&model->config.shape);
}

static bool find_least_bytes(size_t *bytes, gw_lm *model, const gw_compute_job *job, gw_error *err) {
    gw_lm_transformer *t = gw_lm_transformer_create(model, err);
    if (!t) return false;
    size_t working = least_wave_bytes(model) + staging_bytes(&model->layout) +
                     gw_lm_transformer_least_bytes(t, gw_lm_window_rows(model), false);
    if (job->batch_tokens > 0) working += gw_lm_transformer_least_bytes(t, job->batch_tokens, true);
    gw_lm_transformer_free(t);
    *bytes =
        weight_bytes(model, job) + working + working / 4;  // buffers grow by steps, and kernels need some
    return true;
}

static bool check_heads(const gw_lm *model, gw_error *err) {
    const gw_backend *be = model->backend;
    int width = model->config.shape.head_width;
    if (be->most_head_width == 0 || (width <= be->most_head_width && width % be->head_width_step == 0))
        return true;
    return gw_fail(err, GW_UNSUPPORTED,
                   "head_dim is %d, and on the %s it must be a multiple of %d, up to %d; use --device cpu",
                   width, be->name, be->head_width_step, be->most_head_width);
}

static bool refuse(const gw_lm *model, const gw_compute_job *job, size_t least_bytes, gw_error *err) {
    const gw_backend *be = model->backend;
    gw_error_set(err, GW_NO_MEMORY, "the model needs %.1f GiB to %s, and the %s has %.1f GiB free; use ",
                 least_bytes / GIB, job->batch_tokens > 0 ? "train" : "run", be->name, be->free_bytes / GIB);
    size_t weights = weight_bytes(model, job);
    if (job->batch_tokens == 0)
        return gw_fail(err, GW_NO_MEMORY, "%sa smaller model or a larger GPU", err->message);
    return gw_fail(
        err, GW_NO_MEMORY,
        "%sa smaller model or batch, or a larger GPU. Its weights%s take %.1f GiB, and a batch has up "
        "to %d tokens",
        err->message, job->lora_rank || model->adapter.rank ? "" : ", all trained without LoRA,",
        weights / GIB, job->batch_tokens);
}

bool gw_lm_plan_room(gw_lm *model, const gw_compute_def *compute, gw_error *err) {
    // Reading a wave's keys and values then costs each step about as much as reading the weights.
    size_t wave_bytes = model->layout.value_count * sizeof(float);
    model->wave_bytes = wave_bytes > LEAST_WAVE_BYTES ? wave_bytes : LEAST_WAVE_BYTES;
    model->activation_bytes = (size_t)GW_CPU_ACTIVATION_MIB << 20;
    if (!check_heads(model, err)) return false;
    size_t free_bytes = model->backend->free_bytes;
    if (free_bytes > 0) {
        size_t least_bytes;
        if (!find_least_bytes(&least_bytes, model, &compute->job, err)) return false;
        if (least_bytes > free_bytes) return refuse(model, &compute->job, least_bytes, err);
        size_t spare_bytes = free_bytes - least_bytes;
        model->activation_bytes = spare_bytes / 2;
        // A GPU is idle on small waves, whatever the model's size.
        model->wave_bytes = least_wave_bytes(model) + spare_bytes / 4;
    }
    if (compute->activation_mib > 0) model->activation_bytes = (size_t)compute->activation_mib << 20;
    return true;
}
