// Whose choices a model imitates in its warm start, and whose proposals it gets in GRPO. The explanations
// are generated from the observation alone, whoever chooses.
#ifndef GW_TRAIN_TEACHER_H
#define GW_TRAIN_TEACHER_H

#include "control/language/speaker.h"

typedef enum gw_teacher_kind {
    GW_TEACHER_QUEUE,   // the longest queue, softly
    GW_TEACHER_CRITIC,  // each phase in proportion to its score
} gw_teacher_kind;

extern const char *const gw_teacher_names[];

typedef struct gw_teacher {
    gw_teacher_kind kind;
    double softness;  // this many vehicles of queue make a phase e times as likely
} gw_teacher;

// shares[phase_count], which sum to 1: how often it chooses each phase. It chooses only those for which a
// clear claim holds against the runner-up, so that a model that errs a little still has a true reason. Only
// the critic reads scores[phase_count].
void gw_teacher_shares(double *shares, const gw_teacher *teacher, const gw_situation *situation,
                       const double *scores);

// For a phase that has a share.
gw_claim gw_teacher_claim(const gw_situation *situation, int phase);

// Appends the tokens that an answer for `phase` starts with, and that so make the choice.
bool gw_teacher_label(gw_speaker *speaker, int phase, gw_token_list *tokens, gw_error *err);

// Appends the tokens of a whole answer.
bool gw_teacher_answer(gw_speaker *speaker, const gw_situation *situation, const gw_claim *claim,
                       gw_token_list *tokens, gw_error *err);

#endif
