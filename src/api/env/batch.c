// Creates a gw_env, and spreads its resets and steps over threads.
#include <stdlib.h>

#include "api/config.h"
#include "api/env/parts.h"
#include "base/least.h"
#include "base/suggest.h"

enum { MAX_EPISODES = 1 << 16, MAX_STEP_S = 86400 };

// ---- Creating ----

gw_env_def gw_default_env_def(void) {
    static const gw_env_reward delay = {"delay", 1};
    return (gw_env_def){
        .episode_count = 1, .others = "plan", .observation = "lanes", .rewards = &delay, .reward_count = 1};
}

static bool check_def(const gw_env_def *def, gw_error *err) {
    if (def->episode_count < 1 || def->episode_count > MAX_EPISODES)
        return gw_fail(err, GW_BAD_USAGE, "a batch has from 1 to %d episodes, not %d", MAX_EPISODES,
                       def->episode_count);
    if (!(def->step_s >= 0 && def->step_s <= MAX_STEP_S))
        return gw_fail(err, GW_BAD_USAGE, "step_s is %g, and must be from 0 to %d", def->step_s, MAX_STEP_S);
    if (def->step_s > 0 && def->until_asked)
        return gw_fail(err, GW_BAD_USAGE, "a step lasts either step_s or until_asked; drop one of them");
    if (gw_least(def->min_lane_count, def->min_phase_count) < 0 ||
        gw_most(def->min_lane_count, def->min_phase_count) > GW_SET_CAPACITY)
        return gw_fail(err, GW_BAD_USAGE, "the lanes and phases to pad to must be from 0 to %d",
                       GW_SET_CAPACITY);
    return gw_controller_find(def->others, err) != NULL;
}

static bool read_def(gw_env *env, const gw_env_def *def, gw_error *err) {
    static const char *const views[] = {[GW_VIEW_LANES] = "lanes", [GW_VIEW_SUMO_RL] = "sumo-rl"};
    int view = gw_find_listed(def->observation, views, GW_COUNT(views), "observation", err);
    if (view == GW_NONE) return false;
    env->view = (gw_env_view)view;
    env->shape.episodes = def->episode_count;
    env->autoreset = def->autoreset;
    return gw_read_reward_weights(env->weights, def, err);
}

static bool load(gw_env *env, const gw_options *options, gw_error *err) {
    gw_job *job = &env->job;
    if (!gw_job_read(job, options, GW_TAKES_SCENARIO | GW_TAKES_RUN, "an environment", err)) return false;
    if (job->out) return gw_fail(err, GW_BAD_USAGE, "an environment has no option \"out\"");
    if (!gw_job_one_scenario(job, &env->scenario, err)) return false;
    if (!gw_site_load(&env->site, &env->scenario, &job->protocol, err)) return false;
    env->scenario.data_folder = NULL;  // getenv's may not last, and only a generated scenario is loaded again
    if (env->site.scenario->shaped_by_seed && job->grid.irregular_share > 0) {
        return gw_fail(
            err, GW_BAD_USAGE,
            "%s: each seed gives an irregular grid other lanes and phases, and an environment's cannot "
            "change; pin it to one, as %s@0",
            env->scenario.name, env->scenario.name);
    }
    gw_study study = {.def = gw_job_study(job, &env->scenario, 1), .sites = &env->site};
    env->traffic = gw_study_traffic(&study, 0);
    env->traffic.tracks |= GW_TRACK_SPEEDS | GW_TRACK_LOSSES | GW_TRACK_LENGTHS;
    return true;
}

static bool find_steps(gw_env *env, const gw_env_def *def, gw_error *err) {
    double simulator_s = env->site.layout->step_s;
    if (def->until_asked) return true;
    env->step_steps =
        gw_steps_covering(def->step_s > 0 ? def->step_s : env->job.protocol.decision_s, simulator_s);
    return def->step_s == 0 ||
           (env->step_steps > 0 && env->step_steps == gw_steps_within(def->step_s, simulator_s)) ||
           gw_fail(err, GW_BAD_USAGE, "step_s is %g, and must be a multiple of the simulator's step of %g s",
                   def->step_s, simulator_s);
}

static bool make_slots(gw_env *env, const gw_env_def *def, gw_error *err) {
    if (env->shape.agents < env->site.layout->signal_count)
        env->others = gw_arena_strdup(&env->arena, def->others, err);
    env->slots = gw_arena_alloc(&env->arena, env->shape.episodes, sizeof *env->slots, err);
    if (env->arena.failed) return false;
    for (int i = 0; i < env->shape.episodes; i++) {
        if (!gw_slot_init(&env->slots[i], env, err)) return false;
    }
    // A limit that cannot hold, a missing model or a missing SUMO shows here, not at the first reset.
    uint64_t seed = env->job.seed_given ? env->job.traffic.seed : env->site.scenario->seed;
    gw_slot_seed(env->slots, seed);
    if (!gw_slot_start(env->slots, env, err)) return false;
    env->slots->stage = GW_SLOT_UNSTARTED;
    for (int i = 0; i < env->shape.episodes; i++) gw_slot_seed(&env->slots[i], seed + (uint64_t)i);
    return true;
}

gw_env *gw_env_create(const gw_options *options, const gw_env_def *def, gw_error *err) {
    gw_env *env = gw_alloc(1, sizeof *env, err);
    if (!env) return NULL;
    env->fallback = gw_fallback_controller();
    if (check_def(def, err) && read_def(env, def, err) && load(env, options, err) &&
        find_steps(env, def, err) && gw_env_find_agents(env, def, err) && make_slots(env, def, err))
        return env;
    gw_env_destroy(env);
    return NULL;
}

