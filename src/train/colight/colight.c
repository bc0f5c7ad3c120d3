#include "train/colight/colight.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json.h"
#include "nn/tensors.h"
#include "train/colight/fit.h"
#include "train/dqn/course.h"
#include "train/dqn/targets.h"

#define NETWORKS_FILE "networks.safetensors"
#define REPLAY_FILE "replay.safetensors"

// At about 150 bytes each. The paper's recipe stores 192,000.
static const double max_stored_junctions = 1e8;

typedef struct trainer {
    const gw_train_def *request;
    gw_colight_def def;
    gw_colight_world *worlds;  // [scenario_count]
    gw_colight_fitter *fitter;
    gw_workspace *workspace;

    // What a checkpoint holds. Random numbers come from a stream per round, so they need no saving.
    int rounds_done;
    gw_colight_model model;
    gw_target_networks targets;
    gw_narrow_layer *sum;  // of the networks to be averaged
    gw_replay replay;
} trainer;

// ---- Setting up. Everything that can be wrong with the request shows here. ----

static bool lay_out_world(trainer *t, int index, gw_error *err) {
    gw_layout *layout = gw_layout_create(t->request->scenarios[index], &t->request->protocol, err);
    t->worlds[index] = (gw_colight_world){.index = index, .layout = layout};
    if (!layout) return false;
    if (layout->signal_count > 0 && gw_colight_phases_add(&t->model.phases, layout, err)) return true;
    if (layout->signal_count == 0) {
        gw_error_set(err, GW_BAD_INPUT, "no junction has two phases or more, so there is nothing to learn");
    }
    return gw_fail_within(err, "%s", t->request->scenarios[index]->name);
}

static bool create_worlds(trainer *t, gw_error *err) {
    const gw_train_def *request = t->request;
    t->worlds = gw_alloc(request->scenario_count, sizeof *t->worlds, err);
    if (!t->worlds) return false;
    for (int i = 0; i < request->scenario_count; i++) {
        if (!lay_out_world(t, i, err)) return false;
    }
    t->model.shape = (gw_qnet_shape){t->def.heads, t->def.neighbours, t->model.phases.count};
    // With the heaviest demand of any round, so that one too large is refused now.
    gw_traffic_def traffic = request->traffic;
    traffic.variation.demand_scale *= t->def.max_demand_scale;
    for (int i = 0; i < request->scenario_count; i++) {
        if (!gw_colight_world_init(&t->worlds[i], request->scenarios[i], &t->model, &traffic, err))
            return false;
    }
    return true;
}

static bool create_networks(trainer *t, gw_error *err) {
    gw_qnet_shape shape = t->model.shape;
    t->model.weights = gw_qnet_alloc(shape, err);
    t->sum = gw_qnet_alloc(shape, err);
    if (!t->model.weights || !t->sum) return false;
    gw_random random = gw_random_stream(t->request->traffic.seed, 0);
    gw_qnet_randomise(t->model.weights, shape, t->def.initial_deviation, &random);
    return gw_target_networks_init(&t->targets, t->def.target_lag_rounds, t->model.weights,
                                   gw_qnet_layer_count(shape), err);
}

static bool create_memory(trainer *t, gw_error *err) {
    int width = 0;
    for (int i = 0; i < t->request->scenario_count; i++) {
        if (t->worlds[i].layout->signal_count > width) width = t->worlds[i].layout->signal_count;
    }
    // A junction in a batch needs some 30 times the room of a stored one.
    double junctions = (t->def.memory + 30. * t->def.batch) * width;
    if (junctions > max_stored_junctions) {
        return gw_fail(err, GW_BAD_INPUT,
                       "with %d signals, training would need over 15 GB; lower colight.memory or batch",
                       width);
    }
    if (!gw_replay_init(&t->replay, t->def.memory, width, err)) return false;
    t->fitter = gw_colight_fitter_create(&t->def, &t->model, &t->replay, t->worlds, t->request->threads,
                                         t->request->ranks, err);
    return t->fitter;
}

static bool set_up(trainer *t, gw_error *err) {
    if (!gw_colight_def_read(&t->def, t->request->config, err)) return false;
    if (t->def.rounds < t->request->scenario_count) {
        return gw_fail(err, GW_BAD_INPUT, "a round runs one scenario, so colight.rounds must be %d or more",
                       t->request->scenario_count);
    }
    return create_worlds(t, err) && create_networks(t, err) && create_memory(t, err);
}

