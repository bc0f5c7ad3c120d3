// Geometry, pairing and tiling, against brute force.
#include "base/random.h"
#include "support/support.h"
#include "vision/detect/detections.h"
#include "vision/detect/tiles.h"
#include "vision/track/assignment.h"

enum { MAX_SIZE = 6 };

static double between(gw_random *random, double low, double high) {
    return low + (high - low) * gw_random_uniform(random);
}

static gw_rectangle random_rectangle(gw_random *random) {
    gw_rectangle box = {0};
    double *fields[] = {&box.centre.x, &box.centre.y, &box.width, &box.height, &box.angle_rad};
    for (int i = 0; i < 5; i++) *fields[i] = between(random, 1, 7);
    return box;
}

static void shared_areas_match_a_count_of_points(void **state) {
    (void)state;
    gw_random random = {1};
    for (int round = 0; round < 40; round++) {
        gw_rectangle a = random_rectangle(&random), b = random_rectangle(&random);
        gw_xy a_corners[4], b_corners[4];
        gw_rectangle_corners(a_corners, a);
        gw_rectangle_corners(b_corners, b);
        int shared = 0;
        for (int y = -80; y < 240; y++) {
            for (int x = -80; x < 240; x++) {
                gw_xy at = {x / 20.0, y / 20.0};
                shared += gw_polygon_has((gw_polygon){a_corners, 4}, at) &&
                          gw_polygon_has((gw_polygon){b_corners, 4}, at);
            }
        }
        CHECK_CLOSE(gw_rectangles_shared_area(a, b), shared / 400.0, 0.2);
        CHECK_CLOSE(gw_rectangles_shared_area(gw_rectangles_joined(a, b), b), b.width * b.height, 1e-9);
    }
}

static double cheapest(const float *costs, int rows, int columns, unsigned used) {
    if (rows == 0) return 0;
    double best = cheapest(costs + columns, rows - 1, columns, used);
    for (int c = 0; c < columns; c++) {
        if (!(used >> c & 1))
            best = fmin(best, costs[c] + cheapest(costs + columns, rows - 1, columns, used | 1U << c));
    }
    return best;
}

static void pairings_are_the_cheapest(void **state) {
    (void)state;
    gw_random random = {2};
    gw_error err;
    for (int round = 0; round < 500; round++) {
        int rows = gw_random_below(&random, MAX_SIZE + 1), columns = gw_random_below(&random, MAX_SIZE + 1);
        float costs[MAX_SIZE * MAX_SIZE];
        for (int i = 0; i < MAX_SIZE * MAX_SIZE; i++) costs[i] = (float)(gw_random_below(&random, 14) - 9);
        int pairs[MAX_SIZE];
        CHECK_OK(gw_assign(pairs, costs, rows, columns, &err), err);
        double total = 0;
        unsigned used = 0;
        for (int r = 0; r < rows; r++) {
            if (pairs[r] < 0) continue;
            assert_false(used >> pairs[r] & 1);
            used |= 1U << pairs[r];
            total += costs[r * columns + pairs[r]];
        }
        CHECK_CLOSE(total, cheapest(costs, rows, columns, 0), 0);
    }
}

static bool is_in_a_tile(const gw_tiles *tiles, gw_xy point) {
    for (int i = 0; i < tiles->count; i++) {
        gw_xy low = {tiles->origins[i].x, tiles->origins[i].y};
        gw_bounds tile = {low, gw_xy_plus(low, (gw_xy){tiles->width, tiles->height})};
        if (gw_bounds_have(gw_bounds_grown(tile, 1), gw_xy_times(point, tiles->scale))) return true;
    }
    return false;
}

static void tiles_cover_the_region_at_any_scale(void **state) {
    (void)state;
    gw_random random = {3};
    gw_image frame = {.width = 3840, .height = 2160};
    gw_error err;
    for (int round = 0; round < 200; round++) {
        gw_xy corners[3];
        for (int i = 0; i < 3; i++) {
            corners[i].x = between(&random, 0, 3840);
            corners[i].y = between(&random, 0, 2160);
        }
        gw_region region = {&(gw_polygon){corners, 3}, 1, GW_SAME_VIEW};
        gw_tiles tiles;
        gw_window window = {640, 384, round % 2 * 32};
        CHECK_OK(gw_tiles_plan(&tiles, &frame, &region, window, 0.2, between(&random, 0.1, 1.5), &err), err);
        for (int i = 0; i < 50; i++) {
            gw_xy on_edge = gw_xy_between(corners[0], corners[1], gw_random_uniform(&random));
            assert_true(is_in_a_tile(&tiles, gw_xy_between(on_edge, corners[2], gw_random_uniform(&random))));
        }
    }
}

