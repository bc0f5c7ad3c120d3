// `actuated`, `sotl` and `webster`, on observations made by hand and on random junctions.
#include "control/registry.h"
#include "control/webster/corridors.h"
#include "episode/episode.h"
#include "signal/star.h"
#include "support/figures.h"

static gw_controller *create(const char *name, const gw_site *site, const char *settings) {
    gw_error err;
    json_t *config = json_pack("{so}", name, json_loads(settings, 0, NULL));
    assert_non_null(config);
    gw_controller *controller =
        gw_controller_create(name, &(gw_controller_def){.layout = site->layout, .config = config}, &err);
    json_decref(config);
    CHECK_OK(controller, err);
    return controller;
}

static int lane_named(const gw_signal *signal, const char *name) {
    return signal->first_lane + gw_set_next(signal->movements[movement_named(signal, name)].lanes, 0);
}

// ---- One junction with eight phases, whose detectors the test sets ----

typedef struct bench {
    gw_site site;
    gw_controller *controller;
    gw_observation *observation;
    gw_decision *decision;
} bench;

static bench open_bench(const char *name, const char *settings) {
    gw_error err;
    bench b = {.site = named_site("grid:1x1", "field")};
    b.controller = create(name, &b.site, settings);
    b.observation = gw_observation_create(b.site.layout, &err);
    b.decision = gw_decisions_create(b.site.layout, &err);
    CHECK_OK(b.observation && b.decision, err);
    b.observation->asked_count = 1;
    b.observation->signals->asked = true;
    return b;
}

static void close_bench(bench *b) {
    gw_decisions_destroy(b->decision, b->site.layout);
    gw_observation_destroy(b->observation);
    gw_controller_destroy(b->controller);
    gw_site_free(&b->site);
}

static gw_lane_observation *lane(bench *b, const char *name) {
    return &b->observation->lanes[lane_named(b->site.layout->signals, name)];
}

static gw_lane_observation queued(int count) {
    return (gw_lane_observation){.queue = count};
}

static gw_lane_observation arriving(int count, double first_s) {
    gw_lane_observation seen = {.moving = count, .next_arrival_s = first_s};
    seen.arrivals[(int)(first_s / GW_ARRIVAL_BIN_S)] = count;
    return seen;
}

// Runs 5 s of green, asks, and carries out the answer, with 5 s of clearance for a change.
static void expect(bench *b, const char *phase, const char *words) {
    gw_error err;
    gw_signal_observation *seen = b->observation->signals;
    b->observation->time_s += 5;
    seen->green_s += 5;
    CHECK_OK(gw_controller_decide(b->controller, b->observation, true, b->decision, &err), err);
    const char *chosen = b->site.layout->signals->phases[b->decision->phase].name;
    const char *reason = gw_text_string(&b->decision->reason);
    if (strcmp(chosen, phase) != 0 || !strstr(reason, words))
        FAIL("at %g s, expected %s and \"%s\", not %s: %s", b->observation->time_s, phase, words, chosen,
             reason);
    if (b->decision->phase == seen->phase) return;
    b->observation->time_s += 5;
    seen->phase = b->decision->phase;
    seen->green_s = 0;
}

// ---- Stages ----

static void check_stages(gw_site site, const char *expected) {
    gw_stages stages = gw_find_stages(site.layout->signals);
    gw_text names = {0};
    for (int i = 0; i < stages.count; i++)
        gw_text_addf(&names, "%s%s", i ? " " : "", site.layout->signals->phases[stages.phases[i]].name);
    assert_string_equal(gw_text_string(&names), expected);
    gw_text_free(&names);
    gw_site_free(&site);
}

static void stages_drop_overlaps_and_keep_protected_lefts(void **state) {
    (void)state;
    check_stages(named_site("grid:1x1", "field"), "ETWT ELWL NTST NLSL");
    star cross = {4,
                  {0, 90, 180, 270},
                  true,
                  .phases = {{30, "02 20"}, {30, "13 31"}, {30, "02 03 20 21"}, {30, "03 21"}}};
    check_stages(star_site(&cross, "field"), "NTST ELETWLWT ELWL");
}

// ---- Actuated ----

