#include "train/oracletsc/rounds.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/least.h"
#include "train/oracletsc/reward.h"
#include "train/oracletsc/rollout.h"

enum { CALIBRATED_SIGNALS = 64, DETAIL_BYTES = 96 };

bool gw_oracletsc_set_hurdle(gw_oracletsc_run *run, gw_error *err) {
    const gw_oracletsc_def *def = &run->settings.oracletsc;
    run->hurdle = def->hurdle;
    if (def->hurdle >= 0) return true;
    const gw_train_def *request = run->shared.request;
    gw_random random = gw_round_random(&run->shared, GW_STREAM_CALIBRATION, 0);
    gw_experience experience = {0};
    bool ok = true;
    for (int c = 0; ok && c < request->scenario_count; c++) {
        gw_outing outing = {0};
        ok = gw_world_as_given(&outing.world, request, request->scenarios[c], err);
        if (ok) outing.stream_count = gw_least(outing.world.layout->signal_count, CALIBRATED_SIGNALS);
        ok = ok && gw_roll_out(&(gw_rollout){def, &outing, 1, INT_MAX, .random = &random}, &experience, err);
        gw_world_free(&outing.world);
    }
    ok = ok && gw_hurdle_from(&run->hurdle, &experience, def->hurdle_quantile, err);
    gw_experience_free(&experience);
    return ok;
}

// ---- Collecting ----

static bool draw_outing(gw_outing *outing, const gw_oracletsc_run *run, const gw_scenario *scenario,
                        int streams_left, gw_random *random, gw_error *err) {
    const gw_oracletsc_def *def = &run->settings.oracletsc;
    if (!gw_collector_draw_world(&outing->world, run->shared.request, &run->worlds, scenario, random, err))
        return false;
    const gw_layout *layout = outing->world.layout;
    double spare_s = outing->world.traffic.duration_s - def->stream_decisions * layout->protocol.decision_s;
    outing->start_s = gw_random_uniform(random) * fmax(spare_s, 0);
    outing->stream_count = gw_least(gw_least(streams_left, def->streams_per_episode), layout->signal_count);
    return true;
}

static bool collect(gw_oracletsc_run *run, gw_random *random, gw_experience *experience, gw_error *err) {
    const gw_oracletsc_def *def = &run->settings.oracletsc;
    const gw_train_def *request = run->shared.request;
    gw_outing *outings = gw_alloc(def->streams, sizeof *outings, err);
    gw_rollout rollout = {def, outings, 0, def->stream_decisions, run->shared.learner.speaker, random};
    bool ok = outings != NULL;
    int c = gw_random_below(random, request->scenario_count);
    for (int left = def->streams; ok && left > 0 && rollout.outing_count < def->streams; c++) {
        gw_outing *outing = &outings[rollout.outing_count++];
        ok = draw_outing(outing, run, request->scenarios[c % request->scenario_count], left, random, err);
        left -= outing->stream_count;
    }
    ok = ok && gw_roll_out(&rollout, experience, err);
    for (int e = 0; e < rollout.outing_count; e++) gw_world_free(&outings[e].world);
    free(outings);
    return ok;
}

// Sums over a round's decisions.
typedef struct tally {
    double count, valid, faithful, kept, agreement, cleared, fall, reward;
    double returns, return_squares, error_squares;
} tally;

// The advantages are not yet normalised.
static tally tally_of(const gw_experience *experience, double hurdle) {
    tally sums = {0};
    for (int i = 0; i < experience->count; i++) {
        const gw_step *step = &experience->steps[i];
        if (!gw_is_decision(step)) continue;
        sums.count++;
        sums.valid += step->phase != GW_NONE;
        sums.faithful += step->faithful;
        sums.kept += step->phase == step->situation.green_phase;
        sums.agreement += step->agreement;
        sums.cleared += gw_clears_hurdle(step, hurdle);
        sums.fall += step->fall;
        sums.reward += step->reward;
        double target = step->value + step->advantage;
        sums.returns += target;
        sums.return_squares += target * target;
        sums.error_squares += step->advantage * step->advantage;
    }
    return sums;
}

// ---- Learning ----

typedef struct ppo_round {
    gw_oracletsc_run *run;
    int number;
    gw_random random;
    gw_experience experience;
    tally sums;
    gw_ppo_totals totals;
    double learning_rate;
} ppo_round;

