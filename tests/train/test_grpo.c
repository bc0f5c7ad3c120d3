// Warm start and GRPO on a task whose answer is known: the best phase is the one with traffic arriving,
// though the teacher prefers the one with the longer queue.
#include "support/support.h"

#include "train/grpo.h"
#include "train/warm_start.h"

enum { CASES = 2, PHASES = 2, BATCH = 8 };

static gw_phase phases[PHASES] = {{.name = "ETWT"}, {.name = "NTST"}};
static const gw_signal cross = {.name = "cross", .phase_count = PHASES, .phases = phases};
static gw_phase_facts facts[CASES][PHASES] = {{{.queued = 3}, {.queued = 1, .arriving = 9}},
                                              {{.queued = 1, .arriving = 9}, {.queued = 3}}};
static gw_situation situations[CASES] = {{&cross, 0, facts[0]}, {&cross, 1, facts[1]}};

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

static void check_choices(gw_learner *learner, int first, int second) {
    gw_error err;
    const gw_reply *replies =
        gw_speaker_ask(learner->speaker, &(gw_questions){situations, CASES, .answers_each = 1}, &err);
    CHECK_OK(replies, err);
    for (int i = 0; i < CASES; i++) {
        if (replies[i].faithfulness != GW_FAITHFUL || replies[i].phase != (i ? second : first)) {
            FAIL("case %d: %s", i, replies[i].text);
        }
    }
}

static void warm_up(gw_learner *learner, gw_random *random) {
    enum { STEPS = 600 };
    gw_learner_def def = gw_default_learner_def();
    def.layers = def.heads = 2;
    def.width = def.mlp_width = 64;
    gw_learner_source source = {
        .samples = situations, .sample_count = CASES, .speaker = gw_default_speaker_def(), .threads = 1};
    gw_error err;
    CHECK_OK(gw_learner_open(learner, &def, &source, &err), err);
    gw_situation batch[BATCH];
    for (int i = 0; i < BATCH; i++) batch[i] = situations[i % CASES];
    for (int i = 1; i <= STEPS; i++) {
        gw_warm_step step = {batch, BATCH, .softness = 2, gw_learning_rate(3e-3, (double)i / STEPS), random};
        double loss;
        CHECK_OK(gw_warm_start_step(learner, &step, &loss, &err), err);
    }
    check_choices(learner, 0, 1);
    CHECK_OK(gw_lm_snapshot(gw_speaker_model(learner->speaker), &err), err);
    gw_lm_optimizer_reset(learner->optimizer);
}

static gw_grpo_totals run_grpo(gw_learner *learner, int steps, int proposals, double best_score,
                               gw_random *random) {
    gw_cases cases = {CASES, situations,
                      .scores = (double *[]){(double[]){0, best_score}, (double[]){best_score, 0}}};
    gw_grpo_step step = {.cases = &cases,
                         .count = CASES,
                         .group_size = 16,
                         .temperature = 1,
                         .demand_faithful = true,
                         .loss = {0.2, 0.2, 0.02},
                         .proposals = proposals,
                         .teacher_softness = 2,
                         .learning_rate = 3e-4,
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
    warm_up(&learner, &random);
    assert_true(run_grpo(&learner, 100, 0, 1, &random).kl > 0);
    check_choices(&learner, 1, 0);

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
    warm_up(&learner, &random);
    run_grpo(&learner, 300, 0, -1, &random);  // punishes the better phase until it has died out
    assert_int_equal(run_grpo(&learner, 10, 0, 1, &random).taught_groups, 0);
    assert_true(run_grpo(&learner, 300, 4, 1, &random).proposals_taken > 0);
    check_choices(&learner, 1, 0);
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
