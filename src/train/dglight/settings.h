// Every hyperparameter of `train dglight`. docs/dglight.md says what each does.
#ifndef GW_TRAIN_DGLIGHT_SETTINGS_H
#define GW_TRAIN_DGLIGHT_SETTINGS_H

#include "train/dglight/joint.h"
#include "train/learner.h"
#include "train/teacher.h"
#include "train/world.h"

typedef enum gw_scorer { GW_SCORER_CRITIC, GW_SCORER_SIMULATION } gw_scorer;

typedef struct gw_dglight_def {
    gw_teacher_kind teacher;
    int warm_rounds, warm_prompts, warm_batch, warm_explanations;
    double warm_learning_rate, teacher_softness, choice_weight;

    int grpo_rounds, grpo_prompts, grpo_batch;
    int collect_answers, group_size, proposals;
    double grpo_learning_rate, sampling_temperature, clip, kl_weight;

    gw_scorer scorer;
    double score_temperature;  // 0 for the scorer's own
    double wait_weight;        // added to a phase's value for each second of its longest wait
    bool demand_faithful;

    int episodes;  // a round draws its prompts from at least this many
    gw_variety_def variety;
    double jitter_s, reshaped_share;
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

static inline gw_teacher gw_dglight_teacher(const gw_dglight_def *def) {
    return (gw_teacher){def->teacher, def->teacher_softness};
}

// A pretrained base has other defaults than a new model: it needs far fewer examples, and each costs more.
bool gw_dglight_config_read(gw_dglight_config *settings, const gw_train_def *request, gw_error *err);
json_t *gw_dglight_config_json(const gw_dglight_config *settings);  // NULL if out of memory

#endif
