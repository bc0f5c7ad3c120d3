// An episode is a number of decisions, wherever they fall, so its cost does not depend on the network's size.
// Episodes run on through one simulation after another, and the network is fitted after each.
#include "train/ddr/ddr.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "nn/tensors.h"
#include "train/ddr/fit.h"
#include "train/ddr/play.h"
#include "train/dqn/course.h"
#include "train/dqn/targets.h"
#include "train/learner.h"

#define TARGETS_FILE "targets.safetensors"

enum { CURVE_POINTS = 20, MOST_IDLE_SIMULATIONS = 50 };
enum { WEIGHTS_STREAM, TRAINING_STREAM, TEST_STREAM };

typedef struct trainer {
    const gw_train_def *request;
    gw_ddr_def def;
    gw_grid_def grid;
    gw_workspace *workspace;

    // What a checkpoint holds, between two simulations. Each has its own stream of random numbers.
    int episodes_done;
    int64_t simulations;
    gw_ddr_student *student;
    gw_target_networks targets;
    gw_ddr_replay replay;
    gw_ddr_player player;         // only its tally
    int64_t curve[CURVE_POINTS];  // the rewards in each equal run of episodes
} trainer;

// ---- Setting up. Everything that can be wrong with the request shows here. ----

static gw_random stream_of(const trainer *t, int purpose, int64_t number) {
    gw_random seeds = gw_random_stream(t->request->traffic.seed, purpose);
    return gw_random_stream(gw_random_next(&seeds), number);
}

static bool check_scenarios(const trainer *t, gw_error *err) {
    bool ok = true;
    for (int i = 0; ok && i < t->request->scenario_count; i++) {
        gw_world world;
        ok = gw_world_draw_heaviest(&world, t->request, &t->def.variety, &t->grid, t->request->scenarios[i],
                                    err) &&
             gw_dqn_check_world(&world, err);
        gw_world_free(&world);
    }
    return ok;
}

static bool set_up(trainer *t, gw_error *err) {
    if (!gw_ddr_def_read(&t->def, t->request, err) || !gw_world_grid_read(&t->grid, t->request, err) ||
        !check_scenarios(t, err))
        return false;
    gw_random random = stream_of(t, WEIGHTS_STREAM, 0);
    t->student = gw_ddr_student_create(&t->def, &random, err);
    if (t->student) t->student->ranks = t->request->ranks;
    if (!t->student || !gw_ddr_replay_init(&t->replay, t->def.memory, err) ||
        !gw_target_networks_init(&t->targets, t->def.target_lag_episodes,
                                 (const gw_narrow_layer *)&t->student->model.weights, GW_DDR_LAYERS, err)) {
        return false;
    }
    gw_workspace_def def = {
        .request = t->request,
        .method = GW_DDR_METHOD,
        .format = GW_DDR_FORMAT,
        .settings = json_pack("{s:o, s:o}", GW_DDR_SECTION, gw_settings_json(&t->def, gw_ddr_settings),
                              "grid", gw_settings_json(&t->grid, gw_grid_settings)),
    };
    t->workspace = gw_workspace_open(&def, err);
    return t->workspace;
}

// ---- Checkpoints ----

static bool write_checkpoint(void *context, const char *folder, gw_error *err) {
    const trainer *t = context;
    gw_tensor targets = gw_target_networks_tensor(&t->targets);
    return gw_dqn_write_student(&t->student->adam, folder, err) &&
           gw_tensors_write_in(folder, TARGETS_FILE, &targets, 1, err) &&
           gw_ddr_replay_write(&t->replay, folder, err);
}

static bool save(void *context, gw_error *err) {
    trainer *t = context;
    const gw_ddr_tally *tally = &t->player.tally;
    json_t *curve = json_array();
    for (int i = 0; i < CURVE_POINTS; i++) json_array_append_new(curve, json_integer(t->curve[i]));
    json_t *state =
        json_pack("{s:i, s:I, s:I, s:I, s:I, s:I, s:I, s:O}", "episodes", t->episodes_done, "simulations",
                  (json_int_t)t->simulations, "steps", (json_int_t)t->student->adam.step_count, "sequences",
                  (json_int_t)t->replay.ring.added, "decisions", (json_int_t)tally->decisions, "best_picks",
                  (json_int_t)tally->best_picks, "queue_fall", (json_int_t)tally->queue_fall, "curve",
                  json_array_size(curve) == CURVE_POINTS ? curve : NULL);
    json_decref(curve);
    return gw_workspace_save(t->workspace, state, write_checkpoint, t, err);
}

