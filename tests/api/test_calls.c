// The commands, through the public headers alone.
#include <greenwise/greenwise.h>

#include "support/support.h"

static gw_options *short_run(void) {
    gw_options *options = gw_options_create();
    gw_options_set(options, "scenario", "grid:1x1");
    gw_options_set(options, "duration", "300");
    gw_options_set(options, "out", NULL);
    return options;
}

static bool answer_wrongly(void *calls, gw_scene *scene) {
    assert_int_equal(gw_scene_is_first(scene), (*(int *)calls)++ == 0);
    assert_true(isnan(gw_scene_lane(scene, 0, 12, GW_LANE_QUEUE)) &&
                isnan(gw_scene_signal(scene, -1, GW_SIGNAL_PHASE)));
    assert_true(gw_scene_choose(scene, 0, 1, "This is withdrawn."));
    assert_false(gw_scene_choose(scene, 1, 0, NULL) || gw_scene_choose(scene, 0, 8, NULL) ||
                 gw_scene_score(scene, 0, (double[]){1, 2}, 2, NULL));
    return true;
}

static void wrong_answers_go_to_the_fallback(void **state) {
    (void)state;
    gw_options *options = short_run();
    int calls = 0;
    gw_options_set(options, "controller", "advanced-maxpressure");
    gw_options_add_controller(options, "wrong", answer_wrongly, &calls);
    gw_error err;
    gw_results *results = gw_command_compare(options, &err);
    CHECK_OK(results, err);
    CHECK_CLOSE(gw_results_number(results, "results.1.delay_s"),
                gw_results_number(results, "results.0.delay_s"), 0);
    CHECK_CLOSE(gw_results_number(results, "results.1.safety.fallbacks"), calls, 0);
    const char *absent[] = {
        "", "results", "results.2.delay_s", "results.x.delay_s", "results..delay_s", "version.0"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        assert_true(isnan(gw_results_number(results, absent[i])));
    assert_true(calls > 0 && strstr(gw_results_tables(results), "wrong") && *gw_results_json(results) == '{');
    gw_results_destroy(results);
    gw_options_destroy(options);
}

static bool read_both_ways(void *queued, gw_scene *scene) {
    enum { FIGURES = GW_LANE_GREEN + 1, WIDTH = 13 };
    double figures[FIGURES][WIDTH];
    assert_false(gw_scene_read_lanes(scene, 1, *figures, FIGURES, WIDTH) ||
                 gw_scene_read_lanes(scene, 0, *figures, FIGURES + 1, WIDTH) ||
                 gw_scene_read_lanes(scene, 0, *figures, FIGURES, 11));
    memset(figures, 0xff, sizeof figures);
    assert_true(gw_scene_read_lanes(scene, 0, *figures, GW_LANE_QUEUE, WIDTH));
    assert_true(isnan(figures[GW_LANE_QUEUE][0]));
    assert_true(gw_scene_read_lanes(scene, 0, *figures, FIGURES, WIDTH));
    for (int f = 0; f < FIGURES; f++)
        for (int l = 0; l < WIDTH; l++)
            CHECK_CLOSE(figures[f][l], l < 12 ? gw_scene_lane(scene, 0, l, f) : 0, 0);
    for (int l = 0; l < WIDTH; l++) *(double *)queued += figures[GW_LANE_QUEUE][l];
    return true;
}

static void lanes_read_at_once_are_those_read_singly(void **state) {
    (void)state;
    gw_options *options = short_run();
    double queued = 0;
    gw_options_add_controller(options, "reader", read_both_ways, &queued);
    gw_error err;
    gw_results *results = gw_command_run(options, &err);
    CHECK_OK(results, err);
    assert_true(queued > 0);
    gw_results_destroy(results);
    gw_options_destroy(options);
}

static bool refuse(void *context, const gw_progress_update *update) {
    (void)context;
    (void)update;
    return false;
}

static void a_watcher_cancels(void **state) {
    (void)state;
    gw_options *options = short_run();
    gw_options_watch(options, refuse, NULL);
    gw_path out = scratch_path("model");
    gw_options_set(options, "out", out.text);
    gw_error err;
    CHECK_FAILS(gw_command_train("critic", options, &err), err, "cancelled");
    assert_int_equal(err.status, GW_CANCELLED);
    gw_options_destroy(options);
}

static void the_first_mistake_is_kept(void **state) {
    (void)state;
    gw_error err;
    CHECK_FAILS(gw_command_run(NULL, &err), err, "memory");
    gw_options *options = short_run();
    CHECK_FAILS(gw_describe(options, &err), err, "describe has no option \"duration\"");
    gw_options_set(options, "controler", "fixed");
    gw_options_set(options, "resume", "yes");
    CHECK_FAILS(gw_command_run(options, &err), err, "controller");
    gw_options_destroy(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_answers_go_to_the_fallback),
        cmocka_unit_test(lanes_read_at_once_are_those_read_singly),
        cmocka_unit_test(a_watcher_cancels),
        cmocka_unit_test(the_first_mistake_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
