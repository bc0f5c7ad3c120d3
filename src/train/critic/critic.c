#include "train/critic/critic.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json.h"
#include "base/spread.h"
#include "control/shipped.h"
#include "train/critic/fit.h"
#include "train/critic/trial.h"
#include "train/dqn/course.h"
#include "train/learner.h"

static const double MAX_LESSON_BYTES = 16e9;

typedef struct trainer {
    const gw_train_def *request;
    gw_critic_def def;
    gw_grid_def grid;
    gw_workspace *workspace;
    uint64_t base_fingerprint;  // of the model that it starts from; 0 if it starts from random weights
    gw_critic_lesson *lessons;  // [episodes] of the current round
    uint64_t round_seed;

    // What a checkpoint holds. Random numbers come from a stream per round, so they need no saving.
    int rounds_done;
    gw_critic_student *student;
} trainer;

// ---- Setting up. Everything that can be wrong with the request shows here. ----

static bool check_world(const gw_world *world, const gw_critic_def *def, gw_error *err) {
    if (def->episodes * gw_critic_lesson_bytes(def, world->layout, world->traffic.duration_s) >
        MAX_LESSON_BYTES) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: a round would need over %.0f GB; lower critic.episodes or --duration",
                       world->scenario->name, MAX_LESSON_BYTES / 1e9);
    }
    return gw_dqn_check_world(world, err);
}

static bool check_scenario(const trainer *t, const gw_scenario *scenario, gw_error *err) {
    if (scenario->sumo && t->request->traffic.variation.jitter_s > 0) {
        return gw_fail(
            err, GW_BAD_USAGE,
            "%s: a critic learns from copies of the traffic, which SUMO cannot jitter; leave out --jitter",
            scenario->name);
    }
    gw_world world;
    bool ok = gw_world_draw_heaviest(&world, t->request, &t->def.variety, &t->grid, scenario, err) &&
              check_world(&world, &t->def, err);
    gw_world_free(&world);
    return ok;
}

// SUMO is too slow to learn on from nothing, so there the shipped model is the start.
static bool read_base(trainer *t, gw_error *err) {
    const gw_train_def *request = t->request;
    bool on_sumo = false;
    for (int i = 0; i < request->scenario_count; i++) on_sumo |= request->scenarios[i]->sumo != NULL;
    if (!request->base && !on_sumo) return true;
    gw_path shipped;
    if (!request->base && !gw_shipped_model(&shipped, GW_CRITIC_METHOD, &request->protocol, err)) {
        return gw_fail(
            err, err->status,
            "%s, and training on SUMO starts from a model; train one on grid:2x2, then give it as --base",
            err->message);
    }
    gw_critic_model *model = &t->student->model;
    if (!gw_critic_model_read(model, request->base ? request->base : shipped.text, &request->protocol, err))
        return false;
    t->base_fingerprint = gw_critic_model_fingerprint(model);
    return true;
}

static bool read_request(trainer *t, gw_error *err) {
    const gw_train_def *request = t->request;
    if (!read_base(t, err) ||
        !gw_critic_def_read(&t->def, request, t->base_fingerprint ? &t->student->model : NULL, err) ||
        !gw_world_grid_read(&t->grid, request, err)) {
        return false;
    }
    if ((double)t->def.rounds * t->def.episodes < request->scenario_count) {
        return gw_fail(err, GW_BAD_INPUT,
                       "an episode runs one scenario, so critic.rounds x episodes must be %d or more",
                       request->scenario_count);
    }
    for (int i = 0; i < request->scenario_count; i++) {
        if (!check_scenario(t, request->scenarios[i], err)) return false;
    }
    return true;
}

