#include "lm/adapter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "lm/fields.h"

enum { MAX_RANK = 1024 };

gw_lora_def gw_default_lora_def(void) {
    return (gw_lora_def){.rank = 8, .alpha = 16, .dropout = 0.05};
}

float gw_lm_adapter_scale(const gw_lm_adapter *adapter) {
    return (float)(adapter->alpha / (adapter->rank_stabilised ? sqrt(adapter->rank) : adapter->rank));
}

static bool check_numbers(const gw_lm_adapter *adapter, gw_error *err) {
    return (adapter->rank >= 1 && adapter->rank <= MAX_RANK && adapter->alpha > 0 &&
            isfinite(adapter->alpha) && adapter->dropout >= 0 && (float)adapter->dropout < 1) ||
           gw_fail(err, GW_BAD_INPUT,
                   "LoRA needs a rank from 1 to %d, alpha above 0 and dropout from 0 to below 1", MAX_RANK);
}

// As in PEFT, A is uniform within one over the root of its inputs, and B is zero.
static void fill_a(float *host, const gw_lm_tensor *tensor, void *random) {
    if (!strstr(tensor->name, ".lora_A.")) return;
    double bound = 1 / sqrt((double)tensor->shape.size[1]);
    size_t count = gw_shape_count(tensor->shape);
    for (size_t i = 0; i < count; i++) host[i] = (float)((2 * gw_random_uniform(random) - 1) * bound);
}

bool gw_lm_adapter_create(gw_lm_adapter *adapter, gw_backend *be, const gw_lm_shape *shape,
                          const gw_lora_def *def, gw_error *err) {
    *adapter = (gw_lm_adapter){.rank = def->rank,
                               .alpha = def->alpha,
                               .dropout = def->dropout,
                               .targets = def->query_value_only
                                              ? 1U << GW_QUERY_PROJECTION | 1U << GW_VALUE_PROJECTION
                                              : (1U << GW_PROJECTION_COUNT) - 1,
                               .base_name = gw_strdup(def->base_name, err)};
    if (!adapter->base_name || !check_numbers(adapter, err) ||
        !gw_lm_layout_adapter(&adapter->layout, shape, adapter->rank, adapter->targets, err)) {
        return false;
    }
    gw_random random = gw_random_stream(def->seed, 0);
    adapter->values = gw_lm_values_create(be, &adapter->layout, err);
    return adapter->values && gw_lm_values_fill(adapter->values, fill_a, &random, err);
}

static bool check_plain_lora(const json_t *fields, gw_error *err) {
    static const char *const VARIANTS[] = {
        "use_dora",          "use_qalora",          "use_bdlora",        "bias",
        "lora_bias",         "fan_in_fan_out",      "modules_to_save",   "rank_pattern",
        "alpha_pattern",     "layers_to_transform", "layer_replication", "trainable_token_indices",
        "target_parameters", "arrow_config",        "kasa_config",       "alora_invocation_tokens",
    };
    const char *type = "";
    if (!gw_lm_field_require(fields, "peft_type", err) || !gw_lm_field_text(fields, "peft_type", &type, err))
        return false;
    if (strcmp(type, "LORA") != 0) {
        return gw_fail(err, GW_UNSUPPORTED, "peft_type %s is not supported; only LORA is", type);
    }
    const char *variant = NULL;
    for (size_t i = 0; i < GW_COUNT(VARIANTS); i++) {
        if (gw_lm_field_is_on(fields, VARIANTS[i])) variant = VARIANTS[i];
    }
    // The other ways of starting an adapter change its base's weights as well.
    const char *start = json_string_value(gw_lm_field(fields, "init_lora_weights"));
    if (start && strcmp(start, "gaussian") != 0 && strcmp(start, "eva") != 0 &&
        strcmp(start, "orthogonal") != 0) {
        variant = start;
    }
    return !variant || gw_fail(err, GW_UNSUPPORTED,
                               "%s is not supported; merge the adapter into its base with PEFT", variant);
}

