#include "control/colight/colight.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "control/colight/model.h"
#include "control/manifest.h"

struct gw_colight {
    gw_controller controller;  // set up only by gw_colight_controller_create
    gw_colight_model model;
    gw_colight_view *view;
    gw_qnet_pass pass;
    double (*values)[GW_QNET_MAX_PHASES];  // [signal_count]
};

static bool load(gw_colight *critic, const char *folder, const gw_layout *layout, gw_error *err) {
    if (!gw_colight_model_read(&critic->model, folder, &layout->protocol, err)) return false;
    critic->view = gw_colight_view_create(layout, &critic->model.phases, err);
    if (!critic->view) return gw_fail_within(err, "%s", folder);
    critic->values = gw_alloc(layout->signal_count, sizeof *critic->values, err);
    return critic->values && gw_qnet_pass_init(&critic->pass, critic->model.shape, layout->signal_count, err);
}

gw_colight *gw_colight_load(const char *folder, const gw_layout *layout, gw_error *err) {
    gw_colight *critic = gw_alloc(1, sizeof *critic, err);
    if (critic && load(critic, folder, layout, err)) return critic;
    gw_colight_destroy(critic);
    return NULL;
}

void gw_colight_destroy(gw_colight *critic) {
    if (!critic) return;
    free(critic->model.weights);
    free(critic->view);
    free(critic->values);
    gw_qnet_pass_free(&critic->pass);
    free(critic);
}

uint64_t gw_colight_fingerprint(const gw_colight *critic) {
    const gw_colight_model *model = &critic->model;
    uint64_t hash = gw_hash(GW_HASH_START, &model->shape, sizeof model->shape);
    hash = gw_hash(hash, model->phases.greens, model->phases.count);
    return gw_hash(hash, model->weights, gw_qnet_layer_count(model->shape) * sizeof *model->weights);
}

void gw_colight_evaluate(gw_colight *critic, const gw_observation *observation) {
    gw_colight_forward(&critic->pass, critic->model.weights, critic->view, observation);
    for (int s = 0; s < critic->view->layout->signal_count; s++) {
        gw_colight_phase_values(critic->values[s], &critic->pass, critic->view, s);
    }
}

const double *gw_colight_values(const gw_colight *critic, int signal) {
    return critic->values[signal];
}

static void explain_choice(gw_decision *decision, const gw_signal *signal) {
    int best = decision->phase;
    int second = gw_best_phase(decision->scores, gw_set_below(signal->phase_count) & ~gw_set_of(best));
    gw_text_addf(&decision->reason, "The critic values %s highest, at %.3f; next is %s, at %.3f.",
                 signal->phases[best].name, decision->scores[best], signal->phases[second].name,
                 decision->scores[second]);
}

static bool decide(gw_controller *self, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    (void)err;
    gw_colight *critic = (gw_colight *)self;
    gw_colight_evaluate(critic, observation);
    for (int s = 0; s < observation->layout->signal_count; s++) {
        const gw_signal *signal = &observation->layout->signals[s];
        if (!observation->signals[s].asked) continue;
        gw_decision *decision = &decisions[s];
        memcpy(decision->scores, critic->values[s], signal->phase_count * sizeof(double));
        gw_decide_by_scores(decision, signal->phase_count);
        if (explain && decision->phase != GW_NONE) explain_choice(decision, signal);
    }
    return true;
}

static void destroy(gw_controller *self) {
    gw_colight_destroy((gw_colight *)self);
}

gw_controller *gw_colight_controller_create(const gw_controller_def *def, gw_error *err) {
    gw_colight *critic = gw_colight_load(def->model, def->layout, err);
    if (!critic) return NULL;
    critic->controller = (gw_controller){
        .decide = decide, .destroy = destroy, .model_fingerprint = gw_colight_fingerprint(critic)};
    return &critic->controller;
}
