#include "train/dglight/trainer.h"

#include "base/file.h"
#include "base/json.h"
#include "control/dglight/dglight.h"
#include "control/shipped.h"
#include "train/dglight/rounds.h"
#include "train/held_out.h"

#define WARM_START_FOLDER "warm-start"

enum { HELD_OUT_EPISODES = 16 };

// The run, and what lasts from one round to the next.
typedef struct trainer {
    gw_dglight_run run;
    uint64_t critic_fingerprint;  // 0 if simulation scores
    gw_cases held_out;
    int rounds_done;    // over both stages
    json_t *warm_test;  // the held-out test of the warm start, once that is over
} trainer;

// ---- Setting up ----

// Makes the model, and tries the largest signal's prompt on it, so that a misfit shows before any work.
static bool open_learner(gw_dglight_run *run, gw_error *err) {
    const gw_train_def *request = run->request;
    gw_learner_source source = {.base = request->base,
                                .speaker = run->settings.lm,
                                .seed = request->traffic.seed,
                                .threads = request->threads,
                                .progress = &request->progress};
    gw_phase_facts empty[GW_MAX_PHASES] = {0};
    gw_situation largest = {.phase_count = gw_collector_most_phases(run->collector), .phases = empty};
    gw_token_list tokens = {0};
    bool ok = gw_learner_open(&run->learner, &run->settings.learner, &source, err) &&
              gw_speaker_encode_prompt(run->learner.speaker, &largest, &tokens, err);
    gw_token_list_free(&tokens);
    if (ok) run->settings.lm.precision = gw_lm_precision(gw_speaker_model(run->learner.speaker));
    return ok;
}

static json_t *fingerprint_or_null(uint64_t fingerprint) {
    return fingerprint ? gw_fingerprint_json(fingerprint) : json_null();
}

static gw_workspace *open_workspace(const trainer *self, const gw_train_def *request, gw_error *err) {
    json_t *inputs = json_pack("{so so}", "critic", fingerprint_or_null(self->critic_fingerprint), "base",
                               fingerprint_or_null(self->run.learner.base_fingerprint));
    if (!gw_json_built(inputs, err)) return NULL;
    gw_workspace_def def = {.request = request,
                            .method = "dglight",
                            .format = GW_DGLIGHT_FORMAT,
                            .settings = gw_dglight_config_json(&self->run.settings),
                            .inputs = inputs};
    return gw_workspace_open(&def, err);
}

static bool load_critic(trainer *self, gw_error *err) {
    const gw_train_def *request = self->run.request;
    if (self->run.settings.dglight.scorer == GW_SCORER_SIMULATION) {
        return !request->critic ||
               gw_fail(err, GW_BAD_INPUT, "dglight.scorer \"simulation\" uses no critic; leave out --critic");
    }
    gw_path shipped;
    if (!request->critic && !gw_shipped_model(&shipped, "critic", &request->protocol, err))
        return gw_fail(err, err->status, "%s; make one with `greenwise train critic`, then use --critic DIR",
                       err->message);
    return gw_collector_load_critic(self->run.collector, request->critic ? request->critic : shipped.text,
                                    &self->critic_fingerprint, err);
}

static bool set_up(trainer *self, gw_error *err) {
    gw_dglight_run *run = &self->run;
    const gw_train_def *request = run->request;
    if (!gw_dglight_config_read(&run->settings, request, err)) return false;
    run->collector = gw_collector_create(request, &run->settings, err);
    if (!run->collector || !load_critic(self, err) || !open_learner(run, err)) return false;
    run->workspace = open_workspace(self, request, err);
    return run->workspace != NULL;
}

static bool restore(trainer *self, gw_error *err) {
    const json_t *state = gw_workspace_state(self->run.workspace);
    if (!state) return true;
    const char *folder = gw_workspace_checkpoint(self->run.workspace);
    const gw_dglight_def *def = &self->run.settings.dglight;
    json_int_t rounds = json_integer_value(json_object_get(state, "rounds_done"));
    self->warm_test = json_incref(json_object_get(state, "warm_test"));
    if (rounds < 1 || rounds > def->warm_rounds + def->grpo_rounds ||
        (rounds > def->warm_rounds) != json_is_object(self->warm_test)) {
        return gw_fail(err, GW_BAD_INPUT, "%s: the checkpoint's state does not fit this run", folder);
    }
    self->rounds_done = (int)rounds;
    return gw_learner_read_checkpoint(&self->run.learner, folder, err);
}

// ---- Training ----

// From every scenario and many episodes, since one episode's cases are alike.
static bool collect_held_out(trainer *self, gw_error *err) {
    const gw_dglight_run *run = &self->run;
    int scenarios = run->request->scenario_count;
    gw_random random = gw_dglight_random(run, GW_STREAM_HELD_OUT, 0);
    gw_collection collection = {.case_count = run->settings.dglight.held_out_prompts,
                                .episodes = scenarios > HELD_OUT_EPISODES ? scenarios : HELD_OUT_EPISODES,
                                .random = &random,
                                .scored = true};
    return gw_collect(run->collector, &collection, &self->held_out, err);
}

static bool save_checkpoint(trainer *self, gw_error *err) {
    json_t *state = json_pack("{si sO*}", "rounds_done", ++self->rounds_done, "warm_test", self->warm_test);
    return gw_workspace_save(self->run.workspace, state, gw_learner_write_checkpoint, &self->run.learner,
                             err);
}

