// An answer starts with its phase's label. So the choice is taught apart from the explanation, by a one-word
// example for each phase, weighed by the teacher's share. They share the prompt's rows and cost almost
// nothing, and a case teaches far more than one drawn phase would.
#include "train/warm_start.h"

#include <stdlib.h>

static const double LEAST_TAUGHT_SHARE = 0.005, OTHER_RIVAL_SHARE = 0.3;

// Places in the lesson's tokens.
typedef struct passage {
    int prompt, prompt_count, answer, answer_count;
    double share;     // of a choice; 0 for an explanation
    int label_count;  // an explanation's first tokens, which the choices teach
} passage;

typedef struct lesson {
    gw_speaker *speaker;
    const gw_warm_step *step;
    gw_token_list tokens;
    passage *passages;  // [count]
    size_t capacity;
    int count, answer_tokens, explanation_tokens;
    gw_arena arena;
} lesson;

// Its answer is the tokens from `added.answer` on.
static bool add_passage(lesson *self, passage added, gw_error *err) {
    if (!gw_reserve(&self->passages, &self->capacity, (size_t)self->count + 1, sizeof added, err))
        return false;
    added.answer_count = self->tokens.count - added.answer;
    self->passages[self->count++] = added;
    self->answer_tokens += added.answer_count;
    if (added.share == 0) self->explanation_tokens += added.answer_count - added.label_count;
    return true;
}

static bool add_explanation(lesson *self, passage part, const gw_situation *situation, const gw_claim *claim,
                            gw_error *err) {
    part.answer = self->tokens.count;
    if (!gw_teacher_label(self->speaker, claim->phase, &self->tokens, err)) return false;
    part.label_count = self->tokens.count - part.answer;
    self->tokens.count = part.answer;
    return gw_teacher_answer(self->speaker, situation, claim, &self->tokens, err) &&
           add_passage(self, part, err);
}

// A model may choose another phase or rival than the teacher would, and must still speak truly of them.
static bool draw_other_claim(gw_claim *claim, const gw_situation *situation, gw_random *random) {
    for (int tries = 0; tries < situation->phase_count; tries++) {
        int phase = gw_random_below(random, situation->phase_count);
        int rival = gw_random_uniform(random) < OTHER_RIVAL_SHARE
                        ? gw_random_below(random, situation->phase_count)
                        : gw_runner_up(situation, phase);
        if (gw_claim_make(claim, situation, phase, rival)) return true;
    }
    return false;
}

static bool add_case(lesson *self, int index, gw_error *err) {
    const gw_warm_step *step = self->step;
    const gw_situation *situation = &step->cases->situations[index];
    passage part = {.prompt = self->tokens.count};
    bool ok = gw_speaker_encode_prompt(self->speaker, situation, &self->tokens, err);
    part.prompt_count = self->tokens.count - part.prompt;

    double shares[GW_MAX_PHASES];
    gw_teacher_shares(shares, &step->teacher, situation, step->cases->scores[index]);
    for (int p = 0; ok && p < situation->phase_count; p++) {
        passage choice = {part.prompt, part.prompt_count, self->tokens.count, .share = shares[p]};
        ok = shares[p] < LEAST_TAUGHT_SHARE ||
             (gw_teacher_label(self->speaker, p, &self->tokens, err) && add_passage(self, choice, err));
    }
    gw_claim claim =
        gw_teacher_claim(situation, gw_random_weighted(step->random, shares, situation->phase_count));
    ok = ok && add_explanation(self, part, situation, &claim, err);
    for (int i = 1; ok && i < step->explanations; i++) {
        ok = !draw_other_claim(&claim, situation, step->random) ||
             add_explanation(self, part, situation, &claim, err);
    }
    return ok;
}

static gw_warm_loss token_gradients(float *gradients, const lesson *self, const float *log_probs) {
    gw_warm_loss loss = {0};
    for (int i = 0, t = 0; i < self->count; i++) {
        const passage *part = &self->passages[i];
        for (int k = 0; k < part->answer_count; k++, t++) {
            bool explains = part->share == 0 && k >= part->label_count;
            loss.choice -= part->share * log_probs[t] / self->step->count;
            if (explains) loss.explanation -= (double)log_probs[t] / self->explanation_tokens;
            double weight = explains ? 1 : self->step->choice_weight * part->share;
            gradients[t] = (float)(-weight / self->explanation_tokens);
        }
    }
    return loss;
}

static bool imitate(gw_learner *learner, lesson *self, gw_warm_loss *loss, gw_error *err) {
    gw_lm_example *examples = gw_arena_alloc(&self->arena, self->count, sizeof *examples, err);
    float *log_probs = gw_arena_alloc(&self->arena, self->answer_tokens, sizeof *log_probs, err);
    float *gradients = gw_arena_alloc(&self->arena, self->answer_tokens, sizeof *gradients, err);
    if (self->arena.failed) return false;
    for (int i = 0; i < self->count; i++) {
        const passage *part = &self->passages[i];
        examples[i] = (gw_lm_example){self->tokens.ids + part->prompt, part->prompt_count,
                                      self->tokens.ids + part->answer, part->answer_count};
    }
    uint64_t dropout_seed = gw_random_next(self->step->random);
    if (!gw_lm_forward(learner->pass, examples, self->count, dropout_seed, log_probs, err)) return false;
    *loss = token_gradients(gradients, self, log_probs);
    return gw_lm_backward(learner->pass, gradients, err) &&
           gw_lm_optimizer_step(learner->optimizer, self->step->learning_rate, NULL, err);
}

bool gw_warm_start_step(gw_learner *learner, const gw_warm_step *step, gw_warm_loss *loss, gw_error *err) {
    lesson self = {.speaker = learner->speaker, .step = step};
    bool ok = true;
    for (int i = 0; ok && i < step->count; i++) ok = add_case(&self, step->first + i, err);
    ok = ok && imitate(learner, &self, loss, err);
    gw_token_list_free(&self.tokens);
    free(self.passages);
    gw_arena_free(&self.arena);
    return ok;
}