static bool open_workspace(trainer *t, gw_error *err) {
    gw_workspace_def def = {
        .request = t->request,
        .method = GW_COLIGHT_METHOD,
        .format = GW_COLIGHT_FORMAT,
        .settings = json_pack("{s:o}", GW_COLIGHT_SECTION, gw_settings_json(&t->def, gw_colight_settings)),
    };
    t->workspace = gw_workspace_open(&def, err);
    return t->workspace;
}

static void tear_down(trainer *t) {
    gw_workspace_close(t->workspace);
    gw_colight_fitter_destroy(t->fitter);
    gw_replay_free(&t->replay);
    for (int i = 0; t->worlds && i < t->request->scenario_count; i++) gw_colight_world_free(&t->worlds[i]);
    free(t->worlds);
    free(t->model.weights);
    free(t->targets.history);
    free(t->sum);
}

// ---- Checkpoints ----

enum { NETWORK_TENSORS = 3 };

static void list_networks(gw_tensor tensors[NETWORK_TENSORS], const trainer *t) {
    int floats = gw_qnet_layer_count(t->model.shape) * GW_NARROW_LAYER_FLOATS;
    tensors[0] = (gw_tensor){"current", GW_SHAPE1(floats), (const float *)t->model.weights};
    tensors[1] = gw_target_networks_tensor(&t->targets);
    tensors[2] = (gw_tensor){"sum", GW_SHAPE1(floats), (const float *)t->sum};
}

static bool write_checkpoint(void *context, const char *folder, gw_error *err) {
    const trainer *t = context;
    gw_tensor tensors[NETWORK_TENSORS];
    list_networks(tensors, t);
    gw_path path;
    return gw_tensors_write_in(folder, NETWORKS_FILE, tensors, NETWORK_TENSORS, err) &&
           gw_path_join(&path, folder, REPLAY_FILE, err) && gw_replay_write(&t->replay, path.text, err);
}

static bool save(void *context, gw_error *err) {
    trainer *t = context;
    json_t *state =
        json_pack("{s:i, s:I}", "rounds", t->rounds_done, "frames", (json_int_t)t->replay.ring.added);
    return gw_workspace_save(t->workspace, state, write_checkpoint, t, err);
}

static bool restore(void *context, gw_error *err) {
    trainer *t = context;
    const char *folder = gw_workspace_checkpoint(t->workspace);
    int64_t rounds;
    if (!gw_dqn_restore_count(&rounds, t->workspace, "rounds", 1, t->def.rounds, err) ||
        !gw_dqn_restore_count(&t->replay.ring.added, t->workspace, "frames", 1, INT64_MAX / 2, err)) {
        return false;
    }
    t->rounds_done = (int)rounds;
    gw_tensor tensors[NETWORK_TENSORS];
    list_networks(tensors, t);
    gw_path path;
    return gw_tensors_read_in(folder, NETWORKS_FILE, tensors, NETWORK_TENSORS, err) &&
           gw_path_join(&path, folder, REPLAY_FILE, err) &&
           gw_replay_read(&t->replay, path.text, t->request->scenario_count, t->model.shape.phases, err);
}

// ---- Rounds ----

static int averaged_rounds(const gw_colight_def *def) {
    return def->averaged_rounds < def->rounds ? def->averaged_rounds : def->rounds;
}

static gw_colight_exploration plan_exploration(trainer *t, int round) {
    const gw_colight_def *def = &t->def;
    gw_colight_exploration exploration = {
        .def = def,
        .weights = t->model.weights,
        .variation = t->request->traffic.variation,
        .epsilon = gw_epsilon_at(&def->epsilon, round),
        .random = gw_random_stream(t->request->traffic.seed, 1 + (uint64_t)round),
        .replay = &t->replay,
    };
    exploration.seed = gw_random_next(&exploration.random);
    double share = gw_random_uniform(&exploration.random);
    exploration.variation.demand_scale *=
        def->min_demand_scale + share * (def->max_demand_scale - def->min_demand_scale);
    return exploration;
}

