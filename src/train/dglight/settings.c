#include "train/dglight/settings.h"

#include "train/grpo.h"

const gw_setting gw_dglight_settings[] = {
    GW_INT_SETTING(gw_dglight_def, warm_rounds, 0, 100000),
    GW_INT_SETTING(gw_dglight_def, warm_prompts, 1, 1000000),
    GW_INT_SETTING(gw_dglight_def, warm_batch, 1, 1024),
    GW_REAL_SETTING(gw_dglight_def, warm_learning_rate, 0, 1e6),
    GW_REAL_SETTING(gw_dglight_def, teacher_softness, 0.01, 1000),
    GW_INT_SETTING(gw_dglight_def, grpo_rounds, 0, 100000),
    GW_INT_SETTING(gw_dglight_def, grpo_prompts, 1, 1000000),
    GW_INT_SETTING(gw_dglight_def, grpo_batch, 1, 1024),
    GW_INT_SETTING(gw_dglight_def, collect_answers, 1, GW_MAX_GROUP_SIZE),
    GW_INT_SETTING(gw_dglight_def, group_size, 2, GW_MAX_GROUP_SIZE),
    GW_INT_SETTING(gw_dglight_def, proposals, 0, 64),
    GW_REAL_SETTING(gw_dglight_def, grpo_learning_rate, 0, 1e6),
    GW_REAL_SETTING(gw_dglight_def, sampling_temperature, 0.01, 10),
    GW_REAL_SETTING(gw_dglight_def, clip, 0, 1),
    GW_REAL_SETTING(gw_dglight_def, kl_weight, 0, 100),
    GW_REAL_SETTING(gw_dglight_def, score_temperature, 1e-6, 1000),
    GW_BOOL_SETTING(gw_dglight_def, demand_faithful),
    GW_INT_SETTING(gw_dglight_def, episodes, 1, 1000),
    GW_REAL_SETTING(gw_dglight_def, min_demand_scale, 0.01, 10),
    GW_REAL_SETTING(gw_dglight_def, max_demand_scale, 0.01, 10),
    GW_REAL_SETTING(gw_dglight_def, jitter_s, 0, 3600),
    GW_INT_SETTING(gw_dglight_def, held_out_prompts, 2, 100000),
    GW_INT_SETTING(gw_dglight_def, held_out_every, 0, 100000),
    GW_BOOL_SETTING(gw_dglight_def, log_decisions),
    {0},
};

static gw_dglight_def defaults(bool has_base) {
    gw_dglight_def def = {.warm_rounds = 40,
                          .warm_prompts = 4096,
                          .warm_batch = 32,
                          .warm_learning_rate = 3e-3,
                          .teacher_softness = 3,
                          .grpo_rounds = 40,
                          .grpo_prompts = 2048,
                          .grpo_batch = 32,
                          .collect_answers = 4,
                          .group_size = 8,
                          .proposals = 4,
                          .grpo_learning_rate = 3e-4,
                          .sampling_temperature = 1,
                          .clip = 0.2,
                          .kl_weight = 0.02,
                          .score_temperature = 0.05,
                          .demand_faithful = true,
                          .episodes = 4,
                          .min_demand_scale = 0.8,
                          .max_demand_scale = 2.5,
                          .jitter_s = 30,
                          .held_out_prompts = 2048,
                          .held_out_every = 10,
                          .log_decisions = true};
    if (!has_base) return def;
    def.warm_rounds = 10;
    def.warm_prompts = 256;
    def.warm_batch = 4;
    def.warm_learning_rate = 1.5e-3;
    def.grpo_rounds = 6;
    def.grpo_prompts = 256;
    def.grpo_batch = 16;
    def.grpo_learning_rate = 3e-4;
    def.episodes = 2;
    def.held_out_prompts = 768;
    def.held_out_every = 0;
    return def;
}

bool gw_dglight_config_read(gw_dglight_config *settings, const json_t *config, bool has_base, gw_error *err) {
    *settings = (gw_dglight_config){defaults(has_base), gw_default_learner_def(), gw_default_speaker_def()};
    if (!gw_settings_read(&settings->dglight, gw_dglight_settings, config, "dglight", err) ||
        !gw_settings_read(&settings->learner, gw_learner_settings, config, "learner", err) ||
        !gw_settings_read(&settings->lm, gw_speaker_settings, config, "lm", err)) {
        return false;
    }
    return settings->dglight.min_demand_scale <= settings->dglight.max_demand_scale ||
           gw_fail(err, GW_BAD_INPUT, "dglight.min_demand_scale must not exceed dglight.max_demand_scale");
}

json_t *gw_dglight_config_json(const gw_dglight_config *settings) {
    return json_pack("{so so so}", "dglight", gw_settings_json(&settings->dglight, gw_dglight_settings),
                     "learner", gw_settings_json(&settings->learner, gw_learner_settings), "lm",
                     gw_settings_json(&settings->lm, gw_speaker_settings));
}
