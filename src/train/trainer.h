// Training methods by name. To add one, write a gw_trainer and give it a row in trainer.c.
#ifndef GW_TRAIN_TRAINER_H
#define GW_TRAIN_TRAINER_H

#include <jansson.h>

#include "base/progress.h"
#include "base/ranks.h"
#include "scenario/scenario.h"
#include "signal/protocol.h"
#include "traffic/traffic.h"

// What every method is asked. All that it points to is borrowed.
typedef struct gw_train_def {
    const gw_scenario *const *scenarios;  // [scenario_count]
    int scenario_count;
    gw_protocol protocol;
    gw_traffic_def traffic;  // the seed of the whole run; the duration and variation of its episodes
    int threads;             // never changes a result
    gw_ranks *ranks;  // each holds the whole model and does a part of the work; only rank 0 writes to `out`
    const json_t *config;  // the whole --config file, for gw_settings_read; may be NULL
    const char *out;
    const char *base, *critic;  // NULL if not given
    bool resume;
    gw_progress progress;
} gw_train_def;

// One thread, the default protocol and traffic, and no scenario.
gw_train_def gw_default_train_def(void);

// For a request that names no duration. Episodes are all of one length, so it sets the shortest that any
// scenario asks for. One with no end lasts until its last trip under its own plan, up to the request's.
bool gw_train_fit_duration(gw_train_def *def, gw_error *err);

// Checks all its inputs, and only then opens def->out as a workspace (train/workspace.h). Returns
// gw_workspace_summary.
typedef json_t *gw_trainer(const gw_train_def *def, gw_error *err);

typedef struct gw_train_method {
    const char *name;
    gw_trainer *train;
    bool takes_base, takes_critic;
    bool needs_no_scenario;
} gw_train_method;

// Fails if the name is unknown, if `def` has no `out`, or if it has an option that the
// method does not use. It does not look at the scenarios, so it can run before they are loaded.
const gw_train_method *gw_train_method_find(const char *name, const gw_train_def *def, gw_error *err);

// The method's summary, with "timing" added.
json_t *gw_train(const char *method, const gw_train_def *def, gw_error *err);

#endif