static void actuated_rests_extends_gaps_out_and_skips(void **state) {
    (void)state;
    bench b = open_bench("actuated", "{\"passage_s\": 3, \"call_s\": 5, \"min_green_s\": 15}");
    *lane(&b, "NT") = arriving(1, 6);
    expect(&b, "ETWT", "rests in green");
    *lane(&b, "NT") = arriving(1, 4);
    expect(&b, "ETWT", "10 s of its 15 s minimum");
    *lane(&b, "WT") = arriving(1, 2.9);
    expect(&b, "ETWT", "within 3 s of the line on WT.");
    *lane(&b, "WT") = arriving(1, 3.1);
    expect(&b, "NTST",
           "ETWT gapped out: nothing is moving within 3 s of the line on ET and WT. NTST is next, for the "
           "call on NT.");
    close_bench(&b);
}

static void the_max_timer_starts_at_the_first_conflicting_call(void **state) {
    (void)state;
    bench b = open_bench("actuated", "{\"max_green_s\": 20, \"max_turn_green_s\": 10}");
    *lane(&b, "ET") = arriving(5, 1);
    for (int i = 0; i < 10; i++) expect(&b, "ETWT", "rests");
    *lane(&b, "NL") = (gw_lane_observation){.queue = 1, .longest_wait_s = 5};
    for (int i = 0; i < 3; i++) expect(&b, "ETWT", "extended");
    expect(&b, "NLSL", "maxed out");
    *lane(&b, "NL") = arriving(5, 1);
    *lane(&b, "ET") = (gw_lane_observation){.queue = 1, .longest_wait_s = 8};
    expect(&b, "NLSL", "extended");
    expect(&b, "ETWT", "its 10 s maximum");
    close_bench(&b);
}

static void a_lane_that_gaps_out_hands_its_time_to_an_overlap(void **state) {
    (void)state;
    for (int overlaps = 0; overlaps < 2; overlaps++) {
        bench b = open_bench("actuated", overlaps ? "{}" : "{\"overlaps\": false}");
        *lane(&b, "ET") = *lane(&b, "WT") = arriving(5, 1);
        *lane(&b, "EL") = *lane(&b, "WL") = queued(2);
        expect(&b, "ETWT", "on ET and WT.");
        *lane(&b, "WT") = queued(0);
        expect(&b, overlaps ? "ELET" : "ETWT", overlaps ? "answers the call on EL." : "extended");
        *lane(&b, "ET") = queued(0);
        expect(&b, "ELWL", "gapped out");
        close_bench(&b);
    }
}

// ---- SOTL ----

static const char *const sotl_settings = "{\"threshold_veh_s\": 60, \"min_green_s\": 5, \"approach_s\": 10, "
                                         "\"platoon_s\": 5, \"max_platoon\": 2, \"blocked_m\": 10}";

static void sotl_waits_for_the_threshold_and_spares_a_short_platoon(void **state) {
    (void)state;
    bench b = open_bench("sotl", sotl_settings);
    *lane(&b, "ET") = arriving(2, 1);
    *lane(&b, "NT") = queued(3);
    *lane(&b, "ST") = arriving(1, 9);
    *lane(&b, "NL") = arriving(9, 11);
    expect(&b, "ETWT", "NTST's, is 20 vehicle-seconds");
    expect(&b, "ETWT", "is 40 vehicle-seconds");
    expect(&b, "ETWT", "a platoon of 2");
    *lane(&b, "ET") = arriving(3, 1);
    expect(&b, "NTST", "built up 80 vehicle-seconds");
    expect(&b, "NTST", "ETWT's, is 30 vehicle-seconds");
    close_bench(&b);
}

static void sotl_leaves_an_unused_or_blocked_green_at_once(void **state) {
    (void)state;
    bench b = open_bench("sotl", sotl_settings);
    expect(&b, "ETWT", "no vehicle with an open exit");
    *lane(&b, "NL") = queued(1);
    expect(&b, "NLSL", "ETWT has no vehicle near");
    *lane(&b, "NL") = (gw_lane_observation){.queue = 50, .exit_queue = 30, .exit_room_m = 4};
    *lane(&b, "ET") = queued(1);
    expect(&b, "ETWT", "NLSL is blocked");
    expect(&b, "ETWT", "no vehicle with an open exit");
    close_bench(&b);
}

// ---- Webster ----

