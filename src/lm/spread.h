// Sampling and passes divided among ranks that hold the same model. Every rank gives the whole batch, runs a
// part of it, and gets the whole result. With NULL ranks, each is the call that it is named after.
#ifndef GW_LM_SPREAD_H
#define GW_LM_SPREAD_H

#include "base/ranks.h"
#include "lm/pass.h"
#include "lm/sampler.h"

// The answers last as long as the sampler's own do, and `arena`.
const gw_lm_answer *gw_lm_spread_sample(gw_ranks *ranks, gw_lm_sampler *sampler, const gw_sampling_def *def,
                                        const gw_lm_request *requests, int request_count, gw_arena *arena,
                                        gw_error *err);

// Examples that point to one prompt go to one rank, which runs it once.
typedef struct gw_lm_spread_batch {
    gw_ranks *ranks;
    gw_lm *model;
    gw_lm_pass *pass;
    const gw_lm_example *examples;  // [count]
    int count;
} gw_lm_spread_batch;

// `states` may be NULL, or is as for gw_lm_score_with_states.
bool gw_lm_spread_score(const gw_lm_spread_batch *batch, gw_lm_weights weights, float *log_probs,
                        float *states, gw_error *err);
bool gw_lm_spread_forward(const gw_lm_spread_batch *batch, uint64_t dropout_seed, float *log_probs,
                          gw_error *err);

// It sums the ranks' gradients, so the optimiser must step between two calls.
bool gw_lm_spread_backward(const gw_lm_spread_batch *batch, const float *log_prob_gradients, gw_error *err);

#endif
