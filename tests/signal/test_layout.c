#include "base/text.h"
#include "signal/star.h"
#include "support/support.h"

// "lanes / phases"
static void check_names(const gw_signal *signal, const char *expected) {
    gw_text names = {0};
    for (int l = 0; l < signal->lane_count; l++) gw_text_addf(&names, "%s ", signal->lanes[l].name);
    gw_text_add(&names, "/");
    for (int p = 0; p < signal->phase_count; p++) gw_text_addf(&names, " %s", signal->phases[p].name);
    assert_string_equal(gw_text_string(&names), expected);
    gw_text_free(&names);
}

static void check_star_names(const star *shape, const char *expected) {
    gw_site site = star_site(shape, "field");
    check_names(site.layout->signals, expected);
    gw_site_free(&site);
}

static void a_cross_has_the_papers_names(void **state) {
    (void)state;
    gw_site site = named_site("grid:1x1", "llmlight");
    const gw_signal *signal = site.layout->signals;
    check_names(signal, "EL ET ER WL WT WR NL NT NR SL ST SR / ETWT NTST ELWL NLSL");
    assert_int_equal(signal->always_green, movements_named(signal, "ER WR NR SR"));
    assert_int_equal(signal->phases[0].lanes, gw_set_of(1) | gw_set_of(4));
    assert_true(signal->lanes[2].always_green && !signal->lanes[1].always_green);
    assert_int_equal(gw_signal_find_phase(signal, "elwl>", 4), 2);
    assert_int_equal(gw_signal_find_phase(signal, "ELW", 3), GW_NONE);
    gw_site_free(&site);
}

static void names_follow_geometry_not_order(void **state) {
    (void)state;
    check_star_names(&(star){3, {270, 180, 0}, true, .phases = {{30, "12 21 10"}, {30, "20"}, {30, "01 02"}}},
                     "EL ET WX WTR SL SR / ETWT EL SL");
    // Two legs are nearest to north, yet this is plainly a cross.
    check_star_names(&(star){4, {50, 110, 230, 290}, .phases = {{30, "02 20"}, {30, "13 31"}}},
                     "ELTR WLTR NLTR SLTR / ETWT NTST");
    check_star_names(
        &(star){5, {0, 45, 90, 180, 270}, .phases = {{30, "03 30"}, {30, "24 42"}, {30, "14 10"}}},
        "ELTR WLTR NLTR SLTR NELR / ETWT NTST NEL");
}

static void phases_that_differ_little_still_differ_in_name(void **state) {
    (void)state;
    check_star_names(
        &(star){4, {0, 90, 180, 270}, .phases = {{30, "02 01"}, {30, "02"}, {30, "12"}, {9, "02"}}},
        "ELTR WLTR NLTR SLTR / ETER ET NR");
    check_star_names(&(star){5, {0, 45, 90, 180, 270}, .phases = {{30, "14"}, {30, "10"}}},
                     "ELTR WLTR NLTR SLTR NELR / NEL NEL_2");
}

static void a_shared_lane_counts_once(void **state) {
    (void)state;
    gw_site site = star_site(
        &(star){4, {0, 90, 180, 270}, .phases = {{30, "01 02 03 20 21 23"}, {30, "13 31"}}}, "field");
    const gw_signal *signal = site.layout->signals;
    assert_int_equal(signal->phases[0].lanes, gw_set_of(0) | gw_set_of(1));
    assert_true(gw_set_has(signal->phases[0].permissive, movement_named(signal, "EL")));
    assert_false(gw_set_has(signal->phases[0].permissive, movement_named(signal, "ET")));
    assert_int_equal(signal->unserved, movements_named(signal, "NL NR SL SR"));
    gw_site_free(&site);
}

static void check_clearance(const star *shape, int phase, double yellow_s, double all_red_s) {
    gw_site site = star_site(shape, "field");
    assert_int_equal(site.layout->signals->phase_count, 2);
    CHECK_CLOSE(site.layout->signals->phases[phase].yellow_s, yellow_s, 0);
    CHECK_CLOSE(site.layout->signals->phases[phase].all_red_s, all_red_s, 0);
    gw_site_free(&site);
}

