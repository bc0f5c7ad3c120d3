// Every hyperparameter of `train dglight`. docs/dglight.md says what each does.
#ifndef GW_TRAIN_DGLIGHT_SETTINGS_H
#define GW_TRAIN_DGLIGHT_SETTINGS_H

#include "train/dglight/joint.h"
#include "train/language_run.h"

typedef enum gw_scorer { GW_SCORER_CRITIC, GW_SCORER_SIMULATION } gw_scorer;

typedef struct gw_dglight_def {
    gw_warm_def warm;

    int grpo_rounds, grpo_prompts, grpo_batch;
    int collect_answers, group_size, proposals;
    double grpo_learning_rate, sampling_temperature, clip, kl_weight;

    gw_scorer scorer;
    double score_temperature;  // 0 for the scorer's own
    double wait_weight;        // added to a phase's value for each second of its longest wait
    bool demand_faithful;

    gw_variety_def variety;
    double jitter_s;
    int held_out_prompts, held_out_every;
    bool log_decisions;
} gw_dglight_def;

extern const gw_setting gw_dglight_settings[];  // the "dglight" section of a config

// The sections that the trainer reads.
typedef struct gw_dglight_config {
    gw_dglight_def dglight;
    gw_learner_def learner;
    gw_speaker_def lm;
    gw_joint_def simulation;
    gw_grid_def grid;
} gw_dglight_config;

// A pretrained base has other defaults than a new model.
bool gw_dglight_config_read(gw_dglight_config *settings, const gw_train_def *request, gw_error *err);
json_t *gw_dglight_config_json(const gw_dglight_config *settings);  // NULL if out of memory

#endif
