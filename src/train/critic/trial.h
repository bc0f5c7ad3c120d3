// Whole runs of a model as it stands.
#ifndef GW_TRAIN_CRITIC_TRIAL_H
#define GW_TRAIN_CRITIC_TRIAL_H

#include "control/critic/model.h"
#include "episode/metrics.h"
#include "train/trainer.h"

// What `run` gives for the model, with the request's options.
bool gw_critic_trial(gw_metrics *metrics, const gw_critic_model *model, const gw_scenario *scenario,
                     const gw_train_def *request, gw_error *err);

// Sets the model's protect_short_lefts to whichever gives less delay on the request's scenarios. It is false
// if they have no such lane.
bool gw_critic_try_protecting(gw_critic_model *model, const gw_train_def *request, gw_error *err);

#endif
