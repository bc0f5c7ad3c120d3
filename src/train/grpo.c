#include "train/grpo.h"

// The answers of the groups that teach.
typedef struct batch {
    int count, token_count;
    gw_lm_example *examples;  // [count]
    const float **sampled;    // [count][answer_count] log-probabilities when they were drawn
    double *advantages;       // [count]
} batch;

static void add_group(batch *lesson, const gw_grpo_step *step, const gw_reply *replies,
                      const double *phase_scores, gw_grpo_totals *totals) {
    double scores[GW_MAX_GROUP_SIZE];
    for (int i = 0; i < step->group_size; i++) {
        scores[i] = gw_reply_score(&replies[i], phase_scores, step->demand_faithful);
        gw_tally_add(&totals->answers, &replies[i], scores[i]);
    }
    totals->groups++;
    if (!gw_group_advantages(lesson->advantages + lesson->count, scores, step->group_size)) return;
    totals->taught_groups++;
    for (int i = 0; i < step->group_size; i++) {
        const gw_reply *reply = &replies[i];
        lesson->examples[lesson->count] = (gw_lm_example){reply->prompt, reply->prompt_count,
                                                          reply->answer.tokens, reply->answer.token_count};
        lesson->sampled[lesson->count++] = reply->answer.log_probs;
        lesson->token_count += reply->answer.token_count;
    }
}

// The loss is a mean over each answer's tokens, then over all the step's answers, skipped ones included.
static void token_gradients(float *gradients, const batch *lesson, const gw_grpo_step *step,
                            const float *log_probs, const float *reference, gw_grpo_totals *totals) {
    for (int i = 0, t = 0; i < lesson->count; i++) {
        int length = lesson->examples[i].answer_count;
        double weight = 1.0 / ((double)length * step->count * step->group_size);
        for (int k = 0; k < length; k++, t++) {
            gw_policy_token token = {.log_prob = log_probs[t],
                                     .sampled_log_prob = lesson->sampled[i][k],
                                     .reference_log_prob = reference[t],
                                     .advantage = lesson->advantages[i]};
            gw_policy_loss loss = gw_policy_token_loss(&step->loss, &token);
            gradients[t] = (float)(weight * loss.gradient);
            totals->kl += loss.kl;
        }
    }
    totals->tokens += lesson->token_count;
}

static bool learn(gw_learner *learner, const batch *lesson, const gw_grpo_step *step, gw_arena *arena,
                  gw_grpo_totals *totals, gw_error *err) {
    float *reference = gw_arena_alloc(arena, lesson->token_count, sizeof *reference, err);
    float *log_probs = gw_arena_alloc(arena, lesson->token_count, sizeof *log_probs, err);
    float *gradients = gw_arena_alloc(arena, lesson->token_count, sizeof *gradients, err);
    uint64_t dropout_seed = gw_random_next(step->random);
    if (arena->failed ||
        !gw_lm_score(learner->pass, GW_LM_REFERENCE, lesson->examples, lesson->count, reference, err) ||
        !gw_lm_forward(learner->pass, lesson->examples, lesson->count, dropout_seed, log_probs, err)) {
        return false;
    }
    token_gradients(gradients, lesson, step, log_probs, reference, totals);
    return gw_lm_backward(learner->pass, gradients, err) &&
           gw_lm_optimizer_step(learner->optimizer, step->learning_rate, NULL, err);
}

bool gw_grpo_train(gw_learner *learner, const gw_grpo_step *step, gw_grpo_totals *totals, gw_error *err) {
    gw_questions questions = {.situations = step->cases->situations + step->first,
                              .count = step->count,
                              .answers_each = step->group_size,
                              .temperature = step->temperature,
                              .seed = gw_random_next(step->random)};
    const gw_reply *replies = gw_speaker_ask(learner->speaker, &questions, err);
    if (!replies) return false;

    gw_arena arena = {0};
    size_t most = (size_t)step->count * step->group_size;
    batch lesson = {0};
    lesson.examples = gw_arena_alloc(&arena, most, sizeof *lesson.examples, err);
    lesson.sampled = gw_arena_alloc(&arena, most, sizeof *lesson.sampled, err);
    lesson.advantages = gw_arena_alloc(&arena, most, sizeof *lesson.advantages, err);
    bool ok = !arena.failed;
    for (int g = 0; ok && g < step->count; g++) {
        add_group(&lesson, step, replies + g * step->group_size, step->cases->scores[step->first + g],
                  totals);
    }
    ok = ok && (lesson.count == 0 || learn(learner, &lesson, step, &arena, totals, err));
    gw_arena_free(&arena);
    return ok;
}