static bool restore(void *context, gw_error *err) {
    trainer *t = context;
    const gw_workspace *from = t->workspace;
    const int64_t most = INT64_MAX / 2;
    gw_ddr_tally *tally = &t->player.tally;
    int64_t episodes;
    if (!gw_dqn_restore_count(&episodes, from, "episodes", 1, t->def.episodes, err) ||
        !gw_dqn_restore_count(&t->simulations, from, "simulations", 1, most, err) ||
        !gw_dqn_restore_count(&t->student->adam.step_count, from, "steps", 0, most, err) ||
        !gw_dqn_restore_count(&t->replay.ring.added, from, "sequences", 0, most, err) ||
        !gw_dqn_restore_count(&tally->decisions, from, "decisions", 0, t->def.episode_decisions - 1, err) ||
        !gw_dqn_restore_count(&tally->best_picks, from, "best_picks", 0, tally->decisions, err) ||
        !gw_dqn_restore_count(&tally->queue_fall, from, "queue_fall", INT_MIN, INT_MAX, err)) {
        return false;
    }
    t->episodes_done = (int)episodes;
    const json_t *curve = json_object_get(gw_workspace_state(from), "curve");
    for (int i = 0; i < CURVE_POINTS; i++) t->curve[i] = json_integer_value(json_array_get(curve, i));
    const char *folder = gw_workspace_checkpoint(from);
    gw_tensor targets = gw_target_networks_tensor(&t->targets);
    return gw_dqn_read_student(&t->student->adam, folder, err) &&
           gw_tensors_read_in(folder, TARGETS_FILE, &targets, 1, err) &&
           gw_ddr_replay_read(&t->replay, folder, err);
}

// ---- Episodes ----

static int64_t reward_of(const gw_ddr_tally *tally, const gw_ddr_def *def) {
    return def->reward == GW_DDR_BEST_LANE ? tally->best_picks : tally->queue_fall;
}

static int episodes_per_point(const gw_ddr_def *def) {
    return (def->episodes + CURVE_POINTS - 1) / CURVE_POINTS;
}

static bool report_episode(trainer *t, double loss, gw_error *err) {
    const gw_ddr_tally *tally = &t->player.tally;
    json_int_t reward = reward_of(tally, &t->def);
    char detail[128];
    (void)snprintf(detail, sizeof detail, "episode %d of %d, reward %lld", t->episodes_done, t->def.episodes,
                   reward);
    gw_progress_report(&t->request->progress, GW_DDR_METHOD, t->episodes_done, t->def.episodes, detail);
    json_t *line = json_pack("{s:i, s:I, s:I, s:I, s:f, s:f}", "episode", t->episodes_done, "reward", reward,
                             "best_picks", (json_int_t)tally->best_picks, "queue_fall",
                             (json_int_t)tally->queue_fall, "epsilon", t->player.epsilon, "loss", loss);
    return gw_workspace_log(t->workspace, GW_METRICS_LOG, line, err);
}

static bool end_episode(void *context, gw_error *err) {
    trainer *t = context;
    const gw_ddr_def *def = &t->def;
    int episode = t->episodes_done++;
    double loss, rate = gw_learning_rate(def->learning_rate, (episode + 0.5) / def->episodes);
    const gw_ddr_weights *target = (const gw_ddr_weights *)gw_target_network(&t->targets, episode);
    if (!gw_ddr_fit(t->student, &t->replay, target, rate, &t->player.random, &loss, err) ||
        !report_episode(t, loss, err))
        return gw_fail_within(err, "episode %d", episode + 1);
    gw_target_networks_keep(&t->targets, episode, (const gw_narrow_layer *)&t->student->model.weights);
    t->curve[episode / episodes_per_point(def)] += reward_of(&t->player.tally, def);
    t->player.tally = (gw_ddr_tally){0};
    t->player.epsilon = gw_epsilon_at(&def->epsilon, t->episodes_done);
    return true;
}

// Simulation `number`, in a world of its own. It stops at its scenario's share of `episodes`, or when `done`
// of their decisions and its own make them all.
static bool simulate(const trainer *t, gw_ddr_player *player, int purpose, int64_t number, int episodes,
                     int64_t done, gw_error *err) {
    const gw_train_def *request = t->request;
    int64_t total = (int64_t)episodes * t->def.episode_decisions, share = total / request->scenario_count + 1;
    player->def = &t->def;
    player->model = &t->student->model;
    player->areas = t->def.learning_areas;
    player->decisions_left = share < total - done ? share : total - done;
    player->random = stream_of(t, purpose, number);
    gw_world world;
    bool ok = gw_world_draw(&world, request, &t->def.variety, &t->grid,
                            request->scenarios[number % request->scenario_count], &player->random, err) &&
              gw_ddr_play(player, &world, NULL, err);
    gw_world_free(&world);
    return ok;
}

static bool refuse_idle(gw_error *err) {
    return gw_fail(
        err, GW_RUN_FAILED,
        "the signals decide too seldom to learn from; train on more traffic or a longer --duration");
}

