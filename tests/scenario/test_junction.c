// What is assumed of a counted junction, and that any such junction runs safely.
#include "base/random.h"
#include "episode/episode.h"
#include "scenario/junction/file.h"
#include "scenario/junction/rings.h"
#include "support/support.h"
#include "traffic/survey.h"

static void complete(gw_intersection *site) {
    gw_error err;
    CHECK_OK(gw_intersection_complete(site, &err), err);
}

static void check_value(const gw_intersection *site, const char *key, const char *expected) {
    gw_text text = {0};
    assert_true(gw_add_assumed_value(&text, site, key));
    assert_string_equal(gw_text_string(&text), expected);
    gw_text_free(&text);
}

static void conflicts_are_those_of_a_crossroads(void **state) {
    (void)state;
    // The textbook's 16 crossing points, and 3 pairs of moves joining at each of the 4 exits.
    int crossing = 0, joining = 0;
    for (int a = 0; a < GW_MOVE_COUNT; a++) {
        for (int b = 0; b < a; b++) {
            assert_int_equal(gw_moves_conflict(a, b), gw_moves_conflict(b, a));
            if (gw_way_of(a) == GW_WAY_U_TURN || gw_way_of(b) == GW_WAY_U_TURN || !gw_moves_conflict(a, b))
                continue;
            *(gw_move_exit(a) == gw_move_exit(b) ? &joining : &crossing) += 1;
        }
    }
    assert_int_equal(crossing, 16);
    assert_int_equal(joining, 12);
    assert_string_equal(gw_leg_name(gw_move_exit(NBL)), "west");
    assert_string_equal(gw_leg_name(gw_move_exit(WBR)), "north");
}

static void the_assumed_plan_is_websters(void **state) {
    (void)state;
    // L = 10 and Y = 0.36 + 0.24 give a cycle of 50 s, whose 40 s of green are shared 3 to 2.
    gw_intersection *site = new_site(1800, 50);
    add_lane(site, NBT, 648);
    add_lane(site, SBT, 400);
    add_lane(site, EBT, 300);
    add_lane(site, WBT, 432);
    complete(site);
    check_value(site, "timing", "NBT SBT 24+3.5+1.5, EBT WBT 16+3.5+1.5");
    free(site);
}

static void a_left_turn_gets_an_arrow_by_the_cross_product(void **state) {
    (void)state;
    for (int lefts = 100; lefts <= 120; lefts += 20) {
        gw_intersection *site = new_site(1900, 50);
        site->volumes[NBL][0] = lefts;
        site->volumes[NBT][0] = site->volumes[SBT][0] = site->volumes[EBT][0] = 450;
        complete(site);
        check_value(site, "south.lanes", "L T");
        assert_int_equal(gw_has(site->stages[0].protected_moves, NBL), lefts * 450 > 50000);
        assert_true(gw_has(site->stages[site->stage_count - 2].permitted_moves, NBL));
        free(site);
    }
}

static void a_green_is_long_enough_to_cross_in(void **state) {
    (void)state;
    gw_intersection *site = new_site(1900, 50);
    add_lane(site, NBT, 100);
    add_lane(site, EBT, 50);
    site->legs[GW_NB].pedestrians = 10;
    site->legs[GW_NB].crossing_m = 30;
    complete(site);
    const gw_timing_stage *beside = &site->stages[1];
    CHECK_CLOSE(beside->green_s + beside->yellow_s + beside->all_red_s, 7 + 30 / 1.07 + 0.5, 0.5);
    free(site);
}

static void lanes_seen_on_video_are_put_in_order(void **state) {
    (void)state;
    enum { L = 1 << GW_WAY_LEFT, T = 1 << GW_WAY_THROUGH, R = 1 << GW_WAY_RIGHT };
    static const struct {
        uint8_t seen[3];
        const char *tidy;
    } cases[] = {{{L, T, R}, "L T R"},      {{L | T, T | L, T | R}, "LT T TR"},
                 {{0, 0, 0}, "T T T"},      {{L, 0, T}, "L T T"},
                 {{L, L, T | R}, "L L TR"}, {{L, 0, R}, "L L R"},
                 {{R, T, L}, "L T TR"},     {{0, T, R}, "T T R"}};
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        gw_intersection *site = new_site(1900, 50);
        site->legs[GW_NB] = (gw_leg){.lane_count = 3, .lanes_seen = true};
        memcpy(site->legs[GW_NB].lanes, cases[i].seen, 3);
        complete(site);
        check_value(site, "south.lanes", cases[i].tidy);
        free(site);
    }
}

