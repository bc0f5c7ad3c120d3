#include "train/oracletsc/ppo.h"

#include <stdlib.h>
#include <string.h>

#include "train/oracletsc/reward.h"
#include "train/policy_loss.h"

// The head's targets depend on its own values, so it is fitted this many times over.
enum { VALUE_SWEEPS = 6, SCORED_AT_ONCE = 16 };

// Of the default model's head. A wider one would fit a round's noise, unless its ridge grew with it.
static const double USUAL_WIDTH = 128;

// ---- Values ----

bool gw_ppo_value_head(gw_value_head *head, gw_learner *learner, gw_error *err) {
    return gw_value_head_create(head, 2 * gw_lm_get_shape(gw_speaker_model(learner->speaker))->width, err);
}

// Fills states[step count, width].
static bool read_reference(gw_learner *learner, gw_experience *experience, float *states, size_t width,
                           gw_error *err) {
    for (int first = 0; first < experience->count; first += SCORED_AT_ONCE) {
        gw_step *steps = experience->steps + first;
        gw_lm_example examples[SCORED_AT_ONCE];
        int count = 0, token_count = 0;
        for (; count < SCORED_AT_ONCE && first + count < experience->count; count++) {
            examples[count] = steps[count].choice;
            token_count += examples[count].answer_count;
        }
        float *log_probs = gw_arena_alloc(&experience->arena, token_count, sizeof *log_probs, err);
        gw_lm_spread_batch all = gw_learner_batch(learner, examples, count);
        if (!log_probs || !gw_lm_spread_score(&all, GW_LM_REFERENCE, log_probs, states + first * width, err))
            return false;
        for (int i = 0; i < count; log_probs += examples[i++].answer_count)
            steps[i].reference_log_probs = log_probs;
    }
    return true;
}

// Also makes the lesson that would fit the head to the returns that it now implies.
static void apply_head(gw_value_lesson *lesson, const gw_value_head *head, gw_experience *experience,
                       const float *states, const gw_oracletsc_def *def) {
    size_t width = (size_t)head->width;
    for (int i = 0; i < experience->count; i++)
        experience->steps[i].value = gw_value_of(head, states + i * width);
    gw_estimate_advantages(experience, def->discount, def->gae_lambda);
    lesson->count = 0;
    for (int i = 0; i < experience->count; i++) {
        const gw_step *step = &experience->steps[i];
        if (!gw_is_decision(step)) continue;
        lesson->states[lesson->count] = states + i * width;
        lesson->targets[lesson->count++] = step->value + step->advantage;
    }
}

bool gw_ppo_appraise(gw_learner *learner, gw_value_head *head, gw_experience *experience,
                     const gw_oracletsc_def *def, gw_error *err) {
    gw_arena arena = {0};
    size_t width = (size_t)head->width, count = (size_t)experience->count;
    float *states = gw_arena_alloc(&arena, count, width * sizeof *states, err);
    gw_value_head start = {head->width, gw_arena_alloc(&arena, width + 1, sizeof(float), err)};
    gw_value_lesson lesson = {.states = (const float **)gw_arena_alloc(&arena, count, sizeof(float *), err),
                              .targets = gw_arena_alloc(&arena, count, sizeof(double), err)};
    bool ok = !arena.failed && read_reference(learner, experience, states, width, err);
    if (ok) {
        memcpy(start.weights, head->weights, (width + 1) * sizeof(float));
        apply_head(&lesson, head, experience, states, def);
    }
    for (int sweep = 0; ok && lesson.count > 0 && sweep < VALUE_SWEEPS; sweep++) {
        ok = gw_value_head_fit(head, &start, &lesson, def->value_ridge * (head->width / USUAL_WIDTH), err);
        apply_head(&lesson, head, experience, states, def);
    }
    gw_arena_free(&arena);
    return ok;
}

// ---- The policy ----

// The decisions' choices come first, and then the explanations, which share their prompts' rows.
typedef struct batch {
    gw_lm_example *examples;  // [count]
    int *label_counts;        // [count] an explanation's first tokens, which are the choice's to teach
    int count, token_count;
    gw_token_list tokens;
    gw_arena arena;
} batch;

static void add_example(batch *self, gw_lm_example example) {
    self->examples[self->count++] = example;
    self->token_count += example.answer_count;
}

