// How traffic behaves at an imported junction, against the figures that engineers design with.
#include "base/memory.h"
#include "scenario/geometry.h"
#include "scenario/junction/capacity.h"
#include "support/support.h"
#include "traffic/survey.h"

static void queues_leave_at_the_saturation_flow(void **state) {
    (void)state;
    for (int vph = 1400; vph <= 2200; vph += 400) {
        for (int kmh = 30; kmh <= 80; kmh += 25) {
            for (int queued = 9; queued <= 21; queued += 12)
                CHECK_CLOSE(survey_saturation_vph(vph, kmh, NBT, 0, queued) / vph, 1, 0.05);
        }
    }
    CHECK_CLOSE(survey_saturation_vph(1900, 50, NBL, 0, 12) / 1900, 0.95, 0.03);
    CHECK_CLOSE(survey_saturation_vph(1900, 50, NBR, 0, 12) / 1900, 0.85, 0.03);
}

static void a_heavy_vehicle_costs_two_cars(void **state) {
    (void)state;
    CHECK_CLOSE(1 + (1900 / survey_saturation_vph(1900, 60, NBT, 0.25, 12) - 1) / 0.25, 2, 0.2);
}

static void delay_below_capacity_is_websters(void **state) {
    (void)state;
    static const delay_case trials[] = {
        {1900, 50, 40, 15, 0.6, 1, EVEN_HOUR},  {1900, 50, 90, 40, 0.3, 1, EVEN_HOUR},
        {1800, 50, 90, 40, 0.75, 1, EVEN_HOUR}, {1900, 50, 120, 55, 0.8, 2, EVEN_HOUR},
        {1400, 30, 70, 30, 0.7, 1, EVEN_HOUR},  {2200, 80, 90, 20, 0.8, 3, EVEN_HOUR},
    };
    for (size_t i = 0; i < GW_COUNT(trials); i++) CHECK_CLOSE(survey_webster_error(trials[i], 6), 0, 0.15);
}

static void near_capacity_it_takes_the_steady_state_that_webster_assumed(void **state) {
    (void)state;
    delay_case trial = {1800, 50, 70, 30, 0.9, 1, RANDOM_DAY};
    CHECK_CLOSE(survey_webster_error(trial, 2), 0, 0.15);
    trial.counts = EVEN_HOUR;
    double ideal = ideal_webster_error(trial, 10);
    assert_true(ideal < -0.15);
    CHECK_CLOSE(survey_webster_error(trial, 10), ideal, 0.08);
}

static void a_green_serves_its_length_at_the_saturation_flow(void **state) {
    (void)state;
    for (int green_s = 5; green_s <= 40; green_s += 5) {
        gw_intersection *site = new_site(1900, 50);
        add_lane(site, NBT, 1500);
        set_green(site, 1U << NBT, 0, green_s, 90);
        CHECK_CLOSE(round(survey_served(site, NBT, 1) / 39.5), green_s * 1900 / 3600.0,
                    0.6);  // it starts empty
        free(site);
    }
}

static void an_open_road_costs_no_delay(void **state) {
    (void)state;
    gw_intersection *site = new_site(1900, 70);
    add_lane(site, NBT, 60);
    CHECK_CLOSE(survey_delay_s(site, 0), 0, 0.5);
    free(site);
}

static gw_intersection *left_against(int opposing_vph) {
    gw_intersection *site = new_site(1900, 50);
    add_lane(site, NBL, 900);
    add_lane(site, SBT, opposing_vph);
    set_green(site, 1U << SBT, 1U << NBL, 40, 90);
    return site;
}

static void permitted_lefts_have_the_capacity_of_gap_acceptance(void **state) {
    (void)state;
    // By hand for 450 oncoming: 40 - 15.5 s of green at 956 an hour, and 2 more at its end, 40 times.
    gw_intersection *site = left_against(450);
    CHECK_CLOSE(survey_served(site, NBL, 3), 340, 40);
    gw_flows flows = gw_mean_flows(site);
    CHECK_CLOSE(gw_intersection_capacity(site, &flows).groups[0].capacity_vph, 340, 2);
    free(site);
    site = left_against(1200);  // no gaps: only those that wait in the junction turn
    CHECK_CLOSE(survey_served(site, NBL, 1), 80, 10);
    free(site);
}

static bool covers(const gw_scenario *scenario, const gw_traffic *traffic, int link, double point_m) {
    gw_vehicles on = gw_traffic_on_link(traffic, link);
    for (const gw_vehicle *vehicle = on.at; vehicle < on.at + on.count; vehicle++) {
        double past_m = vehicle->position_m - point_m;
        if (past_m > -1 && past_m < scenario->demand->types[vehicle->type].length_m + 1) return true;
    }
    return false;
}

static void permitted_lefts_never_meet_oncoming_traffic(void **state) {
    (void)state;
    gw_intersection *site = left_against(500);
    gw_scenario *scenario = scenario_of(site);
    const gw_network *network = scenario->network;
    gw_line paths[2];
    for (int i = 0; i < 2; i++)
        paths[i] = (gw_line){&network->points[network->links[i].first_point], network->links[i].point_count};
    double left_m, through_m;
    assert_true(gw_lines_meet(paths[0], paths[1], gw_line_box(paths[1]), &left_m, &through_m));
    gw_traffic *traffic = traffic_of(scenario, 0);
    int turning_steps = 0;
    while (gw_traffic_time_s(traffic) < 3600) {
        gw_traffic_step(traffic);
        turning_steps += covers(scenario, traffic, 0, left_m);
        assert_false(covers(scenario, traffic, 0, left_m) && covers(scenario, traffic, 1, through_m));
    }
    assert_true(turning_steps > 500);
    gw_traffic_destroy(traffic);
    gw_scenario_destroy(scenario);
    free(site);
}

