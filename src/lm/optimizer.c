#include "lm/optimizer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "lm/model_parts.h"
#include "nn/muon.h"

static const char FORMAT[] = "greenwise-lm-checkpoint-1";
static const char FORMAT_KEY[] = "lm.format", MODEL_KEY[] = "lm.model", STEP_KEY[] = "lm.step_count";

// A checkpoint holds flat arrays in the layout of the trainable values.
enum { VALUES, FIRST_MOMENT, SECOND_MOMENT, REFERENCE, ARRAY_COUNT };
static const char *const ARRAY_NAMES[ARRAY_COUNT] = {"values", "first_moment", "second_moment", "reference"};

struct gw_lm_optimizer {
    gw_lm *model;
    const gw_lm_values *trainable;
    gw_adamw adamw;  // on device memory
    double muon_rate;
    gw_muon muon;
};

gw_lm_optimizer *gw_lm_optimizer_create(gw_lm *model, const gw_adamw_def *def, gw_error *err) {
    gw_lm_values *trainable = gw_lm_trainable(model);
    if (!gw_lm_values_make_trainable(trainable, err)) return NULL;
    gw_lm_optimizer *optimizer = gw_alloc(1, sizeof *optimizer, err);
    if (!optimizer) return NULL;
    size_t count = trainable->layout->length;
    *optimizer = (gw_lm_optimizer){
        model, trainable,
        .adamw = {.def = *def,
                  .count = count,
                  .values = trainable->flat,
                  .gradients = trainable->gradients,
                  .first_moment = gw_backend_alloc(model->backend, count * sizeof(float), err),
                  .second_moment = gw_backend_alloc(model->backend, count * sizeof(float), err)}};
    if (optimizer->adamw.first_moment && optimizer->adamw.second_moment) return optimizer;
    gw_lm_optimizer_free(optimizer);
    return NULL;
}

void gw_lm_optimizer_free(gw_lm_optimizer *optimizer) {
    if (!optimizer) return;
    gw_backend *be = optimizer->model->backend;
    gw_muon_free(&optimizer->muon, be);
    be->ops->release(be, optimizer->adamw.first_moment);
    be->ops->release(be, optimizer->adamw.second_moment);
    free(optimizer);
}

static size_t array_bytes(const gw_lm_optimizer *optimizer) {
    return optimizer->adamw.count * sizeof(float);
}

static bool check_current(const gw_lm_optimizer *optimizer, gw_error *err) {
    return optimizer->trainable == gw_lm_trainable(optimizer->model) ||
           gw_fail(err, GW_BAD_USAGE, "the optimiser was made before LoRA was added; make a new one");
}

void gw_lm_optimizer_use_muon(gw_lm_optimizer *optimizer, double relative_rate) {
    optimizer->muon_rate = relative_rate;
}

static bool is_layer_matrix(const gw_lm_tensor *tensor) {
    return tensor->parameter >= GW_SHARED_PARAMETERS && tensor->shape.rank == 2;
}

// AdamW still keeps the matrices' momentum and decays them, but Muon moves them.
static bool step_with_muon(gw_lm_optimizer *optimizer, const gw_adamw_update *update, double learning_rate,
                           gw_error *err) {
    gw_backend *be = optimizer->model->backend;
    const gw_lm_layout *layout = optimizer->trainable->layout;
    gw_adamw_update no_move = *update;
    no_move.step_size = 0;
    for (const gw_lm_tensor *tensor = layout->tensors; tensor < layout->tensors + layout->tensor_count;
         tensor++) {
        size_t offset = layout->places[tensor->parameter].offset + tensor->offset;
        gw_adamw part = optimizer->adamw;
        part.count = gw_shape_count(tensor->shape);
        part.values += offset;
        part.gradients += offset;
        part.first_moment += offset;
        part.second_moment += offset;
        be->ops->adamw(be, &part, is_layer_matrix(tensor) ? &no_move : update);
        if (is_layer_matrix(tensor) &&
            !gw_muon_step(&optimizer->muon, be, part.values, part.first_moment, (int)tensor->shape.size[0],
                          (int)tensor->shape.size[1], optimizer->muon_rate * learning_rate, err)) {
            return false;
        }
    }
    return true;
}

