// Cases, their scores, and JS-GRPO's simulated values.
#include "support/support.h"

#include "signal/star.h"
#include "train/collector.h"
#include "train/dglight/joint.h"
#include "train/teacher.h"

static void scenarios_take_turns_and_give_equal_parts(void **state) {
    (void)state;
    enum { SCENARIOS = 2, CASES_EACH = 40 };
    star two = {4, {0, 90, 180, 270}, .interval_s = 10, .phases = {{30, "02 20"}, {30, "13 31"}}};
    gw_site sites[SCENARIOS] = {star_site(&two, "field"), named_site("grid:1x1", "field")};
    gw_train_def request = gw_default_train_def();
    request.scenarios = (const gw_scenario *[SCENARIOS]){sites[0].scenario, sites[1].scenario};
    request.scenario_count = SCENARIOS;
    request.traffic.duration_s = 1200;
    gw_error err;
    gw_collector_def def = {
        .variety = {.min_demand_scale = 1, .max_demand_scale = 1}, .jitter_s = 30, .softness = 3};
    gw_collector *collector = gw_collector_create(&request, &def, &err);
    CHECK_OK(collector, err);
    assert_int_equal(gw_collector_most_phases(collector), 8);

    gw_random random = gw_random_stream(1, 0);
    gw_collection collection = {
        .case_count = SCENARIOS * CASES_EACH, .episodes = SCENARIOS, .random = &random};
    gw_cases cases = {0};
    CHECK_OK(gw_collect(collector, &collection, &cases, &err), err);
    int of_two = 0;
    for (int i = 0; i < cases.count; i++) of_two += cases.situations[i].phase_count == 2;
    CHECK_CLOSE(of_two, CASES_EACH, 4);
    CHECK_CLOSE(cases.count - of_two, CASES_EACH, 4);
    gw_cases_free(&cases);
    gw_collector_destroy(collector);
    for (int i = 0; i < SCENARIOS; i++) gw_site_free(&sites[i]);
}

static void varied_cases_keep_each_phase_with_its_score(void **state) {
    (void)state;
    enum { PHASES = 4, GREEN = 2 };
    gw_random random = {5};
    gw_error err;
    gw_set counts = 0, green_places = 0;
    for (int trial = 0; trial < 1000; trial++) {
        gw_phase_facts facts[PHASES] = {0};
        double scores[PHASES];
        for (int p = 0; p < PHASES; p++) scores[p] = facts[p].at[GW_WAIT_S] = p;
        gw_situation situation = {PHASES, GREEN, .phases = facts};
        gw_cases cases = {1, &situation, .scores = &(double *){scores}};
        CHECK_OK(gw_cases_vary(&cases, 0.5, &random, &err), err);
        gw_set shown = 0;
        for (int p = 0; p < situation.phase_count; p++) {
            int source = situation.phases[p].at[GW_WAIT_S];
            assert_true(cases.scores[0][p] == source);
            assert_int_equal(source == GREEN, p == situation.green_phase);
            shown |= gw_set_of(source);
        }
        assert_int_equal(gw_set_size(shown), situation.phase_count < PHASES ? situation.phase_count : PHASES);
        counts |= gw_set_of(situation.phase_count);
        green_places |= gw_set_of(situation.green_phase);
        gw_arena_free(&cases.arena);
    }
    assert_int_equal(gw_set_size(counts), GW_MOST_TAUGHT_PHASES - 1);
    assert_true(gw_set_size(green_places) > 12);
}

static void a_phase_that_the_guard_would_overrule_scores_nothing(void **state) {
    (void)state;
    double scores[3];
    gw_scores_from_values(scores, (double[]){-1, -5, -3}, 3, gw_set_of(1) | gw_set_of(2), 2);
    assert_true(scores[0] == 0 && scores[1] == 0 && scores[2] == 1);
}

// With one signal and one interval, a phase's value is just minus the queue that choosing it leaves.
static void joint_actions_value_a_phase_by_what_follows_it(void **state) {
    (void)state;
    gw_site site = named_site("grid:1x1", "llmlight");
    gw_error err;
    gw_episode_def def = gw_default_episode_def();
    gw_joint_def joint_def = gw_default_joint_def();
    joint_def.horizon = 1;
    joint_def.actions = 64;
    gw_episode *episode = gw_episode_create(site.scenario, site.layout, &def, &err);
    gw_episode *copy = gw_episode_create(site.scenario, site.layout, &def, &err);
    gw_joint *joint = gw_joint_create(&joint_def, site.scenario, site.layout, &def, &err);
    CHECK_OK(episode && copy && joint, err);
    for (int i = 0; i < 14; i++) CHECK_OK(gw_episode_advance_phases(episode, &(int){i % 4}, &err), err);

    gw_driver even = {.softness = 1000, .random = &(gw_random){1}};
    CHECK_OK(gw_joint_evaluate(joint, episode, &even, &err), err);
    double values[4], shares[4], worst = 0;
    gw_joint_values(values, joint, 0);
    gw_arena arena = {0};
    gw_situation situation;
    CHECK_OK(gw_situation_read(&situation, gw_episode_observation(episode), 0, &arena, &err), err);
    gw_teacher_shares(shares, &(gw_teacher){GW_TEACHER_QUEUE, even.softness}, &situation, NULL);
    for (int p = 0; p < 4; p++) {
        if (shares[p] == 0) continue;
        CHECK_OK(gw_episode_copy(copy, episode, &err) && gw_episode_advance_phases(copy, &p, &err), err);
        int queue = gw_queue_on(gw_episode_observation(copy)->signals, gw_set_below(site.layout->lane_count));
        CHECK_CLOSE(values[p], -queue, 1e-9);
        worst = fmin(worst, values[p]);
    }
    for (int p = 0; p < 4; p++) assert_true(shares[p] > 0 || values[p] == worst);
    assert_true(values[gw_best_phase(values, gw_set_below(4))] > worst);
    gw_arena_free(&arena);
    gw_joint_destroy(joint);
    gw_episode_destroy(copy);
    gw_episode_destroy(episode);
    gw_site_free(&site);
}

// In a row of three, the end's queue counts in full for itself and by half for the middle's neighbours.
static void the_joint_reward_mixes_own_neighbours_and_network(void **state) {
    (void)state;
    gw_site site = named_site("grid:1x3", "llmlight");
    gw_error err;
    gw_observation *observation = gw_observation_create(site.layout, &err);
    CHECK_OK(observation, err);
    observation->lanes[0] = (gw_lane_observation){.queue = 12, .exit_mean_queue = 18};
    gw_joint_def def = gw_default_joint_def();
    CHECK_CLOSE(gw_joint_reward(&def, observation), -(0.6 * 12 + 0.3 * 6 + 3 * 0.1 * 4) / 3, 1e-12);
    def.cost = GW_JOINT_PRESSURE;
    CHECK_CLOSE(gw_joint_reward(&def, observation), -(0.6 * 6 + 0.3 * 3 + 3 * 0.1 * 2) / 3, 1e-12);
    gw_observation_destroy(observation);
    gw_site_free(&site);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenarios_take_turns_and_give_equal_parts),
        cmocka_unit_test(varied_cases_keep_each_phase_with_its_score),
        cmocka_unit_test(a_phase_that_the_guard_would_overrule_scores_nothing),
        cmocka_unit_test(joint_actions_value_a_phase_by_what_follows_it),
        cmocka_unit_test(the_joint_reward_mixes_own_neighbours_and_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