// The policy comes to choose phases, in states, that the warm start never explained.
static bool add_explanation(batch *self, gw_speaker *speaker, const gw_step *step, gw_error *err) {
    const gw_situation *situation = &step->situation;
    gw_claim claim;
    if (step->phase == GW_NONE ||
        !gw_claim_make(&claim, situation, step->phase, gw_runner_up(situation, step->phase)))
        return true;
    self->tokens.count = 0;
    if (!gw_teacher_label(speaker, step->phase, &self->tokens, err)) return false;
    self->label_counts[self->count] = self->tokens.count;
    self->tokens.count = 0;
    if (!gw_teacher_answer(speaker, situation, &claim, &self->tokens, err)) return false;
    const int32_t *answer =
        gw_arena_copy(&self->arena, self->tokens.ids, self->tokens.count, sizeof *answer, err);
    add_example(self,
                (gw_lm_example){step->choice.prompt, step->choice.prompt_count, answer, self->tokens.count});
    return answer != NULL;
}

static void choice_gradients(float *gradients, const float *log_probs, const gw_step *step, double weight,
                             const gw_oracletsc_def *def, gw_ppo_totals *totals) {
    gw_policy_loss_def objective = {def->clip_low, def->clip_high, def->kl_weight};
    for (int k = 0; k < step->choice.answer_count; k++) {
        gw_policy_token token = {.log_prob = log_probs[k],
                                 .sampled_log_prob = step->sampled_log_probs[k],
                                 .reference_log_prob = step->reference_log_probs[k],
                                 .advantage = step->advantage};
        gw_policy_loss loss = gw_policy_token_loss(&objective, &token);
        gradients[k] = (float)(weight * loss.gradient);
        totals->loss += weight * loss.value;
        totals->kl += loss.kl;
        totals->clipped += loss.clipped;
        totals->choice_tokens++;
    }
}

static void explanation_gradients(float *gradients, const float *log_probs, int count, double weight,
                                  gw_ppo_totals *totals) {
    for (int k = 0; k < count; k++) {
        gradients[k] = (float)-weight;
        totals->loss -= weight * log_probs[k];
        totals->explanation_loss -= log_probs[k];
        totals->explanation_tokens++;
    }
}

// Without dropout, or the ratios would measure that too.
static bool run_batch(gw_learner *learner, batch *self, const gw_step *const *steps, int count,
                      const gw_oracletsc_def *def, gw_ppo_totals *totals, gw_error *err) {
    float *log_probs = gw_arena_alloc(&self->arena, self->token_count, sizeof *log_probs, err);
    float *gradients = gw_arena_alloc(&self->arena, self->token_count, sizeof *gradients, err);
    gw_lm_spread_batch all = gw_learner_batch(learner, self->examples, self->count);
    if (self->arena.failed || !gw_lm_spread_forward(&all, 0, log_probs, err)) return false;
    for (int i = 0, t = 0; i < self->count; t += self->examples[i++].answer_count) {
        int label = self->label_counts[i];
        if (i < count) {
            choice_gradients(gradients + t, log_probs + t, steps[i], 1.0 / count, def, totals);
        } else {
            explanation_gradients(gradients + t + label, log_probs + t + label,
                                  self->examples[i].answer_count - label, def->explanation_weight / count,
                                  totals);
        }
    }
    return gw_lm_spread_backward(&all, gradients, err);
}

bool gw_ppo_add_gradients(gw_learner *learner, const gw_step *const *steps, int count,
                          const gw_oracletsc_def *def, gw_ppo_totals *totals, gw_error *err) {
    batch self = {0};
    self.examples = gw_arena_alloc(&self.arena, 2 * (size_t)count, sizeof *self.examples, err);
    self.label_counts = gw_arena_alloc(&self.arena, 2 * (size_t)count, sizeof *self.label_counts, err);
    bool ok = !self.arena.failed;
    for (int i = 0; ok && i < count; i++) add_example(&self, steps[i]->choice);
    for (int i = 0; ok && def->explanation_weight > 0 && i < count; i++)
        ok = add_explanation(&self, learner->speaker, steps[i], err);
    ok = ok && run_batch(learner, &self, steps, count, def, totals, err);
    gw_token_list_free(&self.tokens);
    gw_arena_free(&self.arena);
    return ok;
}
