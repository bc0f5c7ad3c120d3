#include "lm/model.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/memory.h"
#include "base/random.h"
#include "lm/hub.h"
#include "lm/room.h"

gw_lm_shape gw_default_lm_shape(void) {
    return (gw_lm_shape){.context_length = 1024,
                         .layer_count = 4,
                         .width = 128,
                         .mlp_width = 384,
                         .head_count = 4,
                         .tied_embeddings = true,
                         .rope_theta = 10000,
                         .norm_epsilon = 1e-5};
}

static gw_lm *begin(const gw_compute_def *compute, gw_error *err) {
    gw_lm *model = gw_alloc(1, sizeof *model, err);
    if (!model) return NULL;
    model->backend = gw_backend_open(compute, err);
    if (model->backend) return model;
    free(model);
    return NULL;
}

void gw_lm_free(gw_lm *model) {
    if (!model) return;
    gw_buffer_free(model->backend, &model->rope_table);
    gw_lm_values_free(model->reference);
    gw_lm_adapter_free(&model->adapter);
    gw_lm_values_free(model->weights);
    gw_lm_layout_free(&model->layout);
    gw_lm_config_free(&model->config);
    model->backend->ops->close(model->backend);
    free(model->base_folder);
    free(model);
}

bool gw_lm_check_config(const char *folder, gw_error *err) {
    gw_lm_adapter adapter = {0};
    gw_lm_config config = {0};
    bool ok = gw_is_file_in(folder, GW_ADAPTER_CONFIG) ? gw_lm_adapter_read_config(&adapter, folder, err)
                                                       : gw_lm_config_read(&config, folder, err);
    gw_lm_adapter_free(&adapter);
    gw_lm_config_free(&config);
    return ok;
}

static bool lay_out(gw_lm *model, const gw_compute_def *compute, gw_error *err) {
    return gw_lm_layout_model(&model->layout, &model->config, err) && gw_lm_plan_room(model, compute, err);
}

static bool open_weights(gw_lm *model, const char *folder, const gw_compute_def *compute, gw_error *err) {
    if (!gw_lm_config_read(&model->config, folder, err) || !lay_out(model, compute, err)) return false;
    model->base_folder = realpath(folder, NULL);
    if (!model->base_folder) return gw_file_fail(folder, "open", err);
    gw_lm_shards *shards = gw_lm_shards_open(folder, "model", err);
    if (shards) model->weights = gw_lm_values_open(model->backend, &model->layout, shards, err);
    return model->weights != NULL;
}

static bool open_adapter(gw_lm *model, const char *folder, const gw_compute_def *compute, gw_error *err) {
    if (!gw_lm_adapter_read_config(&model->adapter, folder, err)) return false;
    gw_hub_model base;
    if (!gw_hub_resolve(&base, model->adapter.base_name, gw_lm_check_config, NULL, err) ||
        !open_weights(model, base.folder, compute, err)) {
        return gw_fail_within(err, "%s/%s: its base model", folder, GW_ADAPTER_CONFIG);
    }
    return gw_lm_adapter_read_weights(&model->adapter, model->backend, &model->config.shape, folder, err);
}

gw_lm *gw_lm_open(const char *folder, const gw_compute_def *compute, gw_error *err) {
    gw_lm *model = begin(compute, err);
    if (!model) return NULL;
    if (gw_is_file_in(folder, GW_ADAPTER_CONFIG) ? open_adapter(model, folder, compute, err)
                                                 : open_weights(model, folder, compute, err)) {
        return model;
    }
    gw_lm_free(model);
    return NULL;
}

bool gw_lm_load(gw_lm *model, gw_error *err) {
    return gw_lm_values_pack(model->weights, err) && gw_backend_check(model->backend, err);
}

static void fill_randomly(float *host, const gw_lm_tensor *tensor, void *random) {
    size_t count = gw_shape_count(tensor->shape);
    for (size_t i = 0; i < count; i++) {
        host[i] = tensor->shape.rank == 1 ? 1 : (float)(0.02 * gw_random_normal(random));
    }
}