// Phase 1 is SBL, 2 NBT, 5 NBL, 6 SBT, 4 EBT and 8 WBT.
static void check_rings(double nbl_green_s, int nbl_position, const char *expected) {
    const gw_ring_phase phases[] = {
        {2, 1, 2, 1U << EBT, 0, 25, 4, 1},
        {1, 1, 1, 1U << SBL, 0, 10, 3, 1},
        {1, 1, 2, 1U << NBT, 1U << NBL, 40, 4, 2},
        {1, 2, nbl_position, 1U << NBL, 0, nbl_green_s, 3, 1},
        {1, 2, 3 - nbl_position, 1U << SBT, 1U << SBL, 50 - nbl_green_s, 4, 2},
        {2, 2, 2, 1U << WBT, 0, 20, 4, 1},
    };
    gw_intersection *site = new_site(1900, 50);
    gw_error err;
    for (size_t i = 0; i < GW_COUNT(phases); i++)
        add_lane(site, (int[]){NBL, NBT, SBL, SBT, EBT, WBT}[i], 100);
    CHECK_OK(gw_intersection_set_rings(site, phases, GW_COUNT(phases), &err), err);
    complete(site);
    check_value(site, "timing", expected);
    CHECK_CLOSE(gw_cycle_s(site), 90, 1e-9);
    free(site);
}

static void rings_become_stages(void **state) {
    (void)state;
    check_rings(10, 1, "NBL SBL 10+3+1, (NBL) NBT (SBL) SBT 40+4+2, EBT WBT 25+4+1");
    check_rings(12, 1, "NBL SBL 11+3+1, (NBL) NBT (SBL) SBT 39+4+2, EBT WBT 25+4+1");
    check_rings(20, 1, "NBL SBL 10+3+1, NBL NBT 6+3+1, (NBL) NBT (SBL) SBT 30+4+2, EBT WBT 25+4+1");
    check_rings(10, 2, "SBL SBT 10+3+1, (NBL) NBT (SBL) SBT 26+4+2, NBL NBT (SBL) 8+4+2, EBT WBT 25+4+1");
}

static void a_plan_sets_no_yellow_trap(void **state) {
    (void)state;
    gw_intersection *site = new_site(1900, 50);
    add_lane(site, NBL, 50);
    add_lane(site, SBT, 300);
    set_green(site, 1U << SBT, 1U << NBL, 30, 60);
    site->stages[1] = (gw_timing_stage){1U << SBT, 0, 10, 4, 1};
    gw_scenario *scenario = scenario_of(site);
    assert_memory_equal(scenario->network->phases[1].lights, ((uint8_t[]){GW_LIGHT_YELLOW, GW_LIGHT_YELLOW}),
                        2);
    gw_scenario_destroy(scenario);
    free(site);
}

// ---- Any junction ----

static bool chance(gw_random *random, double p) {
    return gw_random_uniform(random) < p;
}

static void draw_counts(gw_intersection *site, gw_random *random) {
    int missing = chance(random, 0.3) ? gw_random_below(random, GW_BOUND_COUNT) : GW_NONE;
    int exit_only = chance(random, 0.3) ? gw_random_below(random, GW_BOUND_COUNT) : GW_NONE;
    double scale = chance(random, 0.2) ? 3 : chance(random, 0.2) ? 100 : 30;
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        int bound = gw_bound_of(move), way = gw_way_of(move);
        if (bound == missing || bound == exit_only || gw_move_exit(move) == missing ||
            chance(random, way == GW_WAY_U_TURN ? 0.8 : 0.1))
            continue;
        site->volumes[move][0] =
            1 + gw_random_below(random, (int)(scale * (double[]){0.1, 0.6, 2, 0.6}[way]));
        site->heavy[move][0] = gw_random_below(random, 1 + site->volumes[move][0] / 3);
    }
}