// `trained` is a share of this round's steps.
static void report(const ppo_round *round, double trained) {
    const double collecting_share = 0.6;  // of a round's time, roughly
    const tally *sums = &round->sums;
    char detail[DETAIL_BYTES];
    (void)snprintf(detail, sizeof detail, "reward %.2f, %.1f%% faithful", sums->reward / sums->count,
                   100 * sums->faithful / sums->count);
    gw_progress_report(&round->run->shared.request->progress, "PPO",
                       round->number + collecting_share + (1 - collecting_share) * trained,
                       round->run->settings.oracletsc.ppo_rounds, detail);
}

// One pass over the decisions, in batches of equal size. `order` and `steps` have room for every step.
static bool run_epoch(ppo_round *round, int epoch, int *order, const gw_step **steps, gw_error *err) {
    const gw_oracletsc_def *def = &round->run->settings.oracletsc;
    gw_learner *learner = &round->run->shared.learner;
    int count = 0;
    gw_random_permutation(&round->random, order, round->experience.count);
    for (int i = 0; i < round->experience.count; i++) {
        const gw_step *step = &round->experience.steps[order[i]];
        if (gw_is_decision(step)) steps[count++] = step;
    }
    for (int first = 0, batches = (count + def->ppo_batch - 1) / def->ppo_batch; batches > 0; batches--) {
        int size = (count - first) / batches;
        if (!gw_ppo_add_gradients(learner, steps + first, size, def, &round->totals, err)) return false;
        first += size;
        double trained = (epoch + (double)first / count) / def->ppo_epochs;
        round->learning_rate =
            gw_learning_rate(def->ppo_learning_rate, (round->number + trained) / def->ppo_rounds);
        if (!gw_lm_optimizer_step(learner->optimizer, round->learning_rate, NULL, err)) return false;
        report(round, trained);
        if (!gw_progress_check(&round->run->shared.request->progress, err)) return false;
    }
    return true;
}

static bool learn(ppo_round *round, gw_error *err) {
    gw_oracletsc_run *run = round->run;
    const gw_oracletsc_def *def = &run->settings.oracletsc;
    gw_experience *experience = &round->experience;
    for (int i = 0; i < experience->count; i++)
        experience->steps[i].reward = gw_step_reward(&experience->steps[i], def, run->hurdle);
    if (!gw_ppo_appraise(&run->shared.learner, &run->head, experience, def, err)) return false;
    round->sums = tally_of(experience, run->hurdle);
    gw_normalise_advantages(experience);

    int *order = gw_arena_alloc(&experience->arena, experience->count, sizeof *order, err);
    const gw_step **steps =
        (const gw_step **)gw_arena_alloc(&experience->arena, experience->count, sizeof(gw_step *), err);
    bool ok = !experience->arena.failed;
    for (int epoch = 0; ok && epoch < def->ppo_epochs; epoch++)
        ok = run_epoch(round, epoch, order, steps, err);
    return ok;
}

static json_t *round_metrics(const ppo_round *round) {
    const tally *sums = &round->sums;
    const gw_ppo_totals *totals = &round->totals;
    double count = fmax(sums->count, 1), choices = fmax(totals->choice_tokens, 1);
    double spread = sums->return_squares - sums->returns * sums->returns / count;
    bool voted = round->run->settings.oracletsc.bonus_weight > 0;
    return json_pack("{ss si si sf sf sf so sf sf sf sf sf sf sf sf sf}", "stage", "ppo", "round",
                     round->number + 1, "decisions", (int)sums->count, "valid", sums->valid / count,
                     "faithful", sums->faithful / count, "kept_green", sums->kept / count, "agreement",
                     voted ? json_real(sums->agreement / count) : json_null(), "queue_fall",
                     sums->fall / count, "cleared_hurdle", sums->cleared / count, "reward",
                     sums->reward / count, "value_error", sqrt(sums->error_squares / count),
                     "explained_variance", spread > 0 ? 1 - sums->error_squares / spread : 0.0, "kl",
                     totals->kl / choices, "clipped", totals->clipped / choices, "explanation_loss",
                     totals->explanation_loss / fmax(totals->explanation_tokens, 1), "learning_rate",
                     round->learning_rate);
}

bool gw_oracletsc_ppo_round(gw_oracletsc_run *run, int round, gw_error *err) {
    ppo_round self = {run, round, .random = gw_round_random(&run->shared, GW_STREAM_POLICY, round)};
    bool ok = collect(run, &self.random, &self.experience, err) && learn(&self, err) &&
              gw_workspace_log(run->shared.workspace, GW_METRICS_LOG, round_metrics(&self), err);
    gw_experience_free(&self.experience);
    return ok || gw_fail_within(err, "PPO round %d", round + 1);
}
