#include "train/language_run.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "control/language/controller.h"
#include "train/warm_start.h"

#define WARM_START_FOLDER "warm-start"

enum { DETAIL_BYTES = 96 };

gw_warm_def gw_default_warm_def(bool has_base) {
    return (gw_warm_def){.warm_rounds = has_base ? 8 : 16,
                         .warm_prompts = has_base ? 256 : 4096,
                         .warm_batch = has_base ? 4 : 32,
                         .warm_explanations = has_base ? 1 : 2,
                         .warm_learning_rate = has_base ? 1.5e-3 : 3e-3,
                         .teacher_softness = 3,
                         .choice_weight = has_base ? 8 : 6,
                         .episodes = 32,
                         .reshaped_share = has_base ? 0 : 0.1};
}

// As a pretrained model's tokenizer counts them, at most.
static double batch_tokens(const gw_language_run *run, const gw_speaker_def *lm, gw_batch_size batch) {
    enum { INSTRUCTION_TOKENS = 512, PHASE_TOKENS = 64 };
    double prompt = PHASE_TOKENS * gw_collector_most_phases(run->collector);
    return fmin(INSTRUCTION_TOKENS +
                    batch.prompts * (prompt + (double)batch.answers_each * lm->max_answer_tokens),
                INT_MAX);
}

bool gw_language_run_open_learner(gw_language_run *run, const gw_learner_def *def, gw_speaker_def *lm,
                                  gw_batch_size batch, gw_error *err) {
    const gw_train_def *request = run->request;
    gw_batch_size warm = {run->warm->warm_batch, run->warm->warm_explanations + 1};
    lm->job = (gw_compute_job){(int)fmax(batch_tokens(run, lm, batch), batch_tokens(run, lm, warm)),
                               request->base ? def->lora_rank : 0};
    gw_learner_source source = {.base = request->base,
                                .speaker = *lm,
                                .seed = request->traffic.seed,
                                .threads = request->threads,
                                .progress = &request->progress,
                                .ranks = request->ranks};
    gw_phase_facts empty[GW_MAX_PHASES] = {0};
    gw_situation largest = {.phase_count = gw_collector_most_phases(run->collector), .phases = empty};
    gw_token_list tokens = {0};
    bool ok = gw_learner_open(&run->learner, def, &source, err) &&
              gw_speaker_encode_prompt(run->learner.speaker, &largest, &tokens, err);
    gw_token_list_free(&tokens);
    if (ok) lm->precision = gw_lm_precision(gw_speaker_model(run->learner.speaker));
    return ok;
}

json_t *gw_fingerprint_or_null(uint64_t fingerprint) {
    return fingerprint ? gw_fingerprint_json(fingerprint) : json_null();
}

void gw_language_run_close(gw_language_run *run) {
    gw_lookahead_free(&run->ahead);
    gw_workspace_close(run->workspace);
    gw_learner_close(&run->learner);
    gw_collector_destroy(run->collector);
}

gw_random gw_round_random(const gw_language_run *run, gw_stream stream, int round) {
    return gw_random_stream(run->request->traffic.seed, (uint64_t)(stream + 1) << 32 | (uint64_t)round);
}

typedef struct warm_source {
    const gw_language_run *run;
    gw_scoring *scoring;
} warm_source;

typedef struct warm_cases {
    gw_cases cases;
    gw_random random;  // the round's, as collecting left it
} warm_cases;

static bool collect_warm_cases(void *context, int round, void *item, gw_error *err) {
    const warm_source *source = context;
    const gw_warm_def *def = source->run->warm;
    warm_cases *drawn = item;
    drawn->random = gw_round_random(source->run, GW_STREAM_WARM, round);
    gw_collection collection = {def->warm_prompts, def->episodes, &drawn->random, source->scoring};
    return gw_collect(source->run->collector, &collection, &drawn->cases, err) &&
           gw_cases_vary(&drawn->cases, def->reshaped_share, &drawn->random, err);
}

static bool carry_warm_cases(void *item, gw_parcel *parcel, gw_error *err) {
    warm_cases *drawn = item;
    GW_PARCEL_VALUE(parcel, drawn->random);
    return gw_cases_carry(&drawn->cases, parcel, err);
}

static void release_warm_cases(void *item) {
    gw_cases_free(&((warm_cases *)item)->cases);
}

