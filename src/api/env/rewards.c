// Rewards, always from the true traffic. docs/environments.md defines them.
#include <math.h>
#include <stdlib.h>

#include "api/env/parts.h"
#include "base/suggest.h"

// sumo-rl's unit for waiting, in which a busy step's delay is near 1 too.
static const double UNIT_S = 100;

bool gw_read_reward_weights(double *weights, const gw_env_def *def, gw_error *err) {
    static const char *const names[GW_REWARD_KINDS] = {
        "delay", "queue", "pressure", "absolute-pressure", "average-speed", "diff-waiting-time"};
    for (int i = 0; i < def->reward_count; i++) {
        const gw_env_reward *reward = &def->rewards[i];
        int kind = gw_find_listed(reward->name, names, GW_REWARD_KINDS, "reward", err);
        if (kind == GW_NONE) return false;
        if (!isfinite(reward->weight))
            return gw_fail(err, GW_BAD_USAGE, "the weight of reward %s must be a finite number",
                           reward->name);
        weights[kind] += reward->weight;
    }
    return true;
}

// ---- During a step ----

static bool make_room(gw_slot *slot, size_t count, gw_error *err) {
    if (!gw_reserve(&slot->waits, &slot->wait_capacity, count, sizeof *slot->waits, err)) return false;
    while (slot->wait_count < count) slot->waits[slot->wait_count++] = (gw_lane_wait){GW_NONE, 0};
    return true;
}

static bool count_waits(gw_slot *slot, gw_vehicles vehicles, int lane, gw_error *err) {
    for (const gw_vehicle *vehicle = vehicles.at; vehicle < vehicles.at + vehicles.count; vehicle++) {
        if ((size_t)vehicle->id >= slot->wait_count && !make_room(slot, (size_t)vehicle->id + 1, err))
            return false;
        gw_lane_wait *wait = &slot->waits[vehicle->id];
        *wait = (gw_lane_wait){lane, (wait->lane == lane) * wait->steps + (vehicle->stop_step != GW_NONE)};
    }
    return true;
}

bool gw_follow_rewards(gw_slot *slot, const gw_env *env, gw_error *err) {
    const double *delays_s = gw_episode_delays_s(slot->episode);
    for (int j = 0; env->weights[GW_REWARD_DELAY] != 0 && j < slot->layout->network->junction_count; j++) {
        if (env->junction_agents[j] != GW_NONE) slot->states[env->junction_agents[j]].delay_s += delays_s[j];
    }
    const gw_traffic *traffic = gw_episode_traffic(slot->episode);
    for (int a = 0; gw_rewards_need_every_step(env) && a < env->shape.agents; a++) {
        gw_set in_use = gw_slot_lanes_in_use(slot, &env->agents[a], traffic);
        GW_EACH(l, in_use) {
            int lane = env->agents[a].lanes[l].network_lane;
            if (!count_waits(slot, gw_traffic_on_lane(traffic, lane), lane, err)) return false;
        }
    }
    return true;
}

// ---- At its end ----

// Over the vehicles on an agent's entering lanes. The last two are 0 unless a reward needs them.
typedef struct lane_sums {
    int vehicles, stopped;
    double speed_shares, waited_s;
} lane_sums;

static lane_sums sum_lanes(const gw_slot *slot, const gw_env *env, const gw_agent *agent) {
    const gw_layout *layout = slot->layout;
    const gw_traffic *traffic = gw_episode_traffic(slot->episode);
    lane_sums sums = {0};
    gw_set in_use = gw_slot_lanes_in_use(slot, agent, traffic);
    GW_EACH(l, in_use) {
        int lane = agent->lanes[l].network_lane;
        gw_vehicles vehicles = gw_traffic_on_lane(traffic, lane);
        sums.vehicles += vehicles.count;
        sums.stopped += gw_halted_among(vehicles);
        for (int i = 0; env->weights[GW_REWARD_AVERAGE_SPEED] != 0 && i < vehicles.count; i++)
            sums.speed_shares += vehicles.at[i].speed_mps / layout->network->lanes[lane].max_speed_mps;
        for (int i = 0; gw_rewards_need_every_step(env) && i < vehicles.count; i++)
            sums.waited_s += slot->waits[vehicles.at[i].id].steps * layout->step_s;
    }
    return sums;
}

static void measure_lanes(double *values, gw_slot *slot, const gw_env *env, int a) {
    const gw_agent *agent = &env->agents[a];
    gw_agent_state *state = &slot->states[a];
    lane_sums sums = sum_lanes(slot, env, agent);
    bool needs_exits =
        env->weights[GW_REWARD_PRESSURE] != 0 || env->weights[GW_REWARD_ABSOLUTE_PRESSURE] != 0;
    int pressure = -sums.vehicles;
    for (int i = 0; needs_exits && i < agent->exit_count; i++)
        pressure += gw_traffic_on_lane(gw_episode_traffic(slot->episode), agent->exit_lanes[i]).count;
    values[GW_REWARD_QUEUE] = -sums.stopped;
    values[GW_REWARD_PRESSURE] = pressure;
    values[GW_REWARD_ABSOLUTE_PRESSURE] = -abs(pressure);
    values[GW_REWARD_AVERAGE_SPEED] = sums.vehicles > 0 ? sums.speed_shares / sums.vehicles : 1;
    values[GW_REWARD_DIFF_WAITING_TIME] = (state->waited_s - sums.waited_s) / UNIT_S;
    state->waited_s = sums.waited_s;
}

double gw_take_reward(gw_slot *slot, const gw_env *env, int agent) {
    gw_agent_state *state = &slot->states[agent];
    double values[GW_REWARD_KINDS] = {[GW_REWARD_DELAY] = -state->delay_s / UNIT_S}, reward = 0;
    state->delay_s = 0;
    bool needs_lanes = false;
    for (int kind = 0; kind < GW_REWARD_KINDS; kind++)
        needs_lanes |= kind != GW_REWARD_DELAY && env->weights[kind] != 0;
    if (needs_lanes) measure_lanes(values, slot, env, agent);
    for (int kind = 0; kind < GW_REWARD_KINDS; kind++) reward += env->weights[kind] * values[kind];
    return reward;
}
