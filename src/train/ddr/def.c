#include "train/ddr/def.h"

#include "control/ddr/lanes.h"

const char *const gw_ddr_reward_names[] = {"best_lane", "queue_fall", NULL};

const gw_setting gw_ddr_settings[] = {
    GW_CHOICE_SETTING(gw_ddr_def, reward, gw_ddr_reward_names),
    GW_INT_SETTING(gw_ddr_def, episodes, 1, 1e6),
    GW_INT_SETTING(gw_ddr_def, episode_decisions, 1, 1e4),
    GW_INT_SETTING(gw_ddr_def, test_episodes, 1, 1e5),
    GW_INT_SETTING(gw_ddr_def, checkpoint_episodes, 1, 1e6),
    GW_VARIETY_SETTINGS(gw_ddr_def),
    GW_INT_SETTING(gw_ddr_def, learning_areas, 1, 1e4),
    GW_EPSILON_SETTINGS(gw_ddr_def),
    GW_INT_SETTING(gw_ddr_def, history, 1, GW_DDR_MAX_HISTORY),
    GW_REAL_SETTING(gw_ddr_def, patience_s, 0, 1e5),
    GW_INT_SETTING(gw_ddr_def, memory, 1, 5e5),
    GW_INT_SETTING(gw_ddr_def, batch, 1, 1024),
    GW_INT_SETTING(gw_ddr_def, updates, 1, 1e4),
    GW_INT_SETTING(gw_ddr_def, target_lag_episodes, 1, 100),
    GW_REAL_SETTING(gw_ddr_def, discount, 0, 0.999),
    GW_REAL_SETTING(gw_ddr_def, learning_rate, 0, 1e6),
    {0},
};

static gw_ddr_def default_def(const gw_protocol *protocol, int reward) {
    return (gw_ddr_def){
        .reward = reward,
        .episodes = 1000,
        .episode_decisions = 60,
        .test_episodes = 200,
        .checkpoint_episodes = 250,
        .variety = gw_default_variety_def(),
        .learning_areas = 4,
        .epsilon = {.first = 1, .decay = 0.993, .least = 0.02},
        .history = 4,
        .patience_s = protocol->service_limit_s == 0 ? 180 : 0,
        .memory = 8192,
        .batch = 8,
        .updates = 24,
        .target_lag_episodes = 4,
        .discount = reward == GW_DDR_BEST_LANE ? 0.5 : 0.9,
        .learning_rate = 3e-3,
    };
}

bool gw_ddr_def_read(gw_ddr_def *def, const gw_train_def *request, gw_error *err) {
    *def = default_def(&request->protocol, GW_DDR_BEST_LANE);
    if (!gw_settings_read(def, gw_ddr_settings, request->config, GW_DDR_SECTION, err)) return false;
    *def = default_def(&request->protocol, def->reward);
    return gw_settings_read(def, gw_ddr_settings, request->config, GW_DDR_SECTION, err) &&
           gw_variety_check(&def->variety, GW_DDR_SECTION, err);
}
