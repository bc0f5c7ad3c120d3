// What a Q-value is fitted to: the reward, and the best value that follows by the network of some rounds ago.
#ifndef GW_TRAIN_DQN_TARGETS_H
#define GW_TRAIN_DQN_TARGETS_H

#include "nn/narrow.h"
#include "nn/safetensors.h"

static inline float gw_q_target(float reward, float discount, float best_next) {
    return reward + discount * best_next;
}

typedef struct gw_target_networks {
    int lag_rounds, layer_count;
    gw_narrow_layer *history;  // [lag_rounds, layer_count], released with free()
} gw_target_networks;

// All start as weights[layer_count].
bool gw_target_networks_init(gw_target_networks *targets, int lag_rounds, const gw_narrow_layer *weights,
                             int layer_count, gw_error *err);

// The weights that were kept lag_rounds before `round`.
const gw_narrow_layer *gw_target_network(const gw_target_networks *targets, int round);

// Call it as `round` ends.
void gw_target_networks_keep(gw_target_networks *targets, int round, const gw_narrow_layer *weights);

gw_tensor gw_target_networks_tensor(const gw_target_networks *targets);  // for checkpoints

#endif
