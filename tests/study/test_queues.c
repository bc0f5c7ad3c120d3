// The queue meter, on a fixed plan whose cycle and greens are known.
#include "control/registry.h"
#include "signal/star.h"
#include "study/queues.h"
#include "support/support.h"

// Under llmlight, `fixed` needs two decisions for its 30 s of green. So each of four phases has 60 s, of
// which 5 are clearance.
static json_t *measure(double demand_scale, gw_metrics *metrics) {
    gw_error err;
    gw_site site = named_site("grid:1x1", "llmlight");
    gw_episode_def def = {.traffic = gw_default_traffic_def(), .track_delays = true};
    def.traffic.variation.demand_scale = demand_scale;
    gw_episode *episode = gw_episode_create(site.scenario, site.layout, &def, &err);
    gw_controller *fixed = gw_controller_create("fixed", &(gw_controller_def){.layout = site.layout}, &err);
    gw_queue_meter *meter = gw_queue_meter_create(site.layout, 1800, &err);
    gw_episode_listener listener = {.watch = gw_queue_meter_watch, .watcher = meter};
    CHECK_OK(episode && fixed && meter && gw_episode_run(episode, fixed, &listener, &err) &&
                 gw_episode_metrics(episode, metrics, &err),
             err);
    json_t *figures = gw_queue_meter_json(meter);
    gw_queue_meter_destroy(meter);
    gw_controller_destroy(fixed);
    gw_episode_destroy(episode);
    gw_site_free(&site);
    return figures;
}

static double number(const json_t *object, const char *key) {
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static const json_t *lanes_of(const json_t *figures) {
    return json_object_get(json_array_get(json_object_get(figures, "areas"), 0), "lanes");
}

static void it_finds_the_plan_and_the_simulated_delay(void **state) {
    (void)state;
    gw_metrics metrics;
    json_t *figures = measure(0.5, &metrics), *lane;
    assert_int_equal(json_array_size(lanes_of(figures)), 12);
    assert_true(json_is_false(json_object_get(figures, "saturation_measured")));
    double mm1_s = 0, vehicles = number(figures, "vehicles");
    size_t i;
    json_array_foreach(lanes_of(figures), i, lane) {
        bool always_green = i % 3 == 2;
        // The hour ends in the first phase's sixteenth green.
        CHECK_CLOSE(number(lane, "cycle_s"), always_green ? 3600 : 240, 15);
        CHECK_CLOSE(number(lane, "green_s"), always_green ? 3600 : 55, 3.5);
        double lambda = number(lane, "arrival_vph") / 3600, mu = number(lane, "service_vph") / 3600;
        CHECK_CLOSE(mu, always_green ? 0.5 : 0.5 * 55 / 240, 1e-3);
        mm1_s += number(lane, "vehicles") / vehicles * lambda / (mu * (mu - lambda));
    }
    CHECK_CLOSE(number(figures, "mm1_wait_s"), mm1_s, 1e-9);
    assert_true(vehicles >= metrics.vehicles.finished && vehicles <= metrics.vehicles.entered);
    double delay_s = number(figures, "simulated_delay_s");
    CHECK_CLOSE(delay_s * vehicles / metrics.vehicles.due, metrics.delay_s, 0.02 * metrics.delay_s);
    CHECK_CLOSE(number(figures, "webster_delay_s"), delay_s, 0.25 * delay_s);
    json_decref(figures);
}

static void over_capacity_the_formulas_are_undefined(void **state) {
    (void)state;
    gw_metrics metrics;
    json_t *figures = measure(3, &metrics), *lane;
    assert_true(json_is_true(json_object_get(figures, "saturation_measured")));
    double undefined = 0, below = 0, below_s = 0;
    size_t i;
    json_array_foreach(lanes_of(figures), i, lane) {
        bool over = number(lane, "arrival_vph") >= number(lane, "service_vph");
        assert_int_equal(json_is_null(json_object_get(lane, "mm1_wait_s")), over);
        assert_int_equal(json_is_null(json_object_get(lane, "webster_delay_s")), over);
        undefined += over * number(lane, "vehicles") / number(figures, "vehicles");
        if (over) continue;
        below += number(lane, "vehicles");
        below_s += number(lane, "vehicles") * number(lane, "webster_delay_s");
    }
    CHECK_CLOSE(number(json_object_get(figures, "below_capacity"), "webster_delay_s"), below_s / below, 1e-9);
    assert_true(undefined > 0.3 && json_is_null(json_object_get(figures, "mm1_wait_s")));
    CHECK_CLOSE(
        json_number_value(json_array_get(json_object_get(figures, "webster_shares"), GW_DELAY_BINS - 1)),
        undefined, 1e-9);
    json_decref(figures);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_finds_the_plan_and_the_simulated_delay),
                                       cmocka_unit_test(over_capacity_the_formulas_are_undefined)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
