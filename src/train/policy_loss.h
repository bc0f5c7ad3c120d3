// The objective that policy-gradient trainers share: a clipped ratio, and a pull towards a reference model.
#ifndef GW_TRAIN_POLICY_LOSS_H
#define GW_TRAIN_POLICY_LOSS_H

#include <stdbool.h>

typedef struct gw_policy_loss_def {
    double clip_low, clip_high;  // the ratio counts from 1 - clip_low to 1 + clip_high
    double kl_weight;
} gw_policy_loss_def;

// One token of a sampled answer.
typedef struct gw_policy_token {
    double log_prob;            // now
    double sampled_log_prob;    // when it was drawn
    double reference_log_prob;  // under the reference model
    double advantage;
} gw_policy_token;

typedef struct gw_policy_loss {
    double value;
    double gradient;  // d value / d log_prob
    double kl;        // r - ln r - 1, r being the reference's probability over the current one
    bool clipped;     // so the advantage gives no gradient
} gw_policy_loss;

gw_policy_loss gw_policy_token_loss(const gw_policy_loss_def *def, const gw_policy_token *token);

// advantages[count] = (score - mean) / (sample deviation + 1e-4). False if the scores are all alike.
bool gw_group_advantages(double *advantages, const double *scores, int count);

#endif
