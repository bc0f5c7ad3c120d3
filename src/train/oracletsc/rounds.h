// The hurdle's calibration and the rounds of PPO in `train oracletsc`.
#ifndef GW_TRAIN_ORACLETSC_ROUNDS_H
#define GW_TRAIN_ORACLETSC_ROUNDS_H

#include "train/oracletsc/ppo.h"

typedef struct gw_oracletsc_run {
    gw_language_run shared;
    gw_oracletsc_config settings;
    gw_collector_def worlds;  // how the episodes of PPO vary
    gw_value_head head;
    double hurdle;
} gw_oracletsc_run;

// Sets run->hurdle: as given, or from an episode of the reference controller on each scenario.
bool gw_oracletsc_set_hurdle(gw_oracletsc_run *run, gw_error *err);

// Logs a line of metrics. Rounds count from 0.
bool gw_oracletsc_ppo_round(gw_oracletsc_run *run, int round, gw_error *err);

#endif
