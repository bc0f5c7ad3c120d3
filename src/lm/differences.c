#include "lm/differences.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "lm/model_parts.h"
#include "lm/optimizer.h"
#include "lm/pass.h"
#include "lm/sampler.h"

enum { VOCAB_SIZE = 700, PROMPTS = 3, PROMPT_TOKENS = 90, SHARED_TOKENS = 50, GROUP = 4, ANSWER_TOKENS = 24 };
enum { ANSWERS = PROMPTS * GROUP, PICKS = ANSWERS * ANSWER_TOKENS };

typedef enum result { SAMPLED, SCORED, GRADIENTS, CHANGE, REPEATED, RESULT_COUNT } result;

// By precision, f32 and bf16. Sampled and scored log-probabilities are in nats; the rest are relative norms.
static const double LIMITS[RESULT_COUNT][2] = {
    {1e-4, 0.03}, {1e-4, 0.03}, {1e-4, 0.03}, {1e-3, 0.05}, {0, 0}};

typedef struct recipe {
    const char *config;
    bool lora;
    const char *subjects[RESULT_COUNT];
} recipe;

static const recipe RECIPES[] = {
    {"{\"model_type\": \"qwen3\", \"num_hidden_layers\": 3, \"hidden_size\": 256, \"intermediate_size\": 448,"
     " \"num_attention_heads\": 4, \"num_key_value_heads\": 2, \"head_dim\": 128, \"vocab_size\": 700}",
     true,
     {"LoRA step: sampling", "LoRA step: forward", "LoRA step: gradients", "LoRA step: update",
      "LoRA step: same bytes when recomputed"}},
    {"{\"model_type\": \"qwen2\", \"num_hidden_layers\": 3, \"hidden_size\": 120, \"intermediate_size\": 200,"
     " \"num_attention_heads\": 6, \"num_key_value_heads\": 3, \"tie_word_embeddings\": true, "
     "\"vocab_size\": 700}",
     false,
     {"whole step: sampling", "whole step: forward", "whole step: gradients", "whole step: update",
      "whole step: same bytes when recomputed"}},
};

typedef struct batch {
    int32_t prompts[PROMPTS][PROMPT_TOKENS], answers[ANSWERS][ANSWER_TOKENS];
    gw_lm_example examples[ANSWERS];
    float sampled[PICKS], pulls[PICKS];
} batch;

// A model on one backend, and what its step gave.
typedef struct side {
    gw_lm *model;
    gw_lm_pass *pass;
    gw_lm_optimizer *optimizer;
    float reference[PICKS], current[PICKS], change[PICKS];
    float *gradients;
    size_t gradient_count;
} side;

// A new adapter's second factor is zero, which would hide the first.
static void fill_adapter(float *host, const gw_lm_tensor *tensor, void *random) {
    for (size_t i = 0; i < gw_shape_count(tensor->shape); i++)
        host[i] = (float)(0.03 * gw_random_normal(random));
}

static bool open_side(side *s, const recipe *how, const gw_compute_def *compute, gw_error *err) {
    s->model = gw_lm_create_random(how->config, 1, compute, err);
    gw_lora_def lora = gw_default_lora_def();
    gw_random random = gw_random_stream(2, 0);
    if (!s->model ||
        (how->lora && (!gw_lm_add_lora(s->model, &lora, err) ||
                       !gw_lm_values_fill(s->model->adapter.values, fill_adapter, &random, err)))) {
        return false;
    }
    gw_adamw_def adamw = gw_default_adamw_def();
    adamw.epsilon = 1;  // or the step would be the gradients' signs, which rounding flips
    s->pass = gw_lm_pass_create(s->model, err);
    if (s->pass) s->optimizer = gw_lm_optimizer_create(s->model, &adamw, err);
    return s->optimizer && gw_lm_snapshot(s->model, err);
}

static void close_side(side *s) {
    gw_lm_optimizer_free(s->optimizer);
    gw_lm_pass_free(s->pass);
    gw_lm_free(s->model);
}

static bool draw_batch(batch *b, gw_lm *model, gw_error *err) {
    gw_random random = gw_random_stream(3, 0);
    gw_lm_request requests[PROMPTS];
    for (int i = 0; i < PROMPTS; i++) {
        for (int j = 0; j < PROMPT_TOKENS; j++)
            b->prompts[i][j] =
                i > 0 && j < SHARED_TOKENS ? b->prompts[0][j] : gw_random_below(&random, VOCAB_SIZE);
        requests[i] = (gw_lm_request){b->prompts[i], PROMPT_TOKENS, GROUP, (uint64_t)i};
    }
    // So few choices make some answers start alike.
    gw_sampling_def def = {.temperature = 1, .top_k = 3, .max_new_tokens = ANSWER_TOKENS, .ignore_eos = true};
    gw_lm_sampler *sampler = gw_lm_sampler_create(model, err);
    const gw_lm_answer *answers = sampler ? gw_lm_sample(sampler, &def, requests, PROMPTS, err) : NULL;
    for (int i = 0; answers && i < ANSWERS; i++) {
        memcpy(b->answers[i], answers[i].tokens, sizeof b->answers[i]);
        memcpy(b->sampled + i * ANSWER_TOKENS, answers[i].log_probs, ANSWER_TOKENS * sizeof(float));
        b->examples[i] = (gw_lm_example){b->prompts[i / GROUP], PROMPT_TOKENS, b->answers[i], ANSWER_TOKENS};
    }
    for (int i = 0; i < PICKS; i++) b->pulls[i] = (float)gw_random_normal(&random);
    gw_lm_sampler_free(sampler);
    return answers != NULL;
}

