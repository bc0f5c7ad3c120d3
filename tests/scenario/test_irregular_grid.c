// Generated grids with irregular junctions, as the field protocol sees them.
#include "base/memory.h"
#include "control/registry.h"
#include "episode/episode.h"
#include "signal/star.h"
#include "support/figures.h"

static gw_scenario_def irregular_def(const char *name, uint64_t seed) {
    gw_scenario_def def = gw_default_scenario_def();
    def.name = name;
    def.seed = seed;
    def.grid.irregular_share = 1;
    def.grid.demand_s = 600;
    return def;
}

static gw_site load(gw_scenario_def def) {
    gw_error err;
    gw_protocol protocol = protocol_named("field");
    gw_site site;
    CHECK_OK(gw_site_load(&site, &def, &protocol, &err), err);
    return site;
}

typedef struct census {
    int legs[6], lanes[4], greens[9];  // signals or approaches, by how many they have
    int shared_lanes, short_lanes, permissive, free_rights, stopped_rights;
} census;

static void count_signal(census *seen, const gw_signal *signal, const gw_network *network) {
    assert_int_in_range(signal->approach_count, 3, 5);
    assert_int_in_range(signal->phase_count, 2, 8);
    seen->legs[signal->approach_count]++;
    seen->greens[signal->phase_count]++;
    for (int a = 0; a < signal->approach_count; a++) seen->lanes[gw_set_size(signal->approaches[a].lanes)]++;
    for (int l = 0; l < signal->lane_count; l++) {
        seen->shared_lanes += gw_set_size(signal->lanes[l].movements) > 1;
        seen->short_lanes += network->lanes[signal->lanes[l].network_lane].length_m < 30;
    }
    for (int p = 0; p < signal->phase_count; p++) seen->permissive += signal->phases[p].permissive != 0;
    seen->free_rights += signal->always_green != 0;
    seen->stopped_rights += signal->always_green == 0;
}

static void every_kind_of_junction_is_drawn(void **state) {
    (void)state;
    census seen = {0};
    for (int seed = 0; seed < 30; seed++) {
        gw_site site = load(irregular_def("grid:5x5", seed));
        assert_int_equal(site.layout->signal_count, 25);
        for (int s = 0; s < 25; s++) count_signal(&seen, &site.layout->signals[s], site.scenario->network);
        gw_site_free(&site);
    }
    for (int legs = 3; legs <= 5; legs++) assert_true(seen.legs[legs] >= 10);
    for (int lanes = 1; lanes <= 3; lanes++) assert_true(seen.lanes[lanes] >= 50);
    for (int greens = 2; greens <= 8; greens++) assert_true(seen.greens[greens] > 0);
    assert_true(seen.shared_lanes >= 50 && seen.short_lanes >= 50 && seen.permissive >= 50);
    assert_true(seen.free_rights >= 50 && seen.stopped_rights >= 50);
}

static void the_share_of_irregular_junctions_is_as_set(void **state) {
    (void)state;
    int regular = 0;
    for (int seed = 0; seed < 100; seed++) {
        gw_scenario_def def = irregular_def("grid:2x2", seed);
        def.grid.irregular_share = 0.3;
        gw_site site = load(def);
        for (int s = 0; s < 4; s++) {
            const gw_signal *signal = &site.layout->signals[s];
            regular += signal->phase_count == 8 && strcmp(signal->phases[1].name, "NTST") == 0;
        }
        gw_site_free(&site);
    }
    CHECK_CLOSE(regular / 400.0, 0.7, 0.08);
}

static bool cross(const gw_network *network, const gw_movement *movement, int other) {
    for (int i = 0; i < movement->link_count; i++) {
        const gw_link *link = &network->links[movement->first_link + i];
        for (int c = 0; c < link->conflict_count; c++) {
            if (network->links[network->conflicts[link->first_conflict + c].other_link].movement == other)
                return true;
        }
    }
    return false;
}

static void check_plan(const gw_signal *signal, const gw_network *network) {
    int first = network->junctions[signal->network_junction].first_movement;
    assert_true(signal->unserved == 0);
    for (int l = 0; l < signal->lane_count; l++) {
        gw_set whole = gw_set_below(signal->phase_count);
        GW_EACH(m, signal->lanes[l].movements) whole &= signal->movements[m].phases;
        assert_true(signal->lanes[l].movements && whole);
    }
    for (int m = 0; m < signal->movement_count; m++) {
        for (int other = 0; other < m; other++) {
            const gw_signal_movement *a = &signal->movements[m], *b = &signal->movements[other];
            if (a->turn == GW_TURN_STRAIGHT && b->turn == GW_TURN_STRAIGHT && (a->phases & b->phases))
                assert_false(cross(network, &network->movements[first + m], first + other));
        }
    }
}

