#include "train/warm_start.h"

#include <math.h>

#include "control/language/explanation.h"

int gw_longest_queue_draw(const gw_situation *situation, double softness, gw_random *random) {
    int phase_count = situation->signal->phase_count, longest = 0;
    for (int p = 0; p < phase_count; p++) {
        if (situation->phases[p].queued > longest) longest = situation->phases[p].queued;
    }
    double weights[GW_MAX_PHASES];
    for (int p = 0; p < phase_count; p++) {
        weights[p] =
            gw_can_explain(situation, p) ? exp((situation->phases[p].queued - longest) / softness) : 0;
    }
    return gw_random_weighted(random, weights, phase_count);
}

bool gw_teacher_answer(gw_speaker *speaker, const gw_situation *situation, int phase, gw_token_list *tokens,
                       gw_error *err) {
    gw_text answer = {0};
    gw_explanation_write(&answer, situation, phase);
    bool ok = gw_text_check(&answer, err) &&
              gw_chat_encode_answer(gw_speaker_chat(speaker), answer.bytes, tokens, err);
    gw_text_free(&answer);
    return ok;
}

// Fills examples[step->count], whose tokens lie end to end in `tokens`.
static bool write_examples(gw_speaker *speaker, const gw_warm_step *step, gw_lm_example *examples,
                           gw_token_list *tokens, gw_error *err) {
    bool ok = true;
    for (int i = 0; ok && i < step->count; i++) {
        const gw_situation *situation = &step->situations[i];
        int phase = gw_longest_queue_draw(situation, step->softness, step->random);
        int first = tokens->count;
        ok = gw_speaker_encode_prompt(speaker, situation, tokens, err);
        examples[i].prompt_count = tokens->count - first;
        ok = ok && gw_teacher_answer(speaker, situation, phase, tokens, err);
        examples[i].answer_count = tokens->count - first - examples[i].prompt_count;
    }
    const int32_t *next = tokens->ids;
    for (int i = 0; ok && i < step->count; i++) {
        examples[i].prompt = next;
        examples[i].answer = next + examples[i].prompt_count;
        next = examples[i].answer + examples[i].answer_count;
    }
    return ok;
}

static bool imitate(gw_learner *learner, const gw_warm_step *step, const gw_lm_example *examples,
                    gw_arena *arena, double *loss, gw_error *err) {
    int token_count = 0;
    for (int i = 0; i < step->count; i++) token_count += examples[i].answer_count;
    float *log_probs = gw_arena_alloc(arena, token_count, sizeof *log_probs, err);
    float *gradients = gw_arena_alloc(arena, token_count, sizeof *gradients, err);
    uint64_t dropout_seed = gw_random_next(step->random);
    if (arena->failed || !gw_lm_forward(learner->pass, examples, step->count, dropout_seed, log_probs, err)) {
        return false;
    }
    *loss = 0;
    for (int t = 0; t < token_count; t++) {
        *loss -= (double)log_probs[t] / token_count;
        gradients[t] = -1.0F / (float)token_count;
    }
    return gw_lm_backward(learner->pass, gradients, err) &&
           gw_lm_optimizer_step(learner->optimizer, step->learning_rate, NULL, err);
}

bool gw_warm_start_step(gw_learner *learner, const gw_warm_step *step, double *loss, gw_error *err) {
    gw_arena arena = {0};
    gw_token_list tokens = {0};
    gw_lm_example *examples = gw_arena_alloc(&arena, step->count, sizeof *examples, err);
    bool ok = examples && write_examples(learner->speaker, step, examples, &tokens, err) &&
              imitate(learner, step, examples, &arena, loss, err);
    gw_token_list_free(&tokens);
    gw_arena_free(&arena);
    return ok;
}
