#include "train/oracletsc/settings.h"

const gw_setting gw_oracletsc_settings[] = {
    GW_WARM_SETTINGS(gw_oracletsc_def),
    GW_VARIETY_SETTINGS(gw_oracletsc_def),
    GW_REAL_SETTING(gw_oracletsc_def, warm_min_demand_scale, 0.01, 10),
    GW_REAL_SETTING(gw_oracletsc_def, warm_reference_share, 0, 1),
    GW_REAL_SETTING(gw_oracletsc_def, jitter_s, 0, 3600),
    GW_INT_SETTING(gw_oracletsc_def, ppo_rounds, 0, 100000),
    GW_INT_SETTING(gw_oracletsc_def, streams, 1, 256),
    GW_INT_SETTING(gw_oracletsc_def, stream_decisions, 1, 4096),
    GW_INT_SETTING(gw_oracletsc_def, streams_per_episode, 1, 256),
    GW_INT_SETTING(gw_oracletsc_def, group_size, 1, GW_MAX_VOTES),
    GW_REAL_SETTING(gw_oracletsc_def, hurdle, -1, 1000),
    GW_REAL_SETTING(gw_oracletsc_def, hurdle_quantile, 0, 1),
    GW_REAL_SETTING(gw_oracletsc_def, bonus_weight, 0, 1000),
    GW_REAL_SETTING(gw_oracletsc_def, bonus_temperature, 0.01, 1000),
    GW_REAL_SETTING(gw_oracletsc_def, invalid_penalty, 0, 1000),
    GW_REAL_SETTING(gw_oracletsc_def, unfaithful_penalty, 0, 1000),
    GW_REAL_SETTING(gw_oracletsc_def, discount, 0, 0.999),
    GW_REAL_SETTING(gw_oracletsc_def, gae_lambda, 0, 1),
    GW_REAL_SETTING(gw_oracletsc_def, value_ridge, 1e-4, 1e6),
    GW_INT_SETTING(gw_oracletsc_def, ppo_epochs, 1, 100),
    GW_INT_SETTING(gw_oracletsc_def, ppo_batch, 1, 1024),
    GW_REAL_SETTING(gw_oracletsc_def, ppo_learning_rate, 0, 1e6),
    GW_REAL_SETTING(gw_oracletsc_def, clip_low, 0, 1),
    GW_REAL_SETTING(gw_oracletsc_def, clip_high, 0, 100),
    GW_REAL_SETTING(gw_oracletsc_def, kl_weight, 0, 100),
    GW_REAL_SETTING(gw_oracletsc_def, explanation_weight, 0, 100),
    GW_INT_SETTING(gw_oracletsc_def, test_decisions, 0, 100000000),
    {0},
};

static gw_oracletsc_def defaults(bool has_base) {
    gw_oracletsc_def def = {.warm = gw_default_warm_def(has_base),
                            .variety = gw_default_variety_def(),
                            .warm_min_demand_scale = 0.2,
                            .warm_reference_share = 0.75,
                            .jitter_s = 30,
                            .ppo_rounds = 64,
                            .streams = 12,
                            .stream_decisions = 48,
                            .streams_per_episode = 4,
                            .group_size = 8,
                            .hurdle = -1,
                            .hurdle_quantile = 0.75,
                            .bonus_weight = 1,
                            .bonus_temperature = 2,
                            .invalid_penalty = 10,
                            .unfaithful_penalty = 2,
                            .discount = 0.95,
                            .gae_lambda = 0.4,
                            .value_ridge = 0.1,
                            .ppo_epochs = 1,
                            .ppo_batch = 64,
                            .ppo_learning_rate = 5e-4,
                            .clip_low = 0.2,
                            .clip_high = 0.5,
                            .kl_weight = 0.003,
                            .explanation_weight = 0.1,
                            .test_decisions = 3000};
    // The model must try to keep a green whose queue has just moved off, or PPO cannot find that it pays.
    def.warm.teacher_softness = 10;
    def.variety.min_demand_scale = 0.5;
    def.variety.max_demand_scale = 1.25;
    if (!has_base) {
        def.warm.warm_rounds = 30;
        def.warm.warm_explanations = 5;
        return def;
    }
    def.ppo_rounds = 6;
    def.streams = 6;
    def.stream_decisions = 32;
    def.ppo_batch = 16;
    def.ppo_learning_rate = 3e-4;
    def.test_decisions = 720;
    return def;
}

bool gw_oracletsc_config_read(gw_oracletsc_config *settings, const gw_train_def *request, gw_error *err) {
    const json_t *config = request->config;
    *settings = (gw_oracletsc_config){.oracletsc = defaults(request->base != NULL),
                                      .learner = gw_default_learner_def(),
                                      .lm = gw_default_speaker_def()};
    return gw_settings_read(&settings->oracletsc, gw_oracletsc_settings, config, "oracletsc", err) &&
           gw_settings_read(&settings->learner, gw_learner_settings, config, "learner", err) &&
           gw_settings_read(&settings->lm, gw_speaker_settings, config, "lm", err) &&
           gw_world_grid_read(&settings->grid, request, err) &&
           gw_variety_check(&settings->oracletsc.variety, "oracletsc", err);
}

json_t *gw_oracletsc_config_json(const gw_oracletsc_config *settings) {
    return json_pack("{so so so so}", "oracletsc",
                     gw_settings_json(&settings->oracletsc, gw_oracletsc_settings), "learner",
                     gw_settings_json(&settings->learner, gw_learner_settings), "lm",
                     gw_settings_json(&settings->lm, gw_speaker_settings), "grid",
                     gw_settings_json(&settings->grid, gw_grid_settings));
}