static void a_diagonal_lane_takes_few_tiles(void **state) {
    (void)state;
    gw_image frame = {.width = 3840, .height = 2160};
    gw_region region = {&(gw_polygon){(gw_xy[]){{0, 0}, {50, 0}, {3840, 2160}, {3790, 2160}}, 4}, 1,
                        GW_SAME_VIEW};
    gw_tiles lane, whole;
    gw_error err;
    CHECK_OK(gw_tiles_plan(&lane, &frame, &region, (gw_window){640, 640, 0}, 0.2, 1, &err), err);
    region.count = 0;
    CHECK_OK(gw_tiles_plan(&whole, &frame, &region, (gw_window){640, 640, 0}, 0.2, 1, &err), err);
    assert_int_equal(whole.count, 32);
    assert_int_in_range(lane.count, 8, 14);
}

static void a_bus_longer_than_the_overlap_is_joined(void **state) {
    (void)state;
    gw_detection items[] = {
        {.box = {{550, 100}, 180, 40, 0}, .score = 0.8F, .tile = 0, .cut = true},
        {.box = {{612, 100}, 200, 40, 0}, .score = 0.7F, .tile = 1, .cut = true},
        {.box = {{612, 145}, 200, 40, 0}, .score = 0.6F, .tile = 1, .cut = true},  // in the next lane
    };
    gw_detections_merge(&(gw_detections){items, 3, 3}, 0.5, false);
    assert_true(!items[0].duplicate && items[1].duplicate && !items[2].duplicate);
    CHECK_CLOSE(items[0].box.width, 712 - 460, 1e-9);
}

static void crossed_boxes_are_one_vehicle_and_its_neighbour_another(void **state) {
    (void)state;
    gw_detection items[] = {
        {.box = {{100, 100}, 30, 13, M_PI / 4}, .score = 0.9F},
        {.box = {{90, 110}, 30, 13, M_PI / 4}, .score = 0.8F},
        {.box = {{103, 102}, 30, 13, -M_PI / 4}, .score = 0.5F},
        {.box = {{100, 100}, 30, 13, M_PI / 4}, .score = 0.95F, .kind = GW_NO_VEHICLE},
    };
    gw_detections_merge(&(gw_detections){items, 4, 4}, 0.5, true);
    assert_true(!items[0].duplicate && !items[1].duplicate && items[2].duplicate && items[3].duplicate);
    CHECK_CLOSE(items[0].score, 0.9, 1e-6);
}

// Two boxes 12 wide, d apart, have a Bhattacharyya distance of d^2 / 96, so ProbIoU is 0.7 at d = 3.009.
static void oriented_boxes_are_suppressed_by_probabilistic_iou(void **state) {
    (void)state;
    for (int far = 0; far < 2; far++) {
        double apart = far ? 3.02 : 3;
        gw_detection items[] = {{.box = {{0, 0}, 12, 5, 1}, .score = 0.9F},
                                {.box = {{apart * cos(1), apart * sin(1)}, 12, 5, 1}, .score = 0.8F}};
        gw_detections list = {items, 2, 2};
        gw_detections_suppress(&list, 0.7, true);
        assert_int_equal(list.count, 1 + far);
    }
}

static void classes_are_known_by_name(void **state) {
    (void)state;
    static gw_classes classes;
    gw_error err;
    CHECK_OK(gw_classes_parse(
                 &classes,
                 "{0: 'person', 1: \"driver's car\", 2: 'carrot', 3: 'Large_Vehicle', 4: 'small-vehicle', "
                 "5: 'car park', 6: 'school buses', 7: 'awning-tricycle', 9: 'Bicycles'}",
                 &err),
             err);
    gw_kind expected[] = {GW_NO_VEHICLE, GW_CAR, GW_NO_VEHICLE, GW_TRUCK,      GW_CAR,
                          GW_NO_VEHICLE, GW_BUS, GW_MOTORCYCLE, GW_NO_VEHICLE, GW_BICYCLE};
    assert_int_equal(classes.count, 10);
    for (int i = 0; i < 10; i++) assert_int_equal(classes.labels[i].kind, expected[i]);
    CHECK_FAILS(gw_classes_parse(&classes, "{0: 'car", &err), err, "cut short");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_areas_match_a_count_of_points),
        cmocka_unit_test(pairings_are_the_cheapest),
        cmocka_unit_test(tiles_cover_the_region_at_any_scale),
        cmocka_unit_test(a_diagonal_lane_takes_few_tiles),
        cmocka_unit_test(a_bus_longer_than_the_overlap_is_joined),
        cmocka_unit_test(crossed_boxes_are_one_vehicle_and_its_neighbour_another),
        cmocka_unit_test(oriented_boxes_are_suppressed_by_probabilistic_iou),
        cmocka_unit_test(classes_are_known_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
