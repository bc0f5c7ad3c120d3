// Observations as rows of numbers from 0 to 1. docs/environments.md lists them.
#include <string.h>

#include "api/env/parts.h"

// ---- greenwise's own ----

enum { SIGNAL_FEATURES = 4, PHASE_FEATURES = 5, LANE_FEATURES = 11 };

// The amount of each kind that reads as a half.
static const float HALF_VEHICLES = 10, HALF_ARRIVALS = 2, HALF_S = 30, HALF_M = 100;

// It keeps small amounts apart, and never clips a large one.
static float squash(double amount, float half) {
    return (float)amount / ((float)amount + half);
}

static void write_phase(float *out, const gw_phase *phase, bool is_current,
                        const gw_lane_observation *lanes) {
    int queue = 0, arriving = 0;
    double wait_s = 0;
    GW_EACH(l, phase->lanes) {
        queue += lanes[l].queue;
        arriving += lanes[l].arrivals[0] + lanes[l].arrivals[1];
        if (lanes[l].longest_wait_s > wait_s) wait_s = lanes[l].longest_wait_s;
    }
    const float features[PHASE_FEATURES] = {1, is_current, squash(queue, HALF_VEHICLES),
                                            squash(arriving, HALF_ARRIVALS), squash(wait_s, HALF_S)};
    memcpy(out, features, sizeof features);
}

static void write_lane(float *out, const gw_lane_observation *lane) {
    const int *bins = lane->arrivals;
    const float features[LANE_FEATURES] = {
        1,
        lane->green,
        squash(lane->queue, HALF_VEHICLES),
        squash(bins[0], HALF_ARRIVALS),
        squash(bins[1], HALF_ARRIVALS),
        squash(bins[2] + bins[3], HALF_ARRIVALS),
        squash(lane->moving - bins[0] - bins[1] - bins[2] - bins[3], HALF_VEHICLES),
        squash(lane->longest_wait_s, HALF_S),
        squash(lane->exit_mean_queue, HALF_VEHICLES),
        squash(lane->exit_room_m, HALF_M),
        squash(lane->upstream, HALF_VEHICLES),
    };
    memcpy(out, features, sizeof features);
}

static void write_own(float *out, const gw_slot *slot, const gw_env *env, int a) {
    const gw_agent *agent = &env->agents[a];
    const gw_signal *signal = &slot->layout->signals[agent->signal];
    const gw_signal_observation *seen = &gw_episode_observation(slot->episode)->signals[agent->signal];
    const gw_sequencer *sequencer = gw_episode_sequencer(slot->episode, agent->signal);
    int step = gw_traffic_steps(gw_episode_traffic(slot->episode));
    double wait_s = sequencer->ask_step > step ? (sequencer->ask_step - step) * slot->layout->step_s : 0;
    const float features[SIGNAL_FEATURES] = {gw_slot_is_due(slot, env, a), squash(wait_s, GW_ARRIVAL_BIN_S),
                                             step < sequencer->green_step, squash(seen->green_s, HALF_S)};
    memcpy(out, features, sizeof features);
    float *phases = out + SIGNAL_FEATURES, *lanes = phases + (size_t)agent->phase_places * PHASE_FEATURES;
    for (int p = 0; p < signal->phase_count; p++, phases += PHASE_FEATURES)
        write_phase(phases, &signal->phases[p], p == seen->phase, seen->lanes);
    for (int l = 0; l < signal->lane_count; l++, lanes += LANE_FEATURES) write_lane(lanes, &seen->lanes[l]);
}

// ---- sumo-rl's ----

static const double SUMO_GAP_M = 2.5, SUMO_CAR_M = 5;

static float at_most_one(double share) {
    return share < 1 ? (float)share : 1;
}

static double mean_length_m(const gw_traffic *traffic, gw_vehicles vehicles) {
    double sum_m = 0;
    for (int i = 0; i < vehicles.count; i++) sum_m += gw_traffic_length_m(traffic, &vehicles.at[i]);
    return sum_m / vehicles.count;
}

static void write_sumo_rl(float *out, const gw_slot *slot, const gw_agent *agent, const gw_demand *demand) {
    const gw_layout *layout = slot->layout;
    const gw_signal *signal = &layout->signals[agent->signal];
    const gw_sequencer *sequencer = gw_episode_sequencer(slot->episode, agent->signal);
    const gw_traffic *traffic = gw_episode_seen_traffic(slot->episode);
    // Imperfect detectors measure no lengths.
    bool lengths_vary =
        (layout->sumo || demand->type_count > 1) && traffic == gw_episode_traffic(slot->episode);
    double usual_m = demand->type_count == 1 ? demand->types->length_m : SUMO_CAR_M;
    out[sequencer->phase] = 1;
    out[agent->phase_places] =
        (float)(gw_traffic_steps(traffic) - sequencer->green_step >=
                gw_steps_covering(signal->phases[sequencer->phase].min_green_s, layout->step_s));
    float *densities = out + agent->phase_places + 1, *queues = densities + agent->lane_places;
    gw_set in_use = gw_slot_lanes_in_use(slot, agent, traffic);
    GW_EACH(l, in_use) {
        gw_agent_lane own = agent->lanes[l];
        gw_vehicles vehicles = gw_traffic_on_lane(traffic, own.network_lane);
        if (vehicles.count == 0) continue;
        double length_m = lengths_vary ? mean_length_m(traffic, vehicles) : usual_m;
        double share = (SUMO_GAP_M + length_m) / layout->network->lanes[own.network_lane].length_m;
        densities[own.sumo_place] = at_most_one(share * vehicles.count);
        queues[own.sumo_place] = at_most_one(share * gw_halted_among(vehicles));
    }
}

// ---- Either ----

int gw_feature_count(gw_env_view view, const gw_agent *agent) {
    if (view == GW_VIEW_SUMO_RL) return agent->phase_places + 1 + 2 * agent->lane_places;
    return SIGNAL_FEATURES + agent->phase_places * PHASE_FEATURES + agent->lane_places * LANE_FEATURES;
}

bool gw_write_features(float *features, const gw_slot *slot, const gw_env *env, gw_error *err) {
    if (env->view == GW_VIEW_LANES && !gw_episode_observe(slot->episode, err)) return false;
    memset(features, 0, (size_t)env->shape.agents * env->shape.features * sizeof *features);
    for (int a = 0; a < env->shape.agents; a++, features += env->shape.features) {
        if (env->view == GW_VIEW_LANES) {
            write_own(features, slot, env, a);
        } else {
            write_sumo_rl(features, slot, &env->agents[a], env->site.scenario->demand);
        }
    }
    return true;
}