static bool set_up(trainer *t, gw_error *err) {
    t->student = gw_narrow_alloc(1, sizeof *t->student, err);
    if (!t->student || !read_request(t, err)) return false;
    t->lessons = gw_alloc(t->def.episodes, sizeof *t->lessons, err);
    if (!t->lessons) return false;
    json_t *inputs = NULL;
    if (t->base_fingerprint) {
        inputs = gw_json_built(json_pack("{s:o}", "base", gw_fingerprint_json(t->base_fingerprint)), err);
        if (!inputs) return false;
    } else {
        gw_random random = gw_random_stream(t->request->traffic.seed, 0);
        gw_critic_randomise(&t->student->model.weights, &random);
    }
    t->student->model.discount_s = t->def.discount_s;
    t->student->model.cautions = (gw_cautions){t->def.patience_s, t->def.short_lefts == GW_LEFTS_PROTECTED};
    gw_workspace_def def = {
        .request = t->request,
        .method = GW_CRITIC_METHOD,
        .format = GW_CRITIC_FORMAT,
        .settings = json_pack("{s:o, s:o}", GW_CRITIC_SECTION, gw_settings_json(&t->def, gw_critic_settings),
                              "grid", gw_settings_json(&t->grid, gw_grid_settings)),
        .inputs = inputs,
    };
    t->workspace = gw_workspace_open(&def, err);
    return t->workspace;
}

// ---- Checkpoints ----

static bool write_checkpoint(void *student, const char *folder, gw_error *err) {
    gw_adamw adam = gw_critic_optimiser(student);
    return gw_dqn_write_student(&adam, folder, err);
}

static bool save(void *context, gw_error *err) {
    trainer *t = context;
    json_t *state =
        json_pack("{s:i, s:I, s:b}", "rounds", t->rounds_done, "steps", (json_int_t)t->student->step_count,
                  "protect_short_lefts", t->student->model.cautions.protect_short_lefts);
    return gw_workspace_save(t->workspace, state, write_checkpoint, t->student, err);
}

static bool restore(void *context, gw_error *err) {
    trainer *t = context;
    int64_t rounds;
    if (!gw_dqn_restore_count(&rounds, t->workspace, "rounds", 1, t->def.rounds, err) ||
        !gw_dqn_restore_count(&t->student->step_count, t->workspace, "steps", 0, INT64_MAX / 2, err)) {
        return false;
    }
    t->rounds_done = (int)rounds;
    t->student->model.cautions.protect_short_lefts =
        json_is_true(json_object_get(gw_workspace_state(t->workspace), "protect_short_lefts"));
    gw_adamw adam = gw_critic_optimiser(t->student);
    return gw_dqn_read_student(&adam, gw_workspace_checkpoint(t->workspace), err);
}

// ---- Rounds ----

// `random` becomes the episode's stream.
static bool draw_world(gw_world *world, const trainer *t, int episode, gw_random *random, gw_error *err) {
    int64_t turn = (int64_t)t->rounds_done * t->def.episodes + episode;
    const gw_scenario *scenario = t->request->scenarios[turn % t->request->scenario_count];
    *random = gw_random_stream(t->round_seed, episode);
    return gw_world_draw(world, t->request, &t->def.variety, &t->grid, scenario, random, err);
}

static bool collect_lesson(void *context, int episode, gw_error *err) {
    trainer *t = context;
    gw_random random;
    gw_world world;
    bool ok =
        draw_world(&world, t, episode, &random, err) &&
        gw_critic_lesson_collect(&t->lessons[episode], &world, &t->def, &t->student->model, &random, err);
    gw_world_free(&world);
    return ok;
}

static bool carry_lesson(void *context, int episode, gw_parcel *parcel, gw_error *err) {
    trainer *t = context;
    gw_random random;
    gw_world world = {0};
    bool ok = (!gw_parcel_arrived(parcel) || draw_world(&world, t, episode, &random, err)) &&
              gw_critic_lesson_carry(&t->lessons[episode], world.layout, parcel, err);
    gw_world_free(&world);
    return ok;
}