static bool read_fields(gw_lm_adapter *adapter, const json_t *fields, gw_error *err) {
    const char *base = "";
    const char *revision = NULL;
    adapter->rank = 8;
    adapter->alpha = 8;
    if (!check_plain_lora(fields, err) || !gw_lm_field_int(fields, "r", &adapter->rank, err) ||
        !gw_lm_field_real(fields, "lora_alpha", &adapter->alpha, err) ||
        !gw_lm_field_real(fields, "lora_dropout", &adapter->dropout, err) ||
        !gw_lm_field_bool(fields, "use_rslora", &adapter->rank_stabilised, err) ||
        !check_numbers(adapter, err) || !gw_lm_field_require(fields, "base_model_name_or_path", err) ||
        !gw_lm_field_text(fields, "base_model_name_or_path", &base, err) ||
        !gw_lm_field_text(fields, "revision", &revision, err)) {
        return false;
    }
    adapter->base_name =
        revision && !gw_is_folder(base) ? gw_format(err, "%s@%s", base, revision) : gw_strdup(base, err);
    return adapter->base_name != NULL;
}

bool gw_lm_adapter_read_config(gw_lm_adapter *adapter, const char *folder, gw_error *err) {
    gw_path path;
    if (!gw_path_join(&path, folder, GW_ADAPTER_CONFIG, err)) return false;
    json_t *fields = gw_json_read(path.text, GW_LM_MAX_CONFIG_BYTES, err);
    bool ok = fields && (read_fields(adapter, fields, err) || gw_fail_within(err, "%s", path.text));
    json_decref(fields);
    return ok;
}

// The tensors say what is adapted more plainly than target_modules, which may be a pattern.
static unsigned find_targets(const gw_lm_shards *shards, const gw_lm_shape *shape) {
    gw_projection projections[GW_PROJECTION_COUNT];
    gw_lm_projections(projections, shape);
    unsigned targets = 0;
    for (int i = 0; i < GW_PROJECTION_COUNT; i++) {
        gw_lm_tensor tensor;
        gw_lm_name_lora_tensor(&tensor, 0, &projections[i], 'A');
        if (gw_lm_shards_have(shards, tensor.name)) targets |= 1U << i;
    }
    return targets ? targets : 1U << GW_QUERY_PROJECTION;  // so that an error can name what is missing
}

bool gw_lm_adapter_read_weights(gw_lm_adapter *adapter, gw_backend *be, const gw_lm_shape *shape,
                                const char *folder, gw_error *err) {
    gw_lm_shards *shards = gw_lm_shards_open(folder, "adapter_model", err);
    if (!shards) return false;
    adapter->targets = find_targets(shards, shape);
    if (!gw_lm_layout_adapter(&adapter->layout, shape, adapter->rank, adapter->targets, err)) {
        gw_lm_shards_close(shards);
        return false;
    }
    adapter->values = gw_lm_values_open(be, &adapter->layout, shards, err);
    return adapter->values && gw_lm_values_make_whole(adapter->values, err);
}

static json_t *target_names(unsigned targets, const gw_lm_shape *shape) {
    gw_projection projections[GW_PROJECTION_COUNT];
    gw_lm_projections(projections, shape);
    json_t *names = json_array();
    for (int i = 0; i < GW_PROJECTION_COUNT; i++) {
        if (!(targets >> i & 1) || json_array_append_new(names, json_string(projections[i].name)) == 0)
            continue;
        json_decref(names);
        return NULL;
    }
    return names;
}

bool gw_lm_adapter_write(const gw_lm_adapter *adapter, const gw_lm_shape *shape, const char *folder,
                         gw_error *err) {
    const char *base = adapter->base_name;
    const char *at = base[0] == '/' || gw_is_folder(base) ? NULL : strchr(base, '@');
    json_t *fields =
        json_pack("{s:s,s:s,s:s%,s:s?,s:i,s:f,s:f,s:b,s:s,s:o}", "peft_type", "LORA", "task_type",
                  "CAUSAL_LM", "base_model_name_or_path", base, at ? (size_t)(at - base) : strlen(base),
                  "revision", at ? at + 1 : NULL, "r", adapter->rank, "lora_alpha", adapter->alpha,
                  "lora_dropout", adapter->dropout, "use_rslora", adapter->rank_stabilised, "bias", "none",
                  "target_modules", target_names(adapter->targets, shape));
    gw_path path;
    bool ok = gw_path_join(&path, folder, "adapter_model.safetensors", err) &&
              gw_lm_values_write(adapter->values, adapter->values->flat, path.text, err) &&
              gw_path_join(&path, folder, GW_ADAPTER_CONFIG, err) && gw_json_write(path.text, fields, err);
    json_decref(fields);
    return ok;
}

void gw_lm_adapter_free(gw_lm_adapter *adapter) {
    gw_lm_values_free(adapter->values);
    gw_lm_layout_free(&adapter->layout);
    free(adapter->base_name);
    *adapter = (gw_lm_adapter){0};
}
