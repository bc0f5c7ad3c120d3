// Times the default small Llama: training all its weights, and sampling from it.
//
//     build/small_model [THREADS [EXAMPLES_PER_PASS [STEPS]]]
//
// A step has 64 examples of 30 shared and 90 own prompt tokens, and 35 answer tokens.
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "lm/optimizer.h"
#include "lm/pass.h"
#include "lm/sampler.h"

enum { VOCAB = 600, EXAMPLES = 64, SHARED = 30, PROMPT = 120, ANSWER = 35 };

typedef struct batch {
    int32_t tokens[EXAMPLES][PROMPT + ANSWER];
    gw_lm_example examples[EXAMPLES];
    gw_lm_request requests[EXAMPLES];
    float log_probs[EXAMPLES * ANSWER], gradients[EXAMPLES * ANSWER];
} batch;

static void fill(batch *b) {
    gw_random random = gw_random_stream(1, 0);
    for (int i = 0; i < EXAMPLES; i++) {
        for (int j = 0; j < PROMPT + ANSWER; j++)
            b->tokens[i][j] = j < SHARED ? j : gw_random_below(&random, VOCAB);
        b->examples[i] = (gw_lm_example){b->tokens[i], PROMPT, b->tokens[i] + PROMPT, ANSWER};
        b->requests[i] = (gw_lm_request){b->tokens[i], PROMPT, 1, (uint64_t)i};
    }
    for (int i = 0; i < EXAMPLES * ANSWER; i++) b->gradients[i] = -1.0F / (EXAMPLES * ANSWER);
}

// Both report their fastest step, which other work on the machine disturbs least.
static bool time_training(gw_lm *model, batch *b, int per_pass, int step_count, gw_error *err) {
    gw_adamw_def def = gw_default_adamw_def();
    gw_lm_optimizer *optimizer = gw_lm_optimizer_create(model, &def, err);
    gw_lm_pass *pass = gw_lm_pass_create(model, err);
    bool ok = optimizer && pass;
    double best_s = 1e9;
    for (int step = 0; ok && step < step_count; step++) {
        double start_s = gw_clock_s();
        for (int first = 0; ok && first < EXAMPLES; first += per_pass) {
            int count = EXAMPLES - first < per_pass ? EXAMPLES - first : per_pass;
            ok = gw_lm_forward(pass, b->examples + first, count, 0, b->log_probs, err) &&
                 gw_lm_backward(pass, b->gradients, err);
        }
        ok = ok && gw_lm_optimizer_step(optimizer, 1e-3, NULL, err);
        double spent_s = gw_clock_s() - start_s;
        if (spent_s < best_s) best_s = spent_s;
    }
    if (ok) printf("training: %.0f examples/s\n", EXAMPLES / best_s);
    gw_lm_pass_free(pass);
    gw_lm_optimizer_free(optimizer);
    return ok;
}

static bool time_sampling(gw_lm *model, const batch *b, int step_count, gw_error *err) {
    gw_sampling_def def = {.temperature = 1, .top_k = 50, .max_new_tokens = ANSWER};
    gw_lm_sampler *sampler = gw_lm_sampler_create(model, err);
    bool ok = sampler != NULL;
    double best_s = 1e9;
    for (int step = 0; ok && step < step_count; step++) {
        double start_s = gw_clock_s();
        ok = gw_lm_sample(sampler, &def, b->requests, EXAMPLES, err) != NULL;
        double spent_s = gw_clock_s() - start_s;
        if (spent_s < best_s) best_s = spent_s;
    }
    if (ok) printf("sampling: %.0f prompts/s\n", EXAMPLES / best_s);
    gw_lm_sampler_free(sampler);
    return ok;
}

int main(int argc, char **argv) {
    gw_compute_def compute = gw_default_compute_def();
    if (argc > 1) compute.thread_count = (int)strtol(argv[1], NULL, 10);
    int per_pass = argc > 2 ? (int)strtol(argv[2], NULL, 10) : EXAMPLES;
    int step_count = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 20;
    if (per_pass < 1 || step_count < 1) {
        (void)fputs("usage: small_model [THREADS [EXAMPLES_PER_PASS [STEPS]]]\n", stderr);
        return 2;
    }
    static batch b;
    fill(&b);
    gw_lm_shape shape = gw_default_lm_shape();
    shape.vocab_size = VOCAB;
    gw_error err;
    gw_lm *model = gw_lm_create(&shape, 1, &compute, &err);
    bool ok = model && time_training(model, &b, per_pass, step_count, &err) &&
              time_sampling(model, &b, step_count, &err);
    if (!ok) (void)fprintf(stderr, "small_model: %s\n", err.message);
    gw_lm_free(model);
    return !ok;
}
