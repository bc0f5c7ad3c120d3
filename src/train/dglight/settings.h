// Every hyperparameter of `train dglight`. docs/dglight.md says what each does.
#ifndef GW_TRAIN_DGLIGHT_SETTINGS_H
#define GW_TRAIN_DGLIGHT_SETTINGS_H

#include "train/learner.h"

typedef struct gw_dglight_def {
    int warm_rounds, warm_prompts, warm_batch;
    double warm_learning_rate, teacher_softness;

    int grpo_rounds, grpo_prompts, grpo_batch;
    int collect_answers, group_size, proposals;
    double grpo_learning_rate, sampling_temperature, clip, kl_weight;
    double score_temperature;
    bool demand_faithful;

    int episodes;  // a round draws its prompts from at least this many
    double min_demand_scale, max_demand_scale, jitter_s;
    int held_out_prompts, held_out_every;
    bool log_decisions;
} gw_dglight_def;

extern const gw_setting gw_dglight_settings[];  // the "dglight" section of a config

// The three sections that the trainer reads.
typedef struct gw_dglight_config {
    gw_dglight_def dglight;
    gw_learner_def learner;
    gw_speaker_def lm;
} gw_dglight_config;

// A pretrained base has other defaults than a new model: it needs far fewer examples, and each costs more.
bool gw_dglight_config_read(gw_dglight_config *settings, const json_t *config, bool has_base, gw_error *err);
json_t *gw_dglight_config_json(const gw_dglight_config *settings);  // NULL if out of memory

#endif
