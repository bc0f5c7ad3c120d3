// What must hold in any run, on generated grids and on a small network that forces lane changes.
#include "base/hash.h"
#include "base/memory.h"
#include "base/random.h"
#include "support/figures.h"
#include "traffic/builtin/groups.h"
#include "traffic/crossroads.h"
#include "traffic/roll.h"

static gw_scenario *load_grid(const char *name, uint64_t seed, double block_m, double load_vph) {
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = name;
    def.seed = seed;
    def.grid.min_block_m = block_m;
    def.grid.max_block_m = 2 * block_m;
    def.grid.load_vph = load_vph;
    def.grid.demand_s = 600;
    gw_scenario *scenario = gw_scenario_load(&def, &err);
    CHECK_OK(scenario, err);
    return scenario;
}

static gw_scenario *load_weave(void) {
    gw_error err;
    gw_path config = fixture_path("weave/config.json");
    gw_scenario_def def = gw_default_scenario_def();
    def.name = config.text;
    gw_scenario *scenario = gw_scenario_load(&def, &err);
    CHECK_OK(scenario, err);
    return scenario;
}

// One car, along the first `road_count` roads of entry, main, north.
static gw_scenario *load_one_car(int road_count) {
    gw_scenario *scenario = load_weave();
    scenario->demand->flow_count = 1;
    scenario->demand->flows[0].end_s = 0;
    scenario->demand->flows[0].road_count = road_count;
    return scenario;
}

static gw_traffic *create(const gw_scenario *scenario, uint64_t seed, double jitter_s) {
    gw_error err;
    gw_traffic_def def = gw_default_traffic_def();
    def.seed = seed;
    def.variation.jitter_s = jitter_s;
    gw_traffic *traffic = gw_traffic_create(scenario, &def, &err);
    CHECK_OK(traffic, err);
    return traffic;
}

static void run(gw_traffic *traffic, int steps) {
    for (int i = 0; i < steps; i++) gw_traffic_step(traffic);
}

static const gw_simulator *inside(const gw_traffic *traffic) {
    return (const gw_simulator *)traffic;
}

static gw_vehicles on_piece(const gw_traffic *t, int piece) {
    return piece < t->lane_count ? gw_traffic_on_lane(t, piece)
                                 : gw_traffic_on_link(t, piece - t->lane_count);
}

static uint64_t state_hash(gw_traffic *traffic) {
    gw_trip_totals totals = totals_of(traffic);
    uint64_t hash = gw_hash(GW_HASH_START, &totals.trip_time_s, sizeof(double));
    hash = gw_hash(hash, &totals.delay_s, sizeof(double));
    hash = gw_hash(hash, &totals.max_wait_s, sizeof(double)) + gw_traffic_lane_events(traffic).count;
    for (int piece = 0; piece < inside(traffic)->piece_count; piece++) {
        gw_vehicles vehicles = on_piece(traffic, piece);
        hash = gw_hash(hash, vehicles.at, vehicles.count * sizeof *vehicles.at);
    }
    return hash;
}

// A second account of the run, kept from nothing but what can be seen after each step.
typedef struct witness {
    struct sighting {
        int lane;  // according to the events
        int piece, stopped_steps;
    } *seen;
    int on_lanes, longest_stop_steps;
} witness;

static void follow_events(witness *w, const gw_traffic *traffic) {
    gw_lane_events events = gw_traffic_lane_events(traffic);
    for (const gw_lane_event *event = events.at; event < events.at + events.count; event++) {
        int *lane = &w->seen[event->vehicle_id].lane;
        assert_int_equal(*lane, event->entered ? GW_NONE : event->lane);
        *lane = event->entered ? event->lane : GW_NONE;
        w->on_lanes += event->entered ? 1 : -1;
    }
}

