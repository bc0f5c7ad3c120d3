// Scores collected cases, by a critic or by simulation, and lets a model act on them.
#ifndef GW_TRAIN_DGLIGHT_SCORING_H
#define GW_TRAIN_DGLIGHT_SCORING_H

#include "base/file.h"
#include "control/valuer.h"
#include "train/collector.h"
#include "train/dglight/settings.h"

typedef struct gw_dglight_critic {
    gw_path folder;
    uint64_t fingerprint;
} gw_dglight_critic;

// Fills the fingerprint. Refuses a critic that does not fit every scenario.
bool gw_dglight_critic_check(gw_dglight_critic *critic, const gw_train_def *request, gw_error *err);

// A decision that the model made while collecting. It lasts only for the call.
typedef struct gw_collected {
    const char *scenario;
    double time_s;
    const gw_signal *signal;
    const gw_situation *situation;
    const double *scores;   // [phase_count]
    const gw_reply *reply;  // the best scored of its answers
} gw_collected;

typedef struct gw_dglight_scoring {
    gw_scoring hooks;
    const gw_dglight_config *settings;
    const gw_dglight_critic *critic;

    // Optional. At each case it answers several times, and its best scored answer is carried out.
    gw_speaker *speaker;
    bool (*on_decision)(void *context, const gw_collected *decision, gw_error *err);  // with `speaker`
    void *context;

    // One of them, while an episode lasts.
    gw_valuer *valuer;
    gw_joint *joint;
} gw_dglight_scoring;

// A critic that scores also runs the episodes.
gw_dglight_scoring gw_dglight_scoring_by(const gw_dglight_config *settings, const gw_dglight_critic *critic);

#endif
