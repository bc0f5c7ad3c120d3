// The signals that a caller drives: which they are, and what does not change about them.
#include <stdlib.h>
#include <string.h>

#include "api/env/parts.h"
#include "base/json.h"
#include "base/least.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "control/critic/model.h"

int gw_env_find_name(const char *name, const char *const *names, int count, const char *what, gw_error *err) {
    return gw_find_listed(name, names, count, what, err);
}

static bool choose_signals(gw_env *env, const gw_env_def *def, gw_error *err) {
    const gw_layout *layout = env->site.layout;
    const char **names = (const char **)gw_arena_alloc(&env->arena, layout->signal_count, sizeof *names, err);
    if (!names) return false;
    for (int s = 0; s < layout->signal_count; s++) names[s] = layout->signals[s].name;
    for (int a = 0; a < env->shape.agents; a++) {
        int s =
            def->signals ? gw_env_find_name(def->signals[a], names, layout->signal_count, "signal", err) : a;
        if (s == GW_NONE) return false;
        if (env->learned[s]) return gw_fail(err, GW_BAD_USAGE, "signal \"%s\" is named twice", names[s]);
        env->learned[s] = true;
        env->agents[a].signal = s;
    }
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
    env->shape.agents = def->signals ? def->signal_count : signal_count;
    if (env->shape.agents < 1) return gw_fail(err, GW_BAD_USAGE, "name at least one signal to learn");
    env->agents = gw_arena_alloc(&env->arena, env->shape.agents, sizeof *env->agents, err);
    env->learned = gw_arena_alloc(&env->arena, signal_count, sizeof *env->learned, err);
    if (env->arena.failed || !choose_signals(env, def, err)) return false;
    for (int a = 0; a < env->shape.agents; a++) {
        if (!find_lanes(&env->agents[a], env, err)) return false;
    }
    find_sizes(env, def);
    return share_out_junctions(env, err);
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

// ---- The description ----

static json_t *phases_json(const gw_signal *signal) {
    json_t *phases = json_array();
    for (int p = 0; p < signal->phase_count; p++) {
        json_t *lanes = json_array();
        GW_EACH(l, signal->phases[p].lanes) lanes = gw_json_append(lanes, json_integer(l));
        phases = gw_json_append(phases, json_pack("{ss so}", "name", signal->phases[p].name, "lanes", lanes));
    }
    return phases;
}

static json_t *agent_json(const gw_env *env, const gw_agent *agent) {
    const gw_layout *layout = env->site.layout;
    const gw_signal *signal = &layout->signals[agent->signal];
    json_t *lanes = json_array(), *neighbours = json_array();
    for (const gw_signal_lane *lane = signal->lanes; lane < signal->lanes + signal->lane_count; lane++) {
        json_t *id = gw_json_name(layout->network->lanes[lane->network_lane].name);
        lanes = gw_json_append(lanes, json_pack("{ss so}", "name", lane->name, "id", id));
    }
    for (int i = 0; i < signal->approach_count; i++) {
        int s = signal->approaches[i].neighbour;
        if (s != GW_NONE) neighbours = gw_json_append(neighbours, gw_json_name(layout->signals[s].name));
    }
    return json_pack("{so si so so so}", "name", gw_json_name(signal->name), "features",
                     gw_feature_count(env->view, agent), "neighbours", neighbours, "lanes", lanes, "phases",
                     phases_json(signal));
}

bool gw_env_describe(gw_env *env, gw_error *err) {
    const gw_layout *layout = env->site.layout;
    json_t *signals = json_array(), *lanes = json_array();
    for (int a = 0; a < env->shape.agents; a++)
        signals = gw_json_append(signals, agent_json(env, &env->agents[a]));
    for (int l = 0; l < layout->network->lane_count; l++)
        lanes = gw_json_append(lanes, gw_json_name(layout->network->lanes[l].name));
    json_t *description =
        json_pack("{so so so so}", "step_s",
                  env->step_steps ? json_real(env->step_steps * layout->step_s) : json_null(), "seed",
                  env->job.seed_given ? json_integer((json_int_t)env->job.traffic.seed) : json_null(),
                  "lanes", lanes, "signals", signals);
    gw_json_dump_to(&env->description, description, GW_JSON_LINE);
    json_decref(description);
    return gw_text_check(&env->description, err);
}