static void the_cycle_formula_gives_the_textbook_figure(void **state) {
    (void)state;
    CHECK_CLOSE(gw_webster_cycle_s(16, 0.5), 58, 1e-12);
    assert_true(isinf(gw_webster_cycle_s(16, 1)) && isinf(gw_webster_cycle_s(16, 1.3)));
}

static const gw_webster_def textbook = {
    .saturation_vph = 1800, .max_cycle_s = 120, .max_saturation = 0.9, .min_platoon_vph = 100};

static void time_alone(gw_timing_plan *plan, const gw_layout *layout, int s, const double *flows_vph) {
    gw_webster_start(plan, layout, s);
    gw_webster_load(plan, &flows_vph[plan->signal->first_lane], &textbook);
    gw_webster_split(plan, gw_webster_best_cycle_s(plan, &textbook), &textbook);
}

// Four clearances of 4 s give L = 16, and the critical flows Y = 0.5, so C = 58 and g = 42 y / Y.
static void splits_follow_the_critical_flows(void **state) {
    (void)state;
    star cross = {
        4,
        {0, 90, 180, 270},
        true,
        .phases = {{4, ""}, {30, "02 01 20 23"}, {30, "03 21"}, {30, "13 12 31 30"}, {30, "10 32"}}};
    gw_site site = star_site(&cross, "field");
    site.layout->protocol.decision_s = 1;
    const gw_signal *signal = site.layout->signals;
    const char *critical[] = {"ET", "WL", "ST", "NL"}, *lighter[] = {"WT", "EL", "NT", "SL"};
    const double green_s[] = {14, 7, 14, 7};
    double flows_vph[8] = {0};
    for (int i = 0; i < 4; i++) {
        flows_vph[lane_named(signal, critical[i])] = i % 2 ? 150 : 300;
        flows_vph[lane_named(signal, lighter[i])] = 100;
    }
    gw_timing_plan plan;
    time_alone(&plan, site.layout, 0, flows_vph);
    CHECK_CLOSE(plan.cycle_s, 58, 1e-9);
    for (int i = 0; i < 4; i++) CHECK_CLOSE(plan.timings[i].green_s, green_s[i], 1e-9);

    for (int l = 0; l < 8; l++) flows_vph[l] *= 3;
    time_alone(&plan, site.layout, 0, flows_vph);
    CHECK_CLOSE(plan.cycle_s, textbook.max_cycle_s, 1e-9);
    for (int i = 0; i < 4; i++) CHECK_CLOSE(plan.timings[i].green_s, green_s[i] * 104 / 42, 1);
    gw_site_free(&site);
}

static void a_corridor_gets_one_cycle_and_a_green_wave(void **state) {
    (void)state;
    gw_error err;
    gw_site site = named_site("grid:2x3", "field");
    const gw_layout *layout = site.layout;
    double flows_vph[6 * 12] = {0};
    gw_timing_plan plans[6];
    for (int s = 0; s < 6; s++) {
        bool on_corridor = layout->signals[s].position.y_m == layout->signals[0].position.y_m;
        flows_vph[lane_named(&layout->signals[s], "WT")] = on_corridor ? 600 : 50;
        flows_vph[lane_named(&layout->signals[s], "EL")] = s == 0 ? 400 : 0;
        time_alone(&plans[s], layout, s, flows_vph);
    }
    double longest_s = plans[0].cycle_s;
    CHECK_OK(gw_webster_coordinate(plans, layout, flows_vph, &textbook, &err), err);
    int followers = 0;
    for (int s = 0; s < 6; s++) {
        const gw_signal *signal = &layout->signals[s];
        assert_int_equal(plans[s].cycle_s == longest_s,
                         signal->position.y_m == layout->signals[0].position.y_m);
        if (plans[s].leader == GW_NONE) continue;
        const gw_approach *west = &signal->approaches[1];
        const gw_timing_plan *leader = &plans[west->neighbour];
        assert_int_equal(plans[s].leader, west->neighbour);
        // The middle of the platoon meets the middle of the green, give or take what the green has to spare.
        double sent_s = leader->timings[0].green_s, received_s = plans[s].timings[0].green_s;
        double miss_s = leader->origin_s + sent_s / 2 + west->travel_s - plans[s].origin_s - received_s / 2;
        CHECK_CLOSE(remainder(miss_s, longest_s), 0, fabs(received_s - sent_s) / 2 + plans[s].slot_s);
        followers++;
    }
    assert_int_equal(followers, 2);
    gw_site_free(&site);
}