gw_lm *gw_lm_create(const gw_lm_shape *shape, uint64_t seed, const gw_compute_def *compute, gw_error *err) {
    gw_lm *model = begin(compute, err);
    if (!model) return NULL;
    if (gw_lm_config_for_llama(&model->config, shape, err) && lay_out(model, compute, err)) {
        model->weights = gw_lm_values_create(model->backend, &model->layout, err);
    }
    gw_random random = gw_random_stream(seed, 0);
    if (model->weights && gw_lm_values_fill(model->weights, fill_randomly, &random, err)) return model;
    gw_lm_free(model);
    return NULL;
}

gw_lm *gw_lm_create_random(const char *config_json, uint64_t seed, const gw_compute_def *compute,
                           gw_error *err) {
    gw_lm *model = begin(compute, err);
    if (!model) return NULL;
    gw_lm_shards *shards =
        gw_lm_config_parse(&model->config, config_json, err) && lay_out(model, compute, err)
            ? gw_lm_shards_random(seed, err)
            : NULL;
    if (shards) model->weights = gw_lm_values_open(model->backend, &model->layout, shards, err);
    if (model->weights) return model;
    gw_lm_free(model);
    return NULL;
}

// The config goes last, so that a folder with one has its weights too.
bool gw_lm_save(gw_lm *model, const char *folder, gw_error *err) {
    const char *other = gw_lm_has_lora(model) ? "config.json" : GW_ADAPTER_CONFIG;
    if (gw_is_file_in(folder, other)) {
        return gw_fail(err, GW_BAD_USAGE, "%s: holds the %s of another model; save to a new folder", folder,
                       other);
    }
    if (gw_lm_has_lora(model)) {
        if (!model->adapter.base_name[0]) {
            return gw_fail(err, GW_BAD_USAGE, "%s: the adapter's base was never saved; give it a base_name",
                           folder);
        }
        return gw_folder_make(folder, err) &&
               gw_lm_adapter_write(&model->adapter, &model->config.shape, folder, err);
    }
    gw_path path;
    return gw_folder_make(folder, err) && gw_lm_values_make_whole(model->weights, err) &&
           gw_path_join(&path, folder, "model.safetensors", err) &&
           gw_lm_values_write(model->weights, model->weights->flat, path.text, err) &&
           gw_lm_config_write(&model->config, folder, err);
}

const gw_lm_shape *gw_lm_get_shape(const gw_lm *model) {
    return &model->config.shape;
}

gw_precision gw_lm_precision(const gw_lm *model) {
    return model->backend->precision;
}

const char *gw_lm_device_name(const gw_lm *model) {
    return model->backend->name;
}

size_t gw_lm_peak_gpu_bytes(const gw_lm *model) {
    return model->backend->peak_bytes;
}

const char *gw_lm_base_folder(const gw_lm *model) {
    return model->base_folder;
}

size_t gw_lm_weight_count(const gw_lm *model) {
    return model->layout.value_count;
}

size_t gw_lm_trainable_count(const gw_lm *model) {
    return gw_lm_trainable(model)->layout->value_count;
}

bool gw_lm_has_lora(const gw_lm *model) {
    return model->adapter.values != NULL;
}

void gw_lm_changed(gw_lm *model) {
    gw_lm_values_changed(gw_lm_trainable(model));
    model->version++;
}

static float *embedding_rows(const gw_lm *model, int32_t first_token, int token_count, size_t *bytes,
                             gw_error *err) {
    const gw_parameter *table = &model->weights->parameters[GW_EMBEDDINGS];
    if (first_token < 0 || token_count < 0 || token_count > table->rows - first_token) {
        gw_error_set(err, GW_BAD_USAGE, "%d tokens from %d are not all in the vocabulary of %d", token_count,
                     first_token, table->rows);
        return NULL;
    }
    *bytes = (size_t)token_count * (size_t)table->columns * sizeof(float);
    return table->values + (size_t)first_token * (size_t)table->columns;
}

