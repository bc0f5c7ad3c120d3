// What an episode holds, for the files that make it up: episode.c creates, copies and reads it, stepping.c
// runs it between decisions, and deciding.c carries them out.
#ifndef GW_EPISODE_STATE_H
#define GW_EPISODE_STATE_H

#include "episode/census.h"
#include "episode/episode.h"
#include "episode/meter.h"
#include "episode/sensed.h"

struct gw_episode {
    const gw_scenario *scenario;
    const gw_layout *layout;
    gw_episode_def def;
    int sample_steps;
    bool looks_always;
    bool only_plans;  // no signal is driven
    int stop_step;    // of the advance under way

    // The state, which a copy carries over. The arrays are [signal_count].
    int end_step;  // comes forward when open-ended traffic is spent
    gw_traffic *traffic;
    gw_meter *meter;
    gw_census *census;
    gw_observation *observation;
    bool observed;         // it is of this moment
    gw_sensed *sensed;     // NULL if the detectors are perfect
    gw_metrics counts;     // of decisions and what became of them
    gw_cabinet *cabinets;  // zeroed for a signal on its own plan
    gw_outcome *outcomes;
    double *mean_queues;
    double *delays_s;  // [junction_count]

    // Scratch space.
    gw_road_view *roads;
    gw_signal_state *states;
    gw_decision *decisions, *fallback_decisions;
    bool fallback_has_decided;
    gw_arena arena;
};

// None if every signal follows its own plan.
static inline int gw_episode_cabinet_count(const gw_episode *episode) {
    return episode->only_plans ? 0 : episode->layout->signal_count;
}

static inline bool gw_episode_exempts(const gw_episode *episode, int signal) {
    return episode->def.exempt && episode->def.exempt[signal];
}

static inline bool gw_episode_drives(const gw_episode *episode, int signal) {
    return !episode->def.follow_plan || gw_episode_exempts(episode, signal);
}

static inline bool gw_episode_is_pretimed(const gw_episode *episode, int signal) {
    return episode->def.pretimed && !gw_episode_exempts(episode, signal);
}

static inline size_t gw_episode_junction_count(const gw_episode *episode) {
    return (size_t)episode->layout->network->junction_count;
}

static inline gw_observation *gw_episode_truth(const gw_episode *episode) {
    return episode->sensed ? gw_sensed_true_observation(episode->sensed) : episode->observation;
}

// Takes steps until a signal is asked, `stop_step` are taken or the episode ends.
bool gw_episode_run_unobserved(gw_episode *episode, int stop_step, gw_error *err);

// Takes steps until a signal is asked or the episode ends, and observes that moment.
bool gw_episode_run_to_pause(gw_episode *episode, gw_error *err);

// The same from time 0, which may itself be that moment.
bool gw_episode_run_to_first_pause(gw_episode *episode, gw_error *err);

#endif
