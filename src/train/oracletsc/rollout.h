// Runs episodes side by side, so that the model answers for all of them at once, and records streams.
#ifndef GW_TRAIN_ORACLETSC_ROLLOUT_H
#define GW_TRAIN_ORACLETSC_ROLLOUT_H

#include "train/oracletsc/experience.h"
#include "train/oracletsc/settings.h"

// An episode. The reference controller runs it up to its streams, and then the signals that have none.
typedef struct gw_outing {
    gw_world world;
    double start_s;    // of its streams
    int stream_count;  // at signals drawn at random; at most one for each
} gw_outing;

typedef struct gw_rollout {
    const gw_oracletsc_def *def;
    const gw_outing *outings;  // [outing_count]
    int outing_count;
    int stream_decisions;  // fewer if the episode ends first
    gw_speaker *speaker;   // NULL leaves the reference in charge, and the steps without prompts and answers
    gw_random *random;
} gw_rollout;

// Adds to `experience`.
bool gw_roll_out(const gw_rollout *rollout, gw_experience *experience, gw_error *err);
void gw_experience_free(gw_experience *experience);

#endif
