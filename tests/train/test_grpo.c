// Warm start and GRPO on a task whose answer is known: the best phase is the one with traffic arriving,
// though the teacher prefers the one with the longer queue.
#include "support/support.h"

#include <limits.h>

#include "train/grpo.h"
#include "train/warm_start.h"

enum { PHASES = 2, BATCH = 8, LONGER_QUEUE = 0, BETTER = 1 };

static gw_phase_facts facts[PHASES] = {{{[GW_QUEUED] = 11, [GW_IN_10_S] = 3}, true},
                                       {{[GW_QUEUED] = 10, [GW_IN_10_S] = 20}, true}};
static const gw_situation task = {PHASES, LONGER_QUEUE, GW_IN_10_S, INT_MAX, facts};

static void teachers_choose_only_what_they_can_explain(void **state) {
    (void)state;
    // The first phase has a reason in its arrivals. The last has none.
    gw_phase_facts three[] = {
        {{[GW_QUEUED] = 4, [GW_IN_10_S] = 1}, true}, {{[GW_QUEUED] = 6}, true}, {{[GW_QUEUED] = 3}, true}};
    gw_situation situation = {3, 1, GW_IN_10_S, INT_MAX, three};
    double shares[3];
    gw_teacher_shares(shares, &(gw_teacher){GW_TEACHER_QUEUE, 2}, &situation, NULL);
    CHECK_CLOSE(shares[1] / shares[0], M_E, 1e-12);
    assert_true(shares[2] == 0);
    gw_teacher_shares(shares, &(gw_teacher){GW_TEACHER_CRITIC, 2}, &situation, (double[]){0.3, 0.1, 1});
    CHECK_CLOSE(shares[0], 0.75, 1e-12);
    assert_true(shares[2] == 0);
}

// A batch of the task, in arrays of the caller's.
static gw_cases repeat_task(gw_situation *batch, double **scores, double *phase_scores) {
    for (int i = 0; i < BATCH; i++) {
        batch[i] = task;
        scores[i] = phase_scores;
    }
    return (gw_cases){BATCH, batch, .scores = scores};
}

// Whether the likeliest answer is faithful, and chooses this phase.
static bool chooses(gw_learner *learner, int phase) {
    gw_error err;
    const gw_reply *reply =
        gw_speaker_ask(learner->speaker, &(gw_questions){&task, 1, .answers_each = 1}, &err);
    CHECK_OK(reply, err);
    return reply->phase == phase && reply->faithfulness == GW_FAITHFUL;
}

// Of the teacher's answer for the better phase.
static double better_log_prob(gw_learner *learner) {
    gw_error err;
    gw_claim claim = gw_teacher_claim(&task, BETTER);
    gw_token_list prompt = {0}, answer = {0};
    CHECK_OK(gw_speaker_encode_prompt(learner->speaker, &task, &prompt, &err) &&
                 gw_teacher_answer(learner->speaker, &task, &claim, &answer, &err),
             err);
    float log_probs[64];
    assert_true(answer.count <= (int)GW_COUNT(log_probs));
    gw_lm_example example = {prompt.ids, prompt.count, answer.ids, answer.count};
    CHECK_OK(gw_lm_score(learner->pass, GW_LM_CURRENT, &example, 1, log_probs, &err), err);
    double sum = 0;
    for (int t = 0; t < answer.count; t++) sum += log_probs[t];
    gw_token_list_free(&prompt);
    gw_token_list_free(&answer);
    return sum;
}

static void warm_up(gw_learner *learner, double softness, gw_random *random) {
    enum { STEPS = 1000 };
    gw_learner_def def = gw_default_learner_def();
    def.layers = def.heads = 2;
    def.width = def.mlp_width = 64;
    def.muon_rate = 0;  // one repeated prompt gives it a single direction to move in
    gw_learner_source source = {.speaker = gw_default_speaker_def(), .threads = 1};
    gw_error err;
    CHECK_OK(gw_learner_open(learner, &def, &source, &err), err);
    gw_situation batch[BATCH];
    gw_cases cases = repeat_task(batch, (double *[BATCH]){0}, NULL);
    gw_warm_step step = {&cases, 0, BATCH, {GW_TEACHER_QUEUE, softness}, 2, 4, .random = random};
    for (int i = 1; i <= STEPS; i++) {
        step.learning_rate = gw_learning_rate(3e-3, (double)i / STEPS);
        gw_warm_loss loss;
        CHECK_OK(gw_warm_start_step(learner, &step, &loss, &err), err);
    }
    assert_true(chooses(learner, LONGER_QUEUE));
    CHECK_OK(gw_lm_snapshot(gw_speaker_model(learner->speaker), &err), err);
    gw_lm_optimizer_reset(learner->optimizer);
}

static gw_grpo_totals run_grpo(gw_learner *learner, int steps, int proposals, double best_score,
                               gw_random *random) {
    double phase_scores[PHASES] = {[BETTER] = best_score};
    gw_situation batch[BATCH];
    gw_cases cases = repeat_task(batch, (double *[BATCH]){0}, phase_scores);
    gw_grpo_step step = {.cases = &cases,
                         .count = BATCH,
                         .group_size = 8,
                         .temperature = 1,
                         .demand_faithful = true,
                         .loss = {0.2, 0.2, 0.02},
                         .proposals = proposals,
                         .teacher = {GW_TEACHER_QUEUE, 2},
                         .learning_rate = 1e-4,
                         .random = random};
    gw_error err;
    gw_grpo_totals totals = {0};
    for (int i = 0; i < steps; i++) CHECK_OK(gw_grpo_train(learner, &step, &totals, &err), err);
    return totals;
}

static void grpo_overturns_the_teacher(void **state) {
    (void)state;
    gw_learner learner;
    gw_random random = {3};
    warm_up(&learner, 2, &random);
    for (int i = 0; i < 300 && !chooses(&learner, BETTER); i++) run_grpo(&learner, 1, 0, 1, &random);
    assert_true(chooses(&learner, BETTER));

    // Where every answer scores alike, no step is taken.
    int64_t steps = gw_lm_optimizer_step_count(learner.optimizer);
    assert_int_equal(run_grpo(&learner, 1, 4, 0, &random).taught_groups, 0);
    assert_int_equal(gw_lm_optimizer_step_count(learner.optimizer), steps);
    gw_learner_close(&learner);
}

static void proposals_revive_a_phase_that_is_no_longer_sampled(void **state) {
    (void)state;
    gw_learner learner;
    gw_random random = {4};
    warm_up(&learner, 0.01, &random);  // so hard a teacher never shows the better phase
    double before = better_log_prob(&learner);
    assert_int_equal(run_grpo(&learner, 10, 0, 1, &random).taught_groups, 0);
    assert_true(run_grpo(&learner, 20, 4, 1, &random).proposals_taken > 0);
    assert_true(better_log_prob(&learner) > before + log(100));
    gw_learner_close(&learner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teachers_choose_only_what_they_can_explain),
        cmocka_unit_test(grpo_overturns_the_teacher),
        cmocka_unit_test(proposals_revive_a_phase_that_is_no_longer_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
