// SUMO behind traffic.h. A second SUMO that is looked at after every step is the witness for what the lazy
// one must infer.
#include "base/hash.h"
#include "base/random.h"
#include "support/figures.h"
#include "traffic/sumo/letters.h"

enum { MAX_IDS = 1000, MAX_JUNCTIONS = 50 };

static gw_scenario *load(gw_path config) {
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = config.text;
    gw_scenario *scenario = gw_scenario_load(&def, &err);
    CHECK_OK(scenario, err);
    return scenario;
}

static int load_town(void **state) {
    *state = load(fixture_path("sumo/town.sumocfg"));
    return 0;
}

static int free_town(void **state) {
    gw_scenario_destroy(*state);
    return 0;
}

static gw_traffic *create(const gw_scenario *town, uint64_t seed, double duration_s, double demand_scale) {
    gw_error err;
    gw_traffic_def def = {.seed = seed,
                          .duration_s = duration_s,
                          .variation.demand_scale = demand_scale,
                          .tracks = GW_TRACK_SPEEDS | GW_TRACK_STOPS | GW_TRACK_DELAYS};
    gw_traffic *traffic = gw_traffic_create(town, &def, &err);
    CHECK_OK(traffic, err);
    return traffic;
}

// The lights depend on nothing but the time.
static void run(gw_traffic *traffic, const gw_network *network, int steps) {
    for (int i = 0; i < steps; i++) {
        int step = gw_traffic_steps(traffic);
        gw_random random = gw_random_stream(0, (uint64_t)step);
        for (int j = 0; step % 13 == 0 && j < network->junction_count; j++) {
            const gw_junction *junction = &network->junctions[j];
            if (junction->phase_count == 0) continue;
            int phase = junction->first_phase + step / 13 % junction->phase_count;
            if (gw_random_below(&random, 4) > 0)
                gw_traffic_set_lights(traffic, j, network->phases[phase].lights);
        }
        gw_traffic_step(traffic);
    }
    gw_error err;
    CHECK_OK(gw_traffic_look(traffic, &err), err);
}

static gw_vehicles on_piece(const gw_traffic *traffic, const gw_network *network, int piece) {
    return piece < network->lane_count ? gw_traffic_on_lane(traffic, piece)
                                       : gw_traffic_on_link(traffic, piece - network->lane_count);
}

// Of where the vehicles are, whatever their ids.
static uint64_t scene_hash(const gw_traffic *traffic, const gw_network *network) {
    uint64_t hash = GW_HASH_START;
    for (int piece = 0; piece < network->lane_count + network->link_count; piece++) {
        gw_vehicles vehicles = on_piece(traffic, network, piece);
        for (const gw_vehicle *v = vehicles.at; v < vehicles.at + vehicles.count; v++) {
            if (v > vehicles.at) assert_true(v[-1].position_m >= v->position_m);
            hash = gw_hash(hash + (uint64_t)piece, &v->position_m, sizeof v->position_m);
            hash = gw_hash(hash + (uint64_t)v->stop_step, &v->speed_mps, sizeof v->speed_mps);
        }
    }
    return hash;
}

static void check_same_totals(gw_trip_totals a, gw_trip_totals b) {
    assert_memory_equal(&a.counts, &b.counts, sizeof a.counts);
    CHECK_CLOSE(a.trip_time_s, b.trip_time_s, 1e-9);
    CHECK_CLOSE(a.delay_s, b.delay_s, 1e-9);
}

// ---- Looks ----

typedef struct witness {
    gw_traffic *traffic;
    int lanes[MAX_IDS];  // 1 + the lane that its events put each vehicle on, or 0
    int stood_steps[MAX_IDS];
    int crossings;  // of stop lines at signals
} witness;