static void check_vehicle(witness *w, const gw_traffic *traffic, int piece, const gw_vehicle *vehicle) {
    struct sighting *seen = &w->seen[vehicle->id];
    assert_int_equal(seen->lane, piece < traffic->lane_count ? piece : GW_NONE);
    assert_true(vehicle->position_m >= 0 && vehicle->position_m <= inside(traffic)->pieces[piece].length_m);
    assert_true(vehicle->speed_mps >= 0 &&
                vehicle->speed_mps <= inside(traffic)->demand->types[vehicle->type].max_speed_mps);
    if (seen->piece != piece) seen->stopped_steps = 0;
    seen->piece = piece;
    seen->stopped_steps = vehicle->speed_mps < GW_STOPPED_BELOW_MPS ? seen->stopped_steps + 1 : 0;
    CHECK_CLOSE(gw_traffic_stop_s(traffic, vehicle), seen->stopped_steps * traffic->step_s, 0);
    if (seen->stopped_steps > w->longest_stop_steps) w->longest_stop_steps = seen->stopped_steps;
}

// What the simulator keeps count of, so that nobody need search.
static void check_tour(const gw_traffic *traffic) {
    gw_tour tour = {0};
    gw_roll roll = {0};
    int called = 0;
    for (int piece = 0; piece < inside(traffic)->piece_count; piece++) {
        gw_vehicles vehicles = on_piece(traffic, piece);
        bool none_stopped = true;
        for (int i = 0; i < vehicles.count; i++, called++) {
            none_stopped &= vehicles.at[i].stop_step == GW_NONE;
            if (called == roll.count) {
                assert_true(gw_roll_call(&roll, traffic, inside(traffic)->network));
                called = 0;
            }
            assert_true(roll.at[called].vehicle == &vehicles.at[i] && roll.at[called].piece == piece);
        }
        assert_int_equal(vehicles.none_stopped, none_stopped);
        if (vehicles.count > 0)
            assert_true(gw_tour_next(&tour, traffic, inside(traffic)->network) && tour.piece == piece);
    }
    assert_int_equal(called, roll.count);
    assert_false(gw_tour_next(&tour, traffic, inside(traffic)->network));
    assert_false(gw_roll_call(&roll, traffic, inside(traffic)->network));
}

static void check_step(witness *w, const gw_traffic *traffic, double merging_m) {
    follow_events(w, traffic);
    check_tour(traffic);
    int running = 0;
    for (int piece = 0; piece < inside(traffic)->piece_count; piece++) {
        if (piece == traffic->lane_count) assert_int_equal(running, w->on_lanes);
        gw_vehicles vehicles = on_piece(traffic, piece);
        running += vehicles.count;
        for (const gw_vehicle *vehicle = vehicles.at; vehicle < vehicles.at + vehicles.count; vehicle++) {
            check_vehicle(w, traffic, piece, vehicle);
            if (vehicle == vehicles.at || vehicle->position_m < merging_m) continue;
            double gap_m = vehicle[-1].position_m - gw_vehicle_length_m(inside(traffic), vehicle - 1) -
                           vehicle->position_m;
            if (gap_m < 0)
                FAIL("gap of %g m at %g m on piece %d in step %d", gap_m, vehicle->position_m, piece,
                     inside(traffic)->now.step);
        }
    }
    gw_trip_counts counts = gw_traffic_counts(traffic);
    assert_int_equal(running, counts.entered - counts.finished);
}

// Returns whether every trip finished. No gap may be negative past the first merging_m of a piece.
static bool check_run(const gw_scenario *scenario, uint64_t seed, double merging_m) {
    gw_error err;
    gw_traffic *traffic = create(scenario, seed, 20);
    int trips = gw_traffic_vehicle_capacity(traffic);
    witness w = {0};
    w.seen = gw_alloc(trips, sizeof *w.seen, &err);
    CHECK_OK(w.seen, err);
    for (int id = 0; id < trips; id++) w.seen[id].lane = GW_NONE;
    bool emptied = false;
    while (!emptied && gw_traffic_time_s(traffic) < 10000) {
        run(traffic, 1);
        check_step(&w, traffic, merging_m);
        emptied = gw_traffic_counts(traffic).finished == trips;
    }
    CHECK_CLOSE(totals_of(traffic).max_wait_s, w.longest_stop_steps * scenario->step_s, 0);
    free(w.seen);
    gw_traffic_destroy(traffic);
    return emptied;
}

