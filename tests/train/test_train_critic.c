// What `train critic` measures, and what it learns.
#include "base/json.h"
#include "control/critic/critic.h"
#include "episode/episode.h"
#include "signal/star.h"
#include "support/figures.h"
#include "train/critic/fit.h"

static gw_site grid_site(const char *name, double load_vph, double irregular_share) {
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = name;
    def.grid.load_vph = load_vph;
    def.grid.irregular_share = irregular_share;
    gw_protocol protocol = protocol_named("field");
    gw_site site;
    CHECK_OK(gw_site_load(&site, &def, &protocol, &err), err);
    return site;
}

static gw_episode *start_episode(gw_site site, gw_controller *fallback) {
    gw_error err;
    gw_episode_def def = {.traffic = gw_default_traffic_def(), .fallback = fallback, .track_delays = true};
    def.traffic.duration_s = 900;
    gw_episode *episode = gw_episode_create(site.scenario, site.layout, &def, &err);
    CHECK_OK(episode, err);
    return episode;
}

// The heavy load leaves many vehicles waiting to enter.
static void the_signals_delays_add_up_to_the_episodes(void **state) {
    (void)state;
    for (int heavy = 0; heavy < 2; heavy++) {
        gw_error err;
        gw_site site = grid_site("grid:2x2", heavy ? 2500 : 300, 0.5);
        gw_controller fallback = gw_fallback_controller();
        gw_episode *episode = start_episode(site, &fallback);
        double delay_s = 0, waiting[12] = {0}, all_waiting = 0;
        while (!gw_episode_done(episode)) {
            CHECK_OK(gw_episode_advance_phases(episode, (int[]){GW_NONE, GW_NONE, GW_NONE, GW_NONE}, &err),
                     err);
            for (int s = 0; s < 4; s++)
                delay_s += gw_episode_delays_s(episode)[site.layout->signals[s].network_junction];
        }
        gw_metrics metrics = metrics_of(episode);
        CHECK_CLOSE(delay_s / metrics.vehicles.due, metrics.delay_s, 1.5);
        assert_int_equal(site.scenario->network->junction_count, GW_COUNT(waiting));
        gw_traffic_add_waiting(gw_episode_traffic(episode), 1, waiting);
        for (int s = 0; s < 4; s++) all_waiting += waiting[site.layout->signals[s].network_junction];
        assert_int_equal((int)all_waiting, metrics.vehicles.due - metrics.vehicles.entered);
        assert_true(!heavy || all_waiting > 500);
        gw_episode_destroy(episode);
        gw_site_free(&site);
    }
}

static void only_differences_between_phases_are_fitted(void **state) {
    (void)state;
    gw_error err;
    gw_site site = grid_site("grid:1x2", 400, 0);
    gw_random random = {1};
    gw_critic_model model = {.discount_s = 60};
    gw_critic_randomise(&model.weights, &random);
    gw_critic_def def = gw_default_critic_def(&site.layout->protocol);
    gw_world world = {site.scenario, site.layout, .traffic = gw_default_traffic_def()};
    world.traffic.duration_s = 400;
    gw_critic_lesson lesson;
    CHECK_OK(gw_critic_lesson_collect(&lesson, &world, &def, &model, &random, &err), err);
    gw_critic_losses before = {0}, after = {0};
    for (int m = 0; m < lesson.moment_count; m++) {
        gw_critic_measure(&before, &lesson, m, &model.weights, 1);
        for (int s = 0; s < 2; s++) {
            gw_critic_target *target = &gw_critic_lesson_targets(&lesson, m)[s];
            gw_set tried = 0;
            for (int i = 0; i < target->tried_count; i++) {
                tried |= gw_set_of(target->tried[i]);
                target->phase_costs[i] += 3;
            }
            assert_int_equal(gw_set_size(tried), target->tried_count);
        }
        gw_critic_measure(&after, &lesson, m, &model.weights, 1);
    }
    assert_true(before.trials > 3 && before.phase > 0.1);
    CHECK_CLOSE(after.phase, before.phase, 1e-4 * before.phase);
    gw_critic_lesson_free(&lesson);
    gw_site_free(&site);
}

static int moments_when_both_try(const gw_site *site, double partner_m) {
    gw_error err;
    gw_random random = {1};
    gw_critic_model model = {.discount_s = 60};
    gw_critic_randomise(&model.weights, &random);
    gw_critic_def def = gw_default_critic_def(&site->layout->protocol);
    def.partner_m = partner_m;
    gw_world world = {site->scenario, site->layout, .traffic = gw_default_traffic_def()};
    world.traffic.duration_s = 600;
    gw_critic_lesson lesson;
    CHECK_OK(gw_critic_lesson_collect(&lesson, &world, &def, &model, &random, &err), err);
    int both = 0, tries[2] = {0};
    for (int m = 0; m < lesson.moment_count; m++) {
        const gw_critic_target *targets = gw_critic_lesson_targets(&lesson, m);
        both += targets[0].tried_count > 0 && targets[1].tried_count > 0;
        for (int s = 0; s < 2; s++) tries[s] += targets[s].tried_count > 0;
    }
    assert_true(tries[0] > 5 && tries[1] > 5);
    gw_critic_lesson_free(&lesson);
    return both;
}