static void each_lane_has_a_whole_green_and_through_traffic_never_crosses(void **state) {
    (void)state;
    for (int seed = 0; seed < 20; seed++) {
        gw_scenario_def def = irregular_def("grid:3x4", seed);
        def.grid.min_block_m = 60;
        gw_site site = load(def);
        const gw_network *network = site.scenario->network;
        for (int s = 0; s < site.layout->signal_count; s++) check_plan(&site.layout->signals[s], network);
        for (int l = 0; l < network->lane_count; l++) assert_true(network->lanes[l].length_m >= 9.99);
        gw_site_free(&site);
    }
}

// Those on the edge of what is allowed would leave a vehicle no way on where a street ends.
static void routes_leave_the_grid_whatever_the_turning_shares(void **state) {
    (void)state;
    static const double shares[][2] = {{0, 0}, {1, 0}, {0, 1}, {0.5, 0.5}};
    for (int i = 0; i < 20; i++) {
        gw_scenario_def def = irregular_def(i < 4 ? "grid:1x1" : "grid:4x3", i);
        def.grid.left_share = shares[i % 4][0];
        def.grid.right_share = shares[i % 4][1];
        gw_site site = load(def);
        const gw_network *network = site.scenario->network;
        const gw_demand *demand = site.scenario->demand;
        assert_true(demand->flow_count > 0);
        for (const gw_flow *flow = demand->flows; flow < demand->flows + demand->flow_count; flow++) {
            int last = demand->route_roads[flow->first_road + flow->road_count - 1];
            assert_true(network->junctions[network->roads[last].to_junction].is_virtual);
        }
        gw_site_free(&site);
    }
}

// Minor streets are the slow ones.
static void minor_streets_stay_quiet_inside_the_grid(void **state) {
    (void)state;
    gw_site site = load(irregular_def("grid:10x10", 0));
    const gw_network *network = site.scenario->network;
    const gw_demand *demand = site.scenario->demand;
    double roads[2] = {0}, passes[2] = {0}, usual_mps = gw_default_grid_def().speed_limit_mps;
    for (int r = 0; r < network->road_count; r++)
        roads[network->lanes[network->roads[r].first_lane].max_speed_mps < usual_mps]++;
    for (const gw_flow *flow = demand->flows; flow < demand->flows + demand->flow_count; flow++) {
        for (int i = 0; i < flow->road_count; i++) {
            const gw_road *road = &network->roads[demand->route_roads[flow->first_road + i]];
            passes[network->lanes[road->first_lane].max_speed_mps < usual_mps]++;
        }
    }
    assert_true(passes[1] > 0 && passes[1] / roads[1] < 0.4 * passes[0] / roads[0]);
    gw_site_free(&site);
}

static void every_trip_ends_under_actuated_control(void **state) {
    (void)state;
    for (int seed = 0; seed < 60; seed++) {
        gw_error err;
        gw_scenario_def def = irregular_def("grid:3x3", seed);
        def.grid.demand_s = 1800;
        def.grid.min_block_m = 100;
        def.grid.max_block_m = 400;
        gw_site site = load(def);
        gw_episode_def episode_def = gw_default_episode_def();
        gw_episode *episode = gw_episode_create(site.scenario, site.layout, &episode_def, &err);
        gw_controller *actuated =
            gw_controller_create("actuated", &(gw_controller_def){.layout = site.layout}, &err);
        CHECK_OK(episode && actuated && gw_episode_run(episode, actuated, NULL, &err), err);
        gw_metrics metrics = metrics_of(episode);
        if (metrics.vehicles.finished != metrics.vehicles.due) FAIL("seed %d locks", seed);
        assert_int_equal(metrics.safety.violations, 0);
        gw_controller_destroy(actuated);
        gw_episode_destroy(episode);
        gw_site_free(&site);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_junction_is_drawn),
        cmocka_unit_test(the_share_of_irregular_junctions_is_as_set),
        cmocka_unit_test(each_lane_has_a_whole_green_and_through_traffic_never_crosses),
        cmocka_unit_test(routes_leave_the_grid_whatever_the_turning_shares),
        cmocka_unit_test(minor_streets_stay_quiet_inside_the_grid),
        cmocka_unit_test(every_trip_ends_under_actuated_control),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
