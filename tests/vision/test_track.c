// Drift, tracking and tallies, on made-up ground and detections.
#include "base/random.h"
#include "support/support.h"
#include "vision/count/tally.h"
#include "vision/track/drift.h"

enum { WIDTH = 480, HEIGHT = 320, FACTOR = 2 };

// Smooth noise, so that it can be drawn exactly from any viewpoint.
static double ground_at(gw_xy at, uint64_t seed) {
    double level = 0;
    for (int cell = 5; cell <= 45; cell *= 3) {
        double x = at.x / cell + 1000, y = at.y / cell + 1000;
        for (int corner = 0; corner < 4; corner++) {
            int cx = (int)x + corner % 2, cy = (int)y + corner / 2;
            gw_random random = {seed + (uint64_t)cx * 7919 + (uint64_t)cy * 104729 + cell};
            level += (1 - fabs(x - cx)) * (1 - fabs(y - cy)) * gw_random_uniform(&random) * 70;
        }
    }
    return level;
}

// The top third is a convoy that has moved by `convoy_pixels`.
static void draw_ground(gw_image *image, gw_view view, double convoy_pixels, double exposure, uint64_t seed) {
    gw_error err;
    CHECK_OK(gw_image_shape(image, WIDTH, HEIGHT, GW_RGB, &err), err);
    gw_view to_ground = gw_view_inverse(view);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            gw_xy at = gw_view_point(to_ground, (gw_xy){x + 0.5, y + 0.5});
            if (at.y < HEIGHT / 3.0) at.x -= convoy_pixels;
            memset(gw_pixel(image, x, y), (int)(exposure * ground_at(at, seed)), GW_RGB);
        }
    }
}

static void check_view(gw_drift *drift, const gw_image *image, gw_view truth, double time_s) {
    gw_view view;
    bool found;
    gw_error err;
    CHECK_OK(gw_drift_follow(drift, image, time_s, &view, &found, &err), err);
    assert_true(found);
    gw_xy corners[4];
    gw_bounds_corners(corners, (gw_bounds){.high = {WIDTH, HEIGHT}});
    for (int i = 0; i < 4; i++) {
        gw_xy seen = gw_xy_times(gw_view_point(view, gw_xy_times(corners[i], FACTOR)), 1.0 / FACTOR);
        CHECK_CLOSE(gw_xy_distance(seen, gw_view_point(truth, corners[i])), 0, 0.5);
    }
}

static void drift_is_followed_through_traffic_jolts_and_a_lost_view(void **state) {
    (void)state;
    gw_image image = {0};
    gw_error err;
    draw_ground(&image, GW_SAME_VIEW, 0, 1, 0);
    gw_drift *drift = gw_drift_create(&image, FACTOR, &(gw_detections){0}, &err);
    CHECK_OK(drift, err);
    gw_view truth = GW_SAME_VIEW;
    for (int step = 1; step <= 10; step++) {
        truth = (gw_view){gw_xy_turned(truth.turn, (gw_xy){1.01, 0.015}), {3.3 * step, -7.1 * step}};
        draw_ground(&image, truth, 5 * step, 1 - 0.04 * step, 0);
        check_view(drift, &image, truth, step);
    }
    draw_ground(&image, truth, 0, 1, 12345678);
    bool found;
    CHECK_OK(gw_drift_follow(drift, &image, 11, &(gw_view){0}, &found, &err), err);
    assert_false(found);
    truth.shift.x -= 60;
    draw_ground(&image, truth, 0, 1, 0);
    check_view(drift, &image, truth, 12);
    gw_drift_destroy(drift);
    gw_image_free(&image);
}

// ---- Tracking ----

typedef struct bench {
    gw_count_def def;
    gw_outlines outlines;
    gw_tracker tracker;
    gw_tally tally;
    gw_image frame;
    int bins, binned_flow[16];
} bench;

static void take_bin(void *context, const gw_bin *bin) {
    bench *b = context;
    assert_int_equal(bin->minute, b->bins++);
    b->binned_flow[bin->minute] = bin->lanes[0].flow + bin->lanes[1].flow;
}

static bench *create_bench(const char *lanes, int width, int height) {
    gw_error err;
    bench *b = gw_alloc(1, sizeof *b, &err);
    CHECK_OK(b, err);
    b->def = gw_default_count_def();
    b->tracker.def = &b->def;
    b->tally.outlines = &b->outlines;
    b->tally.take_bin = take_bin;
    b->tally.context = b;
    CHECK_OK(gw_outlines_read(&b->outlines, lanes, width, height, &err), err);
    CHECK_OK(gw_image_shape(&b->frame, width, height, GW_RGB, &err), err);
    return b;
}

