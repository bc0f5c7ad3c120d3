#include "traffic/crossroads.h"

#include <stdio.h>

#include "base/memory.h"
#include "scenario/demand_builder.h"
#include "scenario/network_builder.h"
#include "support/support.h"

// Legs go anticlockwise, and leg i ends at junction i. Road 2i leads in, and road 2i + 1 out.
enum { LEGS = 4, CENTRE = LEGS, TURNS = 3, MOVEMENTS = LEGS * TURNS };

static const gw_point PLACES[] = {{300, 0}, {0, 300}, {-300, 0}, {0, -300}, [CENTRE] = {0, 0}};
static const char *const NAMES[] = {"east", "north", "west", "south", [CENTRE] = "centre"};
static const gw_turn TURN_OF[TURNS] = {GW_TURN_RIGHT, GW_TURN_STRAIGHT, GW_TURN_LEFT};

static int road_in(int movement) {
    return 2 * (movement / TURNS);
}

static int road_out(int movement) {
    return 2 * ((movement / TURNS + movement % TURNS + 1) % LEGS) + 1;
}

static void add_road(gw_network *network, int from, int to, int lane_count) {
    gw_error err;
    char name[32];
    (void)snprintf(name, sizeof name, "%s_%s", NAMES[from], NAMES[to]);
    gw_lane_def lanes[GW_MAX_ROAD_LANES];
    for (int i = 0; i < lane_count; i++) lanes[i] = (gw_lane_def){3.5, 12};
    gw_point ends[] = {PLACES[from], PLACES[to]};
    gw_road_def road = {name, from, to, {ends, 2}, lanes, lane_count};
    CHECK_OK(gw_network_add_road(network, &road, &err), err);
}

static void add_movement(gw_network *network, int movement, int lane_count, bool all_links) {
    gw_error err;
    CHECK_OK(gw_network_add_movement(network, CENTRE, road_in(movement), road_out(movement),
                                     TURN_OF[movement % TURNS], &err),
             err);
    for (int from = 0; from < lane_count; from++) {
        for (int to = 0; to < lane_count; to++) {
            if (all_links || to == from)
                CHECK_OK(gw_network_add_link(network, from, to, (gw_line){0}, &err), err);
        }
    }
}

// Each street has its turn, with lefts that must yield, and then all may go at once.
static void add_plan(gw_network *network) {
    gw_error err;
    for (int phase = 0; phase < 3; phase++) {
        uint8_t *lights = gw_network_add_phase(network, CENTRE, 20, &err);
        CHECK_OK(lights, err);
        for (int m = 0; m < MOVEMENTS; m++) {
            if (phase == 2 || m / TURNS % 2 == phase) lights[m] = GW_LIGHT_GREEN;
        }
    }
}

static gw_network *build_network(int lane_count, bool all_links) {
    gw_error err;
    gw_network *network = gw_network_create(&err);
    CHECK_OK(network, err);
    for (int i = 0; i <= CENTRE; i++)
        CHECK_OK(gw_network_add_junction(network, NAMES[i], PLACES[i], 25, i != CENTRE, &err), err);
    for (int leg = 0; leg < LEGS; leg++) {
        add_road(network, leg, CENTRE, lane_count);
        add_road(network, CENTRE, leg, lane_count);
    }
    for (int m = 0; m < MOVEMENTS; m++) add_movement(network, m, lane_count, all_links);
    add_plan(network);
    CHECK_OK(gw_network_finish(network, &err), err);
    return network;
}

static gw_demand *build_demand(const gw_network *network) {
    static const gw_vehicle_type car = {5, 2.5, 12, 2, 4.5, 2, 4.5, 2};
    gw_error err;
    gw_demand_builder builder = {.network = network};
    bool ok = true;
    for (int m = 0; ok && m < MOVEMENTS; m++) {
        ok = gw_demand_add_road(&builder, road_in(m), &err) &&
             gw_demand_add_road(&builder, road_out(m), &err) &&
             gw_demand_add_flow(&builder, &car, m, 600, 12, &err);
    }
    gw_demand *demand = gw_demand_finish(&builder, ok, &err);
    CHECK_OK(demand, err);
    return demand;
}

gw_scenario *crossroads(int lane_count, bool all_links) {
    gw_error err;
    gw_scenario *scenario = gw_alloc(1, sizeof *scenario, &err);
    CHECK_OK(scenario, err);
    scenario->network = build_network(lane_count, all_links);
    scenario->demand = build_demand(scenario->network);
    scenario->step_s = 1;
    return scenario;
}
