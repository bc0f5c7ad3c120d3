// Every hyperparameter of `train oracletsc`. docs/oracletsc.md says what each does.
#ifndef GW_TRAIN_ORACLETSC_SETTINGS_H
#define GW_TRAIN_ORACLETSC_SETTINGS_H

#include "control/language/voting.h"
#include "train/language_run.h"

typedef struct gw_oracletsc_def {
    gw_warm_def warm;
    gw_variety_def variety;
    double warm_min_demand_scale, warm_reference_share, jitter_s;

    int ppo_rounds, streams, stream_decisions, streams_per_episode;
    int group_size;

    double hurdle;  // negative to calibrate it
    double hurdle_quantile, bonus_weight, bonus_temperature;
    double invalid_penalty, unfaithful_penalty;

    double discount, gae_lambda;  // each over 10 s
    double value_ridge;

    int ppo_epochs, ppo_batch;
    double ppo_learning_rate;
    double clip_low, clip_high, kl_weight, explanation_weight;

    int test_decisions;
} gw_oracletsc_def;

extern const gw_setting gw_oracletsc_settings[];  // the "oracletsc" section of a config

// The sections that the trainer reads.
typedef struct gw_oracletsc_config {
    gw_oracletsc_def oracletsc;
    gw_learner_def learner;
    gw_speaker_def lm;
    gw_grid_def grid;
} gw_oracletsc_config;

// A pretrained base has other defaults than a new model.
bool gw_oracletsc_config_read(gw_oracletsc_config *settings, const gw_train_def *request, gw_error *err);
json_t *gw_oracletsc_config_json(const gw_oracletsc_config *settings);  // NULL if out of memory

#endif