// Two eastbound lanes, 16 pixels wide, end at x = 400. A car is 20 long.
static int open_bench(void **state) {
    gw_path lanes =
        scratch_file("lanes.json",
                     "{\"shapes\": [{\"label\": \"EB\", \"shape_type\": \"rectangle\", \"points\": [[0, "
                     "116], [400, 132]]},"
                     "{\"label\": \"EB\", \"shape_type\": \"rectangle\", \"points\": [[0, 100], [400, 116]]},"
                     "{\"label\": \"Eastbound exit\", \"shape_type\": \"rectangle\", \"points\": [[500, "
                     "100], [600, 132]]}]}");
    *state = create_bench(lanes.text, 600, 200);
    return 0;
}

static int close_bench(void **state) {
    bench *b = *state;
    gw_image_free(&b->frame);
    gw_tally_free(&b->tally);
    gw_tracker_free(&b->tracker);
    gw_outlines_free(&b->outlines);
    free(b);
    return 0;
}

static void step(bench *b, gw_detection *items, int count, double time_s) {
    gw_error err;
    CHECK_OK(gw_tracker_step(&b->tracker, &(gw_detections){items, count, 0}, &b->frame, GW_SAME_VIEW, time_s,
                             &err),
             err);
    CHECK_OK(gw_tally_frame(&b->tally, &b->tracker, &err), err);
}

static void finish(bench *b) {
    gw_tracker_finish(&b->tracker);
    gw_tally_finish(&b->tally, &b->tracker);
}

static gw_detection car_at(double x, double y, float score) {
    return (gw_detection){.box = {{x, y}, 20, 9, 0}, .score = score, .kind = GW_CAR};
}

static void unnumbered_lanes_are_ordered_from_the_left(void **state) {
    const gw_outline *lanes = ((bench *)*state)->outlines.items;
    assert_string_equal(lanes[1].name, "EB (2)");
    assert_true(lanes[0].index == 1 && lanes[1].index == 0 && lanes[2].role == GW_OUTLINE_EXIT);
}

// Cars that look alike, 2 s apart in each lane at 12 m/s, with a tenth of the sightings missing and a fifth
// doubtful, and a stray box now and then.
static void platoons_are_counted_through_poor_detections_in_flat_memory(void **state) {
    bench *b = *state;
    gw_random random = {4};
    enum { CARS = 600 };
    for (int frame = 0; frame < 3 * (CARS + 15); frame++) {
        gw_detection items[32];
        int count = 0;
        for (int car = 0; car < CARS; car++) {
            double x = 53 * (frame / 3.0 - car);
            if (x < 10 || x > 590) continue;
            double luck = gw_random_uniform(&random),
                   y = 108 + 16 * (car % 2) + 0.7 * gw_random_normal(&random);
            if (luck > 0.1)
                items[count++] = car_at(x + gw_random_normal(&random), y, luck < 0.3 ? 0.15F : 0.8F);
        }
        if (frame % 20 == 0) items[count++] = car_at(20 + gw_random_below(&random, 560), 40, 0.5F);
        step(b, items, count, frame / 3.0);
    }
    finish(b);
    CHECK_CLOSE(b->tally.total.turns[GW_EB][GW_WAY_THROUGH][GW_CAR], CARS, 0.005 * CARS);
    CHECK_CLOSE(b->tally.vehicles, CARS, 0.01 * CARS);
    assert_int_equal(b->bins, 11);
    CHECK_CLOSE(b->binned_flow[5], 60, 1);
    assert_int_in_range(b->tracker.count, 10, 24);
}

// It stops dead, is hidden for 20 s of a long red, and is taken for a truck now and then.
static void a_long_stop_is_one_car_counted_when_it_crosses_the_line(void **state) {
    bench *b = *state;
    for (int frame = 0; frame < 5 * 160; frame++) {
        double time_s = frame / 5.0, x = fmin(380, 20 + 50 * time_s) + 50 * fmax(0, time_s - 150);
        gw_detection car = car_at(x + 0.5 * sin(frame), 108, 0.8F);
        if (frame % 3 == 0) car.kind = GW_TRUCK;
        step(b, &car, x < 590 && (time_s < 60 || time_s > 80), time_s);
        if (frame == 5 * 100) assert_int_equal(b->tally.lanes[1].now.queue, 1);
        if (frame == 5 * 4)
            assert_true(b->tally.lanes[1].now.present == 1 && b->tally.lanes[1].now.queue == 0);
    }
    finish(b);
    assert_int_equal(b->tally.vehicles, 1);
    assert_int_equal(b->tally.total.turns[GW_EB][GW_WAY_THROUGH][GW_CAR], 1);
    assert_int_equal(b->binned_flow[2], 1);
}

static void a_turn_that_was_not_seen_is_not_guessed(void **state) {
    bench *b = *state;
    for (int frame = 0; frame < 44; frame++)
        step(b, (gw_detection[]){car_at(20 + 10 * frame, 108, 0.8F)}, 1, frame / 5.0);
    finish(b);
    assert_true(b->tally.unfinished == 1 && b->tally.total.lanes[1].flow == 1);
    assert_int_equal(b->tally.lanes[1].turns[GW_WAY_THROUGH], 0);
}

