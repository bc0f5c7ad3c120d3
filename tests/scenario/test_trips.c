// Flows written out as trips, and their variation.
#include "scenario/trips.h"
#include "support/support.h"

enum { MOST_TRIPS = 4000 };

typedef struct drawn {
    gw_trip trips[MOST_TRIPS];
    int count;
} drawn;

static drawn draw(gw_flow flow, double step_s, double duration_s, gw_variation variation, uint64_t seed) {
    gw_error err;
    gw_demand demand = {.flow_count = 1, .flows = &flow};
    gw_trips_def def = {&demand, step_s, duration_s, variation};
    int capacity;
    CHECK_OK(gw_trips_capacity(&def, &capacity, &err), err);
    assert_true(capacity <= MOST_TRIPS);
    drawn result = {0};
    result.count = gw_trips_draw(result.trips, &def, seed);
    assert_true(result.count <= capacity);
    return result;
}

static const gw_flow ENDLESS = {.start_s = 0, .end_s = INFINITY, .interval_s = 10};

static void a_flow_includes_both_its_ends(void **state) {
    (void)state;
    drawn d =
        draw((gw_flow){.start_s = 5, .end_s = 10, .interval_s = 2.5}, 1, 3600, gw_default_variation(), 0);
    assert_int_equal(d.count, 3);
    assert_int_equal(d.trips[0].due_step, 5);
    assert_int_equal(d.trips[1].due_step, 8);
    assert_int_equal(d.trips[2].due_step, 10);
    assert_int_equal(d.trips[2].serial, 2);
}

static void rounding_neither_loses_nor_delays_a_trip(void **state) {
    (void)state;
    drawn d =
        draw((gw_flow){.start_s = 0, .end_s = 0.3, .interval_s = 0.1}, 0.1, 60, gw_default_variation(), 0);
    assert_int_equal(d.count, 4);
    assert_int_equal(d.trips[3].due_step, 3);
}

static void an_endless_flow_stops_with_the_run(void **state) {
    (void)state;
    assert_int_equal(draw(ENDLESS, 1, 3600, gw_default_variation(), 0).count, 360);
    assert_int_equal(draw(ENDLESS, 1, 0, gw_default_variation(), 0).count, 0);
}

static void jitter_moves_trips_a_little_and_keeps_them_all(void **state) {
    (void)state;
    gw_variation variation = {.jitter_s = 30, .demand_scale = 1};
    drawn a = draw(ENDLESS, 1, 3600, variation, 1), same = draw(ENDLESS, 1, 3600, variation, 1);
    drawn b = draw(ENDLESS, 1, 3600, variation, 2);
    assert_int_equal(a.count, 360);
    assert_memory_equal(a.trips, same.trips, sizeof a.trips);
    assert_memory_not_equal(a.trips, b.trips, sizeof a.trips);
    double moved_s = 0;
    for (int i = 0; i < a.count; i++) {
        assert_int_in_range(a.trips[i].due_step, i ? a.trips[i - 1].due_step : 0, 3599);
        CHECK_CLOSE(a.trips[i].due_step, 10 * a.trips[i].serial, 30);
        moved_s += abs(a.trips[i].due_step - 10 * a.trips[i].serial);
    }
    CHECK_CLOSE(moved_s / a.count, 15, 2);
}

static void scale_thins_and_repeats_trips(void **state) {
    (void)state;
    assert_int_equal(draw(ENDLESS, 1, 10000, (gw_variation){.demand_scale = 0}, 1).count, 0);
    assert_int_equal(draw(ENDLESS, 1, 10000, (gw_variation){.demand_scale = 2}, 1).count, 2000);
    CHECK_CLOSE(draw(ENDLESS, 1, 10000, (gw_variation){.demand_scale = 0.3}, 1).count, 300, 50);
    CHECK_CLOSE(draw(ENDLESS, 1, 10000, (gw_variation){.demand_scale = 1.7}, 1).count, 1700, 50);
}

static void too_many_trips_are_refused_at_once(void **state) {
    (void)state;
    gw_error err;
    gw_demand demand = {.flow_count = 1, .flows = &(gw_flow){.end_s = INFINITY, .interval_s = 0.001}};
    gw_trips_def def = {&demand, 1, 1e8, gw_default_variation()};
    int capacity;
    CHECK_FAILS(gw_trips_capacity(&def, &capacity, &err), err, "over the limit");
    def.duration_s = NAN;
    CHECK_FAILS(gw_trips_capacity(&def, &capacity, &err), err, "the duration must be");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flow_includes_both_its_ends),
        cmocka_unit_test(rounding_neither_loses_nor_delays_a_trip),
        cmocka_unit_test(an_endless_flow_stops_with_the_run),
        cmocka_unit_test(jitter_moves_trips_a_little_and_keeps_them_all),
        cmocka_unit_test(scale_thins_and_repeats_trips),
        cmocka_unit_test(too_many_trips_are_refused_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
