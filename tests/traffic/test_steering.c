#include <stdlib.h>

#include "scenario/paths.h"
#include "support/support.h"
#include "traffic/crossroads.h"
#include "traffic/steering.h"

enum { MAX_IDS = 8192 };

typedef struct rig {
    gw_scenario *scenario;
    gw_demand routes;  // the scenario's, without its flows
    gw_traffic *traffic;
} rig;

static void set_up(rig *r, gw_scenario *scenario) {
    gw_error err;
    assert_non_null(scenario);
    *r = (rig){.scenario = scenario, .routes = *scenario->demand};
    r->routes.flow_count = 0;
    r->traffic = gw_steered_create(scenario->network, &r->routes, scenario->step_s, MAX_IDS, &err);
    assert_non_null(r->traffic);
}

static void tear_down(rig *r) {
    gw_traffic_destroy(r->traffic);
    gw_scenario_destroy(r->scenario);
}

static gw_scenario *grid(void) {
    gw_error err;
    gw_scenario_def def = gw_default_scenario_def();
    def.name = "grid:2x2";
    return gw_scenario_load(&def, &err);
}

static int list_all(const gw_network *network, const gw_traffic *traffic, gw_placement *all) {
    int count = 0;
    for (int piece = 0; piece < network->lane_count + network->link_count; piece++) {
        gw_vehicles on = piece < network->lane_count
                             ? gw_traffic_on_lane(traffic, piece)
                             : gw_traffic_on_link(traffic, piece - network->lane_count);
        for (int i = 0; i < on.count; i++) all[count++] = gw_steered_placement(traffic, &on.at[i]);
    }
    return count;
}

static void take_out_and_put_back(rig *r, gw_placement *all) {
    const gw_network *network = r->scenario->network;
    int count = list_all(network, r->traffic, all), phases[64];
    double remaining_s[64];
    for (int i = 0; i < network->junction_count; i++) {
        phases[i] = gw_traffic_plan_phase(r->traffic, i);
        remaining_s[i] = gw_steered_plan_remaining_s(r->traffic, i);
    }
    gw_steered_clear(r->traffic, gw_traffic_steps(r->traffic));
    for (int i = 0; i < network->junction_count; i++) {
        if (phases[i] != GW_NONE) gw_steered_set_plan(r->traffic, i, phases[i], remaining_s[i]);
    }
    for (int i = 0; i < count; i++) assert_true(gw_steered_place(r->traffic, &all[i]));
}

// Those that an ordinary run has just admitted, and which are still on their first road.
static void admit_the_same(rig *r, const gw_placement *all, int count, bool *seen) {
    for (int i = 0; i < count; i++) {
        if (seen[all[i].id]) continue;
        seen[all[i].id] = true;
        gw_placement newcomer = all[i];
        newcomer.speed_mps = 0;
        assert_true(gw_steered_admit(r->traffic, &newcomer));
    }
}

static void mirror(gw_scenario *scenario) {
    rig r;
    gw_error err;
    set_up(&r, scenario);
    gw_traffic_def def = gw_default_traffic_def();
    def.duration_s = 600;
    gw_traffic *ordinary = gw_traffic_create(scenario, &def, &err);
    gw_placement *expected = calloc(2 * (size_t)MAX_IDS, sizeof *expected);
    assert_non_null(expected);
    gw_placement *found = expected + MAX_IDS;
    bool seen[MAX_IDS] = {false};
    assert_true(ordinary && gw_traffic_vehicle_capacity(ordinary) <= MAX_IDS);
    for (int step = 0; step < 600; step++) {
        gw_traffic_step(ordinary);
        int count = list_all(scenario->network, ordinary, expected);
        if (step % 3 == 0) take_out_and_put_back(&r, found);
        admit_the_same(&r, expected, count, seen);
        gw_steered_step(r.traffic, NULL, 0);
        assert_int_equal(list_all(scenario->network, r.traffic, found), count);
        for (int i = 0; i < count; i++) {
            assert_true(found[i].id == expected[i].id && found[i].position_m == expected[i].position_m &&
                        found[i].speed_mps == expected[i].speed_mps);
        }
    }
    assert_true(gw_traffic_counts(ordinary).finished > 50);
    free(expected);
    gw_traffic_destroy(ordinary);
    tear_down(&r);
}

