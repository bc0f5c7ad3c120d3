// The settings of `train ddr`. docs/ddr.md explains them.
#ifndef GW_TRAIN_DDR_DEF_H
#define GW_TRAIN_DDR_DEF_H

#include "train/dqn/exploration.h"
#include "train/world.h"

#define GW_DDR_SECTION "ddr"

enum { GW_DDR_BEST_LANE, GW_DDR_QUEUE_FALL };
extern const char *const gw_ddr_reward_names[];

typedef struct gw_ddr_def {
    int reward;
    int episodes, episode_decisions, test_episodes, checkpoint_episodes;
    gw_variety_def variety;
    int learning_areas;  // the most junctions of one simulation that the learner controls
    gw_epsilon_def epsilon;

    int history;
    double patience_s;

    int memory, batch;  // in sequences
    int updates;        // after each episode
    int target_lag_episodes;
    double discount, learning_rate;
} gw_ddr_def;

extern const gw_setting gw_ddr_settings[];

// The defaults for the request's protocol and reward, changed by its config.
bool gw_ddr_def_read(gw_ddr_def *def, const gw_train_def *request, gw_error *err);

#endif
