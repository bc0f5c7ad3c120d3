#include "train/dglight/settings.h"

#include "train/grpo.h"

static const char *const scorer_names[] = {"critic", "simulation", NULL};

const gw_setting gw_dglight_settings[] = {
    {"teacher", offsetof(gw_dglight_def, warm.teacher), GW_SETTING_CHOICE, .choices = gw_teacher_names},
    GW_WARM_SETTINGS(gw_dglight_def),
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
    GW_CHOICE_SETTING(gw_dglight_def, scorer, scorer_names),
    GW_REAL_SETTING(gw_dglight_def, score_temperature, 0, 1e6),
    GW_REAL_SETTING(gw_dglight_def, wait_weight, 0, 1e6),
    GW_BOOL_SETTING(gw_dglight_def, demand_faithful),
    GW_VARIETY_SETTINGS(gw_dglight_def),
    GW_REAL_SETTING(gw_dglight_def, jitter_s, 0, 3600),
    GW_INT_SETTING(gw_dglight_def, held_out_prompts, 2, 100000),
    GW_INT_SETTING(gw_dglight_def, held_out_every, 0, 100000),
    GW_BOOL_SETTING(gw_dglight_def, log_decisions),
    {0},
};

static gw_dglight_def defaults(bool has_base) {
    gw_dglight_def def = {.warm = gw_default_warm_def(has_base),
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
                          .demand_faithful = true,
                          .variety = gw_default_variety_def(),
                          .jitter_s = 30,
                          .held_out_prompts = 2048,
                          .held_out_every = 10,
                          .log_decisions = true};
    def.variety.max_demand_scale = 2.25;
    if (!has_base) return def;
    def.grpo_rounds = 4;
    def.grpo_prompts = 256;
    def.grpo_batch = 16;
    def.held_out_prompts = 512;
    def.held_out_every = 0;
    return def;
}

bool gw_dglight_config_read(gw_dglight_config *settings, const gw_train_def *request, gw_error *err) {
    const json_t *config = request->config;
    *settings = (gw_dglight_config){.dglight = defaults(request->base != NULL),
                                    .learner = gw_default_learner_def(),
                                    .lm = gw_default_speaker_def(),
                                    .simulation = gw_default_joint_def()};
    if (!gw_settings_read(&settings->dglight, gw_dglight_settings, config, "dglight", err) ||
        !gw_settings_read(&settings->learner, gw_learner_settings, config, "learner", err) ||
        !gw_settings_read(&settings->lm, gw_speaker_settings, config, "lm", err) ||
        !gw_settings_read(&settings->simulation, gw_joint_settings, config, "simulation", err) ||
        !gw_world_grid_read(&settings->grid, request, err)) {
        return false;
    }
    const gw_dglight_def *def = &settings->dglight;
    if (def->warm.teacher == GW_TEACHER_CRITIC && def->scorer != GW_SCORER_CRITIC)
        return gw_fail(err, GW_BAD_INPUT, "dglight.teacher can be \"critic\" only if dglight.scorer is too");
    return gw_variety_check(&def->variety, "dglight", err);
}

json_t *gw_dglight_config_json(const gw_dglight_config *settings) {
    return json_pack("{so so so so so}", "dglight", gw_settings_json(&settings->dglight, gw_dglight_settings),
                     "learner", gw_settings_json(&settings->learner, gw_learner_settings), "lm",
                     gw_settings_json(&settings->lm, gw_speaker_settings), "simulation",
                     gw_settings_json(&settings->simulation, gw_joint_settings), "grid",
                     gw_settings_json(&settings->grid, gw_grid_settings));
}
