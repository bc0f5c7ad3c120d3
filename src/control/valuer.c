#include "control/valuer.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "control/colight/colight.h"
#include "control/colight/model.h"
#include "control/critic/critic.h"
#include "control/critic/model.h"
#include "control/manifest.h"

gw_valuer *gw_valuer_load(const char *folder, const gw_layout *layout, gw_error *err) {
    gw_path path;
    if (!gw_path_join(&path, folder, GW_MANIFEST_FILE, err)) return NULL;
    if (!gw_is_file(path.text)) return gw_critic_load(folder, layout, err);  // it says what is missing
    json_t *manifest = gw_json_read(path.text, GW_RECORD_LIMIT_BYTES, err);
    if (!manifest) return NULL;
    const char *method = json_string_value(json_object_get(manifest, "method"));
    gw_valuer *valuer = NULL;
    if (!method || strcmp(method, GW_CRITIC_METHOD) == 0) {
        valuer = gw_critic_load(folder, layout, err);
    } else if (strcmp(method, GW_COLIGHT_METHOD) == 0) {
        valuer = gw_colight_load(folder, layout, err);
    } else {
        gw_error_set(err, GW_BAD_INPUT,
                     "%s: this is a %s model; give one made by `greenwise train " GW_CRITIC_METHOD
                     "` or `greenwise train " GW_COLIGHT_METHOD "`",
                     path.text, method);
    }
    json_decref(manifest);
    return valuer;
}

void gw_valuer_destroy(gw_valuer *valuer) {
    if (valuer) valuer->destroy(valuer);
}

// ---- The controller ----

bool gw_decide_by_values(gw_decision *decision, const gw_observation *observation, int signal,
                         double patience_s) {
    const gw_signal *own = &observation->layout->signals[signal];
    const gw_signal_observation *seen = &observation->signals[signal];
    gw_decide_by_scores(decision, own->phase_count);
    if (decision->phase == GW_NONE || patience_s == 0 || seen->neglected_s < patience_s) return false;
    int best = decision->phase;
    decision->phase = gw_best_phase(decision->scores, own->movements[seen->neglected_movement].phases);
    return decision->phase != best;
}

static void explain_impatience(gw_decision *decision, const gw_signal *signal,
                               const gw_signal_observation *seen) {
    gw_text_addf(&decision->reason, "%s turns green because a vehicle has waited %.0f s for %s.",
                 signal->phases[decision->phase].name, seen->neglected_s,
                 signal->movements[seen->neglected_movement].name);
}

typedef struct greedy {
    gw_controller controller;
    gw_valuer *valuer;
} greedy;

static bool decide(gw_controller *self, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    (void)err;
    gw_valuer *valuer = ((greedy *)self)->valuer;
    gw_valuer_evaluate(valuer, observation);
    for (int s = 0; s < observation->layout->signal_count; s++) {
        if (!observation->signals[s].asked) continue;
        int phase_count = observation->layout->signals[s].phase_count;
        memcpy(decisions[s].scores, gw_valuer_values(valuer, s), phase_count * sizeof(double));
        bool impatient = gw_decide_by_values(&decisions[s], observation, s, valuer->patience_s);
        if (!explain || decisions[s].phase == GW_NONE) continue;
        if (impatient) {
            explain_impatience(&decisions[s], &observation->layout->signals[s], &observation->signals[s]);
        } else {
            valuer->explain(&decisions[s], observation, s);
        }
    }
    return true;
}

static void destroy(gw_controller *self) {
    gw_valuer_destroy(((greedy *)self)->valuer);
    free(self);
}

gw_controller *gw_valuer_controller_create(gw_valuer *valuer, gw_error *err) {
    greedy *made = valuer ? gw_alloc(1, sizeof *made, err) : NULL;
    if (!made) {
        gw_valuer_destroy(valuer);
        return NULL;
    }
    *made =
        (greedy){{.decide = decide, .destroy = destroy, .model_fingerprint = valuer->fingerprint}, valuer};
    return &made->controller;
}

const gw_valuer *gw_valuer_of(const gw_controller *controller) {
    return controller->decide == decide ? ((const greedy *)controller)->valuer : NULL;
}
