#include "train/critic/def.h"

#include <math.h>

gw_critic_def gw_default_critic_def(const gw_protocol *protocol) {
    bool often = protocol->decision_s <= 10;
    return (gw_critic_def){
        .rounds = 300,
        .episodes = 16,
        .checkpoint_rounds = 10,
        .variety = gw_default_variety_def(),
        .tried_phases = 4,
        .horizon_s = fmax(20, 2 * protocol->decision_s),
        .discount_s = 30 + 3 * protocol->decision_s,
        .partner_m = often ? 80 : 0,
        .patience_s = often && protocol->service_limit_s == 0 ? 300 : 0,
        .epochs = 4,
        .batch = 16,
        .learning_rate = 3e-3,
        .weight_decay = 0.01,
        .signal_weight = 3,
    };
}

static const char *const lefts_names[] = {"free", "protected", "tried", NULL};

const gw_setting gw_critic_settings[] = {
    GW_INT_SETTING(gw_critic_def, rounds, 1, 1e6),
    GW_INT_SETTING(gw_critic_def, episodes, 1, 4096),
    GW_INT_SETTING(gw_critic_def, checkpoint_rounds, 1, 1e6),
    GW_VARIETY_SETTINGS(gw_critic_def),
    GW_INT_SETTING(gw_critic_def, tried_phases, 2, GW_CRITIC_MAX_TRIED),
    GW_REAL_SETTING(gw_critic_def, horizon_s, 1, 1e4),
    GW_REAL_SETTING(gw_critic_def, discount_s, 1, 1e4),
    GW_REAL_SETTING(gw_critic_def, partner_m, 0, 1e4),
    GW_REAL_SETTING(gw_critic_def, patience_s, 0, 1e5),
    GW_CHOICE_SETTING(gw_critic_def, short_lefts, lefts_names),
    GW_INT_SETTING(gw_critic_def, epochs, 1, 1000),
    GW_INT_SETTING(gw_critic_def, batch, 1, 1e6),
    GW_REAL_SETTING(gw_critic_def, learning_rate, 0, 1e6),
    GW_REAL_SETTING(gw_critic_def, weight_decay, 0, 1),
    GW_REAL_SETTING(gw_critic_def, signal_weight, 0, 1e3),
    {0},
};

static void set_up_tuning(gw_critic_def *def, const gw_critic_model *base, int scenario_count) {
    def->rounds = 8;
    def->episodes = 2;
    def->checkpoint_rounds = 1;
    def->variety.min_demand_scale = 0.9;
    def->variety.max_demand_scale = 1.2;
    def->discount_s = base->discount_s;
    def->patience_s = base->cautions.patience_s;
    def->short_lefts = scenario_count == 1 ? GW_LEFTS_TRIED : GW_LEFTS_FREE;
    def->learning_rate = 5e-4;
}

bool gw_critic_def_read(gw_critic_def *def, const gw_train_def *request, const gw_critic_model *base,
                        gw_error *err) {
    *def = gw_default_critic_def(&request->protocol);
    if (base) set_up_tuning(def, base, request->scenario_count);
    if (!gw_settings_read(def, gw_critic_settings, request->config, GW_CRITIC_SECTION, err)) return false;
    if (base && def->discount_s != base->discount_s) {
        return gw_fail(err, GW_BAD_INPUT,
                       "critic.discount_s must stay %g, as in the model that training starts from",
                       base->discount_s);
    }
    return gw_variety_check(&def->variety, GW_CRITIC_SECTION, err);
}
