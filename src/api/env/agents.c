// The signals that a caller drives: which they are, and what does not change about them.
#include <stdlib.h>

#include "api/description.h"
#include "api/env/parts.h"
#include "base/least.h"
#include "base/suggest.h"
#include "control/critic/model.h"
#include "study/chosen_signals.h"

static void enlist(gw_env *env, int signal) {
    env->learned[signal] = true;
    env->agents[env->shape.agents++].signal = signal;
}

static bool choose_by_name(gw_env *env, const gw_env_def *def, gw_error *err) {
    const gw_layout *layout = env->site.layout;
    const char **names = (const char **)gw_arena_alloc(&env->arena, layout->signal_count, sizeof *names, err);
    if (!names) return false;
    for (int s = 0; s < layout->signal_count; s++) names[s] = layout->signals[s].name;
    for (int i = 0; i < def->signal_count; i++) {
        int s = gw_find_listed(def->signals[i], names, layout->signal_count, "signal", err);
        if (s == GW_NONE) return false;
        if (env->learned[s]) return gw_fail(err, GW_BAD_USAGE, "signal \"%s\" is named twice", names[s]);
        enlist(env, s);
    }
    return env->shape.agents > 0 || gw_fail(err, GW_BAD_USAGE, "name at least one signal to learn");
}

static bool choose_by_config(gw_env *env, gw_error *err) {
    const char *ids = gw_chosen_signal_ids(env->job.config);
    bool *chosen = ids ? gw_choose_signals(ids, env->site.layout, err) : NULL;
    if (ids && !chosen) return false;
    for (int s = 0; s < env->site.layout->signal_count; s++) {
        if (!chosen || chosen[s]) enlist(env, s);
    }
    free(chosen);
    return true;
}

// sumo-rl lists lanes as the light's letters first meet them, and a movement's letters start at the kerb.
static void order_lanes(gw_agent_lane *lanes, const gw_signal *signal, const gw_sumo_scenario *sumo) {
    const gw_sumo_light *light = sumo ? &sumo->lights[signal->network_junction] : NULL;
    gw_set left = gw_set_below(signal->lane_count);
    int place = 0;
    GW_EACH(l, left) lanes[l].network_lane = signal->lanes[l].network_lane;
    for (int i = 0; light && i < light->letter_count; i++) {
        if (light->movements[i] == GW_NONE) continue;
        for (int l = signal->lane_count - 1; l >= 0; l--) {
            if (!gw_set_has(left & signal->movements[light->movements[i]].lanes, l)) continue;
            lanes[l].sumo_place = place++;
            left &= ~gw_set_of(l);
        }
    }
    GW_EACH(l, left) lanes[l].sumo_place = place++;
}

static bool find_lanes(gw_agent *agent, gw_env *env, gw_error *err) {
    const gw_network *network = env->site.layout->network;
    const gw_signal *signal = &env->site.layout->signals[agent->signal];
    const gw_junction *junction = &network->junctions[signal->network_junction];
    agent->lanes = gw_arena_alloc(&env->arena, signal->lane_count, sizeof *agent->lanes, err);
    agent->exit_lanes = gw_arena_alloc(&env->arena, junction->link_count, sizeof(int), err);
    if (env->arena.failed) return false;
    order_lanes(agent->lanes, signal, env->site.layout->sumo);
    for (int k = 0; k < junction->link_count; k++) {
        int lane = network->links[junction->first_link + k].to_lane, known = 0;
        while (known < agent->exit_count && agent->exit_lanes[known] != lane) known++;
        if (known == agent->exit_count) agent->exit_lanes[agent->exit_count++] = lane;
    }
    return true;
}

static void find_sizes(gw_env *env, const gw_env_def *def) {
    const gw_signal *signals = env->site.layout->signals;
    gw_env_shape *shape = &env->shape;
    shape->lanes = def->min_lane_count;
    shape->phases = def->min_phase_count;
    for (const gw_agent *agent = env->agents; agent < env->agents + shape->agents; agent++) {
        shape->lanes = gw_most(shape->lanes, signals[agent->signal].lane_count);
        shape->phases = gw_most(shape->phases, signals[agent->signal].phase_count);
    }
    for (gw_agent *agent = env->agents; agent < env->agents + shape->agents; agent++) {
        agent->lane_places = def->unpadded ? signals[agent->signal].lane_count : shape->lanes;
        agent->phase_places = def->unpadded ? signals[agent->signal].phase_count : shape->phases;
        shape->features = gw_most(shape->features, gw_feature_count(env->view, agent));
    }
}

static bool share_out_junctions(gw_env *env, gw_error *err) {
    const gw_layout *layout = env->site.layout;
    int *owners = env->junction_agents =
        gw_arena_alloc(&env->arena, layout->network->junction_count, sizeof(int), err);
    int *signal_agents = gw_arena_alloc(&env->arena, layout->signal_count, sizeof(int), err);
    if (env->arena.failed) return false;
    for (int a = 0; a < env->shape.agents; a++) signal_agents[env->agents[a].signal] = a;
    gw_critic_find_owners(owners, layout);
    for (int j = 0; j < layout->network->junction_count; j++)
        owners[j] = owners[j] != GW_NONE && env->learned[owners[j]] ? signal_agents[owners[j]] : GW_NONE;
    return true;
}

bool gw_env_find_agents(gw_env *env, const gw_env_def *def, gw_error *err) {
    int signal_count = env->site.layout->signal_count;
    if (signal_count == 0)
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: no junction has a signal with two phases or more to choose from",
                       env->site.scenario->name);
    env->agents = gw_arena_alloc(&env->arena, signal_count, sizeof *env->agents, err);
    env->learned = gw_arena_alloc(&env->arena, signal_count, sizeof *env->learned, err);
    if (env->arena.failed || !(def->signals ? choose_by_name(env, def, err) : choose_by_config(env, err)))
        return false;
    for (int a = 0; a < env->shape.agents; a++) {
        if (!find_lanes(&env->agents[a], env, err)) return false;
    }
    find_sizes(env, def);
    env->description = gw_description_of(env->site.layout, err);
    return env->description && share_out_junctions(env, err);
}

bool gw_env_check_action(const gw_env *env, int agent, int64_t action, gw_error *err) {
    if (action == GW_ENV_SAME_ACTION || (action >= 0 && action < env->agents[agent].phase_places))
        return true;
    const gw_signal *signal = &env->site.layout->signals[env->agents[agent].signal];
    gw_text list = {0};
    for (int p = 0; p < signal->phase_count; p++)
        gw_text_addf(&list, "%s%d (%s)", p ? ", " : "", p, signal->phases[p].name);
    gw_error_set(err, GW_BAD_USAGE, "signal \"%s\" has no phase %lld; choose from %s", signal->name,
                 (long long)action, gw_text_string(&list));
    gw_text_free(&list);
    return false;
}

// ---- For callers ----

const gw_description *gw_env_description(const gw_env *env) {
    return env->description;
}

int gw_env_agent_signal(const gw_env *env, int agent) {
    return agent >= 0 && agent < env->shape.agents ? env->agents[agent].signal : -1;
}

int gw_env_agent_features(const gw_env *env, int agent) {
    return gw_env_agent_signal(env, agent) < 0 ? -1 : gw_feature_count(env->view, &env->agents[agent]);
}

const char *gw_env_lane_id(const gw_env *env, int lane) {
    const gw_network *network = env->site.layout->network;
    return lane >= 0 && lane < network->lane_count ? network->lanes[lane].name : NULL;
}
