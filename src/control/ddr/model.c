#include "control/ddr/model.h"

#include <math.h>

#include "base/hash.h"
#include "control/manifest.h"
#include "nn/tensors.h"

#define WEIGHTS_FILE "ddr.safetensors"

uint64_t gw_ddr_model_fingerprint(const gw_ddr_model *model) {
    uint64_t hash = gw_hash(GW_HASH_START, &model->history, sizeof model->history);
    hash = gw_hash(hash, &model->cautions.patience_s, sizeof model->cautions.patience_s);
    return gw_hash(hash, &model->weights, sizeof model->weights);
}

enum { TENSORS = 5 };

// Each layer is its weights, by input, and then a row of biases.
static gw_tensor layers(const char *name, const gw_narrow_layer *first, int count) {
    return (gw_tensor){name, {3, {count, GW_NARROW_WIDTH + 1, GW_NARROW_WIDTH}}, (const float *)first};
}

static void list_tensors(gw_tensor tensors[TENSORS], const gw_ddr_weights *weights) {
    tensors[0] = layers("encoder", &weights->encoder, 1);
    tensors[1] = layers("lstm.from_input", weights->lstm.from_input, GW_LSTM_GATES);
    tensors[2] = layers("lstm.from_hidden", weights->lstm.from_hidden, GW_LSTM_GATES);
    tensors[3] = layers("mixer", &weights->mixer, 1);
    tensors[4] = layers("readout", &weights->readout, 1);
}

bool gw_ddr_model_write(const gw_ddr_model *model, const char *folder, gw_error *err) {
    gw_tensor tensors[TENSORS];
    list_tensors(tensors, &model->weights);
    return gw_tensors_write_in(folder, WEIGHTS_FILE, tensors, TENSORS, err);
}

json_t *gw_ddr_model_json(const gw_ddr_model *model) {
    return json_pack("{s:i, s:f}", "history", model->history, "patience_s", model->cautions.patience_s);
}

bool gw_ddr_model_read(gw_ddr_model *model, const char *folder, const gw_protocol *protocol, gw_error *err) {
    json_t *manifest = gw_manifest_read(folder, GW_DDR_METHOD, GW_DDR_FORMAT, protocol, err);
    if (!manifest) return false;
    const json_t *about = json_object_get(manifest, "model");
    json_int_t history = json_integer_value(json_object_get(about, "history"));
    model->cautions =
        (gw_cautions){.patience_s = fmax(json_number_value(json_object_get(about, "patience_s")), 0)};
    json_decref(manifest);
    if (history < 1 || history > GW_DDR_MAX_HISTORY) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s/" GW_MANIFEST_FILE ": \"model\" lacks a valid history; train again", folder);
    }
    model->history = (int)history;
    gw_tensor tensors[TENSORS];
    list_tensors(tensors, &model->weights);
    return gw_tensors_read_in(folder, WEIGHTS_FILE, tensors, TENSORS, err);
}
