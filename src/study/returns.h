// What a phase really brings: the return that a critic predicts, realised in a copy of the state.
#ifndef GW_STUDY_RETURNS_H
#define GW_STUDY_RETURNS_H

#include "control/valuer.h"
#include "episode/episode.h"

// An episode that a controller drives, and a copy of it for trying phases. One thread at a time uses it.
typedef struct gw_rollout gw_rollout;

typedef struct gw_rollout_def {
    const gw_scenario *scenario;
    const gw_layout *layout;
    gw_traffic_def traffic;
    gw_controller *controller;  // borrowed; it remembers nothing from one decision to the next
    gw_return_def returns;
    double horizon_s;  // over which a return is summed
} gw_rollout_def;

gw_rollout *gw_rollout_create(const gw_rollout_def *def, gw_error *err);
void gw_rollout_destroy(gw_rollout *rollout);  // NULL is fine

// Drives the episode on to its first decision at or after `time_s`.
bool gw_rollout_seek(gw_rollout *rollout, double time_s, gw_error *err);

// The return at `signal`, which is asked now, if it takes `phase` and the controller makes every other
// choice. It is NaN if the guard overrules the phase. The horizon must end within the episode.
bool gw_rollout_try(gw_rollout *rollout, int signal, int phase, double *realised, gw_error *err);

#endif
