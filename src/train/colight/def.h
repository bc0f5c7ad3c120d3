// The "colight" section of a config. docs/colight.md explains each setting.
#ifndef GW_TRAIN_COLIGHT_DEF_H
#define GW_TRAIN_COLIGHT_DEF_H

#include "train/dqn/exploration.h"

#define GW_COLIGHT_SECTION "colight"

typedef struct gw_colight_def {
    int heads, neighbours;
    double initial_deviation;

    // Over each interval_s a junction earns -queue_weight * its mean queue / reward_divisor, and what
    // comes after is discounted once.
    double queue_weight, reward_divisor, discount, interval_s;

    int rounds;
    gw_epsilon_def epsilon;
    int memory, samples, target_lag_rounds;

    double learning_rate, adam_epsilon, validation_share;
    int batch, max_epochs, patience_epochs;

    // Additions to the paper's recipe.
    bool keep_best_epoch;  // end a fit with the weights of its best epoch, not of its last
    double min_demand_scale, max_demand_scale;  // each round's multiple of the demand is drawn from these
    int averaged_rounds;                        // the model is the mean of this many last rounds' weights
    bool symmetric_samples;  // see each sample with the compass turned or mirrored at random

    int shard_rows;  // a batch is split for threads into shards of about this many junctions
    int checkpoint_rounds;
} gw_colight_def;

gw_colight_def gw_default_colight_def(void);
extern const gw_setting gw_colight_settings[];

// The defaults with the config applied. Refuses settings that contradict each other.
bool gw_colight_def_read(gw_colight_def *def, const json_t *config, gw_error *err);

#endif