// As in CityFlow, two that merge into a lane in the same moment can overlap until they have drawn apart.
static void vehicles_are_conserved_and_keep_apart(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 6; seed++) {
        gw_scenario *scenario = load_grid("grid:2x2", seed, 200, 400);
        scenario->step_s = seed % 2 ? 0.5 : 1;
        assert_true(check_run(scenario, seed, 30));
        gw_scenario_destroy(scenario);
    }
}

// Steps of 10 s carry vehicles over whole lanes, and through one another.
static void vehicles_are_conserved_when_steps_are_too_long(void **state) {
    (void)state;
    gw_scenario *scenarios[] = {load_grid("grid:2x2", 1, 60, 200), load_weave()};
    for (size_t i = 0; i < GW_COUNT(scenarios); i++) {
        scenarios[i]->step_s = 10;
        scenarios[i]->network->lanes[0].length_m = 8;
        check_run(scenarios[i], 0, INFINITY);
        gw_scenario_destroy(scenarios[i]);
    }
}

static void cars_and_buses_weave_to_their_lanes(void **state) {
    (void)state;
    gw_scenario *scenario = load_weave();
    for (uint64_t seed = 0; seed < 30; seed++) assert_true(check_run(scenario, seed, 0));
    gw_scenario_destroy(scenario);
}

static void weaving_on_a_very_short_road_never_locks(void **state) {
    (void)state;
    gw_scenario *scenario = load_weave();
    gw_lane *lanes = &scenario->network->lanes[scenario->network->roads[1].first_lane];
    lanes[0].length_m = lanes[1].length_m = 9;
    for (uint64_t seed = 0; seed < 10; seed++) assert_true(check_run(scenario, seed, INFINITY));
    gw_scenario_destroy(scenario);
}

static void show_random_phases(gw_traffic *traffic, uint64_t step) {
    const gw_network *network = inside(traffic)->network;
    gw_random random = gw_random_stream(0, step);
    for (int i = 0; i < network->junction_count; i++) {
        const gw_junction *junction = &network->junctions[i];
        if (junction->phase_count == 0 || gw_random_below(&random, 15) != 0) continue;
        int phase = junction->first_phase + gw_random_below(&random, junction->phase_count);
        gw_traffic_set_lights(traffic, i, network->phases[phase].lights);
    }
}

// `before_step` may do anything to b that should leave no mark.
static void check_same_course(gw_traffic *a, gw_traffic *b, int steps, void (*before_step)(gw_traffic *)) {
    for (int i = 0; i < steps; i++) {
        if (state_hash(a) != state_hash(b)) FAIL("the two part at step %d", gw_traffic_steps(a));
        check_tour(b);
        show_random_phases(a, i);
        show_random_phases(b, i);
        if (before_step) before_step(b);
        run(a, 1);
        run(b, 1);
    }
}

static void a_copy_keeps_pace_with_its_source(void **state) {
    (void)state;
    gw_scenario *scenarios[] = {load_grid("grid:2x2", 1, 80, 900), load_weave()};
    for (size_t i = 0; i < GW_COUNT(scenarios); i++) {
        gw_traffic *source = create(scenarios[i], 1, 30), *copy = create(scenarios[i], 2, 30);
        for (int round = 0; round < 10; round++) {
            run(copy, 50);
            assert_true(state_hash(copy) != state_hash(source));
            gw_error err;
            CHECK_OK(gw_traffic_copy(copy, source, &err), err);
            check_same_course(source, copy, 70, NULL);
        }
        gw_traffic_destroy(source);
        gw_traffic_destroy(copy);
        gw_scenario_destroy(scenarios[i]);
    }
}

static void a_reset_is_as_good_as_new(void **state) {
    (void)state;
    gw_error err;
    gw_scenario *scenario = load_grid("grid:2x2", 1, 80, 900);
    gw_traffic *fresh = create(scenario, 5, 30), *used = create(scenario, 6, 30);
    show_random_phases(used, 3);
    run(used, 400);
    CHECK_OK(gw_traffic_reset(used, 5, &err), err);
    check_same_course(fresh, used, 400, NULL);
    gw_traffic_destroy(fresh);
    gw_traffic_destroy(used);
    gw_scenario_destroy(scenario);
}