static void pedestrians_hold_up_turns(void **state) {
    (void)state;
    double served[2];
    for (int busy = 0; busy < 2; busy++) {
        gw_intersection *site = new_site(1900, 50);
        add_lane(site, NBT, 0);
        add_lane(site, NBR, 1500);
        site->legs[GW_WB].pedestrians = busy * 300;
        site->stage_count = 2;
        site->stages[0] = (gw_timing_stage){1U << NBT | 1U << NBR, 0, 40, 4, 1};
        site->stages[1] = (gw_timing_stage){1U << EBT, 0, 40, 4, 1};
        add_lane(site, EBT, 0);
        served[busy] = survey_served(site, NBR, 2);
        free(site);
    }
    CHECK_CLOSE(served[1] / served[0], 1 - 300 * 90 / 40.0 / 2000, 0.1);  // the HCM's factor
}

static void a_full_bay_blocks_the_lane_beside_it(void **state) {
    (void)state;
    double served[2];
    for (int has_bay = 0; has_bay < 2; has_bay++) {
        gw_intersection *site = left_against(1200);
        site->volumes[NBL][0] = 160;  // twice what can turn
        add_lane(site, NBT, 400);
        site->legs[GW_NB].length_m = 1000;
        site->legs[GW_NB].left_bay_m = has_bay * 30;
        site->stages[0].protected_moves |= 1U << NBT;
        served[has_bay] = survey_served(site, NBT, 1);
        free(site);
    }
    CHECK_CLOSE(served[0], 400, 20);
    CHECK_CLOSE(served[1], 200, 50);
}

static void lanes_are_used_evenly(void **state) {
    (void)state;
    gw_intersection *site = new_site(1900, 50);
    for (int lane = 0; lane < 3; lane++) add_lane(site, NBT, 1200);
    site->legs[GW_NB].lanes[2] |= 1 << GW_WAY_RIGHT;
    site->volumes[NBR][0] = 300;
    set_green(site, 1U << NBT | 1U << NBR, 0, 40, 90);
    gw_scenario *scenario = scenario_of(site);
    gw_traffic *traffic = traffic_of(scenario, 0);
    int entered[3] = {0};
    while (gw_traffic_time_s(traffic) < 3600) {
        gw_traffic_step(traffic);
        gw_lane_events events = gw_traffic_lane_events(traffic);
        for (const gw_lane_event *event = events.at; event < events.at + events.count; event++) {
            if (event->lane < 3) entered[event->lane] += event->entered;
        }
    }
    for (int lane = 0; lane < 3; lane++) CHECK_CLOSE(entered[lane], 500, 50);
    gw_traffic_destroy(traffic);
    gw_scenario_destroy(scenario);
    free(site);
}

static void every_seed_keeps_each_bins_count(void **state) {
    (void)state;
    static const int counts[] = {40, 0, 130, 7}, heavy[] = {4, 0, 30, 7};
    gw_intersection *site = new_site(1900, 50);
    site->bin_s = 900;
    site->period_s = 3000;
    memcpy(site->volumes[EBT], counts, sizeof counts);
    memcpy(site->heavy[EBT], heavy, sizeof heavy);
    gw_scenario *scenario = scenario_of(site);
    int first_steps[2];
    for (int seed = 0; seed < 2; seed++) {
        gw_traffic *traffic = traffic_of(scenario, (uint64_t)seed);
        int found[4] = {0}, found_heavy[4] = {0};
        while (gw_traffic_time_s(traffic) < 3000) gw_traffic_step(traffic);
        for (int id = 0; id < gw_traffic_counts(traffic).due; id++) {
            gw_trip trip = gw_traffic_trip(traffic, id);
            int bin = (int)(trip.due_step * scenario->step_s / 900);
            found[bin]++;
            found_heavy[bin] +=
                scenario->demand->types[scenario->demand->flows[trip.flow].type].length_m > 10;
        }
        assert_memory_equal(found, counts, sizeof counts);
        assert_memory_equal(found_heavy, heavy, sizeof heavy);
        first_steps[seed] = gw_traffic_trip(traffic, 0).due_step;
        gw_traffic_destroy(traffic);
    }
    assert_int_not_equal(first_steps[0], first_steps[1]);
    gw_scenario_destroy(scenario);
    free(site);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queues_leave_at_the_saturation_flow),
        cmocka_unit_test(a_heavy_vehicle_costs_two_cars),
        cmocka_unit_test(delay_below_capacity_is_websters),
        cmocka_unit_test(near_capacity_it_takes_the_steady_state_that_webster_assumed),
        cmocka_unit_test(a_green_serves_its_length_at_the_saturation_flow),
        cmocka_unit_test(an_open_road_costs_no_delay),
        cmocka_unit_test(permitted_lefts_have_the_capacity_of_gap_acceptance),
        cmocka_unit_test(permitted_lefts_never_meet_oncoming_traffic),
        cmocka_unit_test(pedestrians_hold_up_turns),
        cmocka_unit_test(a_full_bay_blocks_the_lane_beside_it),
        cmocka_unit_test(lanes_are_used_evenly),
        cmocka_unit_test(every_seed_keeps_each_bins_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
