#include "train/ranker/trainer.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/least.h"
#include "control/ranking/asking.h"
#include "train/language_run.h"
#include "train/ranker/cases.h"
#include "train/ranker/lesson.h"

enum { DETAIL_BYTES = 96, NEW_MODEL_LAYERS = 3 };

// docs/ranking.md explains the fields.
typedef struct training_def {
    int rounds, cases, batch, held_out_cases;
    double learning_rate, label_weight, stretched_share;
} training_def;

const gw_setting gw_ranker_training_settings[] = {
    GW_INT_SETTING(training_def, rounds, 1, 100000),
    GW_INT_SETTING(training_def, cases, 1, 100000),
    GW_INT_SETTING(training_def, batch, 1, 1024),
    GW_INT_SETTING(training_def, held_out_cases, 1, 100000),
    GW_REAL_SETTING(training_def, learning_rate, 0, 1),
    GW_REAL_SETTING(training_def, label_weight, 0, 1000),
    GW_REAL_SETTING(training_def, stretched_share, 0, 1),
    {0},
};

// A pretrained base needs far fewer examples than a new model, and each costs more.
static training_def default_def(bool has_base) {
    return (training_def){.rounds = has_base ? 8 : 24,
                          .cases = has_base ? 256 : 4096,
                          .batch = has_base ? 4 : 32,
                          .held_out_cases = has_base ? 200 : 1000,
                          .learning_rate = has_base ? 1.5e-3 : 3e-3,
                          .label_weight = 2,
                          .stretched_share = has_base ? 0 : 0.25};
}

typedef struct trainer {
    gw_language_run run;
    training_def def;
    gw_ranking_def ranking;
    gw_learner_def learner;
    gw_speaker_def lm;
    gw_grid_def grid;     // only for the record
    gw_layout **layouts;  // [the request's scenario_count]
} trainer;

static bool read_settings(trainer *self, gw_error *err) {
    const json_t *config = self->run.request->config;
    self->def = default_def(self->run.request->base != NULL);
    self->learner = gw_default_learner_def();
    self->learner.layers = NEW_MODEL_LAYERS;
    self->lm = gw_default_speaker_def();
    self->grid = gw_default_grid_def();
    bool ok = gw_ranking_read(&self->ranking, config, err) &&
              gw_settings_read(&self->grid, gw_grid_settings, config, "grid", err) &&
              gw_settings_read(&self->def, gw_ranker_training_settings, config, GW_RANKER_METHOD, err) &&
              gw_settings_read(&self->learner, gw_learner_settings, config, "learner", err) &&
              gw_settings_read(&self->lm, gw_speaker_settings, config, "lm", err);
    self->ranking.ranker[0] = '\0';  // training does not use it, and a URL may hold a password
    return ok;
}

static bool make_layouts(trainer *self, gw_error *err) {
    const gw_train_def *request = self->run.request;
    self->layouts = (gw_layout **)gw_alloc(request->scenario_count, sizeof *self->layouts, err);
    if (!self->layouts) return false;
    for (int i = 0; i < request->scenario_count; i++) {
        self->layouts[i] = gw_layout_create(request->scenarios[i], &request->protocol, err);
        if (!self->layouts[i]) return false;
        if (self->layouts[i]->signal_count == 0)
            return gw_fail(err, GW_BAD_INPUT, "%s has no signal to rank", request->scenarios[i]->name);
    }
    return true;
}

static bool set_up(trainer *self, gw_error *err) {
    const gw_train_def *request = self->run.request;
    if (!read_settings(self, err) || !make_layouts(self, err)) return false;
    gw_vocabulary words = gw_ranker_vocabulary(&self->ranking);
    const int case_tokens = 1024;  // a prompt and its answer, at most
    self->lm.job =
        (gw_compute_job){self->def.batch * case_tokens, request->base ? self->learner.lora_rank : 0};
    gw_learner_source source = {request->base,      self->lm, request->traffic.seed, request->threads,
                                &request->progress, &words,   request->ranks};
    if (!gw_learner_open(&self->run.learner, &self->learner, &source, err)) return false;
    self->lm.precision = gw_lm_precision(gw_speaker_model(self->run.learner.speaker));
    json_t *inputs = json_pack("{so}", "base", gw_fingerprint_or_null(self->run.learner.base_fingerprint));
    if (!gw_json_built(inputs, err)) return false;
    json_t *settings = json_pack("{so so so so so}", GW_RANKER_METHOD,
                                 gw_settings_json(&self->def, gw_ranker_training_settings),
                                 GW_RANKING_SECTION, gw_settings_json(&self->ranking, gw_ranking_settings),
                                 "learner", gw_settings_json(&self->learner, gw_learner_settings), "lm",
                                 gw_settings_json(&self->lm, gw_speaker_settings), "grid",
                                 gw_settings_json(&self->grid, gw_grid_settings));
    self->run.workspace = gw_workspace_open(
        &(gw_workspace_def){request, GW_RANKER_METHOD, GW_RANKER_FORMAT, settings, inputs}, err);
    return self->run.workspace != NULL;
}

