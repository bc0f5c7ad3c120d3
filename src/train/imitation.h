// One step of supervised training on answers that start with a choice and go on to explain it.
#ifndef GW_TRAIN_IMITATION_H
#define GW_TRAIN_IMITATION_H

#include "base/random.h"
#include "train/learner.h"

// Places in the imitation's tokens.
typedef struct gw_passage {
    int prompt, prompt_count, answer, answer_count;
    double share;     // of a choice; 0 for an explanation
    int label_count;  // an explanation's first tokens, which the choices teach
} gw_passage;

// A zeroed struct is empty.
typedef struct gw_imitation {
    gw_token_list tokens;
    gw_passage *passages;  // [count]
    size_t capacity;
    int count, answer_tokens, explanation_tokens;
} gw_imitation;

// Its answer is the tokens from `added.answer` on.
bool gw_imitation_add(gw_imitation *taught, gw_passage added, gw_error *err);
void gw_imitation_free(gw_imitation *taught);

typedef struct gw_imitation_step {
    int case_count;
    double choice_weight;  // beside 1 for each token of an explanation
    double learning_rate;
    gw_random *random;
} gw_imitation_step;

// Cross-entropies: per case, and per token of an explanation.
typedef struct gw_warm_loss {
    double choice, explanation;
} gw_warm_loss;

bool gw_imitate(gw_learner *learner, const gw_imitation *taught, const gw_imitation_step *step,
                gw_warm_loss *loss, gw_error *err);

#endif
