// One episode after another, with the agents' actions and the other signals' controller.
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/env/parts.h"

enum { SEED_STREAM = 0x73656564 };

bool gw_slot_init(gw_slot *slot, gw_env *env, gw_error *err) {
    const gw_layout *layout = env->site.layout;
    slot->decisions = gw_decisions_create(layout, err);
    slot->states = gw_arena_alloc(&env->arena, env->shape.agents, sizeof *slot->states, err);
    slot->others_signals =
        gw_arena_alloc(&env->arena, layout->signal_count, sizeof *slot->others_signals, err);
    return slot->decisions && !env->arena.failed;
}

static void drop_episode(gw_slot *slot) {
    gw_episode_destroy(slot->episode);
    slot->episode = NULL;
}

void gw_slot_free(gw_slot *slot, const gw_env *env) {
    drop_episode(slot);
    gw_controller_destroy(slot->others);
    gw_site_free(&slot->own_site);
    gw_decisions_destroy(slot->decisions, env->site.layout);
    free(slot->waits);
}

static bool is_inherited(const gw_slot *slot) {
    return slot->sumo_owner && slot->sumo_owner != getpid();
}

bool gw_slot_check_started(const gw_slot *slot, gw_error *err) {
    if (slot->stage < GW_SLOT_RUNNING)
        return gw_fail(err, GW_BAD_USAGE, "the episode has not started; reset it first");
    return !is_inherited(slot) ||
           gw_fail(err, GW_BAD_USAGE,
                   "the episode's SUMO stayed with the process that forked this one; reset it first");
}

// ---- Advancing ----

static bool any_agent_is_asked(const gw_slot *slot, const gw_env *env) {
    const gw_observation *observation = gw_episode_observation(slot->episode);
    for (int a = 0; a < env->shape.agents; a++) {
        if (observation->signals[env->agents[a].signal].asked) return true;
    }
    return false;
}

// The controller sees every signal, and is asked only about its own.
static bool ask_others(gw_slot *slot, const gw_env *env, gw_error *err) {
    if (!slot->others || !slot->others->decide || slot->others->timetable) return true;
    const gw_observation *whole = gw_episode_observation(slot->episode);
    int asked_count = 0;
    for (int s = 0; s < slot->layout->signal_count; s++)
        asked_count += whole->signals[s].asked && !env->learned[s];
    if (asked_count == 0) return true;
    if (!gw_episode_observe(slot->episode, err)) return false;
    gw_observation part = *whole;
    part.asked_count = asked_count;
    part.signals = slot->others_signals;
    for (int s = 0; s < slot->layout->signal_count; s++) {
        part.signals[s] = whole->signals[s];
        part.signals[s].asked &= !env->learned[s];
    }
    return gw_controller_decide(slot->others, &part, false, slot->decisions, err);
}

static bool advance(gw_slot *slot, const gw_env *env, int stop_step, gw_error *err) {
    gw_episode *episode = slot->episode;
    const gw_signal_observation *signals = gw_episode_observation(episode)->signals;
    for (int a = 0; a < env->shape.agents; a++) {
        int s = env->agents[a].signal, action = slot->states[a].action;
        slot->states[a].answering = signals[s].asked;
        if (signals[s].asked)
            slot->decisions[s].phase = action == GW_NONE ? gw_episode_sequencer(episode, s)->phase : action;
    }
    if (gw_rewards_need_every_step(env)) stop_step = gw_traffic_steps(gw_episode_traffic(episode)) + 1;
    if (!ask_others(slot, env, err) ||
        !gw_episode_advance_unobserved(episode, slot->decisions, stop_step, err))
        return false;
    const gw_outcome *outcomes = gw_episode_outcomes(episode);
    for (int a = 0; a < env->shape.agents; a++) {
        if (slot->states[a].answering && outcomes[env->agents[a].signal].override.cause != GW_NOT_OVERRIDDEN)
            slot->states[a].overridden = true;
    }
    return gw_follow_rewards(slot, env, err);
}

static bool advance_until_asked(gw_slot *slot, const gw_env *env, gw_error *err) {
    while (!gw_episode_done(slot->episode) && !any_agent_is_asked(slot, env)) {
        if (!advance(slot, env, INT_MAX, err)) return false;
    }
    return true;
}

static bool advance_one_step(gw_slot *slot, const gw_env *env, gw_error *err) {
    if (env->step_steps == 0)
        return gw_episode_done(slot->episode) ||
               (advance(slot, env, INT_MAX, err) && advance_until_asked(slot, env, err));
    const gw_traffic *traffic = gw_episode_traffic(slot->episode);
    int stop_step = gw_traffic_steps(traffic) + env->step_steps;
    while (!gw_episode_done(slot->episode) && gw_traffic_steps(traffic) < stop_step) {
        if (!advance(slot, env, stop_step, err)) return false;
    }
    return true;
}