static bool draw(gw_area_cases *cases, const trainer *self, int count, gw_random *random, gw_error *err) {
    const gw_train_def *request = self->run.request;
    gw_area_cases_def def = {count, &request->protocol, &self->ranking,
                             (const gw_layout *const *)self->layouts, request->scenario_count};
    return gw_area_cases_draw(cases, &def, random, err);
}

typedef struct round_cases {
    gw_area_cases cases;
    gw_random random;  // the round's, as drawing left it
} round_cases;

static bool draw_round(void *context, int round, void *item, gw_error *err) {
    const trainer *self = context;
    round_cases *drawn = item;
    drawn->random = gw_round_random(&self->run, GW_STREAM_WARM, round);
    return draw(&drawn->cases, self, self->def.cases, &drawn->random, err);
}

static bool carry_round(void *item, gw_parcel *parcel, gw_error *err) {
    round_cases *drawn = item;
    GW_PARCEL_VALUE(parcel, drawn->random);
    return gw_area_cases_carry(&drawn->cases, parcel, err);
}

static void release_round(void *item) {
    gw_area_cases_free(&((round_cases *)item)->cases);
}

static bool run_round(trainer *self, int round, gw_error *err) {
    const training_def *def = &self->def;
    gw_lookahead_def how = {self->run.request->ranks,
                            def->rounds,
                            sizeof(round_cases),
                            self,
                            draw_round,
                            carry_round,
                            release_round};
    round_cases *drawn = gw_lookahead_get(&self->run.ahead, &how, round, err);
    if (!drawn) return false;
    bool ok = true;
    gw_warm_loss sum = {0}, loss = {0};
    for (int first = 0; ok && first < def->cases; first += def->batch) {
        int count = gw_least(def->batch, def->cases - first), seen = first + count;
        double done = round + (double)seen / def->cases;
        gw_ranker_lesson lesson = {drawn->cases.areas + first,
                                   &self->ranking,
                                   def->stretched_share,
                                   {count, def->label_weight,
                                    gw_learning_rate(def->learning_rate, done / def->rounds),
                                    &drawn->random}};
        ok = gw_progress_check(&self->run.request->progress, err) &&
             gw_ranker_teach(&self->run.learner, &lesson, &loss, err);
        sum.choice += count * loss.choice;
        sum.explanation += count * loss.explanation;
        char detail[DETAIL_BYTES];
        (void)snprintf(detail, sizeof detail, "loss %.3f on labels, %.3f on reasons", sum.choice / seen,
                       sum.explanation / seen);
        gw_progress_report(&self->run.request->progress, "tuning", done, def->rounds, detail);
    }
    return ok &&
           gw_workspace_log(self->run.workspace, GW_METRICS_LOG,
                            json_pack("{si si sf sf}", "round", round + 1, "cases", def->cases, "label_loss",
                                      sum.choice / def->cases, "reason_loss", sum.explanation / def->cases),
                            err);
}

static bool finish(trainer *self, gw_error *err) {
    gw_random random = gw_round_random(&self->run, GW_STREAM_TEST, 0);
    gw_asking asking = {.def = &self->ranking, .speaker = self->run.learner.speaker};
    gw_area_cases cases;
    gw_rank *ranks = draw(&cases, self, self->def.held_out_cases, &random, err)
                         ? gw_alloc(cases.count, sizeof *ranks, err)
                         : NULL;
    bool ok = ranks && gw_ask_ranks(&asking, cases.areas, cases.count, ranks, &(gw_ranking_counts){0}, err) &&
              gw_language_run_finish_as(&self->run, GW_THRESHOLD_RANKER,
                                        gw_area_cases_score(&cases, ranks, &self->ranking), err);
    free(ranks);
    gw_area_cases_free(&cases);
    return ok;
}

static bool train(trainer *self, gw_error *err) {
    gw_workspace *workspace = self->run.workspace;
    const char *checkpoint = gw_workspace_checkpoint(workspace);
    json_int_t done = json_integer_value(json_object_get(gw_workspace_state(workspace), "rounds_done"));
    if (checkpoint && (done < 1 || done > self->def.rounds))
        return gw_fail(err, GW_BAD_INPUT, "%s: the checkpoint's state does not fit this run", checkpoint);
    if (checkpoint && !gw_learner_read_checkpoint(&self->run.learner, checkpoint, err)) return false;
    for (int round = (int)done; round < self->def.rounds; round++) {
        if (!run_round(self, round, err) ||
            !gw_workspace_save(workspace, json_pack("{si}", "rounds_done", round + 1),
                               gw_learner_write_checkpoint, &self->run.learner, err)) {
            return gw_fail_within(err, "round %d", round + 1);
        }
    }
    return finish(self, err);
}

json_t *gw_train_ranker(const gw_train_def *def, gw_error *err) {
    trainer self = {.run.request = def};
    bool ok = set_up(&self, err) && (gw_workspace_finished(self.run.workspace) || train(&self, err));
    json_t *summary = ok ? gw_workspace_summary(self.run.workspace, err) : NULL;
    for (int i = 0; self.layouts && i < def->scenario_count; i++) gw_layout_destroy(self.layouts[i]);
    free((void *)self.layouts);
    gw_language_run_close(&self.run);
    return summary;
}