bool gw_lm_optimizer_step(gw_lm_optimizer *optimizer, double learning_rate, double *grad_norm,
                          gw_error *err) {
    if (!check_current(optimizer, err)) return false;
    gw_backend *be = optimizer->model->backend;
    gw_adamw *adamw = &optimizer->adamw;
    gw_adamw_update update;
    double squares = be->ops->sum_of_squares(be, adamw->gradients, adamw->count);
    bool ok = gw_adamw_plan(adamw, learning_rate, squares, &update, err);
    if (grad_norm) *grad_norm = adamw->grad_norm;
    if (!ok) {
        be->ops->zero(be, adamw->gradients, array_bytes(optimizer));
        return false;
    }
    if (optimizer->muon_rate > 0) {
        ok = step_with_muon(optimizer, &update, learning_rate, err);
    } else {
        be->ops->adamw(be, adamw, &update);
    }
    gw_lm_changed(optimizer->model);
    return ok && gw_backend_check(be, err);
}

int64_t gw_lm_optimizer_step_count(const gw_lm_optimizer *optimizer) {
    return optimizer->adamw.step_count;
}

void gw_lm_optimizer_reset(gw_lm_optimizer *optimizer) {
    gw_backend *be = optimizer->model->backend;
    be->ops->zero(be, optimizer->adamw.first_moment, array_bytes(optimizer));
    be->ops->zero(be, optimizer->adamw.second_moment, array_bytes(optimizer));
    optimizer->adamw.step_count = 0;
}

typedef struct number_text {
    char text[24];
} number_text;

// Tells apart models whose flat arrays would mean different things.
static number_text fingerprint(const gw_lm_optimizer *optimizer) {
    const gw_lm *model = optimizer->model;
    const gw_lm_layout *layout = optimizer->trainable->layout;
    uint64_t hash = gw_hash(GW_HASH_START, &model->config.shape.head_width, sizeof(int));
    hash = gw_hash(hash, &model->adapter.alpha, sizeof model->adapter.alpha);
    for (const gw_lm_tensor *tensor = layout->tensors; tensor < layout->tensors + layout->tensor_count;
         tensor++) {
        hash = gw_hash(hash, tensor->name, strlen(tensor->name));
        hash = gw_hash(hash, tensor->shape.size, (size_t)tensor->shape.rank * sizeof *tensor->shape.size);
    }
    number_text out;
    (void)snprintf(out.text, sizeof out.text, "%016" PRIx64, hash);
    return out;
}

// Returns how many there are.
static size_t list_arrays(const gw_lm_optimizer *optimizer, float *arrays[ARRAY_COUNT]) {
    const gw_lm_values *reference = optimizer->model->reference;
    arrays[VALUES] = optimizer->adamw.values;
    arrays[FIRST_MOMENT] = optimizer->adamw.first_moment;
    arrays[SECOND_MOMENT] = optimizer->adamw.second_moment;
    arrays[REFERENCE] = reference ? reference->flat : NULL;
    return reference ? ARRAY_COUNT : REFERENCE;
}

bool gw_lm_optimizer_save(gw_lm_optimizer *optimizer, const char *path, const gw_metadata *metadata,
                          size_t metadata_count, gw_error *err) {
    if (!check_current(optimizer, err)) return false;
    number_text model = fingerprint(optimizer);
    number_text step;
    (void)snprintf(step.text, sizeof step.text, "%" PRId64, optimizer->adamw.step_count);
    const gw_metadata own[] = {{FORMAT_KEY, FORMAT}, {MODEL_KEY, model.text}, {STEP_KEY, step.text}};
    float *arrays[ARRAY_COUNT];
    size_t array_count = list_arrays(optimizer, arrays);
    float *host = gw_alloc(array_count, array_bytes(optimizer), err);
    gw_metadata *all = gw_alloc(metadata_count + GW_COUNT(own), sizeof *all, err);
    bool ok = host && all;
    if (ok) {
        if (metadata_count > 0) memcpy(all, metadata, metadata_count * sizeof *all);
        memcpy(all + metadata_count, own, sizeof own);
        gw_backend *be = optimizer->model->backend;
        gw_tensor tensors[ARRAY_COUNT];
        for (size_t i = 0; i < array_count; i++) {
            float *copy = host + i * optimizer->adamw.count;
            be->ops->download(be, copy, arrays[i], array_bytes(optimizer));
            tensors[i] = (gw_tensor){ARRAY_NAMES[i], GW_SHAPE1(optimizer->adamw.count), copy};
        }
        ok = gw_backend_check(be, err) &&
             gw_safetensors_write(path, tensors, array_count, all, metadata_count + GW_COUNT(own), err);
    }
    free(all);
    free(host);
    return ok;
}

