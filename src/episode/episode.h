// The one loop that joins traffic, signals and a controller. Run it whole with gw_episode_run, or step it:
//
//     while (!gw_episode_done(episode)) {
//         choose(phases, gw_episode_observation(episode));
//         if (!gw_episode_advance_phases(episode, phases, err)) return false;
//     }
//
// One thread at a time uses an episode.
#ifndef GW_EPISODE_EPISODE_H
#define GW_EPISODE_EPISODE_H

#include "base/progress.h"
#include "episode/controller.h"
#include "episode/metrics.h"
#include "episode/observation.h"
#include "signal/cabinet.h"
#include "traffic/traffic.h"

typedef struct gw_episode gw_episode;

// What one signal showed in a step.
typedef struct gw_signal_state {
    gw_display shown;       // vehicle movements and walks alike
    gw_set flashing_walks;  // red, and showing a flashing don't-walk
    gw_set faults;          // of gw_fault: what the monitor has latched. While there are any, all is red.

    // With the calls, and the latest change: the phase that it left and why, the one that it leads to, and
    // the steps at which it began, turned yellow, red and green. NULL if the signal follows its own plan.
    const gw_guard *guard;
} gw_signal_state;

// One step, once it has been taken. It lasts only for the call.
typedef struct gw_step_record {
    const gw_layout *layout;
    int step;                        // from 0
    double time_s;                   // at its start, when these lights came on
    const gw_signal_state *signals;  // [signal_count]
    const gw_traffic *traffic;       // at its end
    bool looked;  // the traffic and its lane events are fresh; false only for lazy traffic, between looks
} gw_step_record;

typedef struct gw_step_listener {
    bool (*on_step)(void *context, const gw_step_record *record, gw_error *err);
    void *context;
    unsigned tracks;  // the GW_TRACK_ that it needs
    bool glances;     // its records hold gw_traffic_glance's traffic, which is fresh at every step
    gw_trip_listener sumo_trips;          // for the traffic's def; one listener at most has it
    const struct gw_step_listener *next;  // another that hears the same, or NULL
} gw_step_listener;

typedef struct gw_episode_def {
    gw_traffic_def traffic;  // seed, duration_s, variation (jitter_s, demand_scale) and sensing

    // Decides where an answer is missing or invalid, and ranks phases for the guard where a decision has no
    // scores: use gw_fallback_controller(). Borrowed. If NULL, the current phase is kept.
    gw_controller *fallback;

    // Leave every junction on its own plan. Nothing is then asked or observed, and an advance runs to the
    // next sample of the metrics.
    bool follow_plan;

    // The controller that will be run, if it has a timetable. Borrowed.
    const gw_controller *pretimed;

    // Optional, beside either of those: [signal_count], true for the signals that are asked all the same. Of
    // a signal on its own plan, only the vehicles on its lanes are observed. Borrowed.
    const bool *exempt;

    bool pauses_at_start;  // even if no signal is asked at time 0

    bool track_queues;  // for gw_episode_mean_queues; it costs a look at every entering lane in every step
    bool track_delays;  // for gw_episode_delays_s; it costs a visit to every vehicle at every look

    // Hears every step, including those that creating the episode takes. Borrowed; may be NULL.
    const gw_step_listener *step_listener;
} gw_episode_def;

gw_episode_def gw_default_episode_def(void);

// The scenario and its layout must outlive the episode, which is returned at its first decision.
gw_episode *gw_episode_create(const gw_scenario *scenario, const gw_layout *layout, const gw_episode_def *def,
                              gw_error *err);
void gw_episode_destroy(gw_episode *episode);

// Starts again, at the first decision. It is cheapest with the same variation as the last time.
bool gw_episode_reset(gw_episode *episode, uint64_t seed, gw_variation variation, gw_error *err);

// Makes `to` the same as `from`. Both were created from one scenario and layout and, apart from seed and
// variation, equal defs. It is cheapest if their variations are equal too.
bool gw_episode_copy(gw_episode *to, const gw_episode *from, gw_error *err);

// ---- Stepping. What these return lasts as long as the episode, and changes as it advances. ----