bool gw_slot_step(gw_slot *slot, const gw_env *env, const int64_t *actions, gw_error *err) {
    for (int a = 0; a < env->shape.agents; a++) {
        int phase_count = slot->layout->signals[env->agents[a].signal].phase_count;
        if (actions[a] != GW_ENV_SAME_ACTION)
            slot->states[a].action = actions[a] < phase_count ? (int)actions[a] : GW_NONE;
        slot->states[a].overridden = false;
    }
    if (!advance_one_step(slot, env, err)) return false;
    if (gw_episode_done(slot->episode)) slot->stage = GW_SLOT_ENDED;
    return true;
}

bool gw_slot_is_due(const gw_slot *slot, const gw_env *env, int agent) {
    int s = env->agents[agent].signal;
    if (gw_episode_observation(slot->episode)->signals[s].asked) return true;
    int wait_steps = gw_episode_sequencer(slot->episode, s)->ask_step -
                     gw_traffic_steps(gw_episode_traffic(slot->episode));
    return wait_steps > 0 && wait_steps < env->step_steps && slot->stage == GW_SLOT_RUNNING;
}

gw_set gw_slot_lanes_in_use(const gw_slot *slot, const gw_agent *agent, const gw_traffic *traffic) {
    const gw_cabinet *cabinet = gw_episode_cabinet(slot->episode, agent->signal);
    return traffic == gw_episode_seen_traffic(slot->episode) ? cabinet->occupied_lanes
                                                             : gw_set_below(cabinet->signal->lane_count);
}

// ---- Starting ----

void gw_slot_seed(gw_slot *slot, uint64_t seed) {
    slot->next_seed = seed;
    slot->series = gw_random_stream(seed, SEED_STREAM);
}

static const gw_site *prepare_site(gw_slot *slot, const gw_env *env, gw_error *err) {
    if (!env->site.scenario->shaped_by_seed) return &env->site;
    gw_site_free(&slot->own_site);
    gw_scenario_def seeded = env->scenario;
    seeded.seed = slot->seed;
    return gw_site_load(&slot->own_site, &seeded, &env->job.protocol, err) ? &slot->own_site : NULL;
}

static bool prepare_others(gw_slot *slot, const gw_env *env, gw_error *err) {
    if (!env->others) return true;
    gw_controller_def def = {
        .layout = slot->layout, .seed = slot->seed, .threads = 1, .config = env->job.config};
    slot->others = gw_controller_create(env->others, &def, err);
    return slot->others != NULL;
}

static bool prepare_episode(gw_slot *slot, const gw_env *env, const gw_site *site, gw_error *err) {
    if (slot->episode) return gw_episode_reset(slot->episode, slot->seed, env->traffic.variation, err);
    gw_controller *others = slot->others;
    gw_episode_def def = {.traffic = env->traffic,
                          .fallback = (gw_controller *)&env->fallback,
                          .follow_plan = others && !others->decide,
                          .pretimed = others && others->timetable ? others : NULL,
                          .exempt = env->learned,
                          .pauses_at_start = true,
                          .track_delays = env->weights[GW_REWARD_DELAY] != 0};
    def.traffic.seed = slot->seed;
    slot->sumo_owner = site->scenario->sumo ? getpid() : 0;
    slot->episode = gw_episode_create(site->scenario, site->layout, &def, err);
    return slot->episode != NULL;
}

bool gw_slot_start(gw_slot *slot, const gw_env *env, gw_error *err) {
    bool borrows = env->site.scenario->shaped_by_seed || (slot->others && slot->others->timetable);
    if (borrows || slot->stage == GW_SLOT_FAILED || is_inherited(slot)) drop_episode(slot);
    gw_controller_destroy(slot->others);
    slot->others = NULL;
    slot->seed = slot->next_seed;
    slot->next_seed = gw_random_next(&slot->series) >> 11;  // at most GW_MAX_SEED
    const gw_site *site = prepare_site(slot, env, err);
    if (!site) return false;
    slot->layout = site->layout;
    if (!prepare_others(slot, env, err) || !prepare_episode(slot, env, site, err)) return false;
    for (int a = 0; a < env->shape.agents; a++) slot->states[a] = (gw_agent_state){.action = GW_NONE};
    slot->wait_count = 0;
    slot->stage = GW_SLOT_RUNNING;
    return env->step_steps > 0 || advance_until_asked(slot, env, err);
}
