// One round of each stage of `train dglight`. A round depends only on the model, the seed and its number.
#ifndef GW_TRAIN_DGLIGHT_ROUNDS_H
#define GW_TRAIN_DGLIGHT_ROUNDS_H

#include "train/dglight/collector.h"
#include "train/workspace.h"

typedef struct gw_dglight_run {
    const gw_train_def *request;
    gw_dglight_config settings;
    gw_collector *collector;
    gw_learner learner;
    gw_workspace *workspace;
} gw_dglight_run;

// Each use of random numbers has streams of its own, one per round.
typedef enum gw_dglight_stream { GW_STREAM_WARM, GW_STREAM_GRPO, GW_STREAM_HELD_OUT } gw_dglight_stream;

gw_random gw_dglight_random(const gw_dglight_run *run, gw_dglight_stream stream, int round);

// Each logs a line of metrics. Rounds count from 0 within their stage.
bool gw_dglight_warm_round(gw_dglight_run *run, int round, gw_error *err);
bool gw_dglight_grpo_round(gw_dglight_run *run, int round, gw_error *err);

#endif
