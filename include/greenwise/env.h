// A batch of episodes for reinforcement learning, stepped on threads into the caller's buffers. The caller
// chooses phases, and the guard keeps every safety limit. docs/environments.md defines the observations,
// rewards and steps.
//
//     gw_env_def def = gw_default_env_def();
//     gw_env *env = gw_env_create(options, &def, &err);
//     gw_env_reset(env, NULL, NULL, &buffers, &err);
//     while (!ended[0]) gw_env_step(env, actions, &buffers, &err);
//
// One thread at a time uses a gw_env. Its results are the same at any number of threads.
#ifndef GREENWISE_ENV_H
#define GREENWISE_ENV_H

#include <greenwise/controller.h>
#include <greenwise/options.h>
#include <stdint.h>

// A batch of episodes of one scenario.
typedef struct gw_env gw_env;

typedef struct gw_env_reward {
    // "delay", "queue", "pressure", "absolute-pressure", "average-speed" or "diff-waiting-time"
    const char *name;
    double weight;
} gw_env_reward;

// gw_env_create keeps no pointer into it.
typedef struct gw_env_def {
    int episode_count;

    // The agents: signals, by their junctions' ids, in the order of every buffer. NULL for all, or for those
    // of the config's control.signals.
    const char *const *signals;
    int signal_count;
    const char *others;  // the controller of the remaining signals, as NAME[:MODEL]; "plan" by default

    const char *observation;       // "lanes", the default, or "sumo-rl"
    const gw_env_reward *rewards;  // they are added up; "delay" by default
    int reward_count;

    double step_s;     // the simulated time in a step; 0 for the protocol's decision_s
    bool until_asked;  // in place of that, a step lasts until one of the agents is next asked

    // Every agent's observation has places for as many lanes and phases as any has, and at least these.
    int min_lane_count, min_phase_count;
    bool unpadded;  // in place of that, it has places for the agent's own, and its row ends in zeros

    bool autoreset;  // stepping an episode that has ended starts the next, and ignores its actions
} gw_env_def;

// Start from this, and change the fields that you need.
GW_API gw_env_def gw_default_env_def(void);

// It takes the options of `greenwise run`, apart from "controller" and "out". Reset it before stepping it.
GW_API gw_env *gw_env_create(const gw_options *options, const gw_env_def *def, gw_error *err);
GW_API void gw_env_destroy(gw_env *env);

typedef struct gw_env_shape {
    int episodes, agents;
    int features, lanes, phases;  // the most of one agent, padding included
} gw_env_shape;

// It gives the sizes of the buffers, and never changes.
GW_API gw_env_shape gw_env_get_shape(const gw_env *env);

// The simulated time in a step; 0 under until_asked.
GW_API double gw_env_step_s(const gw_env *env);

// Whether the options name a seed.
GW_API bool gw_env_is_seeded(const gw_env *env);

// Every signal, agent or not. It lasts as long as `env`. A generated grid's lengths vary by episode.
GW_API const gw_description *gw_env_description(const gw_env *env);

// An agent's signal in that, and the features of its row that are in use. -1 if there is no such agent.
GW_API int gw_env_agent_signal(const gw_env *env, int agent);
GW_API int gw_env_agent_features(const gw_env *env, int agent);

// The id of any of the network's lanes, which count from 0. NULL past the last.
GW_API const char *gw_env_lane_id(const gw_env *env, int lane);

// ---- Stepping ----

// The caller's memory. Any that is NULL is left out. An episode that a call leaves alone is not written.
typedef struct gw_env_buffers {
    float *observations;   // [episodes, agents, features] from 0 to 1
    double *rewards;       // [episodes, agents]
    int8_t *action_masks;  // [episodes, agents, phases] 1 for the actions that would be carried out
    bool *due;             // [episodes, agents] a decision falls due in the next step
    int64_t *phases;       // [episodes, agents] green now, or next if a change is under way
    bool *overridden;      // [episodes, agents] the guard overruled the agent in this step
    double *times_s;       // [episodes]
    bool *ended;           // [episodes]
} gw_env_buffers;

// In place of a seed: the next of a series that follows from the episode's last given seed. Until it is given
// one, episode i starts from the options' seed plus i.
#define GW_ENV_NEXT_SEED INT64_MIN

// Starts the episodes for which chosen[episodes] is true, with seeds[episodes], each from 0 to 2^53 - 1. NULL
// stands for all, and for GW_ENV_NEXT_SEED. An episode has the traffic of `greenwise run` with its seed.
GW_API bool gw_env_reset(gw_env *env, const int64_t *seeds, const bool *chosen, const gw_env_buffers *buffers,
                         gw_error *err);

// In place of an action: the agent's last one stands.
#define GW_ENV_SAME_ACTION INT64_MIN

// actions[episodes, agents] are phases, each of which answers its signal whenever it is asked during the
// step. One that is only padding keeps the green. After a refused action, no episode has moved. After any
// other failure, reset them all.
GW_API bool gw_env_step(gw_env *env, const int64_t *actions, const gw_env_buffers *buffers, gw_error *err);

// ---- Reading an episode that has been reset ----

// JSON text, which lasts until this is next called: the episode's "seed", and the figures of `greenwise run
// --json` so far. On SUMO, asking before the end costs a second SUMO.
GW_API const char *gw_env_metrics(gw_env *env, int episode, gw_error *err);

// Fills figures[episodes, agents, figure_count, lanes] with the first of the gw_lane_figure, and zeros for
// padding. They are as the detectors report them, or with `truly` as perfect ones would.
GW_API bool gw_env_read_lanes(gw_env *env, bool truly, double *figures, int figure_count, gw_error *err);

typedef struct gw_env_vehicle {
    int32_t id;         // never reused in an episode
    int32_t lane;       // for gw_env_lane_id, or -1 within a junction
    double position_m;  // of its front, along the lane or its way through the junction
    double speed_mps;
    double stopped_s;  // the length of its current stop
    double delay_s;    // so far; on SUMO, without its wait to enter
    double trip_s;     // since it was due; NaN on SUMO
} gw_env_vehicle;

// Writes up to `capacity` of the vehicles on the road. Returns how many there are, or -1 on failure.
GW_API int gw_env_read_vehicles(const gw_env *env, int episode, gw_env_vehicle *vehicles, int capacity,
                                gw_error *err);

#endif