// Has every vehicle awake and looked at in full, one at a time and in another order, and the pool packed
// whenever a piece grows.
static void forbid_shortcuts(gw_traffic *traffic) {
    gw_simulator *t = (gw_simulator *)traffic;
    for (int i = 0; i < t->demand->type_count; i++) t->drivers[i].free_gap_m = INFINITY;
    memset(t->trailing, 0xff, t->crossing_words * sizeof *t->trailing);
    t->now.pool_used = t->pool_half;
    t->horizon_m = 1e9;
    t->one_type = false;
    for (const gw_piece *piece = t->pieces; piece < t->pieces + t->piece_count; piece++) {
        for (int at = piece->first; at < piece->first + piece->count; at++) {
            gw_group_leave(t, at);
            gw_group_join(t, at);
        }
    }
}

static void shortcuts_change_nothing(void **state) {
    (void)state;
    const double steps_s[] = {0.5, 1, 1, 4};
    for (uint64_t seed = 0; seed < 12; seed++) {
        gw_scenario *scenario = seed < 8 ? load_grid("grid:2x2", seed, 50 + 25 * seed, 1000) : load_weave();
        gw_random random = {seed};
        gw_vehicle_type *type = scenario->demand->types;
        type->headway_s = 4 * gw_random_uniform(&random);
        type->usual_brake_mps2 = 1.5 + 3 * gw_random_uniform(&random);
        scenario->step_s = steps_s[seed % GW_COUNT(steps_s)];
        gw_traffic *quick = create(scenario, seed, 0), *thorough = create(scenario, seed, 0);
        check_same_course(quick, thorough, 700, forbid_shortcuts);
        gw_traffic_destroy(quick);
        gw_traffic_destroy(thorough);
        gw_scenario_destroy(scenario);
    }
}

// The simulator keeps a junction's links as bits, 64 to a word.
static void shortcuts_change_nothing_at_a_wide_junction(void **state) {
    (void)state;
    for (int lanes = 3; lanes <= 5; lanes++) {
        gw_scenario *scenario = crossroads(lanes, true);
        assert_true(scenario->network->link_count > 64 * (lanes - 2));
        assert_true(check_run(scenario, lanes, 30));
        gw_traffic *quick = create(scenario, lanes, 20), *thorough = create(scenario, lanes, 20);
        check_same_course(quick, thorough, 700, forbid_shortcuts);
        gw_traffic_destroy(quick);
        gw_traffic_destroy(thorough);
        gw_scenario_destroy(scenario);
    }
}

static void check_same_lanes(const gw_traffic *a, const gw_traffic *b) {
    for (int lane = 0; lane < a->lane_count; lane++) {
        gw_vehicles on_a = gw_traffic_on_lane(a, lane), on_b = gw_traffic_on_lane(b, lane);
        assert_int_equal(on_a.count, on_b.count);
        for (int i = 0; i < on_a.count; i++) {
            assert_int_equal(on_a.at[i].id, on_b.at[i].id);
            CHECK_CLOSE(on_a.at[i].position_m, on_b.at[i].position_m, 0);
        }
    }
}

// The links in use fit one word in the narrow junction, and lie in every word of the wide one.
static void links_that_nobody_takes_change_nothing(void **state) {
    (void)state;
    for (int lanes = 3; lanes <= 5; lanes++) {
        gw_scenario *narrow = crossroads(lanes, false), *wide = crossroads(lanes, true);
        assert_true(narrow->network->link_count <= 64);
        gw_traffic *a = create(narrow, lanes, 20), *b = create(wide, lanes, 20);
        int blocks = 0;
        for (int step = 0; step < 700; step++) {
            run(a, 1);
            run(b, 1);
            check_same_lanes(a, b);
            blocks += inside(b)->now.block_count;
        }
        assert_true(blocks > 100);  // so vehicles did have to yield
        gw_traffic_destroy(a);
        gw_traffic_destroy(b);
        gw_scenario_destroy(narrow);
        gw_scenario_destroy(wide);
    }
}

