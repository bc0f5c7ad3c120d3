// What the trainers of language models share: the model and its folder, and the rounds of the warm start.
#ifndef GW_TRAIN_LANGUAGE_RUN_H
#define GW_TRAIN_LANGUAGE_RUN_H

#include "train/collector.h"
#include "train/learner.h"
#include "train/lookahead.h"
#include "train/teacher.h"
#include "train/workspace.h"

// docs/dglight.md explains the fields.
typedef struct gw_warm_def {
    gw_teacher_kind teacher;
    int warm_rounds, warm_prompts, warm_batch, warm_explanations;
    double warm_learning_rate, teacher_softness, choice_weight;
    int episodes;  // a round draws its prompts from at least this many
    double reshaped_share;
} gw_warm_def;

// A pretrained base needs far fewer examples than a new model, and each costs more.
gw_warm_def gw_default_warm_def(bool has_base);

// Rows for the table of a def that has a member `warm`. Each has its field's plain name.
// clang-format off
#define GW_WARM_ROW(def, field, type, min, max) {#field, offsetof(def, warm.field), type, min, max, NULL}
#define GW_WARM_SETTINGS(def)                                        \
    GW_WARM_ROW(def, warm_rounds, GW_SETTING_INT, 0, 100000),        \
    GW_WARM_ROW(def, warm_prompts, GW_SETTING_INT, 1, 1000000),      \
    GW_WARM_ROW(def, warm_batch, GW_SETTING_INT, 1, 1024),           \
    GW_WARM_ROW(def, warm_explanations, GW_SETTING_INT, 1, 64),      \
    GW_WARM_ROW(def, warm_learning_rate, GW_SETTING_REAL, 0, 1e6),   \
    GW_WARM_ROW(def, teacher_softness, GW_SETTING_REAL, 0.01, 1000), \
    GW_WARM_ROW(def, choice_weight, GW_SETTING_REAL, 0, 1000),       \
    GW_WARM_ROW(def, episodes, GW_SETTING_INT, 1, 1000),             \
    GW_WARM_ROW(def, reshaped_share, GW_SETTING_REAL, 0, 1)
// clang-format on

static inline gw_teacher gw_warm_teacher(const gw_warm_def *def) {
    return (gw_teacher){def->teacher, def->teacher_softness};
}

// The trainer sets `request` and `warm`, and then makes the other parts in their order here.
typedef struct gw_language_run {
    const gw_train_def *request;
    const gw_warm_def *warm;
    gw_collector *collector;
    gw_learner learner;
    gw_workspace *workspace;
    gw_lookahead ahead;  // of the supervised rounds
} gw_language_run;

// The most that one step of a trainer learns from.
typedef struct gw_batch_size {
    int prompts, answers_each;
} gw_batch_size;

// Makes the model, and tries the largest signal's prompt on it, so that a misfit shows before any work.
// `lm` gets the precision that is used.
bool gw_language_run_open_learner(gw_language_run *run, const gw_learner_def *def, gw_speaker_def *lm,
                                  gw_batch_size batch, gw_error *err);
void gw_language_run_close(gw_language_run *run);

// Each use of random numbers has streams of its own, one per round. So a round depends only on the model,
// the seed and its number.
typedef enum gw_stream { GW_STREAM_WARM, GW_STREAM_POLICY, GW_STREAM_TEST, GW_STREAM_CALIBRATION } gw_stream;

gw_random gw_round_random(const gw_language_run *run, gw_stream stream, int round);

// Logs a line of metrics. Rounds count from 0. `scoring` may be NULL, unless the teacher is the critic.
bool gw_warm_round(gw_language_run *run, gw_scoring *scoring, int round, gw_error *err);

// Keeps the model in a folder within the run's, as a controller of its own, and as the reference for the
// next stage. `def` describes a run that would end here. It takes over `results` and the def's JSON.
bool gw_end_warm_start(gw_language_run *run, gw_workspace_def def, json_t *results, gw_error *err);

// Writes the model and its manifest. It takes over `results`.
bool gw_language_run_finish(const gw_language_run *run, json_t *results, gw_error *err);

// The same for a run with no `warm`, whose teacher is named here.
bool gw_language_run_finish_as(const gw_language_run *run, const char *teacher, json_t *results,
                               gw_error *err);

// NULL if out of memory.
json_t *gw_fingerprint_or_null(uint64_t fingerprint);

#endif
