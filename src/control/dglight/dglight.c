#include "control/dglight/dglight.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/random.h"
#include "control/language/explanation.h"
#include "control/language/prompt.h"
#include "control/language/speaker.h"
#include "control/manifest.h"
#include "lm/fingerprint.h"

typedef struct dglight {
    gw_controller controller;
    gw_speaker *speaker;
    double temperature;
    gw_random random;
} dglight;

static void explain_reply(gw_decision *decision, const gw_reply *reply, const gw_situation *situation,
                          const gw_signal *signal) {
    gw_prompt_write_whole(&decision->prompt, situation);
    gw_text_add(&decision->answer, reply->text);
    if (reply->faithfulness != GW_FAITHFUL) {
        // The log keeps the answer, but words that were not found true are never given as the reason.
        gw_text_add(&decision->reason, reply->faithfulness == GW_UNFAITHFUL
                                           ? "The model's explanation does not match the observation."
                                           : "The model's explanation could not be checked.");
        return;
    }
    gw_reason_write(&decision->reason, situation, &reply->claim, signal);
}

static bool decide_batch(dglight *self, const gw_observation *observation, const int *signals, int count,
                         bool explain, gw_decision *decisions, gw_error *err) {
    gw_situation situations[GW_SPEAKER_BATCH];
    gw_arena arena = {0};
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = gw_situation_read(&situations[i], observation, signals[i], &arena, err);
    }
    gw_questions questions = {.situations = situations,
                              .count = count,
                              .answers_each = 1,
                              .temperature = self->temperature,
                              .seed = gw_random_next(&self->random)};
    const gw_reply *replies = ok ? gw_speaker_ask(self->speaker, &questions, err) : NULL;
    for (int i = 0; replies && i < count; i++) {
        gw_decision *decision = &decisions[signals[i]];
        decision->phase = replies[i].phase;
        decision->faithfulness = replies[i].faithfulness;
        if (explain)
            explain_reply(decision, &replies[i], &situations[i], &observation->layout->signals[signals[i]]);
    }
    gw_arena_free(&arena);
    return replies != NULL;
}

static bool decide(gw_controller *controller, const gw_observation *observation, bool explain,
                   gw_decision *decisions, gw_error *err) {
    int signals[GW_SPEAKER_BATCH];
    for (int next = 0; next < observation->layout->signal_count;) {
        int count = 0;
        for (; next < observation->layout->signal_count && count < GW_SPEAKER_BATCH; next++) {
            if (observation->signals[next].asked) signals[count++] = next;
        }
        if (count == 0) break;
        if (!decide_batch((dglight *)controller, observation, signals, count, explain, decisions, err)) {
            return false;
        }
    }
    return true;
}

static void destroy(gw_controller *controller) {
    gw_speaker_destroy(((dglight *)controller)->speaker);
    free(controller);
}

// An adapter on other weights than its own would run, and decide badly.
static bool check_frozen_weights(const gw_lm *model, const json_t *manifest, const char *folder,
                                 gw_error *err) {
    if (!gw_lm_has_lora(model)) return true;
    uint64_t hash = GW_HASH_START;
    if (!gw_lm_hash_folder(&hash, gw_lm_base_folder(model), err)) return false;
    json_t *found = gw_json_built(gw_fingerprint_json(hash), err);
    if (!found) return false;
    bool same = json_equal(found, json_object_get(json_object_get(manifest, "model"), GW_DGLIGHT_FROZEN_KEY));
    json_decref(found);
    return same ||
           gw_fail(err, GW_BAD_INPUT,
                   "%s: its base model, %s, has changed since it was trained; restore that, or train again",
                   folder, gw_lm_base_folder(model));
}

static bool open_model(dglight *self, const gw_controller_def *def, gw_error *err) {
    gw_speaker_def lm = gw_default_speaker_def();
    if (!gw_settings_read(&lm, gw_speaker_settings, def->config, "lm", err)) return false;
    json_t *manifest =
        gw_manifest_read(def->model, "dglight", GW_DGLIGHT_FORMAT, &def->layout->protocol, err);
    if (!manifest) return false;
    self->speaker = gw_speaker_open(def->model, &lm, def->threads, err);
    bool ok =
        self->speaker && check_frozen_weights(gw_speaker_model(self->speaker), manifest, def->model, err);
    json_decref(manifest);
    if (!ok) return false;
    self->temperature = lm.temperature;
    lm.precision = gw_lm_precision(gw_speaker_model(self->speaker));
    self->controller.settings =
        gw_json_built(json_pack("{so}", "lm", gw_settings_json(&lm, gw_speaker_settings)), err);
    self->controller.model_fingerprint = GW_HASH_START;
    return self->controller.settings &&
           gw_lm_hash_folder(&self->controller.model_fingerprint, def->model, err);
}

gw_controller *gw_dglight_controller_create(const gw_controller_def *def, gw_error *err) {
    dglight *self = gw_alloc(1, sizeof *self, err);
    if (!self) return NULL;
    self->controller = (gw_controller){.decide = decide, .destroy = destroy, .uses_language = true};
    self->random = gw_random_stream(def->seed, 0);
    if (open_model(self, def, err)) return &self->controller;
    destroy(&self->controller);
    return NULL;
}
