// What a caller can do to vehicles: add them, and set their speeds and routes.
#include <math.h>

#include "api/cityflow/engine.h"

static bool expect_vehicle(gw_sighting seen, gw_error *err) {
    return seen.drivable != GW_CITYFLOW_GONE ||
           gw_fail(err, GW_BAD_USAGE, "there is no such vehicle, or it has finished");
}

bool gw_cityflow_set_speed(gw_cityflow *engine, int vehicle, double speed_mps, gw_error *err) {
    if (!expect_vehicle(gw_fleet_sighting(engine->fleet, vehicle), err)) return false;
    if (isnan(speed_mps)) return gw_fail(err, GW_BAD_INPUT, "the speed is not a number");
    gw_fleet_wish(engine->fleet, vehicle,
                  fmax(-GW_MAX_GIVEN_SPEED_MPS, fmin(speed_mps, GW_MAX_GIVEN_SPEED_MPS)));
    return true;
}

static bool add_roads(gw_fleet *fleet, const char *const *names, int count, gw_error *err) {
    for (int i = 0; i < count; i++) {
        int road = gw_find_road(fleet->scenario->network, names[i]);
        if (road == GW_NONE)
            return gw_fail(err, GW_BAD_INPUT, "the network has no road \"%.200s\"", names[i]);
        if (!gw_demand_add_road(&fleet->routes, road, err)) return false;
    }
    return true;
}

bool gw_cityflow_push_vehicle(gw_cityflow *engine, const gw_cityflow_setting *settings, int setting_count,
                              const char *const *roads, int road_count, gw_error *err) {
    gw_given_vehicle given;
    if (!gw_given_vehicle_read(&given, settings, setting_count, err) || !gw_engine_make_room(engine, err))
        return false;
    gw_ticket ticket = {.place.speed_mps = given.speed_mps,
                        .serial = engine->now.pushed_count,
                        .flow = GW_NONE,
                        .width_m = given.width_m};
    if (!add_roads(engine->fleet, roads, road_count, err) ||
        !gw_fleet_keep_route(engine->fleet, &given.type, &ticket.place, err)) {
        gw_fleet_drop_route(engine->fleet);
        return false;
    }
    engine->now.pushed_count++;
    gw_engine_release(engine, ticket);
    return true;
}

// Whether a link from the lane starts route[count] with no change of lane on its first two roads.
static bool lane_suits(const gw_network *network, int lane, const int *route, int count) {
    const gw_lane *from = &network->lanes[lane];
    for (int i = from->first_exit; i < from->first_exit + from->exit_count; i++) {
        int to = network->links[network->exits[i]].to_lane;
        if (network->lanes[to].road == route[1] && (count == 2 || gw_lane_leads_to(network, to, route[2])))
            return true;
    }
    return false;
}

// Of the route being built, by CityFlow's rules.
static bool check_new_route(const gw_fleet *fleet, int lane, gw_error *err) {
    const gw_network *network = fleet->scenario->network;
    const int *route = &fleet->routes.demand.route_roads[fleet->routes.first_road];
    int count = fleet->routes.demand.route_road_count - fleet->routes.first_road;
    if (count < 2) return gw_fail(err, GW_BAD_INPUT, "the route names no road after the vehicle's own");
    if (lane == GW_NONE || lane_suits(network, lane, route, count)) return true;
    bool joined = gw_lane_leads_to(network, lane, route[1]);
    return gw_fail(err, GW_BAD_INPUT,
                   "the vehicle is in lane \"%.200s\", which has no link to %sroad \"%.200s\"",
                   network->lanes[lane].name, joined ? "a lane that leads on to " : "",
                   network->roads[route[1 + joined]].name);
}

bool gw_cityflow_set_route(gw_cityflow *engine, int vehicle, const char *const *roads, int road_count,
                           gw_error *err) {
    gw_fleet *fleet = engine->fleet;
    gw_sighting seen = gw_fleet_sighting(fleet, vehicle);
    if (!expect_vehicle(seen, err)) return false;
    if (seen.drivable >= engine->scenario->network->lane_count)
        return gw_fail(err, GW_BAD_INPUT,
                       "the vehicle is inside an intersection; try again once it is on a lane");
    gw_placement *ticketed = &fleet->tickets[vehicle].place;
    gw_placement place = seen.vehicle ? gw_steered_placement(fleet->traffic, seen.vehicle) : *ticketed;
    if (!gw_demand_add_road(&fleet->routes, fleet->routes.demand.route_roads[place.road_at], err) ||
        !add_roads(fleet, roads, road_count, err) || !check_new_route(fleet, place.piece, err) ||
        !gw_fleet_keep_route(fleet, NULL, ticketed, err)) {
        gw_fleet_drop_route(fleet);
        return false;
    }
    if (seen.vehicle) {
        gw_steered_reroute(fleet->traffic, seen.vehicle, ticketed->road_at, ticketed->last_road_at);
        gw_fleet_survey_again(fleet, seen.drivable);
    }
    return true;
}
