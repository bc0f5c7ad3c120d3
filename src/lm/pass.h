// The log-probabilities of answers, and their gradients.
//
// A batch is computed as a prefix tree: tokens that several examples start with (instructions, a
// group's prompt, the start of an answer) are found and run once, forward and backward.
#ifndef GW_LM_PASS_H
#define GW_LM_PASS_H

#include "lm/model.h"

typedef struct gw_lm_example {  // NOLINT(clang-analyzer-optin.performance.Padding): counts follow arrays
    const int32_t *prompt;      // [prompt_count], at least one
    int prompt_count;
    const int32_t *answer;  // [answer_count], at least one; include the stop token to train it
    int answer_count;
} gw_lm_example;

// Holds the buffers, which are reused from call to call.
typedef struct gw_lm_pass gw_lm_pass;

gw_lm_pass *gw_lm_pass_create(gw_lm *model, gw_error *err);
void gw_lm_pass_free(gw_lm_pass *pass);

typedef enum gw_lm_weights { GW_LM_CURRENT, GW_LM_REFERENCE } gw_lm_weights;

// Below, log_probs and their gradients have one number per answer token, example after example.

// Scores without dropout, and keeps nothing for a backward pass.
bool gw_lm_score(gw_lm_pass *pass, gw_lm_weights weights, const gw_lm_example *examples, int example_count,
                 float *log_probs, gw_error *err);

// The same, and also writes what the model made of each prompt, as states[example_count, 2, width]: the final
// hidden state of its last token, and the sum over its tokens of those that enter the last layer.
bool gw_lm_score_with_states(gw_lm_pass *pass, gw_lm_weights weights, const gw_lm_example *examples,
                             int example_count, float *log_probs, float *states, gw_error *err);

// Scores with the current weights, and keeps what gw_lm_backward needs until the next call on this
// pass: so score the reference first. `dropout_seed` draws LoRA's dropout; 0 turns it off.
bool gw_lm_forward(gw_lm_pass *pass, const gw_lm_example *examples, int example_count, uint64_t dropout_seed,
                   float *log_probs, gw_error *err);

// Runs only the first `part_count` examples, with the dropout that they would have in the whole batch.
bool gw_lm_forward_part(gw_lm_pass *pass, const gw_lm_example *examples, int example_count, int part_count,
                        uint64_t dropout_seed, float *log_probs, gw_error *err);

// Takes d loss / d log_probs of the last gw_lm_forward, and adds to the gradients of the model's
// trainable values. It uses that forward pass up. Gradients add up over passes until the optimiser steps.
bool gw_lm_backward(gw_lm_pass *pass, const float *log_prob_gradients, gw_error *err);

// Writes logits[vocab_size] for the token that follows `tokens`, with the current weights.
bool gw_lm_next_logits(gw_lm_pass *pass, const int32_t *tokens, int token_count, float *logits,
                       gw_error *err);

#endif
