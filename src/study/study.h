// Runs of every controller on every scenario with every seed, spread over threads and ranks. One run is a
// study too.
#ifndef GW_STUDY_STUDY_H
#define GW_STUDY_STUDY_H

#include "base/ranks.h"
#include "control/registry.h"
#include "episode/episode.h"
#include "study/site.h"

extern const gw_setting gw_run_settings[];  // the "run" section of a config, into a gw_traffic_def

// What it points to must outlive the study.
typedef struct gw_study_def {
    const gw_scenario_def *scenarios;  // their seeds are set for each run
    int scenario_count;
    const char *const *controllers;              // NAME[:MODEL]
    const gw_controller_kind *const *own_kinds;  // optional: for each, NULL or a kind in place of its name's
    int controller_count;
    int seed_count;  // seeds count up from the first

    gw_protocol protocol;
    gw_traffic_def traffic;
    bool seed_given;      // traffic.seed is the first seed; otherwise each scenario's own is
    bool duration_given;  // otherwise a scenario's own duration, if it has one, overrules traffic's
    int threads;
    gw_ranks *ranks;       // only rank 0 ends with every run's results
    const json_t *config;  // for the controllers; may be NULL
} gw_study_def;

typedef struct gw_run {
    int index;                 // in the study's runs
    int scenario, controller;  // in the def
    const gw_controller_kind *kind;
    uint64_t seed;
    bool track_queues;  // as a replay of it will: SUMO is then looked at more often, which the guard can feel

    // Its results.
    gw_metrics metrics;
    uint64_t
        traffic_fingerprint;  // of the network, and of every trip that fell due: when, whose and where to
    bool uses_language;
    json_t *controller_settings;  // or NULL
    json_t *report;   // more members for its summary: the controller's own, and "queueing"; or NULL
    json_t *latency;  // of a hosted model's answers, or NULL
    uint64_t model_fingerprint;  // or 0
    double load_s, simulate_s;   // load_s leaves out a site that it shares
} gw_run;

typedef struct gw_study {
    gw_study_def def;
    gw_site *sites;   // [scenario_count] with the first seed
    bool controlled;  // some controller is not `plan`
    bool ranks_on_gpu;
    int run_count;
    gw_run *runs;  // by scenario, then controller, then seed
} gw_study;

// Checks the controllers' names and loads the scenarios.
gw_study *gw_study_create(const gw_study_def *def, gw_error *err);
void gw_study_destroy(gw_study *study);

// [seed_count] the runs of one controller on one scenario.
const gw_run *gw_study_runs(const gw_study *study, int scenario, int controller);

// What the traffic of every run on one scenario shares.
gw_traffic_def gw_study_traffic(const gw_study *study, int site);

// What a run's traffic is made with.
gw_traffic_def gw_run_traffic(const gw_study *study, const gw_run *run);

// How a caller hears the decisions. The functions may be NULL, and are called from several threads at
// once.
typedef struct gw_study_listener {
    // May set on_decision, context and step_listener in `listener`, which arrives zeroed.
    bool (*begin)(void *context, const gw_run *run, gw_episode_listener *listener, gw_error *err);
    bool (*end)(void *context, const gw_run *run, gw_error *err);  // only after a run that succeeded
    // What was heard of a run that has ended, from its rank to rank 0, which neither begins nor ends it.
    bool (*carry)(void *context, const gw_run *run, gw_parcel *parcel, gw_error *err);
    void *context;
    gw_progress progress;  // called from one thread at a time
} gw_study_listener;

// The results do not depend on the number of threads or ranks. It stops at the first failure.
bool gw_study_run(gw_study *study, const gw_study_listener *listener, gw_error *err);

// Fails if a monitor latched in a finished study. Its outputs are worth writing first, as evidence.
bool gw_study_check_monitors(const gw_study *study, gw_error *err);

#endif