static gw_intersection *draw_site(uint64_t seed) {
    gw_random random = gw_random_stream(seed, 0);
    gw_intersection *site = new_site(1400 + 100 * gw_random_below(&random, 9), 0);
    site->period_s = site->bin_s = 180;
    draw_counts(site, &random);
    for (gw_leg *leg = site->legs; leg < site->legs + GW_BOUND_COUNT; leg++) {
        *leg = (gw_leg){.speed_kmh = 10 * (2 + gw_random_below(&random, 9))};
        if (chance(&random, 0.3)) leg->pedestrians = 1 + gw_random_below(&random, 20);
        if (chance(&random, 0.4)) leg->left_bay_m = 5 + gw_random_below(&random, 100);
        if (chance(&random, 0.4)) leg->right_bay_m = 5 + gw_random_below(&random, 100);
        if (chance(&random, 0.3)) leg->length_m = 20 + gw_random_below(&random, 200);
        leg->left_bay_lanes = leg->right_bay_lanes = gw_random_below(&random, 4);
        leg->lanes_seen = chance(&random, 0.3);
        leg->lane_count = leg->lanes_seen ? 1 + gw_random_below(&random, 4) : 0;
        for (int lane = 0; lane < leg->lane_count; lane++)
            leg->lanes[lane] = (uint8_t)gw_random_below(&random, 16);
    }
    return site;
}

static void check_no_overlap(const gw_scenario *scenario, const gw_traffic *traffic, int seed) {
    for (int lane = 0; lane < scenario->network->lane_count; lane++) {
        if (scenario->network->lanes[lane].exit_count == 0) continue;
        gw_vehicles on = gw_traffic_on_lane(traffic, lane);
        for (int i = 1; i < on.count; i++) {
            double tail_m = on.at[i - 1].position_m - scenario->demand->types[on.at[i - 1].type].length_m;
            if (on.at[i].position_m > tail_m)
                FAIL("seed %d: vehicles overlap on %s", seed, scenario->network->lanes[lane].name);
        }
    }
}

// On its plan, or with phases chosen at random.
static void run_until_empty(const gw_scenario *scenario, bool follow_plan, int seed) {
    gw_error err;
    gw_protocol protocol;
    CHECK_OK(gw_protocol_find(&protocol, "field", &err), err);
    gw_layout *layout = gw_layout_create(scenario, &protocol, &err);
    CHECK_OK(layout, err);
    gw_episode_def def = gw_default_episode_def();
    def.follow_plan = follow_plan;
    def.traffic.duration_s = 20000;
    gw_episode *episode = gw_episode_create(scenario, layout, &def, &err);
    CHECK_OK(episode, err);
    gw_random random = gw_random_stream((uint64_t)seed, 1);
    int trips = 0;
    for (int move = 0; move < GW_MOVE_COUNT; move++) trips += scenario->intersection->volumes[move][0];
    while (gw_traffic_counts(gw_episode_traffic(episode)).finished < trips) {
        if (gw_episode_done(episode)) FAIL("seed %d: some vehicles never leave", seed);
        int phase = gw_random_below(&random, layout->max_phase_count);
        CHECK_OK(gw_episode_advance_phases(episode, &phase, &err), err);
        check_no_overlap(scenario, gw_episode_traffic(episode), seed);
    }
    gw_metrics metrics;
    CHECK_OK(gw_episode_metrics(episode, &metrics, &err), err);
    if (metrics.safety.violations > 0) FAIL("seed %d: %d violations", seed, (int)metrics.safety.violations);
    gw_episode_destroy(episode);
    gw_layout_destroy(layout);
}

static void any_count_is_completed_saved_and_run_safely(void **state) {
    (void)state;
    gw_path path = scratch_path("drawn.json");
    for (int seed = 0; seed < 300; seed++) {
        gw_error err;
        gw_intersection *site = draw_site((uint64_t)seed);
        gw_scenario *made = scenario_of(site);
        CHECK_OK(gw_intersection_write(site, path.text, &err), err);
        gw_scenario *loaded = gw_scenario_load(&(gw_scenario_def){.name = path.text}, &err);
        CHECK_OK(loaded, err);
        assert_int_equal(loaded->fingerprint, made->fingerprint);
        assert_int_equal(loaded->intersection->assumption_count, site->assumption_count);
        run_until_empty(loaded, true, seed);
        run_until_empty(loaded, false, seed);
        gw_scenario_destroy(made);
        gw_scenario_destroy(loaded);
        free(site);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conflicts_are_those_of_a_crossroads),
        cmocka_unit_test(the_assumed_plan_is_websters),
        cmocka_unit_test(a_left_turn_gets_an_arrow_by_the_cross_product),
        cmocka_unit_test(a_green_is_long_enough_to_cross_in),
        cmocka_unit_test(lanes_seen_on_video_are_put_in_order),
        cmocka_unit_test(rings_become_stages),
        cmocka_unit_test(a_plan_sets_no_yellow_trap),
        cmocka_unit_test(any_count_is_completed_saved_and_run_safely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