static void clearances_come_from_the_plan_or_the_formulas(void **state) {
    (void)state;
    star stated = {4, {0, 90, 180, 270}, .phases = {{30, "02 20"}, {4, ""}, {30, "13 31"}, {5, ""}, {2, ""}}};
    check_clearance(&stated, 0, 3, 1);
    check_clearance(&stated, 1, 3, 4);
    stated.speed_mps = 22;  // 1 + 22 / 6.1 = 4.6 s, more than the 4 s stated
    check_clearance(&stated, 0, 5, 0);
    // With none stated, (30 + 6.1) / 11.11 = 3.2 s of all-red. Short phases are greens if none is longer.
    check_clearance(&(star){4, {0, 90, 180, 270}, .phases = {{4, "02 20"}, {5, "13 31"}}}, 0, 3, 4);
    // A long phase that serves nothing is a clearance too, and one stated clearance serves every change.
    check_clearance(&(star){4, {0, 90, 180, 270}, .phases = {{9, ""}, {30, "02 20"}, {30, "13 31"}}}, 0, 3,
                    6);
}

static void one_green_is_no_signal(void **state) {
    (void)state;
    gw_site site =
        star_site(&(star){3, {0, 90, 180}, .phases = {{4, ""}, {60, "01 02 10 12 20 21"}}}, "field");
    assert_int_equal(site.layout->signal_count, 0);
    assert_int_equal(site.layout->held_count, 1);
    assert_int_equal(site.layout->held->light_phase, 1);
    gw_site_free(&site);
}

static void check_misfit(const star *shape, const char *words) {
    gw_error err;
    gw_site site;
    gw_scenario_def def = star_write(shape);
    gw_protocol protocol = protocol_named("llmlight");
    CHECK_FAILS(gw_site_load(&site, &def, &protocol, &err), err, words);
    assert_non_null(strstr(err.message, "star_roadnet.json: junction \"star\""));
    gw_site_free(&site);
}

static void llmlight_refuses_other_plans(void **state) {
    (void)state;
    check_misfit(&(star){4, {0, 90, 180, 270}, .phases = {{30, "02 20"}, {30, "13 31"}}}, "lacks");
    star cross = {4,
                  {0, 90, 180, 270},
                  .phases = {{5, ""}, {30, "02 20"}, {30, "03 21"}, {30, "13 31"}, {30, "10 32"}}};
    check_misfit(&cross, "light phase 2 is ELWL");
    cross.phases[2].movements = "13 31";
    cross.phases[3].movements = "03 21";
    cross.phases[0].movements = "02";
    check_misfit(&cross, "lets ET go");
}

static void neighbours_are_the_signals_upstream(void **state) {
    (void)state;
    gw_site site = named_site("grid:2x3", "field");
    int pairs = 0;
    for (int s = 0; s < site.layout->signal_count; s++) {
        const gw_signal *signal = &site.layout->signals[s];
        for (int a = 0; a < signal->approach_count; a++) {
            if (signal->approaches[a].neighbour == GW_NONE) continue;
            gw_point there = site.layout->signals[signal->approaches[a].neighbour].position;
            double east_m = there.x_m - signal->position.x_m, north_m = there.y_m - signal->position.y_m;
            assert_string_equal(signal->approaches[a].name, east_m > 1    ? "E"
                                                            : east_m < -1 ? "W"
                                                            : north_m > 0 ? "N"
                                                                          : "S");
            const gw_road *road = &site.layout->network->roads[signal->approaches[a].network_neighbour_exit];
            assert_int_equal(road->from_junction,
                             site.layout->signals[signal->approaches[a].neighbour].network_junction);
            CHECK_CLOSE(signal->approaches[a].travel_s, hypot(east_m, north_m) / 11.111, 1e-6);
            pairs++;
        }
    }
    assert_int_equal(pairs, 14);
    gw_site_free(&site);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cross_has_the_papers_names),
        cmocka_unit_test(names_follow_geometry_not_order),
        cmocka_unit_test(phases_that_differ_little_still_differ_in_name),
        cmocka_unit_test(a_shared_lane_counts_once),
        cmocka_unit_test(clearances_come_from_the_plan_or_the_formulas),
        cmocka_unit_test(one_green_is_no_signal),
        cmocka_unit_test(llmlight_refuses_other_plans),
        cmocka_unit_test(neighbours_are_the_signals_upstream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