bool gw_warm_round(gw_language_run *run, gw_scoring *scoring, int round, gw_error *err) {
    const gw_warm_def *def = run->warm;
    gw_lookahead_def how = {
        run->request->ranks, def->warm_rounds, sizeof(warm_cases), &(warm_source){run, scoring},
        collect_warm_cases,  carry_warm_cases, release_warm_cases};
    warm_cases *drawn = gw_lookahead_get(&run->ahead, &how, round, err);
    if (!drawn) return gw_fail_within(err, "warm start round %d", round + 1);
    const gw_cases cases = drawn->cases;

    bool ok = true;
    gw_warm_loss mean = {0}, loss = {0};
    gw_warm_step step = {.cases = &cases,
                         .teacher = gw_warm_teacher(def),
                         .explanations = def->warm_explanations,
                         .choice_weight = def->choice_weight,
                         .random = &drawn->random};
    for (; ok && step.first < cases.count; step.first += step.count) {
        step.count = gw_cases_batch(&cases, step.first, def->warm_batch);
        double done = round + (double)(step.first + step.count) / cases.count;
        step.learning_rate = gw_learning_rate(def->warm_learning_rate, done / def->warm_rounds);
        ok = gw_progress_check(&run->request->progress, err) &&
             gw_warm_start_step(&run->learner, &step, &loss, err);
        double weight = (double)step.count / (step.first + step.count);
        mean.choice += weight * (loss.choice - mean.choice);
        mean.explanation += weight * (loss.explanation - mean.explanation);

        char detail[DETAIL_BYTES];
        (void)snprintf(detail, sizeof detail, "loss %.3f on choices, %.3f on words", mean.choice,
                       mean.explanation);
        if (ok) gw_progress_report(&run->request->progress, "warm start", done, def->warm_rounds, detail);
    }
    ok = ok &&
         gw_workspace_log(run->workspace, GW_METRICS_LOG,
                          json_pack("{ss si si sf sf sf}", "stage", "warm_start", "round", round + 1,
                                    "prompts", cases.count, "choice_loss", mean.choice, "explanation_loss",
                                    mean.explanation, "learning_rate", step.learning_rate),
                          err);
    return ok || gw_fail_within(err, "warm start round %d", round + 1);
}

bool gw_language_run_finish_as(const gw_language_run *run, const char *teacher, json_t *results,
                               gw_error *err) {
    if (gw_ranks_lead(run->request->ranks) &&
        !gw_speaker_save(run->learner.speaker, run->request->out, err)) {
        json_decref(results);
        return false;
    }
    const gw_lm *model = gw_speaker_model(run->learner.speaker);
    uint64_t frozen = gw_lm_has_lora(model) ? run->learner.weights_fingerprint : 0;
    // A model that is trained whole stands alone, so where its base lay is not passed on with it.
    const char *base = run->request->base;
    if (base && !gw_lm_has_lora(model) && gw_is_folder(base)) base = "a local folder";
    json_t *about =
        json_pack("{ss? so ss sI sI}", "base", base, GW_FROZEN_WEIGHTS_KEY, gw_fingerprint_or_null(frozen),
                  "teacher", teacher, "weights", (json_int_t)gw_lm_weight_count(model), "trained_weights",
                  (json_int_t)gw_lm_trainable_count(model));
    return gw_workspace_finish(run->workspace, about, results, err);
}

bool gw_language_run_finish(const gw_language_run *run, json_t *results, gw_error *err) {
    return gw_language_run_finish_as(run, gw_teacher_names[run->warm->teacher], results, err);
}

bool gw_end_warm_start(gw_language_run *run, gw_workspace_def def, json_t *results, gw_error *err) {
    gw_path out;
    gw_train_def request = *run->request;
    request.out = out.text;
    request.resume = true;
    gw_language_run nested = *run;
    nested.request = def.request = &request;
    nested.workspace = NULL;
    if (gw_path_join(&out, run->request->out, WARM_START_FOLDER, err)) {
        nested.workspace = gw_workspace_open(&def, err);
    } else {
        json_decref(def.settings);
        json_decref(def.inputs);
    }
    bool ok = nested.workspace && (gw_workspace_finished(nested.workspace) ||
                                   gw_language_run_finish(&nested, json_incref(results), err));
    json_decref(results);
    gw_workspace_close(nested.workspace);
    gw_lm_optimizer_reset(run->learner.optimizer);
    return ok && gw_lm_snapshot(gw_speaker_model(run->learner.speaker), err);
}
