// The two things that PPO learns from a round's experience: the value head, and the policy.
#ifndef GW_TRAIN_ORACLETSC_PPO_H
#define GW_TRAIN_ORACLETSC_PPO_H

#include "train/oracletsc/experience.h"
#include "train/oracletsc/settings.h"
#include "train/oracletsc/value_head.h"

// The head for a model.
bool gw_ppo_value_head(gw_value_head *head, gw_learner *learner, gw_error *err);

// Fits the head to the steps' rewards, and sets their values, advantages and reference log-probabilities.
// The head reads the reference model, which stays as it is, so that the policy's steps never undo its fit.
bool gw_ppo_appraise(gw_learner *learner, gw_value_head *head, gw_experience *experience,
                     const gw_oracletsc_def *def, gw_error *err);

// Totals over batches. A zeroed struct is the start.
typedef struct gw_ppo_totals {
    double loss;  // of each batch, a mean over its decisions
    double choice_tokens, kl, clipped;
    double explanation_tokens, explanation_loss;
} gw_ppo_totals;

// Adds the gradient of a batch's loss to the model's. The loss of a decision is the policy loss of its
// choosing tokens, plus `explanation_weight` times the cross-entropy of a true explanation of its phase.
bool gw_ppo_add_gradients(gw_learner *learner, const gw_step *const *steps, int count,
                          const gw_oracletsc_def *def, gw_ppo_totals *totals, gw_error *err);

#endif