static void a_signal_out_of_step_gets_back_in_step(void **state) {
    (void)state;
    gw_site site = named_site("grid:1x1", "field");
    for (int through_vph = 0; through_vph <= 900; through_vph += 300) {
        double flows_vph[12] = {[1] = through_vph};
        gw_timing_plan plan;
        time_alone(&plan, site.layout, 0, flows_vph);
        for (int late_s = 0; late_s < plan.cycle_s; late_s += 5) {
            double time_s = late_s;
            for (int i = 0; i < 4 * 5; i++) time_s += gw_webster_green_s(&plan, i % 4, time_s) + 5;
            CHECK_CLOSE(remainder(time_s, plan.cycle_s), 0, 1e-9);
        }
    }
    gw_site_free(&site);
}

static void webster_times_itself_from_the_counts(void **state) {
    (void)state;
    bench b = open_bench("webster", "{}");
    expect(&b, "ELWL", "5 s in a cycle of 40 s, until there are counts");
    b.observation->time_s = 355;
    *lane(&b, "NT") = (gw_lane_observation){.departed = 50, .queue = 7, .moving = 3};
    b.observation->signals->green_s = 100;
    expect(&b, "NTST", "a critical flow of 600 vehicles an hour");
    close_bench(&b);
}

// ---- Any junction ----

static bool check_record(void *context, const gw_decision_record *record, gw_error *err) {
    (void)context, (void)err;
    const char *reason = record->reason;
    if (!*reason || reason[strlen(reason) - 1] != '.' || strstr(reason, " .") || strstr(reason, " ,"))
        FAIL("the reason has a hole: %s", reason);
    return true;
}

// With no guard to help them, they must still serve every movement.
static void each_serves_any_junction_unguarded(void **state) {
    (void)state;
    const char *names[] = {"actuated", "sotl", "webster"};
    for (uint64_t seed = 0; seed < 60; seed++) {
        gw_error err;
        gw_random random = gw_random_stream(seed, 0);
        movement_list lists[STAR_MAX_PHASES];
        star shape = random_star(&random, lists);
        shape.interval_s = 300;
        gw_site site = star_site(&shape, "field");
        site.layout->protocol.service_limit_s = 0;
        site.layout->protocol.decision_s = 1 + gw_random_below(&random, 10);
        for (size_t i = 0; i < GW_COUNT(names); i++) {
            gw_episode_def def = gw_default_episode_def();
            def.traffic.duration_s = 1490;
            gw_episode *episode = gw_episode_create(site.scenario, site.layout, &def, &err);
            CHECK_OK(episode, err);
            gw_controller *controller = create(names[i], &site, "{}");
            CHECK_OK(gw_episode_run(episode, controller, &(gw_episode_listener){.on_decision = check_record},
                                    &err),
                     err);
            gw_metrics metrics = metrics_of(episode);
            if (metrics.safety.violations || metrics.safety.fallbacks || metrics.max_wait_s > 300)
                FAIL("%s at junction %d: a wait of %g s, or an unsafe or invalid answer", names[i], (int)seed,
                     metrics.max_wait_s);
            gw_controller_destroy(controller);
            gw_episode_destroy(episode);
        }
        gw_site_free(&site);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stages_drop_overlaps_and_keep_protected_lefts),
        cmocka_unit_test(actuated_rests_extends_gaps_out_and_skips),
        cmocka_unit_test(the_max_timer_starts_at_the_first_conflicting_call),
        cmocka_unit_test(a_lane_that_gaps_out_hands_its_time_to_an_overlap),
        cmocka_unit_test(sotl_waits_for_the_threshold_and_spares_a_short_platoon),
        cmocka_unit_test(sotl_leaves_an_unused_or_blocked_green_at_once),
        cmocka_unit_test(the_cycle_formula_gives_the_textbook_figure),
        cmocka_unit_test(splits_follow_the_critical_flows),
        cmocka_unit_test(a_corridor_gets_one_cycle_and_a_green_wave),
        cmocka_unit_test(a_signal_out_of_step_gets_back_in_step),
        cmocka_unit_test(webster_times_itself_from_the_counts),
        cmocka_unit_test(each_serves_any_junction_unguarded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