// Its front shows beyond the gantry while its back is still, ever more faintly, seen before it.
static void a_car_that_creeps_under_a_gantry_stays_one(void **state) {
    bench *b = *state;
    for (int frame = 0; frame < 200; frame++) {
        double x = 300 + 1.5 * frame;
        gw_detection items[] = {car_at(x, 108, 0.9F), car_at(x + 7, 108, 0.5F)};
        bool is_under = fabs(x - 350) < 5;
        if (is_under) items[0] = car_at(344, 108, 0.26F);
        step(b, items, x < 590 ? 1 + is_under : 0, frame / 5.0);
    }
    finish(b);
    assert_int_equal(b->tally.vehicles, 1);
    assert_int_equal(b->tally.total.turns[GW_EB][GW_WAY_THROUGH][GW_CAR], 1);
}

static void a_flickering_mark_is_no_vehicle_but_a_faint_parked_car_is(void **state) {
    bench *b = *state;
    for (int frame = 0; frame < 100; frame++) {
        gw_detection items[] = {car_at(100, 108, 0.3F), car_at(200, 108, frame % 20 < 4 ? 0.4F : 0.15F)};
        step(b, items, 2, frame / 5.0);
    }
    finish(b);
    assert_int_equal(b->tally.vehicles, 1);
}

// The part in the frame of a car 300 pixels long that has driven this far into it.
static gw_detection close_car(double x, double driven, bool is_northbound) {
    double top = is_northbound ? 432 - driven : driven - 300, bottom = fmin(432, top + 300);
    top = fmax(0, top);
    return (gw_detection){.box = {{x, (top + bottom) / 2}, 140, bottom - top, 0}, .score = 0.5F};
}

// Each takes the way that the last left by. It is a car, a bus or no vehicle at all by turns, or is missed.
static void cars_that_nearly_fill_the_frame_are_counted_once_each(void **state) {
    (void)state;
    enum { CARS = 40, FRAMES_EACH = 50 };
    gw_random random = {5};
    bench *b = create_bench(NULL, 768, 432);
    for (int car = 0; car < CARS; car++) {
        double speed = 120 + 180 * gw_random_uniform(&random), x = 300 + 60 * gw_random_uniform(&random);
        double odd_from = 100 + 200 * gw_random_uniform(&random), odd_to = odd_from + 300;
        for (int frame = 0; frame < FRAMES_EACH; frame++) {
            double driven = speed * frame / 5;
            gw_detection seen = close_car(x + 3 * gw_random_normal(&random), driven, car % 2);
            seen.kind = driven > odd_from && driven < odd_to ? GW_NO_VEHICLE : frame % 4 ? GW_CAR : GW_BUS;
            bool is_found = seen.box.height > 50 && gw_random_uniform(&random) > 0.15;
            step(b, &seen, is_found, (car * FRAMES_EACH + frame) / 5.0);
        }
    }
    finish(b);
    assert_int_equal(b->tally.vehicles, CARS);
    for (gw_bound bound = GW_NB; bound <= GW_SB; bound++) {
        const int *kinds = b->tally.total.turns[bound][GW_WAY_THROUGH];
        assert_int_equal(kinds[GW_CAR] + kinds[GW_BUS], CARS / 2);
    }
    close_bench(&(void *){b});
}

// Each drives straight, a little aslant, and is missed once. Its next box also covers the verge on one side.
static void a_box_that_takes_in_the_roadside_is_no_turn(void **state) {
    (void)state;
    enum { FRAMES = 20, MISSED = 8 };
    for (int pace = 20; pace < 32; pace++) {
        bench *b = create_bench(NULL, 768, 432);
        for (int frame = 0; frame < FRAMES; frame++) {
            double driven = pace * frame;
            gw_detection seen = {.box = {{250 - 0.2 * driven, 100 + driven}, 140, 300, 0}, .score = 0.7F};
            if (frame > MISSED)
                seen.box = (gw_rectangle){{seen.box.centre.x + 190, 90 + driven}, 480, 160, 0};
            step(b, &seen, frame < MISSED || frame == MISSED + 1, frame / 5.0);
        }
        finish(b);
        assert_int_equal(b->tally.total.turns[GW_SB][GW_WAY_THROUGH][GW_CAR], 1);
        close_bench(&(void *){b});
    }
}

#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, open_bench, close_bench)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_is_followed_through_traffic_jolts_and_a_lost_view),
        BENCH_TEST(unnumbered_lanes_are_ordered_from_the_left),
        BENCH_TEST(platoons_are_counted_through_poor_detections_in_flat_memory),
        BENCH_TEST(a_long_stop_is_one_car_counted_when_it_crosses_the_line),
        BENCH_TEST(a_turn_that_was_not_seen_is_not_guessed),
        BENCH_TEST(a_car_that_creeps_under_a_gantry_stays_one),
        BENCH_TEST(a_flickering_mark_is_no_vehicle_but_a_faint_parked_car_is),
        cmocka_unit_test(cars_that_nearly_fill_the_frame_are_counted_once_each),
        cmocka_unit_test(a_box_that_takes_in_the_roadside_is_no_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
