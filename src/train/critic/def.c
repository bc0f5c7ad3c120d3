#include "train/critic/def.h"

#include <math.h>

gw_critic_def gw_default_critic_def(const gw_protocol *protocol) {
    return (gw_critic_def){
        .rounds = 300,
        .episodes = 16,
        .checkpoint_rounds = 10,
        .min_demand_scale = 0.25,
        .max_demand_scale = 1.75,
        .redraw_grids = true,
        .min_block_scale = 0.25,
        .max_block_scale = 1.25,
        .speed_factor = 1.5,
        .turn_factor = 2,
        .tried_phases = 4,
        .horizon_s = fmax(20, 2 * protocol->decision_s),
        .discount_s = 30 + 3 * protocol->decision_s,
        .epochs = 4,
        .batch = 16,
        .learning_rate = 3e-3,
        .weight_decay = 0.01,
        .signal_weight = 3,
    };
}

const gw_setting gw_critic_settings[] = {
    GW_INT_SETTING(gw_critic_def, rounds, 1, 1e6),
    GW_INT_SETTING(gw_critic_def, episodes, 1, 4096),
    GW_INT_SETTING(gw_critic_def, checkpoint_rounds, 1, 1e6),
    GW_REAL_SETTING(gw_critic_def, min_demand_scale, 0.01, 10),
    GW_REAL_SETTING(gw_critic_def, max_demand_scale, 0.01, 10),
    GW_BOOL_SETTING(gw_critic_def, redraw_grids),
    GW_REAL_SETTING(gw_critic_def, min_block_scale, 0.01, 10),
    GW_REAL_SETTING(gw_critic_def, max_block_scale, 0.01, 10),
    GW_REAL_SETTING(gw_critic_def, speed_factor, 1, 4),
    GW_REAL_SETTING(gw_critic_def, turn_factor, 1, 10),
    GW_INT_SETTING(gw_critic_def, tried_phases, 2, GW_CRITIC_MAX_TRIED),
    GW_REAL_SETTING(gw_critic_def, horizon_s, 1, 1e4),
    GW_REAL_SETTING(gw_critic_def, discount_s, 1, 1e4),
    GW_INT_SETTING(gw_critic_def, epochs, 1, 1000),
    GW_INT_SETTING(gw_critic_def, batch, 1, 1e6),
    GW_REAL_SETTING(gw_critic_def, learning_rate, 0, 1e6),
    GW_REAL_SETTING(gw_critic_def, weight_decay, 0, 1),
    GW_REAL_SETTING(gw_critic_def, signal_weight, 0, 1e3),
    {0},
};

static bool check_range(const char *name, double min, double max, gw_error *err) {
    return min <= max || gw_fail(err, GW_BAD_INPUT, "critic.min_%s (%g) must not be over max_%s (%g)", name,
                                 min, name, max);
}

bool gw_critic_def_read(gw_critic_def *def, const gw_protocol *protocol, const json_t *config,
                        gw_error *err) {
    *def = gw_default_critic_def(protocol);
    return gw_settings_read(def, gw_critic_settings, config, GW_CRITIC_SECTION, err) &&
           check_range("demand_scale", def->min_demand_scale, def->max_demand_scale, err) &&
           check_range("block_scale", def->min_block_scale, def->max_block_scale, err);
}
