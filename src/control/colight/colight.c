#include "control/colight/colight.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "control/colight/model.h"
#include "control/manifest.h"

typedef struct colight {
    gw_valuer valuer;
    gw_colight_model model;
    gw_colight_view *view;
    gw_qnet_pass pass;
    double (*values)[GW_QNET_MAX_PHASES];  // [signal_count]
} colight;

static void evaluate(gw_valuer *valuer, const gw_observation *observation) {
    colight *self = (colight *)valuer;
    gw_colight_forward(&self->pass, self->model.weights, self->view, observation);
    for (int s = 0; s < self->view->layout->signal_count; s++)
        gw_colight_phase_values(self->values[s], &self->pass, self->view, s);
}

static const double *values_at(const gw_valuer *valuer, int signal) {
    return ((const colight *)valuer)->values[signal];
}

static void explain_choice(gw_decision *decision, const gw_observation *observation, int s) {
    const gw_signal *signal = &observation->layout->signals[s];
    int best = decision->phase;
    int second = gw_best_phase(decision->scores, gw_set_below(signal->phase_count) & ~gw_set_of(best));
    gw_text_addf(&decision->reason, "The critic values %s highest, at %.3f; next is %s, at %.3f.",
                 signal->phases[best].name, decision->scores[best], signal->phases[second].name,
                 decision->scores[second]);
}

static void destroy(gw_valuer *valuer) {
    colight *self = (colight *)valuer;
    free(self->model.weights);
    free(self->view);
    free(self->values);
    gw_qnet_pass_free(&self->pass);
    free(self);
}

static uint64_t fingerprint(const gw_colight_model *model) {
    uint64_t hash = gw_hash(GW_HASH_START, &model->shape, sizeof model->shape);
    hash = gw_hash(hash, model->phases.greens, model->phases.count);
    return gw_hash(hash, model->weights, gw_qnet_layer_count(model->shape) * sizeof *model->weights);
}

// The model learnt the reward that its training settings describe.
static bool read_reward(gw_return_def *predicts, const char *folder, const gw_protocol *protocol,
                        gw_error *err) {
    json_t *manifest = gw_manifest_read(folder, GW_COLIGHT_METHOD, GW_COLIGHT_FORMAT, protocol, err);
    if (!manifest) return false;
    double weight, divisor, discount, interval_s;
    bool found = json_unpack(manifest, "{s:{s:{s:F, s:F, s:F, s:F}}}", "settings", GW_COLIGHT_METHOD,
                             "queue_weight", &weight, "reward_divisor", &divisor, "discount", &discount,
                             "interval_s", &interval_s) == 0;
    json_decref(manifest);
    if (!found || weight <= 0 || divisor <= 0 || discount < 0 || discount >= 1 || interval_s <= 0) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s/" GW_MANIFEST_FILE
                       ": settings.colight lacks a valid reward or discount; train again",
                       folder);
    }
    *predicts =
        (gw_return_def){GW_COST_QUEUE, -interval_s / log(discount), weight / divisor / (1 - discount)};
    return true;
}

static bool load(colight *self, const char *folder, const gw_layout *layout, gw_error *err) {
    if (!gw_colight_model_read(&self->model, folder, &layout->protocol, err)) return false;
    self->valuer = (gw_valuer){.method = GW_COLIGHT_METHOD,
                               .fingerprint = fingerprint(&self->model),
                               .evaluate = evaluate,
                               .values = values_at,
                               .explain = explain_choice,
                               .destroy = destroy};
    if (!read_reward(&self->valuer.predicts, folder, &layout->protocol, err)) return false;
    self->view = gw_colight_view_create(layout, &self->model.phases, err);
    if (!self->view) return gw_fail_within(err, "%s", folder);
    self->values = gw_alloc(layout->signal_count, sizeof *self->values, err);
    return self->values && gw_qnet_pass_init(&self->pass, self->model.shape, layout->signal_count, err);
}

gw_valuer *gw_colight_load(const char *folder, const gw_layout *layout, gw_error *err) {
    colight *self = gw_alloc(1, sizeof *self, err);
    if (!self) return NULL;
    if (load(self, folder, layout, err)) return &self->valuer;
    destroy(&self->valuer);
    return NULL;
}

gw_controller *gw_colight_controller_create(const gw_controller_def *def, gw_error *err) {
    return gw_valuer_controller_create(gw_colight_load(def->model, def->layout, err), err);
}
