#include "control/critic/model.h"

#include <math.h>

#include "base/file.h"
#include "base/hash.h"
#include "control/manifest.h"
#include "nn/tensors.h"
#include "scenario/geometry.h"

#define WEIGHTS_FILE "critic.safetensors"

static double distance_from_m(const gw_layout *layout, int junction, int signal) {
    return gw_distance_m(layout->network->junctions[junction].position, layout->signals[signal].position);
}

static void claim(int *owners, const gw_layout *layout, int j, int s) {
    if (owners[j] == GW_NONE || distance_from_m(layout, j, s) < distance_from_m(layout, j, owners[j]))
        owners[j] = s;
}

void gw_critic_find_owners(int *owners, const gw_layout *layout) {
    const gw_network *network = layout->network;
    for (int j = 0; j < network->junction_count; j++) owners[j] = GW_NONE;
    for (int s = 0; s < layout->signal_count; s++) {
        for (int a = 0; a < layout->signals[s].approach_count; a++) {
            const gw_approach *approach = &layout->signals[s].approaches[a];
            claim(owners, layout, network->roads[approach->network_road].from_junction, s);
            for (int i = 0; i < approach->stretch_count; i++) {
                int lane = approach->stretches[i].network_lane;
                if (lane != GW_NONE)
                    claim(owners, layout, network->roads[network->lanes[lane].road].to_junction, s);
            }
        }
    }
    for (int s = 0; s < layout->signal_count; s++) owners[layout->signals[s].network_junction] = s;
}

void gw_critic_model_run(const gw_critic_model *model, gw_critic_pass *pass,
                         const gw_observation *observation) {
    gw_critic_describe(pass->inputs, &pass->graph, observation);
    gw_critic_forward(pass, &model->weights, pass->inputs);
}

void gw_critic_model_values(double *values, const gw_critic_model *model, const gw_critic_pass *pass,
                            int signal) {
    int first = pass->graph.first_phase[signal], count = pass->graph.first_phase[signal + 1] - first;
    const float *costs = &pass->out.phase_costs[first];
    double least = costs[0], best_value = -gw_critic_signal_unit_s(model) * pass->out.signal_costs[signal];
    for (int p = 1; p < count; p++) least = costs[p] < least ? costs[p] : least;
    for (int p = 0; p < count; p++)
        values[p] = best_value - gw_critic_phase_unit_s(model) * (costs[p] - least);
}

void gw_critic_model_decide(const gw_critic_model *model, gw_critic_pass *pass,
                            const gw_observation *observation, gw_decision *decisions) {
    gw_critic_model_run(model, pass, observation);
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (!observation->signals[s].asked) continue;
        gw_critic_model_values(decisions[s].scores, model, pass, s);
        gw_decide_cautiously(&decisions[s], &model->cautions, observation, s, false);
    }
}

// ---- Files ----

uint64_t gw_critic_model_fingerprint(const gw_critic_model *model) {
    return gw_hash(gw_hash(GW_HASH_START, &model->discount_s, sizeof model->discount_s), &model->weights,
                   sizeof model->weights);
}

enum { WIDTH = GW_NARROW_WIDTH, LAYER_TENSORS = 2 * GW_CRITIC_LAYERS, TENSORS = LAYER_TENSORS + 4 };

static void list_tensors(gw_tensor tensors[TENSORS], const gw_critic_weights *weights) {
    static const char *const names[LAYER_TENSORS] = {
        "lane1.weight",      "lane1.bias",      "upstream.weight", "upstream.bias",
        "downstream.weight", "downstream.bias", "lane2.weight",    "lane2.bias",
        "total.weight",      "total.bias",      "phase1.weight",   "phase1.bias",
        "rivals.weight",     "rivals.bias",     "phase2.weight",   "phase2.bias",
    };
    for (int l = 0; l < GW_CRITIC_LAYERS; l++) {
        const gw_narrow_layer *layer = &weights->layers[l];
        *tensors++ = (gw_tensor){names[2 * l], GW_SHAPE2(WIDTH, WIDTH), (const float *)layer->weight};
        *tensors++ = (gw_tensor){names[2 * l + 1], GW_SHAPE1(WIDTH), layer->bias.at};
    }
    *tensors++ = (gw_tensor){"gates", {3, {2, GW_SERVICE_COUNT, WIDTH}}, (const float *)weights->gates};
    *tensors++ = (gw_tensor){"phase_readout", GW_SHAPE1(WIDTH), weights->phase_readout.at};
    *tensors++ = (gw_tensor){"signal_readout", GW_SHAPE1(WIDTH), weights->signal_readout.at};
    *tensors = (gw_tensor){"total_readout", GW_SHAPE1(WIDTH), weights->total_readout.at};
}

bool gw_critic_model_write(const gw_critic_model *model, const char *folder, gw_error *err) {
    gw_tensor tensors[TENSORS];
    list_tensors(tensors, &model->weights);
    gw_path path;
    return gw_path_join(&path, folder, WEIGHTS_FILE, err) &&
           gw_safetensors_write(path.text, tensors, TENSORS, NULL, 0, err);
}

json_t *gw_critic_model_json(const gw_critic_model *model) {
    return json_pack("{s:f, s:f, s:b}", "discount_s", model->discount_s, "patience_s",
                     model->cautions.patience_s, "protect_short_lefts", model->cautions.protect_short_lefts);
}

bool gw_critic_model_read(gw_critic_model *model, const char *folder, const gw_protocol *protocol,
                          gw_error *err) {
    json_t *manifest = gw_manifest_read(folder, GW_CRITIC_METHOD, GW_CRITIC_FORMAT, protocol, err);
    if (!manifest) return false;
    const json_t *about = json_object_get(manifest, "model");
    model->discount_s = json_number_value(json_object_get(about, "discount_s"));
    model->cautions = (gw_cautions){fmax(json_number_value(json_object_get(about, "patience_s")), 0),
                                    json_is_true(json_object_get(about, "protect_short_lefts"))};
    json_decref(manifest);
    if (!(model->discount_s > 0)) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s/" GW_MANIFEST_FILE ": \"model\" lacks a valid discount_s; train again", folder);
    }
    gw_tensor tensors[TENSORS];
    list_tensors(tensors, &model->weights);
    gw_path path;
    return gw_path_join(&path, folder, WEIGHTS_FILE, err) &&
           gw_tensors_read(path.text, tensors, TENSORS, err);
}