// Simulates until another episode has ended.
static bool advance(void *context, gw_error *err) {
    trainer *t = context;
    t->player.replay = &t->replay;
    t->player.end_episode = end_episode;
    t->player.context = t;
    t->player.epsilon = gw_epsilon_at(&t->def.epsilon, t->episodes_done);
    for (int idle = 0, before = t->episodes_done; t->episodes_done == before;) {
        int64_t added = t->replay.ring.added,
                done = (int64_t)before * t->def.episode_decisions + t->player.tally.decisions;
        if (!simulate(t, &t->player, TRAINING_STREAM, t->simulations++, t->def.episodes, done, err))
            return false;
        idle = t->replay.ring.added > added ? 0 : idle + 1;
        if (idle == MOST_IDLE_SIMULATIONS) return refuse_idle(err);
    }
    return t->replay.ring.added > 0 || t->episodes_done < t->def.episodes || refuse_idle(err);
}

// ---- The end ----

static double per_decision(double sum, const gw_ddr_tally *tally) {
    return sum / fmax((double)tally->decisions, 1);
}

// In worlds that training never drew, with no random choices.
static json_t *test_held_out(const trainer *t, gw_error *err) {
    const gw_ddr_def *def = &t->def;
    gw_ddr_player player = {0};
    const gw_ddr_tally *tally = &player.tally;
    int64_t total = (int64_t)def->test_episodes * def->episode_decisions;
    for (int64_t number = 0, idle = 0; tally->decisions < total && idle < MOST_IDLE_SIMULATIONS; number++) {
        int64_t done = tally->decisions;
        gw_progress_report(&t->request->progress, "testing", (double)done, (double)total, NULL);
        if (!simulate(t, &player, TEST_STREAM, number, def->test_episodes, done, err)) return NULL;
        idle = tally->decisions > done ? 0 : idle + 1;
    }
    return gw_json_built(
        json_pack("{s:I, s:f, s:f, s:f}", "decisions", (json_int_t)tally->decisions, "best_lane_share",
                  per_decision((double)tally->best_picks, tally), "chance_share",
                  per_decision(tally->chance, tally), "reward_per_episode",
                  def->episode_decisions * per_decision((double)reward_of(tally, def), tally)),
        err);
}

// What `run` gives for `ddr-unranked` with the finished model and the same options.
static bool add_test_run(const trainer *t, const gw_scenario *scenario, json_t *runs, gw_error *err) {
    gw_ddr_player player = {
        .def = &t->def, .model = &t->student->model, .areas = INT_MAX, .decisions_left = INT64_MAX};
    gw_world world;
    gw_metrics metrics;
    bool ok =
        gw_world_as_given(&world, t->request, scenario, err) && gw_ddr_play(&player, &world, &metrics, err);
    gw_world_free(&world);
    json_t *run = ok ? gw_dqn_add_test_run(runs, &metrics, err) : NULL;
    return run && gw_json_set(run, "best_lane_share",
                              json_real(per_decision((double)player.tally.best_picks, &player.tally)), err);
}

static json_t *curve_json(const trainer *t) {
    int each = episodes_per_point(&t->def);
    json_t *means = json_array();
    for (int first = 0; means && first < t->def.episodes; first += each) {
        int64_t sum = t->curve[first / each];
        if (json_array_append_new(means, json_real((double)sum / fmin(each, t->def.episodes - first))) == 0)
            continue;
        json_decref(means);
        means = NULL;
    }
    return json_pack("{s:i, s:o}", "episodes_per_point", each, "means", means);
}

static bool finish(void *context, gw_error *err) {
    trainer *t = context;
    const gw_ddr_model *model = &t->student->model;
    json_t *held_out = test_held_out(t, err), *runs = json_array();
    bool ok = held_out;
    for (int i = 0; ok && i < t->request->scenario_count; i++)
        ok = add_test_run(t, t->request->scenarios[i], runs, err);
    ok = ok && (!gw_ranks_lead(t->request->ranks) || gw_ddr_model_write(model, t->request->out, err)) &&
         gw_workspace_finish(t->workspace, gw_ddr_model_json(model),
                             json_pack("{s:i, s:s, s:O, s:O, s:o}", "episodes", t->episodes_done, "reward",
                                       gw_ddr_reward_names[t->def.reward], "held_out", held_out, "scenarios",
                                       runs, "reward_curve", curve_json(t)),
                             err);
    json_decref(held_out);
    json_decref(runs);
    return ok;
}

static json_t *train(trainer *t, gw_error *err) {
    gw_dqn_course course = {.trainer = t,
                            .method = GW_DDR_METHOD,
                            .progress = &t->request->progress,
                            .done = &t->episodes_done,
                            .total = t->def.episodes,
                            .checkpoint_every = t->def.checkpoint_episodes,
                            .restore = restore,
                            .advance = advance,
                            .save = save,
                            .finish = finish};
    return gw_dqn_train(&course, t->workspace, err);
}

json_t *gw_train_ddr(const gw_train_def *def, gw_error *err) {
    trainer t = {.request = def};
    json_t *summary = set_up(&t, err) ? train(&t, err) : NULL;
    gw_workspace_close(t.workspace);
    gw_ddr_student_destroy(t.student);
    free(t.targets.history);
    free(t.replay.sequences);
    return summary;
}