static void note_events(witness *w, const gw_network *network) {
    gw_lane_events events = gw_traffic_lane_events(w->traffic);
    for (const gw_lane_event *event = events.at; event < events.at + events.count; event++) {
        assert_int_in_range(event->vehicle_id, 0, MAX_IDS - 1);
        assert_int_equal(w->lanes[event->vehicle_id], event->entered ? 0 : 1 + event->lane);
        w->lanes[event->vehicle_id] = event->entered ? 1 + event->lane : 0;
        int road = network->lanes[event->lane].road;
        bool sideways = event + 1 < events.at + events.count && event[1].vehicle_id == event->vehicle_id &&
                        network->lanes[event[1].lane].road == road;
        w->crossings += !event->entered && !sideways &&
                        network->junctions[network->roads[road].to_junction].phase_count > 0;
    }
    for (int lane = 0; lane < network->lane_count; lane++) {
        gw_vehicles vehicles = gw_traffic_on_lane(w->traffic, lane);
        for (const gw_vehicle *v = vehicles.at; v < vehicles.at + vehicles.count; v++) {
            assert_int_equal(w->lanes[v->id], 1 + lane);
            if (v->stop_step == GW_NONE) continue;
            assert_true(v->speed_mps <= GW_STOPPED_BELOW_MPS);
            w->stood_steps[v->id] = gw_traffic_steps(w->traffic);
        }
    }
}

// Returns how many vehicles had stopped since the last lazy look, and are moving again.
static int check_stops(const witness *lazy, const witness *keen, const gw_network *network, int span) {
    int hidden = 0;
    for (int lane = 0; lane < network->lane_count; lane++) {
        gw_vehicles own = gw_traffic_on_lane(lazy->traffic, lane),
                    known = gw_traffic_on_lane(keen->traffic, lane);
        for (int i = 0; i < own.count; i++) {
            if (keen->stood_steps[known.at[i].id] <= gw_traffic_steps(keen->traffic) - span) continue;
            assert_true(gw_traffic_may_have_stood(lazy->traffic, &own.at[i]));
            hidden += own.at[i].stop_step == GW_NONE;
        }
    }
    return hidden;
}

static void rare_looks_see_what_a_look_at_every_step_does(void **state) {
    enum { SPAN = 10, STEPS = 500 };
    const gw_scenario *town = *state;
    const gw_network *network = town->network;
    witness lazy = {.traffic = create(town, 1, STEPS, 1)}, keen = {.traffic = create(town, 1, STEPS, 1)};
    int hidden_stops = 0;
    for (int step = 0; step < STEPS; step += SPAN) {
        for (int i = 0; i < SPAN; i++) {
            run(keen.traffic, network, 1);
            note_events(&keen, network);
        }
        run(lazy.traffic, network, SPAN);
        note_events(&lazy, network);
        assert_true(scene_hash(lazy.traffic, network) == scene_hash(keen.traffic, network));
        hidden_stops += check_stops(&lazy, &keen, network, SPAN);
    }
    assert_true(hidden_stops > 10 && keen.crossings > 100);
    CHECK_CLOSE(lazy.crossings, keen.crossings, 0.02 * keen.crossings);
    gw_trip_counts counts = gw_traffic_counts(lazy.traffic);
    gw_trip_totals totals = totals_of(lazy.traffic);
    assert_memory_equal(&counts, &totals.counts, sizeof counts);
    check_same_totals(totals, totals_of(keen.traffic));
    gw_traffic_destroy(lazy.traffic);
    gw_traffic_destroy(keen.traffic);
}

static double sum_of(const double *by_junction) {
    double sum = 0;
    for (int j = 0; j < MAX_JUNCTIONS; j++) sum += by_junction[j];
    return sum;
}

static void the_junctions_delays_add_up_to_sumos_own_figure(void **state) {
    const gw_scenario *town = *state;
    assert_true(town->network->junction_count <= MAX_JUNCTIONS);
    for (int scale = 1; scale <= 6; scale += 5) {
        gw_traffic *traffic = create(town, 2, 400, scale);
        double delays_s[MAX_JUNCTIONS] = {0}, waiting[MAX_JUNCTIONS] = {0};
        while (gw_traffic_steps(traffic) < 400) {
            run(traffic, town->network, 5);
            gw_traffic_add_delays(traffic, delays_s);
        }
        gw_traffic_add_waiting(traffic, 1, waiting);
        gw_trip_totals totals = totals_of(traffic);
        if (scale > 1) assert_true(sum_of(waiting) > 50);
        CHECK_CLOSE(sum_of(waiting), totals.counts.due - totals.counts.entered, 0);
        CHECK_CLOSE(sum_of(delays_s) / totals.counts.due, totals.delay_s, 0.01 * totals.delay_s);
        gw_traffic_destroy(traffic);
    }
}