static bool check_checkpoint(const gw_lm_optimizer *optimizer, const gw_safetensors *file, const char *path,
                             int64_t *step_count, gw_error *err) {
    const char *format = gw_safetensors_metadata(file, FORMAT_KEY);
    const char *model = gw_safetensors_metadata(file, MODEL_KEY);
    const char *step = gw_safetensors_metadata(file, STEP_KEY);
    char *end = NULL;
    errno = 0;
    *step_count = step ? strtoll(step, &end, 10) : -1;
    if (!format || strcmp(format, FORMAT) != 0 || !model || *step_count < 0 || errno || end == step || *end) {
        return gw_fail(err, GW_BAD_INPUT, "%s: not a checkpoint that this version of greenwise reads", path);
    }
    return strcmp(model, fingerprint(optimizer).text) == 0 ||
           gw_fail(err, GW_BAD_INPUT,
                   "%s: the checkpoint is of a model with another shape or adapter; resume "
                   "with the settings that made it",
                   path);
}

// `host` holds the arrays, all checked.
static bool restore(gw_lm_optimizer *optimizer, const float *host, bool has_reference, gw_error *err) {
    gw_lm *model = optimizer->model;
    if (has_reference && !gw_lm_snapshot(model, err)) return false;
    if (!has_reference) {
        gw_lm_values_free(model->reference);
        model->reference = NULL;
    }
    gw_backend *be = model->backend;
    float *arrays[ARRAY_COUNT];
    size_t array_count = list_arrays(optimizer, arrays);
    for (size_t i = 0; i < array_count; i++) {
        be->ops->upload(be, arrays[i], host + i * optimizer->adamw.count, array_bytes(optimizer));
    }
    be->ops->zero(be, optimizer->adamw.gradients, array_bytes(optimizer));
    gw_lm_changed(model);
    return gw_backend_check(be, err);
}

bool gw_lm_optimizer_load(gw_lm_optimizer *optimizer, const char *path, gw_error *err) {
    gw_safetensors *file = check_current(optimizer, err) ? gw_safetensors_open(path, err) : NULL;
    if (!file) return false;
    bool has_reference = gw_safetensors_find(file, ARRAY_NAMES[REFERENCE], NULL);
    size_t array_count = has_reference ? ARRAY_COUNT : REFERENCE;
    size_t count = optimizer->adamw.count;
    int64_t step_count = 0;
    float *host = check_checkpoint(optimizer, file, path, &step_count, err)
                      ? gw_alloc(array_count, array_bytes(optimizer), err)
                      : NULL;
    bool ok = host != NULL;
    for (size_t i = 0; ok && i < array_count; i++) {
        ok = gw_safetensors_read(file, ARRAY_NAMES[i], GW_SHAPE1(count), host + i * count, err);
    }
    ok = ok && restore(optimizer, host, has_reference, err);
    if (ok) optimizer->adamw.step_count = step_count;
    free(host);
    gw_safetensors_close(file);
    return ok;
}

bool gw_lm_save_gradients(gw_lm *model, const char *path, gw_error *err) {
    gw_lm_values *trainable = gw_lm_trainable(model);
    return gw_lm_values_make_trainable(trainable, err) &&
           gw_lm_values_write(trainable, trainable->gradients, path, err);
}