void gw_env_destroy(gw_env *env) {
    if (!env) return;
    for (int i = 0; env->slots && i < env->shape.episodes; i++) gw_slot_free(&env->slots[i], env);
    gw_site_free(&env->site);
    gw_job_free(&env->job);
    gw_description_destroy(env->description);
    gw_text_free(&env->metrics);
    gw_arena_free(&env->arena);
    free(env);
}

gw_env_shape gw_env_get_shape(const gw_env *env) {
    return env->shape;
}

double gw_env_step_s(const gw_env *env) {
    return env->step_steps * env->site.layout->step_s;
}

bool gw_env_is_seeded(const gw_env *env) {
    return env->job.seed_given;
}

// ---- Resetting and stepping ----

typedef struct batch_call {
    gw_env *env;
    const bool *chosen;      // or NULL for all
    const int64_t *actions;  // NULL in a reset
    const gw_env_buffers *buffers;
} batch_call;

static void write_agent(const batch_call *call, int i, int a, bool stepped) {
    const gw_env *env = call->env;
    const gw_env_buffers *out = call->buffers;
    gw_slot *slot = &env->slots[i];
    size_t at = (size_t)i * env->shape.agents + a;
    int s = env->agents[a].signal, phase = gw_episode_sequencer(slot->episode, s)->phase;
    bool due = gw_slot_is_due(slot, env, a);
    double reward = stepped ? gw_take_reward(slot, env, a) : 0;
    if (out->rewards) out->rewards[at] = reward;
    if (out->due) out->due[at] = due;
    if (out->phases) out->phases[at] = phase;
    if (out->overridden) out->overridden[at] = slot->states[a].overridden;
    if (!out->action_masks) return;
    gw_set allowed = due ? gw_episode_allowed_phases(slot->episode, s) : gw_set_of(phase);
    int8_t *mask = out->action_masks + at * env->shape.phases;
    for (int p = 0; p < env->shape.phases; p++) mask[p] = gw_set_has(allowed, p) ? 1 : 0;
}

static bool carry_out(const batch_call *call, int i, gw_error *err) {
    const gw_env *env = call->env;
    const gw_env_buffers *out = call->buffers;
    gw_slot *slot = &env->slots[i];
    size_t first = (size_t)i * env->shape.agents;
    bool steps = call->actions && slot->stage == GW_SLOT_RUNNING;
    if (!(steps ? gw_slot_step(slot, env, call->actions + first, err) : gw_slot_start(slot, env, err)))
        return false;
    for (int a = 0; a < env->shape.agents; a++) write_agent(call, i, a, steps);
    if (out->times_s) out->times_s[i] = gw_episode_observation(slot->episode)->time_s;
    if (out->ended) out->ended[i] = slot->stage == GW_SLOT_ENDED;
    return !out->observations ||
           gw_write_features(out->observations + first * env->shape.features, slot, env, err);
}

// A static schedule keeps each episode in one processor's cache.
static bool carry_out_all(const batch_call *call, gw_error *err) {
    gw_env *env = call->env;
    int count = env->shape.episodes, first_failed = count;
#pragma omp parallel for schedule(static) num_threads(gw_least(env->job.threads, count))
    for (int i = 0; i < count; i++) {
        gw_error own_err;
        if ((call->chosen && !call->chosen[i]) || carry_out(call, i, &own_err)) continue;
        env->slots[i].stage = GW_SLOT_FAILED;
#pragma omp critical(gw_env)
        if (i < first_failed) {
            first_failed = i;
            *err = own_err;
        }
    }
    return first_failed == count;
}

bool gw_env_reset(gw_env *env, const int64_t *seeds, const bool *chosen, const gw_env_buffers *buffers,
                  gw_error *err) {
    for (int i = 0; seeds && i < env->shape.episodes; i++) {
        if (seeds[i] != GW_ENV_NEXT_SEED && (seeds[i] < 0 || seeds[i] > GW_MAX_SEED))
            return gw_fail(err, GW_BAD_USAGE, "a seed is from 0 to %lld, not %lld", GW_MAX_SEED,
                           (long long)seeds[i]);
    }
    for (int i = 0; seeds && i < env->shape.episodes; i++) {
        if (seeds[i] != GW_ENV_NEXT_SEED && (!chosen || chosen[i]))
            gw_slot_seed(&env->slots[i], (uint64_t)seeds[i]);
    }
    return carry_out_all(&(batch_call){.env = env, .chosen = chosen, .buffers = buffers}, err);
}

static bool check_step(const gw_env *env, const gw_slot *slot, const int64_t *actions, gw_error *err) {
    if (!gw_slot_check_started(slot, err)) return false;
    if (slot->stage == GW_SLOT_ENDED)
        return env->autoreset || gw_fail(err, GW_BAD_USAGE, "the episode has ended; reset it first");
    for (int a = 0; a < env->shape.agents; a++) {
        if (!gw_env_check_action(env, a, actions[a], err)) return false;
    }
    return true;
}

bool gw_env_step(gw_env *env, const int64_t *actions, const gw_env_buffers *buffers, gw_error *err) {
    for (int i = 0; i < env->shape.episodes; i++) {
        if (!check_step(env, &env->slots[i], actions + (size_t)i * env->shape.agents, err))
            return env->shape.episodes > 1 && gw_fail_within(err, "episode %d", i);
    }
    return carry_out_all(&(batch_call){.env = env, .actions = actions, .buffers = buffers}, err);
}