static bool report_round(trainer *t, const gw_colight_world *world, const gw_colight_exploration *exploration,
                         const gw_colight_fit_result *fit, gw_error *err) {
    gw_metrics metrics;
    if (!gw_episode_metrics(world->episode, &metrics, err)) return false;
    char detail[128];
    (void)snprintf(detail, sizeof detail, "round %d of %d, loss %.3g", t->rounds_done, t->def.rounds,
                   fit->losses.validation);
    gw_progress_report(&t->request->progress, "colight", t->rounds_done, t->def.rounds, detail);
    json_t *line =
        json_pack("{s:i, s:i, s:f, s:f, s:f, s:f, s:f, s:i, s:i, s:f, s:f}", "round", t->rounds_done,
                  "scenario", world->index + 1, "demand_scale", exploration->variation.demand_scale,
                  "epsilon", exploration->epsilon, "trip_time_s", metrics.trip_time_s, "att_s", metrics.att_s,
                  "queue", metrics.queue, "samples", fit->samples, "epochs", fit->epochs, "loss",
                  fit->losses.training, "validation_loss", fit->losses.validation);
    return gw_workspace_log(t->workspace, GW_METRICS_LOG, line, err);
}

static bool run_round(void *context, gw_error *err) {
    trainer *t = context;
    int round = t->rounds_done;
    gw_colight_world *world = &t->worlds[round % t->request->scenario_count];
    gw_colight_exploration exploration = plan_exploration(t, round);
    gw_colight_fit_result fit;
    if (!gw_colight_explore(world, &exploration, err) ||
        !gw_colight_fit(t->fitter, gw_target_network(&t->targets, round), &exploration.random, &fit, err)) {
        return gw_fail_within(err, "round %d", round + 1);
    }
    if (fit.samples == 0 && round + 1 >= t->request->scenario_count) {
        return gw_fail(err, GW_RUN_FAILED,
                       "round %d: no signal was asked to decide, so there is nothing to learn; "
                       "train on more traffic or a longer --duration",
                       round + 1);
    }
    gw_target_networks_keep(&t->targets, round, t->model.weights);
    if (round >= t->def.rounds - averaged_rounds(&t->def)) {
        gw_narrow_add(t->sum, t->model.weights, gw_qnet_layer_count(t->model.shape));
    }
    t->rounds_done++;
    return report_round(t, world, &exploration, &fit, err);
}

// ---- The end ----

static void take_average(trainer *t) {
    float *weights = (float *)t->model.weights;
    const float *sum = (const float *)t->sum;
    for (int i = 0; i < gw_qnet_layer_count(t->model.shape) * GW_NARROW_LAYER_FLOATS; i++) {
        weights[i] = sum[i] / (float)averaged_rounds(&t->def);
    }
}

// What `run` gives for the finished model, with the same options.
static bool add_test_run(trainer *t, int index, json_t *runs, gw_error *err) {
    gw_colight_exploration greedy = {.weights = t->model.weights,
                                     .seed = t->request->traffic.seed,
                                     .variation = t->request->traffic.variation};
    if (!gw_colight_explore(&t->worlds[index], &greedy, err)) return false;
    gw_metrics metrics;
    return gw_episode_metrics(t->worlds[index].episode, &metrics, err) &&
           gw_dqn_add_test_run(runs, &metrics, err);
}

static bool finish(void *context, gw_error *err) {
    trainer *t = context;
    take_average(t);
    json_t *runs = json_array();
    bool ok = true;
    for (int i = 0; ok && i < t->request->scenario_count; i++) ok = add_test_run(t, i, runs, err);
    ok = ok &&
         (!gw_ranks_lead(t->request->ranks) || gw_colight_model_write(&t->model, t->request->out, err)) &&
         gw_workspace_finish(t->workspace, gw_colight_model_json(&t->model),
                             json_pack("{s:i, s:O}", "rounds", t->rounds_done, "scenarios", runs), err);
    json_decref(runs);
    return ok;
}

static json_t *train(trainer *t, gw_error *err) {
    gw_dqn_course course = {.trainer = t,
                            .method = GW_COLIGHT_METHOD,
                            .progress = &t->request->progress,
                            .done = &t->rounds_done,
                            .total = t->def.rounds,
                            .checkpoint_every = t->def.checkpoint_rounds,
                            .restore = restore,
                            .advance = run_round,
                            .save = save,
                            .finish = finish};
    return gw_dqn_train(&course, t->workspace, err);
}

json_t *gw_train_colight(const gw_train_def *def, gw_error *err) {
    trainer t = {.request = def};
    json_t *summary = set_up(&t, err) && open_workspace(&t, err) ? train(&t, err) : NULL;
    tear_down(&t);
    return summary;
}