// ---- Copies ----

static void copies_of_one_state_go_the_same_way_whatever_they_were(void **state) {
    gw_error err;
    const gw_scenario *town = *state;
    gw_traffic *source = create(town, 1, 400, 3), *first = create(town, 2, 400, 3),
               *second = create(town, 3, 400, 3);
    for (int round = 0; round < 4; round++) {
        run(second, town->network, 17);
        CHECK_OK(gw_traffic_copy(first, source, &err) && gw_traffic_copy(second, source, &err), err);
        assert_true(scene_hash(first, town->network) == scene_hash(source, town->network));
        for (int i = 0; i < 3; i++) run((gw_traffic *[]){source, first, second}[i], town->network, 100);
        assert_true(scene_hash(first, town->network) == scene_hash(second, town->network));
        assert_int_equal(gw_traffic_counts(first).due, gw_traffic_counts(source).due);
    }
    gw_trip_totals original = totals_of(source), copied = totals_of(first);
    check_same_totals(copied, totals_of(second));
    assert_int_equal(copied.counts.due, original.counts.due);
    CHECK_CLOSE(copied.delay_s, original.delay_s, 0.02 * original.delay_s);
    CHECK_OK(gw_traffic_copy(first, source, &err), err);  // both have ended
    check_same_totals(totals_of(first), original);
    for (int i = 0; i < 3; i++) gw_traffic_destroy((gw_traffic *[]){source, first, second}[i]);
}

// SUMO gives the repeats of a trip one route, and cannot by itself load a state that outlasts the first.
static void repeated_trips_can_be_copied(void **state) {
    (void)state;
    gw_error err;
    gw_text text = {0};
    gw_text_add(&text, "<routes>");
    for (int i = 0; i < 20; i++)
        gw_text_addf(&text, "<trip id='t%d' depart='%d' from='north_in' to='south_out'/>", i, 4 * i);
    gw_text_add(&text, "</routes>");
    scratch_file("trips.rou.xml", gw_text_string(&text));
    gw_text_clear(&text);
    gw_text_addf(&text,
                 "<configuration><net-file value='%s'/><route-files value='trips.rou.xml'/></configuration>",
                 fixture_path("sumo/town.net.xml").text);
    gw_scenario *scenario = load(scratch_file("trips.sumocfg", gw_text_string(&text)));
    gw_traffic *source = create(scenario, 1, 400, 2.5), *copy = create(scenario, 1, 400, 2.5);
    while (gw_traffic_counts(source).finished < 20) {
        CHECK_OK(gw_traffic_copy(copy, source, &err), err);
        run(source, scenario->network, 10);
        run(copy, scenario->network, 10);
        assert_int_equal(gw_traffic_counts(copy).due, gw_traffic_counts(source).due);
    }
    gw_traffic_destroy(source);
    gw_traffic_destroy(copy);
    gw_scenario_destroy(scenario);
    gw_text_free(&text);
}

static void totals_on_the_way_are_those_of_a_shorter_run_and_disturb_nothing(void **state) {
    const gw_scenario *town = *state;
    gw_traffic *brief = create(town, 1, 150, 4), *asked = create(town, 1, 300, 4),
               *left = create(town, 1, 300, 4);
    run(brief, town->network, 150);
    run(asked, town->network, 150);
    check_same_totals(totals_of(asked), totals_of(brief));
    run(asked, town->network, 150);
    run(left, town->network, 300);
    check_same_totals(totals_of(asked), totals_of(left));
    for (int i = 0; i < 3; i++) gw_traffic_destroy((gw_traffic *[]){brief, asked, left}[i]);
}