static bool collect_lessons(trainer *t, uint64_t round_seed, gw_error *err) {
    t->round_seed = round_seed;
    gw_spread_def def = {.task_count = t->def.episodes,
                         .threads = t->request->threads,
                         .ranks = t->request->ranks,
                         .context = t,
                         .work = collect_lesson,
                         .carry = carry_lesson,
                         .to_all = true};
    return gw_spread(&def, err);
}

static bool report_round(trainer *t, const gw_critic_losses *losses, double learning_rate, gw_error *err) {
    const gw_critic_def *def = &t->def;
    double delay_s = 0;
    for (int e = 0; e < def->episodes; e++) delay_s += t->lessons[e].delay_s / def->episodes;
    char detail[128];
    (void)snprintf(detail, sizeof detail, "round %d of %d, delay %.1f s", t->rounds_done, def->rounds,
                   delay_s);
    gw_progress_report(&t->request->progress, GW_CRITIC_METHOD, t->rounds_done, def->rounds, detail);
    json_t *line = json_pack("{s:i, s:f, s:I, s:f, s:f, s:f}", "round", t->rounds_done, "delay_s", delay_s,
                             "trials", (json_int_t)losses->trials, "learning_rate", learning_rate,
                             "signal_loss", losses->signal / fmax((double)losses->signals, 1), "phase_loss",
                             losses->phase / fmax((double)losses->trials, 1));
    return gw_workspace_log(t->workspace, GW_METRICS_LOG, line, err);
}

static bool run_round(void *context, gw_error *err) {
    trainer *t = context;
    const gw_critic_def *def = &t->def;
    int round = ++t->rounds_done;
    gw_random random = gw_random_stream(t->request->traffic.seed, round);
    double learning_rate = gw_learning_rate(def->learning_rate, (round - 0.5) / def->rounds);
    gw_critic_losses losses = {0};
    bool ok =
        collect_lessons(t, gw_random_next(&random), err) &&
        gw_critic_fit(t->student, t->lessons, def, t->request->ranks, learning_rate, &random, &losses, err) &&
        report_round(t, &losses, learning_rate, err);
    for (int e = 0; e < def->episodes; e++) gw_critic_lesson_free(&t->lessons[e]);
    return ok || gw_fail_within(err, "round %d", round);
}

// ---- The end ----

static bool finish(void *context, gw_error *err) {
    trainer *t = context;
    const gw_critic_model *model = &t->student->model;
    json_t *runs = json_array();
    bool ok = true;
    for (int i = 0; ok && i < t->request->scenario_count; i++) {
        gw_metrics metrics;
        ok = gw_critic_trial(&metrics, model, t->request->scenarios[i], t->request, err) &&
             gw_dqn_add_test_run(runs, &metrics, err);
    }
    ok = ok && (!gw_ranks_lead(t->request->ranks) || gw_critic_model_write(model, t->request->out, err)) &&
         gw_workspace_finish(t->workspace, gw_critic_model_json(model),
                             json_pack("{s:i, s:O}", "rounds", t->rounds_done, "scenarios", runs), err);
    json_decref(runs);
    return ok;
}

static bool begin(void *context, gw_error *err) {
    trainer *t = context;
    return t->def.short_lefts != GW_LEFTS_TRIED ||
           gw_critic_try_protecting(&t->student->model, t->request, err);
}

static json_t *train(trainer *t, gw_error *err) {
    gw_dqn_course course = {.trainer = t,
                            .method = GW_CRITIC_METHOD,
                            .progress = &t->request->progress,
                            .done = &t->rounds_done,
                            .total = t->def.rounds,
                            .checkpoint_every = t->def.checkpoint_rounds,
                            .begin = begin,
                            .restore = restore,
                            .advance = run_round,
                            .save = save,
                            .finish = finish};
    return gw_dqn_train(&course, t->workspace, err);
}

json_t *gw_train_critic(const gw_train_def *def, gw_error *err) {
    trainer t = {.request = def};
    json_t *summary = set_up(&t, err) ? train(&t, err) : NULL;
    gw_workspace_close(t.workspace);
    free(t.lessons);
    free(t.student);
    return summary;
}
