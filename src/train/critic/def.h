// The settings of `train critic`. docs/critic.md explains them.
#ifndef GW_TRAIN_CRITIC_DEF_H
#define GW_TRAIN_CRITIC_DEF_H

#include "base/settings.h"
#include "control/critic/model.h"
#include "signal/protocol.h"
#include "train/world.h"

#define GW_CRITIC_SECTION "critic"

enum { GW_CRITIC_MAX_TRIED = 8 };
enum { GW_LEFTS_FREE, GW_LEFTS_PROTECTED, GW_LEFTS_TRIED };

typedef struct gw_critic_def {
    int rounds, episodes, checkpoint_rounds;
    gw_variety_def variety;

    // Rollouts.
    int tried_phases;
    double horizon_s, discount_s;
    double partner_m;

    // The model's cautions.
    double patience_s;
    int short_lefts;

    // The fit.
    int epochs, batch;
    double learning_rate, weight_decay, signal_weight;
} gw_critic_def;

// The horizon and the discount grow with the protocol's time between decisions.
gw_critic_def gw_default_critic_def(const gw_protocol *protocol);
extern const gw_setting gw_critic_settings[];

// The defaults, changed by the request's config. A run that starts from a `base` model, which may be NULL,
// takes smaller steps, keeps near the scenarios' own demand and must keep that model's discount.
bool gw_critic_def_read(gw_critic_def *def, const gw_train_def *request, const gw_critic_model *base,
                        gw_error *err);

#endif
