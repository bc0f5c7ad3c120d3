// Samples answers to many prompts at once, with a key-value cache shaped as a prefix tree.
//
// Tokens that prompts start with are run once, and kept for the next call while the weights stay the
// same. Answers to one prompt share a row of the batch for as long as they agree. What was kept never
// changes a result: the same call on the same weights gives the same bytes.
#ifndef GW_LM_SAMPLER_H
#define GW_LM_SAMPLER_H

#include "lm/model.h"

typedef struct gw_sampling_def {
    double temperature;  // 1; 0 takes the likeliest token
    int top_k;           // 50; 0 keeps every token
    int max_new_tokens;  // 64, counting the stop token
    int stop_count;
    const int32_t *stop;  // [stop_count] tokens that end an answer, besides the model's own eos
    bool ignore_eos;      // only `stop` and max_new_tokens end an answer
} gw_sampling_def;

gw_sampling_def gw_default_sampling_def(void);

typedef struct gw_lm_request {
    const int32_t *prompt;  // [prompt_count], at least one
    int prompt_count;
    int answer_count;
    uint64_t seed;  // with an answer's place in this request, it fixes that answer's random stream
} gw_lm_request;

typedef struct gw_lm_answer {
    const int32_t *tokens;   // [token_count]
    const float *log_probs;  // [token_count] as gw_lm_score gives them: before temperature and top-k
    int token_count;
    bool finished;  // it ended by itself, and its last token is the stop token
} gw_lm_answer;

typedef struct gw_lm_sampler gw_lm_sampler;

gw_lm_sampler *gw_lm_sampler_create(gw_lm *model, gw_error *err);
void gw_lm_sampler_free(gw_lm_sampler *sampler);

// Returns the answers, request after request. They belong to the sampler and last until its next call.
// A prompt that leaves no room for max_new_tokens in the model's context is an error.
const gw_lm_answer *gw_lm_sample(gw_lm_sampler *sampler, const gw_sampling_def *def,
                                 const gw_lm_request *requests, int request_count, gw_error *err);

#endif