bool gw_lm_get_embeddings(gw_lm *model, int32_t first_token, int token_count, float *rows, gw_error *err) {
    size_t bytes;
    const float *from = embedding_rows(model, first_token, token_count, &bytes, err);
    if (from) model->backend->ops->download(model->backend, rows, from, bytes);
    return from && gw_backend_check(model->backend, err);
}

bool gw_lm_set_embeddings(gw_lm *model, int32_t first_token, int token_count, const float *rows,
                          gw_error *err) {
    if (gw_lm_has_lora(model)) return gw_fail(err, GW_BAD_USAGE, "embeddings are frozen under LoRA");
    size_t bytes;
    float *to = embedding_rows(model, first_token, token_count, &bytes, err);
    if (!to) return false;
    model->backend->ops->upload(model->backend, to, rows, bytes);
    gw_lm_changed(model);
    return gw_backend_check(model->backend, err);
}

bool gw_lm_add_lora(gw_lm *model, const gw_lora_def *def, gw_error *err) {
    if (gw_lm_has_lora(model)) return gw_fail(err, GW_BAD_USAGE, "the model has an adapter already");
    gw_lora_def named = *def;
    if (!named.base_name)
        named.base_name = model->base_folder && model->version == 0 ? model->base_folder : "";
    if (!gw_lm_adapter_create(&model->adapter, model->backend, &model->config.shape, &named, err)) {
        gw_lm_adapter_free(&model->adapter);
        return false;
    }
    gw_lm_values_freeze(model->weights);
    gw_lm_values_free(model->reference);
    model->reference = NULL;
    gw_lm_changed(model);
    return true;
}

bool gw_lm_snapshot(gw_lm *model, gw_error *err) {
    gw_lm_values *trainable = gw_lm_trainable(model);
    if (!gw_lm_values_make_whole(trainable, err)) return false;
    if (!model->reference) model->reference = gw_lm_values_create(model->backend, trainable->layout, err);
    if (!model->reference) return false;
    model->backend->ops->copy(model->backend, model->reference->flat, trainable->flat,
                              trainable->layout->length * sizeof(float));
    gw_lm_values_changed(model->reference);
    return gw_backend_check(model->backend, err);
}

bool gw_lm_reach(gw_lm *model, int position_count, gw_error *err) {
    if (position_count <= model->rope_length) return true;
    int length = position_count + position_count / 2;
    size_t row_bytes = (size_t)model->config.shape.head_width * sizeof(float);
    float *table = gw_alloc((size_t)length, row_bytes, err);
    if (!table) return false;
    gw_rope_fill(table, length, &model->config.rope, &model->config.shape);
    bool ok = gw_buffer_upload(model->backend, &model->rope_table, table, (size_t)length * row_bytes, err);
    model->rope_length = ok ? length : 0;
    free(table);
    return ok;
}

bool gw_lm_check_tokens(const gw_lm *model, const char *what, const int32_t *tokens, int count,
                        gw_error *err) {
    if (count < 1) return gw_fail(err, GW_BAD_INPUT, "the %s has no tokens", what);
    int vocab_size = model->config.shape.vocab_size;
    for (int i = 0; i < count; i++) {
        if (tokens[i] >= 0 && tokens[i] < vocab_size) continue;
        return gw_fail(err, GW_BAD_INPUT,
                       "the %s has token %d, and the model's vocabulary ends at %d; use the "
                       "model's own tokenizer",
                       what, tokens[i], vocab_size - 1);
    }
    return true;
}

bool gw_lm_check_length(const gw_lm *model, int prompt_count, int answer_count, gw_error *err) {
    int limit = model->config.shape.context_length;
    return (int64_t)prompt_count + answer_count <= limit ||
           gw_fail(err, GW_BAD_INPUT,
                   "a prompt of %d tokens and an answer of %d are too long for the model's "
                   "context of %d; use a model with a longer one",
                   prompt_count, answer_count, limit);
}

bool gw_lm_check_results(const float *results, int count, gw_error *err) {
    for (int i = 0; i < count; i++) {
        if (isfinite(results[i])) continue;
        return gw_fail(err, GW_RUN_FAILED,
                       "the model's output is not finite, so its weights have diverged; train "
                       "with a lower learning rate");
    }
    return true;
}
