// greenwise/env.h from C. tests/python tries the observations, rewards and seeds.
#include <greenwise/greenwise.h>
#include <string.h>

#include "api/env/parts.h"
#include "support/support.h"

enum { EPISODES = 3, AGENTS = 2, FEATURES = 176, PHASES = 8, LANES = 12 };

static gw_env *create(const gw_env_def *def, const char *scenario, gw_error *err) {
    gw_options *options = gw_options_create();
    gw_options_set(options, "scenario", scenario);
    gw_options_set(options, "duration", "200");
    gw_options_set(options, "threads", "2");
    gw_options_set(options, "seed", "5");
    gw_env *env = gw_env_create(options, def, err);
    gw_options_destroy(options);
    return env;
}

static void a_batch_steps_into_the_buffers_that_it_is_given(void **state) {
    (void)state;
    gw_error err;
    gw_env_def def = gw_default_env_def();
    def.episode_count = EPISODES;
    def.signals = (const char *[]){"intersection_3_1", "intersection_1_1"};
    def.signal_count = AGENTS;
    def.others = "actuated";
    def.rewards = (gw_env_reward[]){{"delay", 1}, {"diff-waiting-time", 0.5}};
    def.reward_count = 2;
    def.autoreset = true;
    gw_env *env = create(&def, "grid:1x3", &err);
    CHECK_OK(env, err);
    gw_env_shape shape = gw_env_get_shape(env), expected = {EPISODES, AGENTS, FEATURES, LANES, PHASES};
    assert_memory_equal(&shape, &expected, sizeof shape);

    float observations[EPISODES][AGENTS][FEATURES];
    double rewards[EPISODES][AGENTS], times_s[EPISODES];
    bool ended[EPISODES];
    gw_env_buffers buffers = {
        .observations = **observations, .rewards = *rewards, .times_s = times_s, .ended = ended};
    const int64_t actions[EPISODES * AGENTS] = {0, 1, 2, 3, 4, GW_ENV_SAME_ACTION};
    CHECK_FAILS(gw_env_step(env, actions, &buffers, &err), err, "reset it first");
    assert_true(gw_env_reset(env, NULL, NULL, &buffers, &err));
    for (int step = 1; step <= 40; step++) {
        assert_true(gw_env_step(env, actions, &buffers, &err));
        assert_true(times_s[2] == 5 * step && ended[2] == (step == 40));
    }
    assert_true(rewards[2][1] < 0 && observations[2][1][4] == 1);
    assert_non_null(strstr(gw_env_metrics(env, 2, &err), "{\"seed\": 7, "));
    double lanes[EPISODES * AGENTS * LANES * (GW_LANE_GREEN + 1)];
    gw_env_vehicle vehicles[2];
    assert_true(gw_env_read_lanes(env, true, lanes, GW_LANE_GREEN + 1, &err));
    assert_true(gw_env_read_vehicles(env, 0, vehicles, 2, &err) > 2 && vehicles[1].trip_s > 0);

    assert_true(gw_env_reset(env, NULL, (bool[]){false, true, false}, &buffers, &err));
    assert_true(gw_env_step(env, actions, &buffers, &err));
    assert_true(times_s[0] == 0 && times_s[1] == 5 && rewards[0][0] == 0);
    gw_env_destroy(env);
}

static void a_failure_leaves_nothing_behind(void **state) {
    (void)state;
    gw_error err;
    gw_env_def def = gw_default_env_def();
    assert_null(create(&def, "grid:0x0", &err));
    def.signals = (const char *[]){"intersection_1_1"};
    def.signal_count = 1;
    def.others = "fixed:no-such-plan.json";
    CHECK_FAILS(create(&def, "grid:1x2", &err), err, "no-such-plan.json");
}

// Beside an episode in which `others` has every signal. Returns the steps in which the agent's lights differ.
static int compare_lights(gw_env *env, gw_episode *alone, const gw_decision *decisions) {
    gw_error err;
    const gw_layout *layout = env->slots->layout;
    int differing = 0;
    for (int step = 1; step < 200; step++) {
        assert_true(gw_env_step(env, (int64_t[]){step / 20 % PHASES}, &(gw_env_buffers){0}, &err));
        assert_true(gw_episode_advance_unobserved(alone, decisions, step, &err));
        for (int s = 0; s < layout->signal_count; s++) {
            gw_display shown = gw_lights_shown(gw_episode_traffic(env->slots->episode), &layout->signals[s]),
                       planned = gw_lights_shown(gw_episode_traffic(alone), &layout->signals[s]);
            bool same = memcmp(&shown, &planned, sizeof shown) == 0;
            assert_true(same || env->learned[s]);
            differing += !same;
        }
    }
    return differing;
}

#define CYCLE(junction)                                                                                      \
    "{\"junction\": \"" junction "\", \"cycle_s\": 75, \"offset_s\": 20, \"stages\": ["                      \
    "{\"phase\": \"ETWT\", \"split_s\": 30}, {\"phase\": \"ELWL\", \"split_s\": 10}, "                       \
    "{\"phase\": \"NTST\", \"split_s\": 25}, {\"phase\": \"NLSL\", \"split_s\": 10}]}"

static void fault_26_signals_that_are_not_learned_keep_their_plans(void **state) {
    (void)state;
    gw_error err;
    gw_path fixed,
        plan = scratch_file("plan.json", "{\"format\": 1, \"signals\": [" CYCLE(
                                             "intersection_1_1") ", " CYCLE("intersection_2_1") "]}");
    CHECK_OK(gw_path_format(&fixed, &err, "fixed:%s", plan.text), err);
    for (int pretimed = 0; pretimed < 2; pretimed++) {
        gw_env_def def = gw_default_env_def();
        def.signals = (const char *[]){"intersection_2_1"};
        def.signal_count = 1;
        def.others = pretimed ? fixed.text : "plan";
        def.step_s = 1;
        gw_env *env = create(&def, "grid:1x2@0", &err);
        CHECK_OK(env && gw_env_reset(env, NULL, NULL, &(gw_env_buffers){0}, &err), err);
        gw_episode_def all = {.traffic = env->traffic,
                              .follow_plan = !pretimed,
                              .pretimed = pretimed ? env->slots->others : NULL,
                              .pauses_at_start = true};
        gw_episode *alone = gw_episode_create(env->site.scenario, env->site.layout, &all, &err);
        CHECK_OK(alone, err);
        assert_true(compare_lights(env, alone, env->slots->decisions) > 50);
        gw_episode_destroy(alone);
        gw_env_destroy(env);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_steps_into_the_buffers_that_it_is_given),
        cmocka_unit_test(a_failure_leaves_nothing_behind),
        cmocka_unit_test(fault_26_signals_that_are_not_learned_keep_their_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
