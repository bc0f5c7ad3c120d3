// Observations as rows of numbers from 0 to 1. docs/environments.md lists them.
#include <math.h>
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

static float share_of_lane(double used_m, const gw_lane *lane) {
    return used_m < lane->length_m ? (float)(used_m / lane->length_m) : 1;
}

static void write_sumo_rl(float *out, const gw_slot *slot, const gw_agent *agent) {
    const gw_layout *layout = slot->layout;
    const gw_signal *signal = &layout->signals[agent->signal];
    const gw_sequencer *sequencer = gw_episode_sequencer(slot->episode, agent->signal);
    const gw_traffic *traffic = gw_episode_seen_traffic(slot->episode);
    bool knows_lengths = traffic == gw_episode_traffic(slot->episode);
    out[sequencer->phase] = 1;
    out[agent->phase_places] =
        (float)(gw_traffic_steps(traffic) - sequencer->green_step >=
                gw_steps_covering(signal->phases[sequencer->phase].min_green_s, layout->step_s));
    float *densities = out + agent->phase_places + 1, *queues = densities + agent->lane_places;
    for (int l = 0; l < signal->lane_count; l++) {
        gw_vehicles vehicles = gw_traffic_on_lane(traffic, agent->sumo_lanes[l]);
        if (vehicles.count == 0) continue;
        double used_m = 0;
        int stopped = 0;
        for (const gw_vehicle *vehicle = vehicles.at; vehicle < vehicles.at + vehicles.count; vehicle++) {
            used_m += SUMO_GAP_M + (knows_lengths ? gw_traffic_length_m(traffic, vehicle) : SUMO_CAR_M);
            stopped += vehicle->stop_step != GW_NONE;
        }
        const gw_lane *lane = &layout->network->lanes[agent->sumo_lanes[l]];
        densities[l] = share_of_lane(used_m, lane);
        queues[l] = share_of_lane(used_m * stopped / vehicles.count, lane);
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
            write_sumo_rl(features, slot, &env->agents[a]);
        }
    }
    return true;
}