static void it_keeps_pace_with_an_ordinary_run_though_often_emptied_and_refilled(void **state) {
    (void)state;
    mirror(grid());
    mirror(crossroads(2, true));
}

// At rest on the first lane that suits a flow's route, `to_line_m` short of the line.
static gw_placement standing(const rig *r, int id, int flow_index, double to_line_m) {
    const gw_network *network = r->scenario->network;
    const gw_flow *flow = &r->scenario->demand->flows[flow_index];
    const int *route = &r->routes.route_roads[flow->first_road];
    int lane = network->roads[route[0]].first_lane;
    while (!gw_lane_leads_to(network, lane, route[1])) lane++;
    return (gw_placement){.position_m = network->lanes[lane].length_m - to_line_m,
                          .id = id,
                          .piece = lane,
                          .road_at = flow->first_road,
                          .last_road_at = flow->first_road + flow->road_count - 1,
                          .arrival_step = GW_NONE,
                          .from_link = GW_NONE,
                          .blocker_id = GW_NONE};
}

static void a_wish_lasts_one_step_and_gives_up_the_gap_but_not_safety(void **state) {
    (void)state;
    rig r;
    set_up(&r, crossroads(1, false));
    gw_placement front = standing(&r, 0, 0, 20), back = standing(&r, 1, 0, 60);
    assert_true(gw_steered_place(r.traffic, &front) && gw_steered_place(r.traffic, &back));
    for (int step = 0; step < 60; step++) {
        const gw_vehicle *pair = gw_traffic_on_lane(r.traffic, front.piece).at;
        assert_ptr_equal(gw_steered_leader(r.traffic, &pair[1]), &pair[0]);
        assert_null(gw_steered_leader(r.traffic, &pair[0]));
        // The second queues in the usual way at first, and so falls asleep.
        gw_steered_step(r.traffic, (gw_speed_wish[]){{&pair[0], 0}, {&pair[1], 30}}, step < 30 ? 1 : 2);
    }
    const gw_vehicle *pair = gw_traffic_on_lane(r.traffic, front.piece).at;
    double gap_m = pair[0].position_m - r.routes.types[0].length_m - pair[1].position_m;
    assert_true(pair[0].position_m == front.position_m && gap_m > 0 &&
                gap_m < r.routes.types[0].min_gap_m - 0.1);
    gw_steered_step(r.traffic, NULL, 0);
    assert_true(gw_traffic_on_lane(r.traffic, front.piece).at[0].speed_mps > 0);
    tear_down(&r);
}

static void a_rerouted_vehicle_leaves_by_its_new_road(void **state) {
    (void)state;
    rig r;
    set_up(&r, crossroads(1, false));
    gw_placement vehicle = standing(&r, 0, 0, 1), other = vehicle;
    const int *roads = r.routes.route_roads;
    for (int flow = 1; other.piece != vehicle.piece || roads[other.road_at + 1] == roads[vehicle.road_at + 1];
         flow++)
        other = standing(&r, 0, flow, 1);
    assert_true(gw_steered_place(r.traffic, &vehicle));
    gw_steered_reroute(r.traffic, gw_traffic_on_lane(r.traffic, vehicle.piece).at, other.road_at,
                       other.last_road_at);
    int exit_lane = r.scenario->network->roads[roads[other.road_at + 1]].first_lane;
    for (int step = 0; gw_traffic_on_lane(r.traffic, exit_lane).count == 0; step++) {
        assert_true(step < 300);
        gw_steered_step(r.traffic, NULL, 0);
    }
    tear_down(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_keeps_pace_with_an_ordinary_run_though_often_emptied_and_refilled),
        cmocka_unit_test(a_wish_lasts_one_step_and_gives_up_the_gap_but_not_safety),
        cmocka_unit_test(a_rerouted_vehicle_leaves_by_its_new_road),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