// A test's means, without its score for each case. NULL if out of memory.
static json_t *test_means(json_t *test) {
    json_t *means = json_copy(test);
    (void)json_object_del(means, "scores");
    return means;
}

static json_t *test_held_out(trainer *self, int grpo_rounds_done, gw_error *err) {
    json_t *test =
        gw_held_out_test(self->run.learner.speaker, &self->held_out, &self->run.request->progress, err);
    if (!test) return NULL;
    json_t *line = json_pack("{ss si si so}", "stage", "held_out", "round", grpo_rounds_done, "prompts",
                             self->held_out.count, "likeliest", test_means(test));
    if (gw_workspace_log(self->run.workspace, GW_METRICS_LOG, line, err)) return test;
    json_decref(test);
    return NULL;
}

// It takes over `results`.
static bool write_model(trainer *self, gw_workspace *workspace, const char *folder, json_t *results,
                        gw_error *err) {
    gw_speaker *speaker = self->run.learner.speaker;
    if (!gw_speaker_save(speaker, folder, err)) {
        json_decref(results);
        return false;
    }
    const gw_lm *model = gw_speaker_model(speaker);
    uint64_t frozen = gw_lm_has_lora(model) ? self->run.learner.weights_fingerprint : 0;
    json_t *about = json_pack("{ss? so ss sI sI}", "base", self->run.request->base, GW_DGLIGHT_FROZEN_KEY,
                              fingerprint_or_null(frozen), "teacher",
                              gw_teacher_names[self->run.settings.dglight.teacher], "weights",
                              (json_int_t)gw_lm_weight_count(model), "trained_weights",
                              (json_int_t)gw_lm_trainable_count(model));
    return gw_workspace_finish(workspace, about, results, err);
}

// Keeps the warm-started model as a controller of its own, to measure GRPO against, and as GRPO's reference.
static bool end_warm_start(trainer *self, gw_error *err) {
    self->warm_test = test_held_out(self, 0, err);
    gw_path out;
    if (!self->warm_test || !gw_path_join(&out, self->run.request->out, WARM_START_FOLDER, err)) return false;
    gw_train_def nested = *self->run.request;
    nested.out = out.text;
    nested.resume = true;
    trainer without_grpo = *self;
    without_grpo.run.settings.dglight.grpo_rounds = 0;
    gw_workspace *workspace = open_workspace(&without_grpo, &nested, err);
    bool ok = workspace && (gw_workspace_finished(workspace) ||
                            write_model(self, workspace, out.text,
                                        json_pack("{so}", "warm_start", test_means(self->warm_test)), err));
    gw_workspace_close(workspace);
    gw_lm_optimizer_reset(self->run.learner.optimizer);
    return ok && gw_lm_snapshot(gw_speaker_model(self->run.learner.speaker), err);
}

static bool run_grpo_round(trainer *self, int round, gw_error *err) {
    const gw_dglight_def *def = &self->run.settings.dglight;
    if (!gw_dglight_grpo_round(&self->run, round, err))
        return gw_fail_within(err, "GRPO round %d", round + 1);
    int done = round + 1;
    if (def->held_out_every == 0 || done % def->held_out_every != 0 || done == def->grpo_rounds) return true;
    json_t *test = test_held_out(self, done, err);
    bool tested = test != NULL;
    json_decref(test);
    return tested;
}

static bool finish(trainer *self, gw_error *err) {
    json_t *test = test_held_out(self, self->run.settings.dglight.grpo_rounds, err);
    if (!test) return false;
    json_t *results = json_pack("{si so so so}", "held_out_prompts", self->held_out.count, "warm_start",
                                test_means(self->warm_test), "grpo", test_means(test), "score_gain",
                                gw_held_out_gain(self->warm_test, test));
    json_decref(test);
    return write_model(self, self->run.workspace, self->run.request->out, results, err);
}

static bool train(trainer *self, gw_error *err) {
    gw_dglight_run *run = &self->run;
    const gw_dglight_def *def = &run->settings.dglight;
    if (!restore(self, err) || !collect_held_out(self, err)) return false;
    while (self->rounds_done < def->warm_rounds) {
        if (!gw_dglight_warm_round(run, self->rounds_done, err)) {
            return gw_fail_within(err, "warm start round %d", self->rounds_done + 1);
        }
        if (!save_checkpoint(self, err)) return false;
    }
    if (!self->warm_test && !end_warm_start(self, err)) return false;
    while (self->rounds_done < def->warm_rounds + def->grpo_rounds) {
        if (!run_grpo_round(self, self->rounds_done - def->warm_rounds, err) || !save_checkpoint(self, err)) {
            return false;
        }
    }
    return finish(self, err);
}

json_t *gw_train_dglight(const gw_train_def *def, gw_error *err) {
    trainer self = {.run.request = def};
    bool ok = set_up(&self, err) && (gw_workspace_finished(self.run.workspace) || train(&self, err));
    json_t *summary = ok ? gw_workspace_summary(self.run.workspace, err) : NULL;
    json_decref(self.warm_test);
    gw_cases_free(&self.held_out);
    gw_workspace_close(self.run.workspace);
    gw_learner_close(&self.run.learner);
    gw_collector_destroy(self.run.collector);
    return summary;
}
