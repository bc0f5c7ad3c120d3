// Generated grids, and shortest paths across them.
#include "base/memory.h"
#include "scenario/paths.h"
#include "scenario/scenario.h"
#include "support/support.h"

static gw_scenario *load(const char *name, uint64_t seed, const char *data_folder) {
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = name;
    def.seed = seed;
    def.data_folder = data_folder;
    gw_scenario *scenario = gw_scenario_load(&def, &err);
    CHECK_OK(scenario, err);
    return scenario;
}

static void a_grid_is_wired_and_timed_like_hangzhou(void **state) {
    (void)state;
    gw_path data = data_path("");
    gw_scenario *city = load("hangzhou1", 0, data.text), *grid = load("grid:4x4", 0, NULL);
    const gw_network *real = city->network, *made = grid->network;
    assert_int_equal(made->link_count, real->link_count);
    for (int i = 0; i < real->link_count; i++) {
        assert_string_equal(made->lanes[made->links[i].from_lane].name,
                            real->lanes[real->links[i].from_lane].name);
        assert_string_equal(made->lanes[made->links[i].to_lane].name,
                            real->lanes[real->links[i].to_lane].name);
        assert_int_equal(made->movements[made->links[i].movement].turn,
                         real->movements[real->links[i].movement].turn);
    }
    assert_int_equal(made->phase_count, real->phase_count);
    for (int i = 0; i < real->phase_count; i++) {
        CHECK_CLOSE(made->phases[i].duration_s, real->phases[i].duration_s, 0);
        assert_memory_equal(made->phases[i].lights, real->phases[i].lights, 12);
    }
    gw_scenario_destroy(city);
    gw_scenario_destroy(grid);
}

// The lengths are those that vehicles drive in CityFlow, on a junction of this size without points.
static void curves_are_as_long_as_in_cityflow(void **state) {
    (void)state;
    static const double lengths_m[] = {30.373256, 30,        30.373256, 27.899723, 31.368160,
                                       35.133688, 16.274230, 11.984585, 10.122071};
    gw_scenario *grid = load("grid:1x1", 0, NULL);
    for (size_t i = 0; i < GW_COUNT(lengths_m); i++)
        CHECK_CLOSE(grid->network->links[i].length_m, lengths_m[i], 1e-6);
    gw_scenario_destroy(grid);
}

static void the_seed_decides_everything(void **state) {
    (void)state;
    gw_scenario *a = load("grid:2x3", 1, NULL), *same = load("GRID:2X3", 1, NULL),
                *b = load("grid:2x3", 2, NULL);
    assert_true(a->fingerprint == same->fingerprint);
    assert_true(a->network->roads[0].length_m != b->network->roads[0].length_m);
    assert_int_not_equal(a->demand->flow_count, b->demand->flow_count);
    gw_scenario_destroy(a);
    gw_scenario_destroy(same);
    gw_scenario_destroy(b);
}

static void demand_has_the_stated_load_and_turning_and_is_uneven(void **state) {
    (void)state;
    enum { ENTRIES = 20, ROADS = 120, QUARTERS = 4 };
    gw_scenario *grid = load("grid:5x5", 3, NULL);
    const gw_network *network = grid->network;
    const gw_demand *demand = grid->demand;
    gw_grid_def def = gw_default_grid_def();
    CHECK_CLOSE(demand->flow_count, ENTRIES * def.load_vph, 0.1 * ENTRIES * def.load_vph);
    int starts[ROADS][QUARTERS] = {{0}}, lefts = 0;
    for (int i = 0; i < demand->flow_count; i++) {
        const gw_flow *flow = &demand->flows[i];
        const int *route = &demand->route_roads[flow->first_road];
        starts[route[0]][(int)flow->start_s / 900]++;
        lefts += gw_lane_leads_to(network, network->roads[route[0]].first_lane, route[1]);
        assert_true(network->junctions[network->roads[route[flow->road_count - 1]].to_junction].is_virtual);
    }
    CHECK_CLOSE((double)lefts / demand->flow_count, def.left_share, 0.03);
    double least = INFINITY, most = 0, widest_swing = 0;
    for (int road = 0; road < ROADS; road++) {
        const int *counts = starts[road];
        double total = counts[0] + counts[1] + counts[2] + counts[3];
        if (total == 0) continue;
        least = fmin(least, total);
        most = fmax(most, total);
        for (int i = 0; i < QUARTERS; i++) widest_swing = fmax(widest_swing, counts[i] * QUARTERS / total);
    }
    assert_true(most > 2 * least);
    assert_true(widest_swing > 1.35);
    gw_scenario_destroy(grid);
}

// Lowers distances_m[road_count] along the movements until nothing changes.
static void relax(const gw_network *network, double *distances_m) {
    for (int round = 0; round < network->road_count; round++) {
        for (const gw_movement *m = network->movements; m < network->movements + network->movement_count;
             m++) {
            double length_m = network->lanes[network->roads[m->to_road].first_lane].length_m;
            distances_m[m->to_road] = fmin(distances_m[m->to_road], distances_m[m->from_road] + length_m);
        }
    }
}

static void paths_are_as_short_as_brute_force_finds(void **state) {
    (void)state;
    enum { ROADS = 62 };
    gw_error err;
    gw_scenario *grid = load("grid:3x4", 5, NULL);
    const gw_network *network = grid->network;
    gw_paths *paths = gw_paths_create(network, &err);
    CHECK_OK(paths, err);
    assert_int_equal(network->road_count, ROADS);
    for (int from = 0; from < ROADS; from++) {
        double distances_m[ROADS];
        for (int to = 0; to < ROADS; to++) distances_m[to] = to == from ? 0 : INFINITY;
        relax(network, distances_m);
        for (int to = 0, count; to < ROADS; to++) {
            const int *path = gw_shortest_path(paths, from, to, &count, &err);
            double length_m = path ? 0 : INFINITY;
            for (int i = 0; path && i < count; i++) {
                assert_true(gw_roads_joined(network, i ? path[i - 1] : from, path[i]));
                length_m += network->lanes[network->roads[path[i]].first_lane].length_m;
            }
            assert_true(length_m == distances_m[to]);
        }
    }
    gw_paths_destroy(paths);
    gw_scenario_destroy(grid);
}

static void bad_sizes_and_settings_are_refused(void **state) {
    (void)state;
    static const char *const names[] = {"grid:",     "grid:4",     "grid:0x4",         "grid:4x101",
                                        "grid:-1x2", "grid:4x4x4", "grid:4294967297x1"};
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    for (size_t i = 0; i < GW_COUNT(names); i++) {
        def.name = names[i];
        CHECK_FAILS(gw_scenario_load(&def, &err), err, "such as grid:4x4");
    }
    def.name = "grid:2x2";
    def.grid.left_share = 0.9;
    CHECK_FAILS(gw_scenario_load(&def, &err), err, "add up to 1");
    def.grid.min_block_m = 900;
    CHECK_FAILS(gw_scenario_load(&def, &err), err, "must not exceed max_block_m");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_is_wired_and_timed_like_hangzhou),
        cmocka_unit_test(curves_are_as_long_as_in_cityflow),
        cmocka_unit_test(the_seed_decides_everything),
        cmocka_unit_test(demand_has_the_stated_load_and_turning_and_is_uneven),
        cmocka_unit_test(paths_are_as_short_as_brute_force_finds),
        cmocka_unit_test(bad_sizes_and_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
