#include "report/summary.h"
#include "signal/star.h"
#include "support/support.h"
#include "traffic/builtin/simulator.h"

enum { CONTROLLERS = 3, SEEDS = 3 };

static gw_study *run_study(void) {
    static const char *const controllers[CONTROLLERS] = {"plan", "random", "advanced-maxpressure"};
    static gw_scenario_def scenario;
    gw_error err;
    scenario = gw_default_scenario_def();
    scenario.name = "grid:1x1";
    gw_study_def def = {.scenarios = &scenario,
                        .scenario_count = 1,
                        .controllers = controllers,
                        .controller_count = CONTROLLERS,
                        .seed_count = SEEDS,
                        .protocol = protocol_named("field"),
                        .traffic = gw_default_traffic_def(),
                        .threads = 1};
    def.traffic.duration_s = 600;
    gw_study *study = gw_study_create(&def, &err);
    CHECK_OK(study && gw_study_run(study, NULL, &err), err);
    return study;
}

static void unpaired_runs_are_refused(void **state) {
    (void)state;
    gw_error err;
    gw_study *study = run_study();
    study->runs[SEEDS + 2].traffic_fingerprint = study->runs[SEEDS + 1].traffic_fingerprint;
    CHECK_FAILS(gw_comparison_create(study, 0, &err), err,
                "plan and random met different traffic with seed 2");
    gw_study_destroy(study);
}

// Makes the last two controllers pass for language models.
static void add_answers(gw_study *study) {
    for (int i = SEEDS; i < study->run_count; i++) {
        study->runs[i].uses_language = true;
        study->runs[i].metrics.language =
            (gw_language_counts){.decisions = 100, .valid = 100, .faithful = i * i};
    }
}

static const json_t *faithful_in(const json_t *summary, int controller, const char *part) {
    const json_t *result = json_array_get(json_object_get(summary, "results"), controller);
    return json_object_get(json_object_get(json_object_get(result, part), "language"), "faithful");
}

static void answers_are_tested_only_between_language_models(void **state) {
    (void)state;
    gw_error err;
    gw_study *study = run_study();
    add_answers(study);
    for (int baseline = 0; baseline < 2; baseline++) {
        gw_comparison *comparison = gw_comparison_create(study, baseline, &err);
        json_t *summary = comparison ? gw_comparison_json(comparison, &err) : NULL;
        CHECK_OK(summary, err);
        assert_null(faithful_in(summary, 0, "intervals"));
        assert_null(faithful_in(summary, 0, "differences"));
        assert_non_null(faithful_in(summary, 2, "intervals"));
        const json_t *test = faithful_in(summary, 2, "differences");
        assert_int_equal(test != NULL, baseline == 1);
        if (test) {
            CHECK_CLOSE(json_real_value(json_object_get(test, "mean")), 33, 1e-12);
            assert_true(json_equal(json_object_get(test, "p"), json_object_get(test, "holm_p")));
        }
        json_decref(summary);
        gw_comparison_destroy(comparison);
    }
    gw_study_destroy(study);
}

static void a_narrow_interval_shows_its_width_within_110_columns(void **state) {
    (void)state;
    gw_error err;
    gw_study *study = run_study();
    add_answers(study);
    for (int i = 0; i < study->run_count; i++) {
        int controller = study->runs[i].controller;
        study->runs[i].metrics.trip_time_s = 500 - controller * (100 + 0.0005 * (i % SEEDS - 1));
    }
    gw_comparison *comparison = gw_comparison_create(study, 0, &err);
    CHECK_OK(comparison, err);
    gw_text text = {0};
    gw_comparison_text(&text, comparison);
    assert_non_null(strstr(text.bytes, "500.00    n/a"));
    assert_non_null(strstr(text.bytes, "400.00  0.001"));
    assert_non_null(strstr(text.bytes, "-100.001 to -99.999  -20.0%  <0.0001  <0.0001"));
    for (const char *line = text.bytes; *line; line += strcspn(line, "\n") + 1)
        assert_int_in_range(strcspn(line, "\n"), 0, 110);
    gw_text_free(&text);
    gw_comparison_destroy(comparison);
    gw_study_destroy(study);
}

// What was drawn for each vehicle before a controller could matter is still the same when the run ends.
static void a_controller_cannot_change_what_a_seed_draws(void **state) {
    (void)state;
    gw_error err;
    gw_site site = named_site("grid:1x2", "field");
    gw_episode_def def = gw_default_episode_def();
    def.traffic = (gw_traffic_def){.seed = 7, .duration_s = 900, .variation = {30, 1.5}};
    gw_simulator *untouched = gw_simulator_create(site.scenario, &def.traffic, 0, &err);
    CHECK_OK(untouched, err);
    static const char *const names[] = {"random", "maxpressure"};
    for (size_t i = 0; i < GW_COUNT(names); i++) {
        gw_controller_def controller_def = {.layout = site.layout, .seed = 7, .threads = 1};
        gw_controller *controller = gw_controller_create(names[i], &controller_def, &err);
        gw_episode *episode = gw_episode_create(site.scenario, site.layout, &def, &err);
        CHECK_OK(controller && episode && gw_episode_run(episode, controller, NULL, &err), err);
        const gw_simulator *met = (const gw_simulator *)gw_episode_traffic(episode);
        assert_int_equal(met->now.counts.due, untouched->trip_count);
        assert_memory_equal(met->trips, untouched->trips, met->trip_count * sizeof *met->trips);
        assert_memory_equal(met->departures, untouched->departures,
                            met->trip_count * sizeof *met->departures);
        gw_episode_destroy(episode);
        gw_controller_destroy(controller);
    }
    gw_simulator_destroy(untouched);
    gw_site_free(&site);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpaired_runs_are_refused),
        cmocka_unit_test(answers_are_tested_only_between_language_models),
        cmocka_unit_test(a_narrow_interval_shows_its_width_within_110_columns),
        cmocka_unit_test(a_controller_cannot_change_what_a_seed_draws),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