// It needs 5 s and 25 m to reach 10 m/s, and passes 200 m in the step that begins at 22 s.
static void a_trip_of_one_road_runs(void **state) {
    (void)state;
    gw_scenario *scenario = load_one_car(1);
    gw_traffic *traffic = create(scenario, 0, 0);
    run(traffic, 10);
    CHECK_CLOSE(totals_of(traffic).delay_s, 2.5, 1e-12);
    run(traffic, 20);
    gw_trip_totals totals = totals_of(traffic);
    assert_int_equal(totals.counts.finished, 1);
    CHECK_CLOSE(totals.trip_time_s, 22, 0);
    CHECK_CLOSE(totals.delay_s, 2, 1e-12);
    gw_traffic_destroy(traffic);
    gw_scenario_destroy(scenario);
}

static void yellow_holds_a_car_until_the_plan_returns(void **state) {
    (void)state;
    gw_scenario *scenario = load_one_car(3);
    gw_traffic *traffic = create(scenario, 0, 0);
    int fork = gw_find_junction(scenario->network, "fork");
    gw_traffic_set_lights(traffic, fork, (uint8_t[]){GW_LIGHT_YELLOW, GW_LIGHT_GREEN});
    run(traffic, 135);
    gw_vehicles queue = gw_traffic_on_lane(traffic, scenario->network->roads[1].first_lane);
    assert_int_equal(queue.count, 1);
    CHECK_CLOSE(queue.at[0].position_m, 189, 1);
    assert_true(gw_traffic_stop_s(traffic, queue.at) > 90);
    assert_int_equal(gw_traffic_lights(traffic, fork)[0], GW_LIGHT_YELLOW);

    gw_traffic_follow_plan(traffic, fork);
    assert_int_equal(gw_traffic_plan_phase(traffic, fork), 1);
    assert_int_equal(gw_traffic_lights(traffic, fork)[1], GW_LIGHT_RED);
    run(traffic, 40);
    assert_int_equal(gw_traffic_counts(traffic).finished, 1);
    gw_traffic_destroy(traffic);
    gw_scenario_destroy(scenario);
}

static void those_held_outside_count_in_trip_time(void **state) {
    (void)state;
    gw_scenario *scenario = load_weave();
    scenario->demand->flow_count = 1;
    scenario->demand->flows[0].end_s = INFINITY;
    scenario->demand->flows[0].interval_s = 0.1;
    gw_traffic *traffic = create(scenario, 0, 0);
    gw_traffic_set_lights(traffic, gw_find_junction(scenario->network, "fork"), (uint8_t[2]){GW_LIGHT_RED});
    run(traffic, 3600);
    gw_trip_totals totals = totals_of(traffic);
    assert_int_equal(totals.counts.due, 35991);
    assert_int_in_range(totals.counts.entered, 80, 120);
    CHECK_CLOSE(totals.trip_time_s, 1800, 0.1);
    gw_traffic_destroy(traffic);
    gw_scenario_destroy(scenario);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vehicles_are_conserved_and_keep_apart),
        cmocka_unit_test(vehicles_are_conserved_when_steps_are_too_long),
        cmocka_unit_test(cars_and_buses_weave_to_their_lanes),
        cmocka_unit_test(weaving_on_a_very_short_road_never_locks),
        cmocka_unit_test(a_copy_keeps_pace_with_its_source),
        cmocka_unit_test(a_reset_is_as_good_as_new),
        cmocka_unit_test(shortcuts_change_nothing),
        cmocka_unit_test(shortcuts_change_nothing_at_a_wide_junction),
        cmocka_unit_test(links_that_nobody_takes_change_nothing),
        cmocka_unit_test(a_trip_of_one_road_runs),
        cmocka_unit_test(yellow_holds_a_car_until_the_plan_returns),
        cmocka_unit_test(those_held_outside_count_in_trip_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
