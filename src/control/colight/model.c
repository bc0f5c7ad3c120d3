#include "control/colight/model.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "control/manifest.h"
#include "nn/tensors.h"

#define WEIGHTS_FILE "colight.safetensors"

enum { MAX_TENSORS = 2 * (GW_QNET_HEADS + 3 * GW_QNET_MAX_HEADS), NAME_BYTES = 48 };

// Each layer is two tensors, <layer>.weight [inputs, outputs] and <layer>.bias [outputs].
typedef struct tensor_list {
    int count;
    char names[MAX_TENSORS][NAME_BYTES];
    gw_tensor tensors[MAX_TENSORS];
} tensor_list;

static void add_tensor(tensor_list *list, int layer, const char *part, gw_shape shape, const void *values) {
    static const char *const plain[] = {"encode1", "encode2", "merge", "output"};
    static const char *const in_head[] = {"query", "key", "value"};
    char *name = list->names[list->count];
    if (layer < GW_QNET_HEADS) {
        (void)snprintf(name, NAME_BYTES, "%s.%s", plain[layer], part);
    } else {
        int index = layer - GW_QNET_HEADS;
        (void)snprintf(name, NAME_BYTES, "heads.%d.%s.%s", index / 3, in_head[index % 3], part);
    }
    list->tensors[list->count++] = (gw_tensor){name, shape, values};
}

static void list_tensors(tensor_list *list, const gw_colight_model *model) {
    list->count = 0;
    for (int l = 0; l < gw_qnet_layer_count(model->shape); l++) {
        add_tensor(list, l, "weight", GW_SHAPE2(GW_NARROW_WIDTH, GW_NARROW_WIDTH), model->weights[l].weight);
        add_tensor(list, l, "bias", GW_SHAPE1(GW_NARROW_WIDTH), &model->weights[l].bias);
    }
}

bool gw_colight_model_write(const gw_colight_model *model, const char *folder, gw_error *err) {
    tensor_list list;
    list_tensors(&list, model);
    gw_path path;
    return gw_path_join(&path, folder, WEIGHTS_FILE, err) &&
           gw_safetensors_write(path.text, list.tensors, list.count, NULL, 0, err);
}

static bool read_weights(gw_colight_model *model, const char *folder, gw_error *err) {
    gw_path path;
    model->weights = gw_qnet_alloc(model->shape, err);
    if (!model->weights || !gw_path_join(&path, folder, WEIGHTS_FILE, err)) return false;
    tensor_list list;
    list_tensors(&list, model);
    return gw_tensors_read(path.text, list.tensors, list.count, err);
}

json_t *gw_colight_model_json(const gw_colight_model *model) {
    json_t *names = json_array();
    for (int p = 0; p < model->phases.count; p++) {
        char name[GW_COLIGHT_NAME_BYTES];
        gw_colight_phase_name(name, model->phases.greens[p]);
        if (json_array_append_new(names, json_string(name)) == 0) continue;
        json_decref(names);
        return NULL;
    }
    return json_pack("{s:i, s:i, s:o}", "heads", model->shape.heads, "neighbours", model->shape.neighbours,
                     "phases", names);
}

static bool add_named_phase(gw_colight_phases *phases, const char *name) {
    for (int greens = 0; name && greens <= UINT8_MAX && phases->count < GW_QNET_MAX_PHASES; greens++) {
        char candidate[GW_COLIGHT_NAME_BYTES];
        gw_colight_phase_name(candidate, (uint8_t)greens);
        if (strcmp(candidate, name) != 0) continue;
        phases->greens[phases->count++] = (uint8_t)greens;
        return true;
    }
    return false;
}

static bool read_shape(gw_colight_model *model, json_t *manifest) {
    gw_qnet_shape *shape = &model->shape;
    json_t *names;
    if (json_unpack(manifest, "{s:{s:i, s:i, s:o}}", "model", "heads", &shape->heads, "neighbours",
                    &shape->neighbours, "phases", &names) != 0) {
        return false;
    }
    for (size_t p = 0; p < json_array_size(names); p++) {
        if (!add_named_phase(&model->phases, json_string_value(json_array_get(names, p)))) return false;
    }
    shape->phases = model->phases.count;
    return shape->heads >= 1 && shape->heads <= GW_QNET_MAX_HEADS && shape->neighbours >= 1 &&
           shape->neighbours <= GW_QNET_MAX_NEIGHBOURS && shape->phases >= 2;
}

bool gw_colight_model_read(gw_colight_model *model, const char *folder, const gw_protocol *protocol,
                           gw_error *err) {
    *model = (gw_colight_model){0};
    json_t *manifest = gw_manifest_read(folder, GW_COLIGHT_METHOD, GW_COLIGHT_FORMAT, protocol, err);
    if (!manifest) return false;
    bool sound = read_shape(model, manifest);
    json_decref(manifest);
    if (sound) return read_weights(model, folder, err);
    return gw_fail(err, GW_BAD_INPUT,
                   "%s/" GW_MANIFEST_FILE ": \"model\" lacks valid heads, neighbours or phases; train again",
                   folder);
}