static void partners_take_turns_to_try_phases(void **state) {
    (void)state;
    gw_site site = named_site("grid:1x2", "resco");
    assert_true(moments_when_both_try(&site, 100) >= 30);  // its blocks are 300 m or more
    assert_int_equal(moments_when_both_try(&site, 1000), 0);
    gw_site_free(&site);
}

static gw_path train(gw_site site, const char *name, const char *config_text) {
    gw_error err;
    gw_path out = scratch_path(name);
    gw_train_def def = gw_default_train_def();
    def.scenarios = (const gw_scenario *const[]){site.scenario};
    def.scenario_count = 1;
    def.protocol = site.layout->protocol;
    def.traffic.duration_s = 900;
    def.out = out.text;
    json_t *config = gw_json_parse(config_text, strlen(config_text), "config", &err);
    def.config = config;
    json_t *summary = config ? gw_train("critic", &def, &err) : NULL;
    CHECK_OK(summary, err);
    json_decref(summary);
    json_decref(config);
    return out;
}

// With traffic on one lane alone, the answer is to hold its green.
static void it_learns_to_serve_the_only_traffic(void **state) {
    (void)state;
    gw_error err;
    gw_site site = named_site("grid:1x1", "llmlight");
    const gw_signal *signal = &site.layout->signals[0];
    const gw_signal_movement *movement = &signal->movements[movement_named(signal, "NL")];
    gw_demand *demand = site.scenario->demand;
    demand->route_roads[0] = signal->approaches[movement->approach].network_road;
    demand->route_roads[1] = movement->network_exit_road;
    demand->flows[0] = (gw_flow){.end_s = INFINITY, .interval_s = 6, .road_count = 2};
    demand->flow_count = 1;
    gw_path model =
        train(site, "one", "{\"critic\": {\"rounds\": 30, \"episodes\": 4, \"redraw_grids\": false}}");

    gw_valuer *critic = gw_valuer_load(model.text, site.layout, &err);
    CHECK_OK(critic, err);
    gw_episode *episode = start_episode(site, NULL);
    int right = phase_named(signal, "NLSL");
    while (!gw_episode_done(episode)) {
        const gw_observation *observation = gw_episode_observation(episode);
        gw_valuer_evaluate(critic, observation);
        const double *values = gw_valuer_values(critic, 0);
        // A wrong phase holds five vehicles for 20 s or so, and the queue that they make slows a few more.
        for (int p = 0; observation->time_s >= 120 && p < signal->phase_count; p++) {
            if (p != right) CHECK_CLOSE(values[right] - values[p], 150, 100);
        }
        CHECK_OK(gw_episode_advance_phases(episode, &right, &err), err);
    }
    gw_episode_destroy(episode);
    gw_valuer_destroy(critic);
    gw_site_free(&site);
}

static double delay_under(gw_site site, gw_controller *controller) {
    gw_error err;
    gw_episode *episode = start_episode(site, NULL);
    CHECK_OK(gw_episode_run(episode, controller, NULL, &err), err);
    gw_metrics metrics = metrics_of(episode);
    assert_int_equal(metrics.safety.violations + metrics.safety.fallbacks, 0);
    gw_episode_destroy(episode);
    return metrics.delay_s;
}

static void one_model_beats_pressure_on_three_four_and_five_legs(void **state) {
    (void)state;
    gw_site grid = named_site("grid:1x1", "field");
    gw_path model =
        train(grid, "any", "{\"critic\": {\"rounds\": 60}, \"grid\": {\"irregular_share\": 0.5}}");
    gw_site_free(&grid);
    // The first two have one lane on each leg, which all its turns share.
    static const star shapes[] = {
        {3, {0, 180, 270}, .interval_s = 23, .phases = {{30, "01 02 10 12"}, {30, "20 21"}}},
        {4,
         {0, 90, 180, 270},
         .interval_s = 41,
         .phases = {{30, "01 02 03 20 21 23"}, {30, "10 12 13 30 31 32"}}},
        {5,
         {0, 72, 144, 216, 288},
         .left_lanes = true,
         .interval_s = 97,
         .phases = {{30, "01 02 03 04"},
                    {30, "10 12 13 14"},
                    {30, "20 21 23 24"},
                    {30, "30 31 32 34"},
                    {30, "40 41 42 43"}}},
    };
    for (size_t i = 0; i < GW_COUNT(shapes); i++) {
        gw_error err;
        gw_site site = star_site(&shapes[i], "field");
        gw_controller pressure = gw_fallback_controller();
        gw_controller *critic = gw_critic_controller_create(
            &(gw_controller_def){.layout = site.layout, .model = model.text}, &err);
        CHECK_OK(critic, err);
        double own_s = delay_under(site, critic), pressure_s = delay_under(site, &pressure);
        if (own_s >= pressure_s)
            FAIL("%d legs: %.1f s against %.1f s", shapes[i].leg_count, own_s, pressure_s);
        gw_controller_destroy(critic);
        gw_site_free(&site);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_signals_delays_add_up_to_the_episodes),
        cmocka_unit_test(partners_take_turns_to_try_phases),
        cmocka_unit_test(only_differences_between_phases_are_fitted),
        cmocka_unit_test(it_learns_to_serve_the_only_traffic),
        cmocka_unit_test(one_model_beats_pressure_on_three_four_and_five_legs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
