#include "train/grpo.h"

#include <math.h>
#include <string.h>

// The answers of the groups that teach.
typedef struct batch {
    int count, token_count;
    gw_lm_example *examples;  // [count]
    const float **sampled;    // [count][answer_count] log-probabilities when drawn; NULL for the teacher's
    double *advantages;       // [count]
    gw_arena arena;
} batch;

// The best of the teacher's proposals if it scores above every one of `replies`, else GW_NONE.
static int better_proposal(const gw_grpo_step *step, int index, const gw_reply *replies) {
    const double *scores = step->cases->scores[index];
    double to_beat = 0;
    for (int i = 0; i < step->group_size; i++)
        to_beat = fmax(to_beat, gw_reply_score(&replies[i], scores, step->demand_faithful));
    const gw_situation *situation = &step->cases->situations[index];
    double shares[GW_MAX_PHASES];
    gw_teacher_shares(shares, &step->teacher, situation, scores);
    int best = GW_NONE;
    for (int i = 0; i < step->proposals; i++) {
        int phase = gw_random_weighted(step->random, shares, situation->phase_count);
        if (scores[phase] <= to_beat) continue;
        best = phase;
        to_beat = scores[phase];
    }
    return best;
}

// Puts the teacher's answer for `phase` in place of the newest example's.
static bool take_proposal(batch *lesson, gw_speaker *speaker, const gw_situation *situation, int phase,
                          gw_error *err) {
    gw_token_list tokens = {0};
    gw_claim claim = gw_teacher_claim(situation, phase);
    int32_t *answer = gw_teacher_answer(speaker, situation, &claim, &tokens, err)
                          ? gw_arena_alloc(&lesson->arena, tokens.count, sizeof *answer, err)
                          : NULL;
    if (answer) {
        gw_lm_example *example = &lesson->examples[lesson->count - 1];
        lesson->token_count += tokens.count - example->answer_count;
        lesson->sampled[lesson->count - 1] = NULL;
        example->answer = memcpy(answer, tokens.ids, tokens.count * sizeof *answer);
        example->answer_count = tokens.count;
    }
    gw_token_list_free(&tokens);
    return answer != NULL;
}

static bool add_group(batch *lesson, gw_speaker *speaker, const gw_grpo_step *step, int index,
                      const gw_reply *replies, gw_grpo_totals *totals, gw_error *err) {
    int proposal = better_proposal(step, index, replies);
    double scores[GW_MAX_GROUP_SIZE];
    for (int i = 0; i < step->group_size; i++) {
        scores[i] = gw_reply_score(&replies[i], step->cases->scores[index], step->demand_faithful);
        gw_tally_add(&totals->answers, &replies[i], scores[i]);
        if (proposal != GW_NONE && i == step->group_size - 1)
            scores[i] = step->cases->scores[index][proposal];
    }
    totals->groups++;
    if (!gw_group_advantages(lesson->advantages + lesson->count, scores, step->group_size)) return true;
    totals->taught_groups++;
    for (int i = 0; i < step->group_size; i++) {
        const gw_reply *reply = &replies[i];
        lesson->examples[lesson->count] = (gw_lm_example){reply->prompt, reply->prompt_count,
                                                          reply->answer.tokens, reply->answer.token_count};
        lesson->sampled[lesson->count++] = reply->answer.log_probs;
        lesson->token_count += reply->answer.token_count;
    }
    if (proposal == GW_NONE) return true;
    totals->proposals_taken++;
    return take_proposal(lesson, speaker, &step->cases->situations[index], proposal, err);
}

// The loss is a mean over each answer's tokens, then over all the step's answers, skipped ones included.
static void token_gradients(float *gradients, const batch *lesson, const gw_grpo_step *step,
                            const float *log_probs, const float *reference, gw_grpo_totals *totals) {
    for (int i = 0, t = 0; i < lesson->count; i++) {
        int length = lesson->examples[i].answer_count;
        double weight = 1.0 / ((double)length * step->count * step->group_size);
        for (int k = 0; k < length; k++, t++) {
            // The ratio and the KL estimate hold only for the model's own draws.
            const float *sampled = lesson->sampled[i];
            gw_policy_token token = {.log_prob = log_probs[t],
                                     .sampled_log_prob = sampled ? sampled[k] : log_probs[t],
                                     .reference_log_prob = sampled ? reference[t] : log_probs[t],
                                     .advantage = lesson->advantages[i]};
            gw_policy_loss loss = gw_policy_token_loss(&step->loss, &token);
            gradients[t] = (float)(weight * loss.gradient);
            totals->kl += loss.kl;
        }
    }
    totals->tokens += lesson->token_count;
}

static bool learn(gw_learner *learner, batch *lesson, const gw_grpo_step *step, gw_grpo_totals *totals,
                  gw_error *err) {
    gw_arena *arena = &lesson->arena;
    float *reference = gw_arena_alloc(arena, lesson->token_count, sizeof *reference, err);
    float *log_probs = gw_arena_alloc(arena, lesson->token_count, sizeof *log_probs, err);
    float *gradients = gw_arena_alloc(arena, lesson->token_count, sizeof *gradients, err);
    uint64_t dropout_seed = gw_random_next(step->random);
    gw_lm_spread_batch all = gw_learner_batch(learner, lesson->examples, lesson->count);
    if (arena->failed || !gw_lm_spread_score(&all, GW_LM_REFERENCE, reference, NULL, err) ||
        !gw_lm_spread_forward(&all, dropout_seed, log_probs, err)) {
        return false;
    }
    token_gradients(gradients, lesson, step, log_probs, reference, totals);
    return gw_lm_spread_backward(&all, gradients, err) &&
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

    size_t most = (size_t)step->count * step->group_size;
    batch lesson = {0};
    lesson.examples = gw_arena_alloc(&lesson.arena, most, sizeof *lesson.examples, err);
    lesson.sampled = gw_arena_alloc(&lesson.arena, most, sizeof *lesson.sampled, err);
    lesson.advantages = gw_arena_alloc(&lesson.arena, most, sizeof *lesson.advantages, err);
    bool ok = !lesson.arena.failed;
    for (int g = 0; ok && g < step->count; g++) {
        ok = add_group(&lesson, learner->speaker, step, step->first + g, replies + g * step->group_size,
                       totals, err);
    }
    ok = ok && (lesson.count == 0 || learn(learner, &lesson, step, totals, err));
    gw_arena_free(&lesson.arena);
    return ok;
}
