#include "train/policy_loss.h"

#include <math.h>

gw_policy_loss gw_policy_token_loss(const gw_policy_loss_def *def, const gw_policy_token *token) {
    double ratio = exp(token->log_prob - token->sampled_log_prob);
    double gain = ratio * token->advantage;
    double clipped_gain = fmin(fmax(ratio, 1 - def->clip_low), 1 + def->clip_high) * token->advantage;
    bool clipped = clipped_gain < gain;

    double log_r = token->reference_log_prob - token->log_prob;
    double r_less_one = expm1(log_r);
    double kl = r_less_one - log_r;
    return (gw_policy_loss){.value = def->kl_weight * kl - (clipped ? clipped_gain : gain),
                            .gradient = -def->kl_weight * r_less_one - (clipped ? 0 : gain),
                            .kl = kl,
                            .clipped = clipped};
}

bool gw_group_advantages(double *advantages, const double *scores, int count) {
    double mean = 0, squares = 0;
    bool differ = false;
    for (int i = 0; i < count; i++) {
        mean += scores[i] / count;
        differ = differ || scores[i] != scores[0];
    }
    if (!differ) return false;
    for (int i = 0; i < count; i++) squares += (scores[i] - mean) * (scores[i] - mean);
    double deviation = sqrt(squares / (count - 1));
    for (int i = 0; i < count; i++) advantages[i] = (scores[i] - mean) / (deviation + 1e-4);
    return true;
}
