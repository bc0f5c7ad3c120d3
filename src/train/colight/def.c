#include "train/colight/def.h"

#include "control/colight/qnet.h"

gw_colight_def gw_default_colight_def(void) {
    return (gw_colight_def){
        .heads = 5,
        .neighbours = 5,
        .initial_deviation = 0.05,
        .queue_weight = 0.25,
        .reward_divisor = 20,
        .discount = 0.8,
        .interval_s = 30,
        .rounds = 100,
        .epsilon = {.first = 0.8, .decay = 0.95, .least = 0.2},
        .memory = 12000,
        .samples = 3000,
        .target_lag_rounds = 5,
        .learning_rate = 1e-3,
        .adam_epsilon = 1e-7,
        .validation_share = 0.3,
        .batch = 20,
        .max_epochs = 100,
        .patience_epochs = 10,
        .keep_best_epoch = true,
        .min_demand_scale = 1,
        .max_demand_scale = 1.75,
        .averaged_rounds = 20,
        .symmetric_samples = true,
        .shard_rows = 320,
        .checkpoint_rounds = 10,
    };
}

const gw_setting gw_colight_settings[] = {
    GW_INT_SETTING(gw_colight_def, heads, 1, GW_QNET_MAX_HEADS),
    GW_INT_SETTING(gw_colight_def, neighbours, 1, GW_QNET_MAX_NEIGHBOURS),
    GW_REAL_SETTING(gw_colight_def, initial_deviation, 1e-6, 10),
    GW_REAL_SETTING(gw_colight_def, queue_weight, 1e-6, 1e6),
    GW_REAL_SETTING(gw_colight_def, reward_divisor, 1e-6, 1e6),
    GW_REAL_SETTING(gw_colight_def, discount, 0, 0.999),
    GW_REAL_SETTING(gw_colight_def, interval_s, 1, 3600),
    GW_INT_SETTING(gw_colight_def, rounds, 1, 1e6),
    GW_EPSILON_SETTINGS(gw_colight_def),
    GW_INT_SETTING(gw_colight_def, memory, 2, 1e6),
    GW_INT_SETTING(gw_colight_def, samples, 1, 1e6),
    GW_INT_SETTING(gw_colight_def, target_lag_rounds, 1, 100),
    GW_REAL_SETTING(gw_colight_def, learning_rate, 0, 1e6),
    GW_REAL_SETTING(gw_colight_def, adam_epsilon, 1e-12, 1),
    GW_REAL_SETTING(gw_colight_def, validation_share, 0, 0.9),
    GW_INT_SETTING(gw_colight_def, batch, 1, 4096),
    GW_INT_SETTING(gw_colight_def, max_epochs, 1, 1e4),
    GW_INT_SETTING(gw_colight_def, patience_epochs, 1, 1e4),
    GW_BOOL_SETTING(gw_colight_def, keep_best_epoch),
    GW_REAL_SETTING(gw_colight_def, min_demand_scale, 0.1, 10),
    GW_REAL_SETTING(gw_colight_def, max_demand_scale, 0.1, 10),
    GW_INT_SETTING(gw_colight_def, averaged_rounds, 1, 1e6),
    GW_BOOL_SETTING(gw_colight_def, symmetric_samples),
    GW_INT_SETTING(gw_colight_def, shard_rows, 1, 1e6),
    GW_INT_SETTING(gw_colight_def, checkpoint_rounds, 1, 1e6),
    {0},
};

bool gw_colight_def_read(gw_colight_def *def, const json_t *config, gw_error *err) {
    *def = gw_default_colight_def();
    if (!gw_settings_read(def, gw_colight_settings, config, GW_COLIGHT_SECTION, err)) return false;
    if (def->min_demand_scale <= def->max_demand_scale) return true;
    return gw_fail(err, GW_BAD_INPUT, "colight.min_demand_scale (%g) must not be over max_demand_scale (%g)",
                   def->min_demand_scale, def->max_demand_scale);
}