bool gw_episode_done(const gw_episode *episode);

// The moment of a decision, when at least one signal is asked, or the end, when none is.
const gw_observation *gw_episode_observation(const gw_episode *episode);

// For metrics and rewards: the same moment's lanes as perfect detectors would report them. Its `asked` is not
// kept.
const gw_observation *gw_episode_true_observation(const gw_episode *episode);

// Carries out decisions[signal_count], of which it reads the asked, then runs to the next decision or the
// end.
bool gw_episode_advance(gw_episode *episode, const gw_decision *decisions, gw_error *err);

// The same for bare choices, phases[signal_count].
bool gw_episode_advance_phases(gw_episode *episode, const int *phases, gw_error *err);

// For a caller that keeps its own clock, and looks less often than signals are asked. It pauses with
// `stop_step` steps taken at the latest, and brings only the observation's time and `asked` up to date.
bool gw_episode_advance_unobserved(gw_episode *episode, const gw_decision *decisions, int stop_step,
                                   gw_error *err);

// Brings the rest up to date, if it is not.
bool gw_episode_observe(gw_episode *episode, gw_error *err);

// The phases that the guard would let a signal choose at its next decision, by the calls that it has now.
// There is at least one.
gw_set gw_episode_allowed_phases(const gw_episode *episode, int signal);

// What became of a decision.
typedef struct gw_outcome {
    int phase;       // the one carried out
    int chosen;      // the controller's, or the fallback's; it differs from `phase` if the guard overruled it
    bool fell_back;  // the controller gave no valid answer
    gw_override override;  // zeroed if the guard did not step in
} gw_outcome;

// [signal_count], for the signals that were asked before the last advance.
const gw_outcome *gw_episode_outcomes(const gw_episode *episode);

// [signal_count] the queue on a signal's entering lanes and their stretches, averaged over the steps of the
// last advance. All 0 unless the def has track_queues.
const double *gw_episode_mean_queues(const gw_episode *episode);

// [the network's junction_count] the vehicle-seconds lost in the last advance, as gw_traffic_add_delays
// shares them out. All 0 unless the def has track_delays.
const double *gw_episode_delays_s(const gw_episode *episode);

// The figures so far. It costs what gw_traffic_totals does, so it is not for every decision.
bool gw_episode_metrics(gw_episode *episode, gw_metrics *metrics, gw_error *err);

// A signal's timings since its last decision. It is not on its own plan.
const gw_sequencer *gw_episode_sequencer(const gw_episode *episode, int signal);

// Likewise, its guard, detectors and monitor.
const gw_cabinet *gw_episode_cabinet(const gw_episode *episode, int signal);

// For trainers, which may see more than a controller does. A change of variation replaces it.
const gw_traffic *gw_episode_traffic(const gw_episode *episode);

// What the detectors report of it, from which comes all that the controllers and the guards learn. It is
// the same traffic if they are perfect.
const gw_traffic *gw_episode_seen_traffic(const gw_episode *episode);

// ---- Running to the end ----

// One decision, as a log gets it. It lasts only for the call.
typedef struct gw_decision_record {
    const gw_observation *observation;
    int signal;
    const gw_decision *decision;  // the controller's
    const gw_outcome *outcome;
    const char *reason;  // for outcome->chosen: the controller's, or the fallback's
    bool uses_language;
} gw_decision_record;

// A zeroed struct hears nothing, and then no controller is made to explain itself.
typedef struct gw_episode_listener {
    bool (*on_decision)(void *context, const gw_decision_record *record, gw_error *err);
    void *context;
    gw_progress progress;

    // Sees the episode at the start and after every advance.
    void (*watch)(void *watcher, const gw_episode *episode);
    void *watcher;

    // For whoever creates the episode to put in its def. To add one, make this its `next`.
    const gw_step_listener *step_listener;
} gw_episode_listener;

// `listener` may be NULL. A controller without `decide` needs an episode with follow_plan.
bool gw_episode_run(gw_episode *episode, gw_controller *controller, const gw_episode_listener *listener,
                    gw_error *err);

#endif
