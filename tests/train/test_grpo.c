// Warm start and GRPO on a task whose answer is known: the best phase is the one with traffic arriving,
// though the teacher prefers the one with the longer queue.
#include "support/support.h"

#include "train/grpo.h"
#include "train/warm_start.h"

enum { PHASES = 2, BATCH = 8, LONGER_QUEUE = 0, BETTER = 1 };

static gw_phase phases[PHASES] = {{.name = "ETWT"}, {.name = "NTST"}};
static const gw_signal cross = {.name = "cross", .phase_count = PHASES, .phases = phases};
static gw_phase_facts facts[PHASES] = {{.queued = 41, .arriving = 3}, {.queued = 40, .arriving = 90}};
static const gw_situation task = {&cross, LONGER_QUEUE, facts};

static void the_teacher_favours_long_queues_that_it_can_explain(void **state) {
    (void)state;
    enum { DRAWS = 20000 };
    gw_phase three[] = {{.name = "A"}, {.name = "B"}, {.name = "C"}};
    gw_signal signal = {.phase_count = 3, .phases = three};
    // The first phase has a reason in its arrivals. The last has none.
    gw_situation situation = {&signal, 1,
                              (gw_phase_facts[]){{.queued = 4, .arriving = 1}, {.queued = 6}, {.queued = 5}}};
    gw_random random = {2};
    int counts[3] = {0};
    for (int i = 0; i < DRAWS; i++) counts[gw_longest_queue_draw(&situation, 2, &random)]++;
    CHECK_CLOSE((double)counts[1] / counts[0], M_E, 0.1);
    assert_int_equal(counts[2], 0);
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
    gw_token_list prompt = {0}, answer = {0};
    CHECK_OK(gw_speaker_encode_prompt(learner->speaker, &task, &prompt, &err) &&
                 gw_teacher_answer(learner->speaker, &task, BETTER, &answer, &err),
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
    gw_learner_source source = {
        .samples = &task, .sample_count = 1, .speaker = gw_default_speaker_def(), .threads = 1};
    gw_error err;
    CHECK_OK(gw_learner_open(learner, &def, &source, &err), err);
    gw_situation batch[BATCH];
    for (int i = 0; i < BATCH; i++) batch[i] = task;
    for (int i = 1; i <= STEPS; i++) {
        gw_warm_step step = {batch, BATCH, softness, gw_learning_rate(3e-3, (double)i / STEPS), random};
        double loss;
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
    double *scores[BATCH];
    for (int i = 0; i < BATCH; i++) {
        batch[i] = task;
        scores[i] = phase_scores;
    }
    gw_cases cases = {BATCH, batch, .scores = scores};
    gw_grpo_step step = {.cases = &cases,
                         .count = BATCH,
                         .group_size = 8,
                         .temperature = 1,
                         .demand_faithful = true,
                         .loss = {0.2, 0.2, 0.02},
                         .proposals = proposals,
                         .teacher_softness = 2,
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
        cmocka_unit_test(the_teacher_favours_long_queues_that_it_can_explain),
        cmocka_unit_test(grpo_overturns_the_teacher),
        cmocka_unit_test(proposals_revive_a_phase_that_is_no_longer_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
