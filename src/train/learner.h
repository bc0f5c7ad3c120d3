// A language model being trained, with its optimiser.
#ifndef GW_TRAIN_LEARNER_H
#define GW_TRAIN_LEARNER_H

#include "base/progress.h"
#include "control/language/speaker.h"
#include "lm/optimizer.h"
#include "lm/spread.h"

typedef struct gw_learner_def {
    // A new model's shape, when there is no base. All its weights are trained.
    int layers, width, heads, mlp_width;

    // The adapter on a base model. With a rank of 0, all the base's weights are trained instead.
    int lora_rank;
    double lora_alpha, lora_dropout;

    double adam_beta2, weight_decay, max_grad_norm;
    double muon_rate;  // for a new model, see gw_lm_optimizer_use_muon
} gw_learner_def;

gw_learner_def gw_default_learner_def(void);
extern const gw_setting gw_learner_settings[];  // the "learner" section of a config

typedef struct gw_learner {
    gw_speaker *speaker;
    gw_lm_pass *pass;
    gw_lm_optimizer *optimizer;
    gw_ranks *ranks;
    // Of the whole base, with any adapter and its chat format, and of its full weights. 0 for a new model.
    uint64_t base_fingerprint, weights_fingerprint;
} gw_learner;

// What a new model's tokenizer must know.
typedef struct gw_vocabulary {
    void (*write_sample)(gw_text *text, const void *context);  // every word of its prompts and answers
    const void *context;
    // Each number from 0 to most_number may be a token of each kind. This writes one and returns the size
    // that it stands for, or returns -1 if there is no such token.
    int kind_count, most_number;
    double (*write_number)(gw_text *text, int kind, int number);
} gw_vocabulary;

// Where a learner's model comes from.
typedef struct gw_learner_source {
    const char *base;  // a Hugging Face name or folder; NULL for a new model
    gw_speaker_def speaker;
    uint64_t seed;
    int threads;
    const gw_progress *progress;      // of a download
    const gw_vocabulary *vocabulary;  // of a new model; NULL for that of phases and their causes
    gw_ranks *ranks;
} gw_learner_source;

// Close the learner whether or not this succeeds.
bool gw_learner_open(gw_learner *learner, const gw_learner_def *def, const gw_learner_source *source,
                     gw_error *err);
void gw_learner_close(gw_learner *learner);

static inline gw_lm_spread_batch gw_learner_batch(const gw_learner *learner, const gw_lm_example *examples,
                                                  int count) {
    return (gw_lm_spread_batch){learner->ranks, gw_speaker_model(learner->speaker), learner->pass, examples,
                                count};
}

// A checkpoint's files. The first is a gw_checkpoint_writer.
bool gw_learner_write_checkpoint(void *learner, const char *folder, gw_error *err);
bool gw_learner_read_checkpoint(gw_learner *learner, const char *folder, gw_error *err);

// The rate when a share `done` of a stage is done: it rises briefly from near 0, then falls in a line.
double gw_learning_rate(double peak, double done);

#endif
