#include "train/oracletsc/reference.h"

#include "control/registry.h"

bool gw_reference_open(gw_reference *reference, const gw_layout *layout, gw_error *err) {
    gw_controller_def def = {.layout = layout, .threads = 1};
    *reference = (gw_reference){layout, .controller = gw_controller_create("actuated", &def, err)};
    if (reference->controller) reference->decisions = gw_decisions_create(layout, err);
    return reference->decisions != NULL;
}

void gw_reference_close(gw_reference *reference) {
    gw_decisions_destroy(reference->decisions, reference->layout);
    gw_controller_destroy(reference->controller);
    *reference = (gw_reference){0};
}

bool gw_reference_decide(const gw_reference *reference, const gw_episode *episode, gw_error *err) {
    return gw_controller_decide(reference->controller, gw_episode_observation(episode), false,
                                reference->decisions, err);
}

static bool choose(gw_scoring *hooks, gw_visit *visit, gw_error *err) {
    const gw_reference *reference = &((gw_reference_visits *)hooks)->reference;
    if (!gw_reference_decide(reference, visit->episode, err)) return false;
    for (int s = 0; s < reference->layout->signal_count; s++)
        visit->phases[s] = reference->decisions[s].phase;
    return true;
}

static bool start(gw_scoring *hooks, const gw_visit *visit, gw_error *err) {
    gw_reference_visits *self = (gw_reference_visits *)hooks;
    hooks->choose = gw_random_uniform(visit->random) < self->share ? choose : NULL;
    return !hooks->choose || gw_reference_open(&self->reference, visit->world.layout, err);
}

static void end(gw_scoring *hooks) {
    gw_reference_close(&((gw_reference_visits *)hooks)->reference);
}

gw_reference_visits gw_reference_visits_of(double share) {
    return (gw_reference_visits){.hooks = {.start = start, .end = end}, .share = share};
}
