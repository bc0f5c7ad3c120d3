#include "train/colight/explore.h"

#include <math.h>
#include <stdlib.h>

#include "control/registry.h"

// A junction's last decision, and what it has earned since.
typedef struct gw_open_step {
    int64_t frame;  // GW_NONE before its first
    int output;
    double reward, discount;
} gw_open_step;

bool gw_colight_world_init(gw_colight_world *world, const gw_scenario *scenario,
                           const gw_colight_model *model, const gw_traffic_def *traffic, gw_error *err) {
    const gw_layout *layout = world->layout;
    world->fallback = gw_fallback_controller();
    gw_episode_def def = gw_default_episode_def();
    def.traffic = *traffic;
    def.fallback = &world->fallback;
    def.track_queues = true;
    world->view = gw_colight_view_create(layout, &model->phases, err);
    world->episode = gw_episode_create(scenario, layout, &def, err);
    world->decisions = gw_decisions_create(layout, err);
    world->open_steps = gw_alloc(layout->signal_count, sizeof *world->open_steps, err);
    return world->view && world->episode && world->decisions && world->open_steps &&
           gw_qnet_pass_init(&world->pass, model->shape, layout->signal_count, err);
}

void gw_colight_world_free(gw_colight_world *world) {
    if (!world->layout) return;
    free(world->open_steps);
    if (world->decisions) gw_decisions_destroy(world->decisions, world->layout);
    gw_qnet_pass_free(&world->pass);
    if (world->episode) gw_episode_destroy(world->episode);
    free(world->view);
    gw_layout_destroy(world->layout);
}

static void choose(gw_colight_world *world, gw_colight_exploration *exploration, const gw_observation *now) {
    for (int s = 0; s < world->layout->signal_count; s++) {
        if (!now->signals[s].asked) continue;
        gw_colight_phase_values(world->decisions[s].scores, &world->pass, world->view, s);
        gw_decide_exploring(&world->decisions[s], world->layout->signals[s].phase_count, exploration->epsilon,
                            &exploration->random);
    }
}

// Stores this moment, ends the steps that lead to it, and opens one for each signal that is asked.
static void remember(gw_colight_world *world, gw_replay *replay, const gw_observation *now) {
    int64_t frame = gw_replay_add(replay, world->index, world->pass.input, world->layout->signal_count);
    for (int s = 0; s < world->layout->signal_count; s++) {
        if (!now->signals[s].asked && !gw_episode_done(world->episode)) continue;
        gw_open_step *step = &world->open_steps[s];
        if (step->frame != GW_NONE) {
            gw_replay_end_step(replay, step->frame, s, step->output, step->reward, step->discount);
        }
        *step = (gw_open_step){.frame = frame, .output = GW_NONE, .discount = 1};
    }
}

// Rewards and discounts go by time, so that decisions may come at any interval. One interval_s gives
// exactly the paper's, and a steady queue has the same value however the time is divided.
static void earn(gw_colight_world *world, const gw_colight_def *def, double elapsed_s) {
    double discount = pow(def->discount, elapsed_s / def->interval_s);
    double reward_per_vehicle =
        -def->queue_weight / def->reward_divisor * (1 - discount) / (1 - def->discount);
    const double *queues = gw_episode_mean_queues(world->episode);
    const gw_outcome *outcomes = gw_episode_outcomes(world->episode);
    for (int s = 0; s < world->layout->signal_count; s++) {
        gw_open_step *step = &world->open_steps[s];
        // The guard may have overruled the choice: the step belongs to the phase that was shown.
        if (step->output == GW_NONE) step->output = world->view->signals[s].outputs[outcomes[s].phase];
        step->reward += step->discount * reward_per_vehicle * queues[s];
        step->discount *= discount;
    }
}

bool gw_colight_explore(gw_colight_world *world, gw_colight_exploration *exploration, gw_error *err) {
    gw_episode *episode = world->episode;
    if (!gw_episode_reset(episode, exploration->seed, exploration->variation, err)) return false;
    for (int s = 0; s < world->layout->signal_count; s++)
        world->open_steps[s] = (gw_open_step){.frame = GW_NONE};
    for (;;) {
        const gw_observation *now = gw_episode_observation(episode);
        gw_colight_forward(&world->pass, exploration->weights, world->view, now);
        if (exploration->replay) remember(world, exploration->replay, now);
        if (gw_episode_done(episode)) return true;
        choose(world, exploration, now);
        double before_s = now->time_s;
        if (!gw_episode_advance(episode, world->decisions, err)) return false;
        if (exploration->replay)
            earn(world, exploration->def, gw_episode_observation(episode)->time_s - before_s);
    }
}
