#include "control/critic/critic.h"

#include <stdlib.h>

#include "base/hash.h"
#include "control/critic/model.h"

enum { SOON_BINS = 3 };

struct gw_critic {
    gw_controller controller;  // set up only by gw_critic_controller_create
    gw_critic_pass pass;
    double *values;  // [the graph's phase_count]
    gw_critic_model model;
};

static bool load(gw_critic *critic, const char *folder, const gw_layout *layout, gw_error *err) {
    if (!gw_critic_model_read(&critic->model, folder, &layout->protocol, err) ||
        !gw_critic_pass_init(&critic->pass, layout, err)) {
        return false;
    }
    critic->values = gw_alloc(critic->pass.graph.phase_count, sizeof *critic->values, err);
    return critic->values;
}

gw_critic *gw_critic_load(const char *folder, const gw_layout *layout, gw_error *err) {
    gw_critic *critic = gw_narrow_alloc(1, sizeof *critic, err);
    if (critic && load(critic, folder, layout, err)) return critic;
    gw_critic_destroy(critic);
    return NULL;
}

void gw_critic_destroy(gw_critic *critic) {
    if (!critic) return;
    gw_critic_pass_free(&critic->pass);
    free(critic->values);
    free(critic);
}

uint64_t gw_critic_fingerprint(const gw_critic *critic) {
    const gw_critic_model *model = &critic->model;
    return gw_hash(gw_hash(GW_HASH_START, &model->discount_s, sizeof model->discount_s), &model->weights,
                   sizeof model->weights);
}

void gw_critic_evaluate(gw_critic *critic, const gw_observation *observation) {
    const gw_critic_graph *graph = &critic->pass.graph;
    gw_critic_model_run(&critic->model, &critic->pass, observation);
    for (int s = 0; s < graph->signal_count; s++)
        gw_critic_model_values(&critic->values[graph->first_phase[s]], &critic->model, &critic->pass, s);
}

const double *gw_critic_values(const gw_critic *critic, int signal) {
    return &critic->values[critic->pass.graph.first_phase[signal]];
}

// ---- The controller ----

static int arriving_soon(const gw_signal_observation *seen, gw_set lanes) {
    int count = 0;
    GW_EACH(l, lanes) {
        for (int bin = 0; bin < SOON_BINS; bin++) count += seen->lanes[l].arrivals[bin];
    }
    return count;
}

static void explain_choice(gw_decision *decision, const gw_signal *signal,
                           const gw_signal_observation *seen) {
    int best = decision->phase;
    int second = gw_best_phase(decision->scores, gw_set_below(signal->phase_count) & ~gw_set_of(best));
    const gw_phase *chosen = &signal->phases[best], *rival = &signal->phases[second];
    gw_text_addf(&decision->reason, "%s %s green, with %d queued and %d arriving within %d s. ", chosen->name,
                 best == seen->phase ? "stays" : "turns", gw_queue_on(seen, chosen->lanes),
                 arriving_soon(seen, chosen->lanes), SOON_BINS * GW_ARRIVAL_BIN_S);
    gw_text_addf(&decision->reason, "The next best, %s%s, with %d queued and %d arriving, would ",
                 second == seen->phase ? "keeping " : "", rival->name, gw_queue_on(seen, rival->lanes),
                 arriving_soon(seen, rival->lanes));
    double added_s = decision->scores[best] - decision->scores[second];
    if (added_s < 1.5) {
        gw_text_add(&decision->reason, "do about as well.");
    } else {
        gw_text_addf(&decision->reason, "add about %.0f vehicle-seconds of delay.", added_s);
    }
}

static bool decide(gw_controller *self, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    (void)err;
    gw_critic *critic = (gw_critic *)self;
    gw_critic_model_decide(&critic->model, &critic->pass, observation, decisions);
    for (int s = 0; explain && s < observation->layout->signal_count; s++) {
        if (observation->signals[s].asked && decisions[s].phase != GW_NONE)
            explain_choice(&decisions[s], &observation->layout->signals[s], &observation->signals[s]);
    }
    return true;
}

static void destroy(gw_controller *self) {
    gw_critic_destroy((gw_critic *)self);
}

gw_controller *gw_critic_controller_create(const gw_controller_def *def, gw_error *err) {
    gw_critic *critic = gw_critic_load(def->model, def->layout, err);
    if (!critic) return NULL;
    critic->controller = (gw_controller){
        .decide = decide, .destroy = destroy, .model_fingerprint = gw_critic_fingerprint(critic)};
    return &critic->controller;
}
