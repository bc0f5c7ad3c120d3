#include "study/returns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "control/critic/model.h"
#include "control/registry.h"

// Returns are rounded to this share of a steady vehicle's cost, so that phases with the same outcome tie.
static const double RESOLUTION = 1e-8;

struct gw_rollout {
    gw_rollout_def def;
    gw_controller fallback;
    gw_episode *episode, *copy;
    gw_decision *decisions;
    double *waiting;  // [junction_count]
    int *owners;      // [junction_count] the signal that answers for the delay at each
};

static bool allocate(gw_rollout *rollout, gw_error *err) {
    const gw_rollout_def *def = &rollout->def;
    gw_episode_def episode_def = {.traffic = def->traffic,
                                  .fallback = &rollout->fallback,
                                  .track_queues = def->returns.cost == GW_COST_QUEUE,
                                  .track_delays = def->returns.cost == GW_COST_DELAY};
    rollout->episode = gw_episode_create(def->scenario, def->layout, &episode_def, err);
    if (!rollout->episode) return false;
    rollout->copy = gw_episode_create(def->scenario, def->layout, &episode_def, err);
    rollout->decisions = gw_decisions_create(def->layout, err);
    rollout->waiting = gw_alloc(def->layout->network->junction_count, sizeof(double), err);
    rollout->owners = gw_alloc(def->layout->network->junction_count, sizeof(int), err);
    if (rollout->owners) gw_critic_find_owners(rollout->owners, def->layout);
    return rollout->copy && rollout->decisions && rollout->waiting && rollout->owners;
}

gw_rollout *gw_rollout_create(const gw_rollout_def *def, gw_error *err) {
    gw_rollout *rollout = gw_alloc(1, sizeof *rollout, err);
    if (!rollout) return NULL;
    *rollout = (gw_rollout){.def = *def, .fallback = gw_fallback_controller()};
    if (allocate(rollout, err)) return rollout;
    gw_rollout_destroy(rollout);
    return NULL;
}

void gw_rollout_destroy(gw_rollout *rollout) {
    if (!rollout) return;
    gw_episode_destroy(rollout->episode);
    gw_episode_destroy(rollout->copy);
    gw_decisions_destroy(rollout->decisions, rollout->def.layout);
    free(rollout->waiting);
    free(rollout->owners);
    free(rollout);
}

static bool decide(gw_rollout *rollout, const gw_episode *episode, gw_error *err) {
    return gw_controller_decide(rollout->def.controller, gw_episode_observation(episode), false,
                                rollout->decisions, err);
}

bool gw_rollout_seek(gw_rollout *rollout, double time_s, gw_error *err) {
    gw_episode *episode = rollout->episode;
    while (gw_episode_observation(episode)->time_s < time_s) {
        if (!decide(rollout, episode, err) || !gw_episode_advance(episode, rollout->decisions, err))
            return false;
    }
    return true;
}

static double sum_owned(const gw_rollout *rollout, int signal, const double *by_junction) {
    double sum = 0;
    for (int j = 0; j < rollout->def.layout->network->junction_count; j++)
        sum += rollout->owners[j] == signal ? by_junction[j] : 0;
    return sum;
}

// No critic sees the vehicles that already wait to enter, so a return counts only the change in their number.
static double backlog_at(gw_rollout *rollout, int signal) {
    const gw_layout *layout = rollout->def.layout;
    if (rollout->def.returns.cost != GW_COST_DELAY) return 0;
    memset(rollout->waiting, 0, layout->network->junction_count * sizeof(double));
    gw_traffic_add_waiting(gw_episode_traffic(rollout->episode), 1, rollout->waiting);
    return sum_owned(rollout, signal, rollout->waiting);
}

// The mean over the copy's last advance.
static double vehicles_held(const gw_rollout *rollout, int signal, double elapsed_s) {
    if (rollout->def.returns.cost == GW_COST_QUEUE) return gw_episode_mean_queues(rollout->copy)[signal];
    return sum_owned(rollout, signal, gw_episode_delays_s(rollout->copy)) / elapsed_s;
}

// As in training, the cost of an advance is spread evenly over it.
static bool follow(gw_rollout *rollout, int signal, double *realised, gw_error *err) {
    const gw_rollout_def *def = &rollout->def;
    const gw_observation *now = gw_episode_observation(rollout->copy);
    double start_s = gw_episode_observation(rollout->episode)->time_s, from_s = start_s;
    double backlog = backlog_at(rollout, signal), weight_left = 1, held = 0;
    for (;;) {
        double weight = exp(-fmin(now->time_s - start_s, def->horizon_s) / def->returns.discount_s);
        held += (weight_left - weight) * (vehicles_held(rollout, signal, now->time_s - from_s) - backlog);
        weight_left = weight;
        from_s = now->time_s;
        if (from_s >= start_s + def->horizon_s || gw_episode_done(rollout->copy)) break;
        if (!decide(rollout, rollout->copy, err) ||
            !gw_episode_advance(rollout->copy, rollout->decisions, err))
            return false;
    }
    *realised = -def->returns.steady_cost * RESOLUTION * round(held / RESOLUTION);
    return true;
}

bool gw_rollout_try(gw_rollout *rollout, int signal, int phase, double *realised, gw_error *err) {
    *realised = NAN;
    if (!gw_episode_copy(rollout->copy, rollout->episode, err) || !decide(rollout, rollout->copy, err))
        return false;
    rollout->decisions[signal].phase = phase;
    if (!gw_episode_advance(rollout->copy, rollout->decisions, err)) return false;
    return gw_episode_outcomes(rollout->copy)[signal].phase != phase ||
           follow(rollout, signal, realised, err);
}