static bool step(side *s, const batch *b, gw_arena *arena, gw_error *err) {
    const gw_lm_values *trainable = gw_lm_trainable(s->model);
    s->gradient_count = trainable->layout->length;
    s->gradients = gw_arena_alloc(arena, s->gradient_count, sizeof(float), err);
    if (!s->gradients || !gw_lm_score(s->pass, GW_LM_REFERENCE, b->examples, ANSWERS, s->reference, err) ||
        !gw_lm_forward(s->pass, b->examples, ANSWERS, 1, s->current, err) ||
        !gw_lm_backward(s->pass, b->pulls, err)) {
        return false;
    }
    gw_backend *be = s->model->backend;
    be->ops->download(be, s->gradients, trainable->gradients, s->gradient_count * sizeof(float));
    if (!gw_lm_optimizer_step(s->optimizer, 1, NULL, err) ||
        !gw_lm_score(s->pass, GW_LM_CURRENT, b->examples, ANSWERS, s->change, err)) {
        return false;
    }
    for (int i = 0; i < PICKS; i++) s->change[i] -= s->reference[i];
    return true;
}

static double largest_gap(const float *found, const float *expected) {
    double largest = 0;
    for (int i = 0; i < PICKS; i++) largest = fmax(largest, fabsf(found[i] - expected[i]));
    return largest;
}

static double relative_gap(const float *found, const float *expected, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++) squares += pow((double)found[i] - expected[i], 2);
    return sqrt(squares / gw_sum_of_squares(expected, count));
}

enum { DEVICE, RECOMPUTING, REFERENCE, SIDE_COUNT };

static void add_results(gw_differences *differences, const recipe *how, const side *sides, const batch *b) {
    const side *found = &sides[DEVICE], *expected = &sides[REFERENCE];
    const double gaps[RESULT_COUNT] = {
        [SAMPLED] = largest_gap(b->sampled, expected->reference),
        [SCORED] = fmax(largest_gap(found->reference, expected->reference),
                        largest_gap(found->current, expected->current)),
        [GRADIENTS] = relative_gap(found->gradients, expected->gradients, found->gradient_count),
        [CHANGE] = relative_gap(found->change, expected->change, PICKS),
        [REPEATED] = relative_gap(sides[RECOMPUTING].gradients, found->gradients, found->gradient_count),
    };
    bool bf16 = gw_lm_precision(found->model) == GW_PRECISION_BF16;
    for (int i = 0; i < RESULT_COUNT; i++)
        gw_differences_add(differences, how->subjects[i], gaps[i], LIMITS[i][bf16]);
}

static bool compare(gw_differences *differences, const recipe *how, const gw_compute_def *compute,
                    gw_error *err) {
    gw_compute_def defs[SIDE_COUNT] = {*compute, *compute, gw_reference_compute_def()};
    defs[DEVICE].activation_mib = 256;
    defs[RECOMPUTING].activation_mib = 1;
    gw_arena arena = {0};
    side *sides = gw_arena_alloc(&arena, SIDE_COUNT, sizeof *sides, err);
    batch *b = gw_arena_alloc(&arena, 1, sizeof *b, err);
    bool ok = sides && b;
    for (int i = 0; ok && i < SIDE_COUNT; i++) ok = open_side(&sides[i], how, &defs[i], err);
    ok = ok && draw_batch(b, sides[DEVICE].model, err);
    for (int i = 0; ok && i < SIDE_COUNT; i++) ok = step(&sides[i], b, &arena, err);
    if (ok) add_results(differences, how, sides, b);
    for (int i = 0; sides && i < SIDE_COUNT; i++) close_side(&sides[i]);
    gw_arena_free(&arena);
    return ok;
}

bool gw_lm_compare_training(gw_differences *differences, const gw_compute_def *compute, gw_error *err) {
    for (size_t i = 0; i < GW_COUNT(RECIPES); i++) {
        if (!compare(differences, &RECIPES[i], compute, err))
            return gw_fail_within(err, "checking a training step");
    }
    return true;
}
