#include "train/dglight/scoring.h"

#include <string.h>

bool gw_dglight_critic_check(gw_dglight_critic *critic, const gw_train_def *request, gw_error *err) {
    bool ok = true;
    for (int c = 0; ok && c < request->scenario_count; c++) {
        gw_layout *layout = gw_layout_create(request->scenarios[c], &request->protocol, err);
        gw_valuer *valuer = layout ? gw_valuer_load(critic->folder.text, layout, err) : NULL;
        ok = valuer != NULL;
        if (ok) critic->fingerprint = valuer->fingerprint;
        gw_valuer_destroy(valuer);
        gw_layout_destroy(layout);
    }
    return ok;
}

static bool start(gw_scoring *hooks, const gw_visit *visit, gw_error *err) {
    gw_dglight_scoring *self = (gw_dglight_scoring *)hooks;
    const gw_world *world = &visit->world;
    if (self->settings->dglight.scorer == GW_SCORER_SIMULATION) {
        self->joint =
            gw_joint_create(&self->settings->simulation, world->scenario, world->layout, &visit->def, err);
        return self->joint != NULL;
    }
    const char *folder = self->critic->folder.text;
    self->valuer = gw_valuer_load(folder, world->layout, err);
    return self->valuer &&
           (self->valuer->fingerprint == self->critic->fingerprint ||
            gw_fail(err, GW_BAD_INPUT,
                    "%s: the critic has changed during training; restore it, then --resume", folder));
}

static void end(gw_scoring *hooks) {
    gw_dglight_scoring *self = (gw_dglight_scoring *)hooks;
    gw_joint_destroy(self->joint);
    gw_valuer_destroy(self->valuer);
    self->joint = NULL;
    self->valuer = NULL;
}

static bool choose_by_critic(gw_scoring *hooks, gw_visit *visit, gw_error *err) {
    (void)err;
    gw_valuer *valuer = ((gw_dglight_scoring *)hooks)->valuer;
    gw_valuer_evaluate(valuer, gw_episode_observation(visit->episode));
    for (int s = 0; s < visit->world.layout->signal_count; s++) {
        gw_set all = gw_set_below(visit->world.layout->signals[s].phase_count);
        visit->phases[s] = gw_best_phase(gw_valuer_values(valuer, s), all);
    }
    return true;
}

static bool prepare(gw_scoring *hooks, const gw_visit *visit, gw_error *err) {
    gw_dglight_scoring *self = (gw_dglight_scoring *)hooks;
    const gw_dglight_def *def = &self->settings->dglight;
    gw_driver driver = {self->speaker, def->sampling_temperature, def->warm.teacher_softness,
                        .random = visit->random};
    return !self->joint || gw_joint_evaluate(self->joint, visit->episode, &driver, err);
}

// Each scorer's values have a unit of their own: vehicles, the paper's reward, or vehicle-seconds.
static double score_temperature(const gw_dglight_scoring *self, const gw_visit *visit) {
    double set = self->settings->dglight.score_temperature;
    if (set > 0) return set;
    if (!self->valuer) return 1;
    return strcmp(self->valuer->method, "colight") == 0 ? 0.05 : visit->world.layout->protocol.decision_s / 2;
}

static void score_signal(double *scores, const gw_situation *situation, const gw_dglight_scoring *self,
                         const gw_visit *visit, int s) {
    double values[GW_MAX_PHASES];
    if (self->joint) {
        gw_joint_values(values, self->joint, s);
    } else {
        memcpy(values, gw_valuer_values(self->valuer, s), situation->phase_count * sizeof *values);
    }
    for (int p = 0; p < situation->phase_count; p++)
        values[p] += self->settings->dglight.wait_weight * situation->phases[p].at[GW_WAIT_S];
    gw_scores_from_values(scores, values, situation->phase_count,
                          gw_episode_allowed_phases(visit->episode, s), score_temperature(self, visit));
}

static bool let_model_decide(const gw_dglight_scoring *self, gw_visit *visit, const gw_cases *cases,
                             int first, gw_error *err) {
    const gw_dglight_def *def = &self->settings->dglight;
    gw_questions questions = {.situations = cases->situations + first,
                              .count = cases->count - first,
                              .answers_each = def->collect_answers,
                              .temperature = def->sampling_temperature,
                              .seed = gw_random_next(visit->random)};
    const gw_reply *replies = gw_speaker_ask(self->speaker, &questions, err);
    if (!replies) return false;
    for (int i = 0; i < questions.count; i++, replies += def->collect_answers) {
        const double *scores = cases->scores[first + i];
        const gw_reply *best = replies;
        for (const gw_reply *reply = replies + 1; reply < replies + def->collect_answers; reply++) {
            if (best->phase == GW_NONE || gw_reply_score(reply, scores, def->demand_faithful) >
                                              gw_reply_score(best, scores, def->demand_faithful)) {
                best = reply;
            }
        }
        visit->phases[visit->signals[i]] = best->phase;  // the fallback controller takes an invalid one
        gw_collected decision = {.scenario = visit->world.scenario->name,
                                 .time_s = gw_episode_observation(visit->episode)->time_s,
                                 .signal = &visit->world.layout->signals[visit->signals[i]],
                                 .situation = &questions.situations[i],
                                 .scores = scores,
                                 .reply = best};
        if (!self->on_decision(self->context, &decision, err)) return false;
    }
    return true;
}

static bool score(gw_scoring *hooks, gw_visit *visit, gw_cases *cases, int first, gw_error *err) {
    const gw_dglight_scoring *self = (gw_dglight_scoring *)hooks;
    for (int i = first; i < cases->count; i++)
        score_signal(cases->scores[i], &cases->situations[i], self, visit, visit->signals[i - first]);
    return !self->speaker || let_model_decide(self, visit, cases, first, err);
}

gw_dglight_scoring gw_dglight_scoring_by(const gw_dglight_config *settings, const gw_dglight_critic *critic) {
    bool by_critic = settings->dglight.scorer == GW_SCORER_CRITIC;
    return (gw_dglight_scoring){.hooks = {.start = start,
                                          .end = end,
                                          .choose = by_critic ? choose_by_critic : NULL,
                                          .prepare = prepare,
                                          .score = score},
                                .settings = settings,
                                .critic = critic};
}