static void a_reset_is_as_good_as_new_even_after_the_end(void **state) {
    static const uint64_t HUGE_SEED = 0xfedcba9876543210;
    gw_error err;
    const gw_scenario *town = *state;
    gw_traffic *fresh = create(town, HUGE_SEED, 200, 1), *used = create(town, 6, 200, 1);
    run(fresh, town->network, 200);
    run(used, town->network, 200);
    assert_true(scene_hash(used, town->network) != scene_hash(fresh, town->network));
    for (int round = 0; round < 2; round++) {
        CHECK_OK(gw_traffic_reset(used, HUGE_SEED, &err), err);
        run(used, town->network, 200);
        assert_true(scene_hash(used, town->network) == scene_hash(fresh, town->network));
        check_same_totals(totals_of(used), totals_of(fresh));
    }
    gw_traffic_step(used);
    CHECK_FAILS(gw_traffic_look(used, &err), err, "SUMO has ended");
    gw_traffic_destroy(fresh);
    gw_traffic_destroy(used);
}

// ---- Lights ----

static void lights_keep_the_plans_own_letters(void **state) {
    (void)state;
    enum { R = GW_LIGHT_RED, Y = GW_LIGHT_YELLOW, P = GW_LIGHT_PERMISSIVE, G = GW_LIGHT_GREEN };
    gw_light_phase phases[] = {{30, (uint8_t[]){G, R, P}}, {30, (uint8_t[]){R, G, R}}};
    gw_network network = {.junctions = &(gw_junction){.movement_count = 3, .phase_count = 2},
                          .phases = phases};
    gw_sumo_light light = {.letter_count = 6,
                           .movements = (int[]){0, 0, 1, 2, GW_NONE, GW_NONE},
                           .states = (const char *[]){"GGsoOG", "urGrOr"}};
    gw_scenario scenario = {.network = &network, .sumo = &(gw_sumo_scenario){.lights = &light}};
    static const struct {
        uint8_t lights[3];
        const char *letters;
    } cases[] = {{{G, R, P}, "GGsoOG"}, {{R, G, R}, "rrGrOr"}, {{Y, R, P}, "yysgOr"}, {{R, Y, R}, "rryrOr"}};
    gw_text letters = {0};
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        gw_spell_lights(&letters, &scenario, 0, cases[i].lights);
        assert_string_equal(gw_text_string(&letters), cases[i].letters);
    }
    gw_text_free(&letters);
}

// ---- The guard ----

static void the_guard_keeps_its_promise_between_looks(void **state) {
    gw_error err;
    const gw_scenario *town = *state;
    gw_protocol protocol;
    CHECK_OK(gw_protocol_find(&protocol, "field", &err), err);
    gw_layout *layout = gw_layout_create(town, &protocol, &err);
    gw_episode_def def = gw_default_episode_def();
    def.traffic.duration_s = 900;
    gw_episode *episode = layout ? gw_episode_create(town, layout, &def, &err) : NULL;
    CHECK_OK(episode, err);
    while (!gw_episode_done(episode))
        CHECK_OK(gw_episode_advance_phases(episode, (int[MAX_JUNCTIONS]){0}, &err), err);
    gw_metrics metrics = metrics_of(episode);
    assert_int_equal(metrics.safety.violations, 0);
    assert_true(metrics.safety.overrides >= 10);
    assert_int_in_range((int)metrics.max_wait_s, 80, 120);
    gw_episode_destroy(episode);
    gw_layout_destroy(layout);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rare_looks_see_what_a_look_at_every_step_does),
        cmocka_unit_test(the_junctions_delays_add_up_to_sumos_own_figure),
        cmocka_unit_test(copies_of_one_state_go_the_same_way_whatever_they_were),
        cmocka_unit_test(repeated_trips_can_be_copied),
        cmocka_unit_test(totals_on_the_way_are_those_of_a_shorter_run_and_disturb_nothing),
        cmocka_unit_test(a_reset_is_as_good_as_new_even_after_the_end),
        cmocka_unit_test(lights_keep_the_plans_own_letters),
        cmocka_unit_test(the_guard_keeps_its_promise_between_looks),
    };
    return cmocka_run_group_tests(tests, load_town, free_town);
}
