#include "train/imitation.h"

#include <stdlib.h>

bool gw_imitation_add(gw_imitation *taught, gw_passage added, gw_error *err) {
    if (!gw_reserve(&taught->passages, &taught->capacity, (size_t)taught->count + 1, sizeof added, err))
        return false;
    added.answer_count = taught->tokens.count - added.answer;
    taught->passages[taught->count++] = added;
    taught->answer_tokens += added.answer_count;
    if (added.share == 0) taught->explanation_tokens += added.answer_count - added.label_count;
    return true;
}

void gw_imitation_free(gw_imitation *taught) {
    gw_token_list_free(&taught->tokens);
    free(taught->passages);
}

static gw_warm_loss token_gradients(float *gradients, const gw_imitation *taught,
                                    const gw_imitation_step *step, const float *log_probs) {
    gw_warm_loss loss = {0};
    for (int i = 0, t = 0; i < taught->count; i++) {
        const gw_passage *part = &taught->passages[i];
        for (int k = 0; k < part->answer_count; k++, t++) {
            bool explains = part->share == 0 && k >= part->label_count;
            loss.choice -= part->share * log_probs[t] / step->case_count;
            if (explains) loss.explanation -= (double)log_probs[t] / taught->explanation_tokens;
            double weight = explains ? 1 : step->choice_weight * part->share;
            gradients[t] = (float)(-weight / taught->explanation_tokens);
        }
    }
    return loss;
}

bool gw_imitate(gw_learner *learner, const gw_imitation *taught, const gw_imitation_step *step,
                gw_warm_loss *loss, gw_error *err) {
    gw_arena arena = {0};
    gw_lm_example *examples = gw_arena_alloc(&arena, taught->count, sizeof *examples, err);
    float *log_probs = gw_arena_alloc(&arena, taught->answer_tokens, sizeof *log_probs, err);
    float *gradients = gw_arena_alloc(&arena, taught->answer_tokens, sizeof *gradients, err);
    bool ok = !arena.failed;
    for (int i = 0; ok && i < taught->count; i++) {
        const gw_passage *part = &taught->passages[i];
        examples[i] = (gw_lm_example){taught->tokens.ids + part->prompt, part->prompt_count,
                                      taught->tokens.ids + part->answer, part->answer_count};
    }
    gw_lm_spread_batch all = gw_learner_batch(learner, examples, taught->count);
    ok = ok && gw_lm_spread_forward(&all, gw_random_next(step->random), log_probs, err);
    if (ok) *loss = token_gradients(gradients, taught, step, log_probs);
    ok = ok && gw_lm_spread_backward(&all, gradients, err) &&
         gw_lm_optimizer_step(learner->optimizer, step->learning_rate, NULL, err);
    gw_arena_free(&arena);
    return ok;
}
