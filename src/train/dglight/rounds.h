// A round of GRPO in `train dglight`.
#ifndef GW_TRAIN_DGLIGHT_ROUNDS_H
#define GW_TRAIN_DGLIGHT_ROUNDS_H

#include "train/dglight/scoring.h"

typedef struct gw_dglight_run {
    gw_language_run shared;
    gw_dglight_config settings;
    gw_dglight_critic critic;  // zeroed if simulation scores
} gw_dglight_run;

// Logs a line of metrics. Rounds count from 0.
bool gw_dglight_grpo_round(gw_dglight_run *run, int round, gw_error *err);

#endif
