#include "train/dglight/rounds.h"

#include <math.h>
#include <stdio.h>

#include "control/language/prompt.h"
#include "train/grpo.h"
#include "train/record.h"

#define DECISIONS_LOG "decisions.jsonl"

enum { DECISIONS_VERSION = 1, DETAIL_BYTES = 96 };

typedef struct decision_log {
    gw_dglight_run *run;
    int round, count;
    gw_text prompt;
} decision_log;

static json_t *scores_json(const gw_collected *decision) {
    const gw_signal *signal = decision->signal;
    json_t *scores = json_object();
    for (int p = 0; p < signal->phase_count; p++) {
        json_t *score = json_real(round(decision->scores[p] * 1e4) / 1e4);
        if (json_object_set_new(scores, signal->phases[p].name, score) == 0) continue;
        json_decref(scores);
        return NULL;
    }
    return scores;
}

// `collected` and `trained` are shares of this round's prompts.
static void report_grpo(const gw_dglight_run *run, int round, double collected, double trained,
                        const char *detail) {
    const double collecting_share = 0.25;  // of a round's time, roughly
    double done = round + collecting_share * collected + (1 - collecting_share) * trained;
    gw_progress_report(&run->shared.request->progress, "GRPO", done, run->settings.dglight.grpo_rounds,
                       detail);
}

static bool log_decision(void *context, const gw_collected *decision, gw_error *err) {
    decision_log *log = context;
    const gw_dglight_def *def = &log->run->settings.dglight;
    report_grpo(log->run, log->round, fmin(1, (double)++log->count / def->grpo_prompts), 0, "collecting");
    if (!def->log_decisions) return true;
    gw_text_clear(&log->prompt);
    gw_prompt_write_whole(&log->prompt, decision->situation);
    if (!gw_text_check(&log->prompt, err)) return false;
    const gw_signal *signal = decision->signal;
    const gw_reply *reply = decision->reply;
    const char *phase = reply->phase == GW_NONE ? NULL : signal->phases[reply->phase].name;
    json_t *line =
        json_pack("{si si so sf ss ss? ss ss sb so}", "version", DECISIONS_VERSION, "round", log->round + 1,
                  "scenario", gw_path_json(decision->scenario), "time_s", decision->time_s, "junction",
                  signal->name, "phase", phase, "prompt", log->prompt.bytes, "answer", reply->text,
                  "faithful", reply->faithfulness == GW_FAITHFUL, "scores", scores_json(decision));
    return gw_workspace_log(log->run->shared.workspace, DECISIONS_LOG, line, err);
}

static json_t *grpo_metrics(int round, const gw_grpo_totals *totals, double learning_rate) {
    return json_pack("{ss si si si si so sf sf}", "stage", "grpo", "round", round + 1, "groups",
                     totals->groups, "taught_groups", totals->taught_groups, "proposals_taken",
                     totals->proposals_taken, "sampled", gw_tally_json(&totals->answers), "kl",
                     totals->kl / fmax(totals->tokens, 1), "learning_rate", learning_rate);
}

bool gw_dglight_grpo_round(gw_dglight_run *run, int round, gw_error *err) {
    const gw_dglight_def *def = &run->settings.dglight;
    gw_random random = gw_round_random(&run->shared, GW_STREAM_POLICY, round);
    gw_cases cases = {0};
    decision_log log = {.run = run, .round = round};
    gw_dglight_scoring scoring = gw_dglight_scoring_by(&run->settings, &run->critic);
    scoring.speaker = run->shared.learner.speaker;
    scoring.on_decision = log_decision;
    scoring.context = &log;
    gw_collection collection = {.case_count = def->grpo_prompts,
                                .episodes = def->warm.episodes,
                                .random = &random,
                                .scoring = &scoring.hooks};
    report_grpo(run, round, 0, 0, "collecting");
    bool ok = gw_collect(run->shared.collector, &collection, &cases, err) &&
              gw_cases_vary(&cases, def->warm.reshaped_share, &random, err);

    gw_grpo_totals totals = {0};
    gw_grpo_step step = {.cases = &cases,
                         .group_size = def->group_size,
                         .temperature = def->sampling_temperature,
                         .demand_faithful = def->demand_faithful,
                         .proposals = def->proposals,
                         .teacher = gw_warm_teacher(&def->warm),
                         .loss = {.clip_low = def->clip, .clip_high = def->clip, .kl_weight = def->kl_weight},
                         .random = &random};
    for (; ok && step.first < cases.count; step.first += step.count) {
        step.count = gw_cases_batch(&cases, step.first, def->grpo_batch);
        double done = round + (double)(step.first + step.count) / cases.count;
        step.learning_rate = gw_learning_rate(def->grpo_learning_rate, done / def->grpo_rounds);
        ok = gw_progress_check(&run->shared.request->progress, err) &&
             gw_grpo_train(&run->shared.learner, &step, &totals, err);

        char detail[DETAIL_BYTES];
        (void)snprintf(detail, sizeof detail, "score %.3f, %.1f%% faithful",
                       totals.answers.score / totals.answers.count,
                       100 * totals.answers.faithful / totals.answers.count);
        if (ok) report_grpo(run, round, 1, done - round, detail);
    }
    ok = ok && gw_workspace_log(run->shared.workspace, GW_METRICS_LOG,
                                grpo_metrics(round, &totals, step.learning_rate), err);
    gw_text_free(&log.prompt);
    gw_cases_free(&cases);
    return ok;
}
