#include "train/dqn/targets.h"

#include <string.h>

static gw_narrow_layer *network_at(const gw_target_networks *targets, int round) {
    return &targets->history[round % targets->lag_rounds * targets->layer_count];
}

bool gw_target_networks_init(gw_target_networks *targets, int lag_rounds, const gw_narrow_layer *weights,
                             int layer_count, gw_error *err) {
    *targets = (gw_target_networks){lag_rounds, layer_count,
                                    gw_narrow_alloc(lag_rounds * layer_count, sizeof *weights, err)};
    for (int r = 0; targets->history && r < lag_rounds; r++) gw_target_networks_keep(targets, r, weights);
    return targets->history;
}

const gw_narrow_layer *gw_target_network(const gw_target_networks *targets, int round) {
    return network_at(targets, round);
}

void gw_target_networks_keep(gw_target_networks *targets, int round, const gw_narrow_layer *weights) {
    memcpy(network_at(targets, round), weights, targets->layer_count * sizeof *weights);
}

gw_tensor gw_target_networks_tensor(const gw_target_networks *targets) {
    return (gw_tensor){"history",
                       GW_SHAPE2(targets->lag_rounds, targets->layer_count * GW_NARROW_LAYER_FLOATS),
                       (const float *)targets->history};
}
