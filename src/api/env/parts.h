// What a gw_env holds. batch.c creates it and spreads its work over threads, agents.c finds the signals that
// it learns, slot.c runs one episode, and features.c, rewards.c and readings.c tell of that.
#ifndef GW_API_ENV_PARTS_H
#define GW_API_ENV_PARTS_H

#include <greenwise/env.h>
#include <sys/types.h>

#include "api/job.h"
#include "episode/episode.h"
#include "study/site.h"

typedef enum gw_env_view { GW_VIEW_LANES, GW_VIEW_SUMO_RL } gw_env_view;

typedef enum gw_reward_kind {
    GW_REWARD_DELAY,
    GW_REWARD_QUEUE,
    GW_REWARD_PRESSURE,
    GW_REWARD_ABSOLUTE_PRESSURE,
    GW_REWARD_AVERAGE_SPEED,
    GW_REWARD_DIFF_WAITING_TIME,
    GW_REWARD_KINDS
} gw_reward_kind;

typedef struct gw_agent_lane {
    int network_lane;
    int sumo_place;  // in sumo-rl's order
} gw_agent_lane;

// A signal that the caller drives. It is the same in every episode.
typedef struct gw_agent {
    int signal;
    int lane_places, phase_places;  // in its observation
    gw_agent_lane *lanes;           // [the signal's lane_count]
    int *exit_lanes;                // [exit_count] the network's that its links lead to
    int exit_count;
} gw_agent;

// What became of an agent in one episode.
typedef struct gw_agent_state {
    int action;       // or GW_NONE to keep the green
    bool answering;   // it was asked before the advance under way
    bool overridden;  // in this step
    double delay_s;   // lost since its last reward, in vehicle-seconds
    double waited_s;  // by the vehicles on its lanes, at its last reward
} gw_agent_state;

// How long a vehicle has stood on the last of the agents' lanes that it entered.
typedef struct gw_lane_wait {
    int lane, steps;
} gw_lane_wait;

// One place in the batch, where episode follows episode.
typedef struct gw_slot {
    enum { GW_SLOT_UNSTARTED, GW_SLOT_FAILED, GW_SLOT_RUNNING, GW_SLOT_ENDED } stage;
    uint64_t seed, next_seed;
    gw_random series;  // of the seeds after those
    gw_site own_site;  // zeroed unless the seed shapes the scenario
    const gw_layout *layout;
    gw_episode *episode;
    pid_t sumo_owner;       // the process whose SUMO moves its traffic, or 0
    gw_controller *others;  // NULL if every signal is an agent
    gw_decision *decisions;
    gw_signal_observation *others_signals;  // [signal_count] scratch
    gw_agent_state *states;                 // [agents]
    gw_lane_wait *waits;                    // [wait_count] by vehicle id, if a reward needs them
    size_t wait_count, wait_capacity;
} gw_slot;

struct gw_env {
    gw_job job;
    gw_scenario_def scenario;
    gw_site site;
    gw_traffic_def traffic;
    gw_controller fallback;

    gw_env_shape shape;
    gw_env_view view;
    double weights[GW_REWARD_KINDS];
    int step_steps;  // the simulator's steps in one of ours, or 0 to go on until an agent is asked
    bool autoreset;
    const char *others;  // NULL if every signal is an agent

    gw_agent *agents;      // [shape.agents]
    bool *learned;         // [signal_count]
    int *junction_agents;  // [junction_count] the one that answers for the delay at each, or GW_NONE
    gw_slot *slots;        // [shape.episodes]
    gw_description *description;
    gw_text metrics;
    gw_arena arena;
};

// ---- agents.c ----

// Sets the agents, what is derived from them, and all of the shape but its episodes.
bool gw_env_find_agents(gw_env *env, const gw_env_def *def, gw_error *err);

// Fails, and lists the agent's phases, if `action` is none of those or their padding.
bool gw_env_check_action(const gw_env *env, int agent, int64_t action, gw_error *err);

// ---- slot.c ----

bool gw_slot_init(gw_slot *slot, gw_env *env, gw_error *err);
void gw_slot_free(gw_slot *slot, const gw_env *env);

// The seed of its next episode, from which those of the later ones follow.
void gw_slot_seed(gw_slot *slot, uint64_t seed);

bool gw_slot_start(gw_slot *slot, const gw_env *env, gw_error *err);

bool gw_slot_check_started(const gw_slot *slot, gw_error *err);

// actions[agents] have been checked.
bool gw_slot_step(gw_slot *slot, const gw_env *env, const int64_t *actions, gw_error *err);

// Whether one of an agent's decisions falls due in the next step.
bool gw_slot_is_due(const gw_slot *slot, const gw_env *env, int agent);

// An agent's lanes, less some that are empty in `traffic`, which is the episode's true or seen one.
gw_set gw_slot_lanes_in_use(const gw_slot *slot, const gw_agent *agent, const gw_traffic *traffic);

// By speed, as sumo-rl counts. On SUMO, a vehicle that has just entered at rest has not yet begun a stop.
static inline int gw_halted_among(gw_vehicles vehicles) {
    int count = 0;
    for (int i = 0; i < vehicles.count; i++) count += vehicles.at[i].speed_mps < GW_STOPPED_BELOW_MPS;
    return count;
}

// ---- features.c ----

int gw_feature_count(gw_env_view view, const gw_agent *agent);

// Fills features[agents, shape.features].
bool gw_write_features(float *features, const gw_slot *slot, const gw_env *env, gw_error *err);

// ---- rewards.c ----

bool gw_read_reward_weights(double *weights, const gw_env_def *def, gw_error *err);

// After every advance of the episode, which is one step of the simulator if gw_rewards_need_every_step.
bool gw_follow_rewards(gw_slot *slot, const gw_env *env, gw_error *err);

static inline bool gw_rewards_need_every_step(const gw_env *env) {
    return env->weights[GW_REWARD_DIFF_WAITING_TIME] != 0;
}

// What an agent has earned since this was last called.
double gw_take_reward(gw_slot *slot, const gw_env *env, int agent);

#endif
