#include "scenario/junction/build.h"

#include <math.h>
#include <stdio.h>

#include "scenario/demand_builder.h"
#include "scenario/junction/capacity.h"
#include "scenario/junction/parts.h"
#include "scenario/network_builder.h"

static const double CORNER_M = 6;  // from the cross street's edge to the stop line
static const double SIGHT_S = 8;   // no approach is shorter than this much driving, so drivers can stop
static const double SHORTEST_BAY_M = 8, BEFORE_BAY_M = 50;

static const gw_point OUTWARDS[GW_BOUND_COUNT] = {{0, -1}, {0, 1}, {-1, 0}, {1, 0}};

typedef struct builder {
    const gw_intersection *site;
    gw_network *network;
    gw_error *err;
    double half_width_m;
    int roads_in[GW_BOUND_COUNT], roads_out[GW_BOUND_COUNT], walks[GW_BOUND_COUNT];  // or GW_NONE
    int movements[GW_MOVE_COUNT];
} builder;

// ---- Roads ----

static gw_point along_leg(int bound, double distance_m) {
    return (gw_point){OUTWARDS[bound].x_m * distance_m, OUTWARDS[bound].y_m * distance_m};
}

static double bay_m(const gw_leg *leg, int lane) {
    int side = gw_bay_side(leg, lane);
    return side == GW_NONE ? 0
                           : fmax(SHORTEST_BAY_M, side == GW_WAY_LEFT ? leg->left_bay_m : leg->right_bay_m);
}

static gw_point far_end(const builder *b, int bound) {
    const gw_leg *leg = &b->site->legs[bound];
    double length_m = fmax(leg->length_m, SIGHT_S * leg->speed_kmh / 3.6);
    for (int lane = 0; lane < leg->lane_count; lane++)
        length_m = fmax(length_m, bay_m(leg, lane) + BEFORE_BAY_M);
    return along_leg(bound, b->half_width_m + length_m);
}

static bool add_road(builder *b, int bound, bool enters) {
    const gw_leg *leg = &b->site->legs[bound];
    int count = enters ? leg->lane_count : gw_exit_lane_count(b->site, bound);
    if (count == 0) return true;
    (enters ? b->roads_in : b->roads_out)[bound] = b->network->road_count;
    char name[16];
    (void)snprintf(name, sizeof name, "%s_%s", gw_leg_name(bound), enters ? "in" : "out");
    gw_lane_def lanes[GW_MAX_LEG_LANES];
    for (int lane = 0; lane < count; lane++)
        lanes[lane] = (gw_lane_def){GW_LANE_WIDTH_M, leg->speed_kmh / 3.6};
    int edge = gw_find_junction(b->network, gw_leg_name(bound));
    gw_point points[2] = {0};
    points[!enters] = far_end(b, bound);
    gw_road_def def = {name, enters ? edge : 0, enters ? 0 : edge, {points, 2}, lanes, count};
    if (!gw_network_add_road(b->network, &def, b->err)) return false;
    for (int lane = 0; enters && lane < count; lane++)
        b->network->lanes[b->network->lane_count - count + lane].bay_m = bay_m(leg, lane);
    return true;
}

static bool add_legs(builder *b) {
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        double lanes = fmax(b->site->legs[bound].lane_count, gw_exit_lane_count(b->site, bound));
        b->half_width_m = fmax(b->half_width_m, CORNER_M + lanes * GW_LANE_WIDTH_M);
    }
    if (!gw_network_add_junction(b->network, "junction", (gw_point){0}, b->half_width_m, false, b->err))
        return false;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (gw_intersection_has_leg(b->site, bound) &&
            !gw_network_add_junction(b->network, gw_leg_name(bound), far_end(b, bound), 0, true, b->err))
            return false;
    }
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        b->roads_in[bound] = b->roads_out[bound] = GW_NONE;
        if (!add_road(b, bound, true) || !add_road(b, bound, false)) return false;
    }
    return true;
}

// ---- Movements ----

// Left turns and through traffic fill the exit from its left, and right turns from its right.
static bool add_movement(builder *b, int move) {
    int bound = gw_bound_of(move), way = gw_way_of(move), exit = gw_move_exit(move);
    gw_turn turn = gw_turns_left(move)   ? GW_TURN_LEFT
                   : way == GW_WAY_RIGHT ? GW_TURN_RIGHT
                                         : GW_TURN_STRAIGHT;
    b->movements[move] = b->network->movement_count;
    if (!gw_network_add_movement(b->network, 0, b->roads_in[bound], b->roads_out[exit], turn, b->err))
        return false;
    int to = way == GW_WAY_RIGHT ? gw_exit_lane_count(b->site, exit) - gw_move_lane_count(b->site, move) : 0;
    for (int lane = 0; lane < b->site->legs[bound].lane_count; lane++) {
        if (gw_has(b->site->legs[bound].lanes[lane], way) &&
            !gw_network_add_link(b->network, lane, to++, (gw_line){0}, b->err))
            return false;
    }
    return true;
}

static bool add_walk(builder *b, int bound) {
    b->walks[bound] = b->network->movement_count;
    if (!gw_network_add_walk(b->network, 0, along_leg(bound, b->half_width_m - CORNER_M / 2),
                             b->site->legs[bound].crossing_m, b->err))
        return false;
    b->network->movements[b->walks[bound]].walk_busy_share = gw_walk_busy_share(b->site, bound);
    return true;
}

static uint64_t yields_to(const builder *b, int move) {
    uint64_t movements = 0;
    unsigned foes = gw_move_foes(b->site, move);
    for (int foe = 0; foe < GW_MOVE_COUNT; foe++) {
        if (gw_has(foes, foe)) movements |= (uint64_t)1 << b->movements[foe];
    }
    int exit = gw_move_exit(move);
    if (b->walks[exit] != GW_NONE &&
        gw_has(gw_stage_moves(&b->site->stages[gw_walk_stage(b->site, exit)]), move))
        movements |= (uint64_t)1 << b->walks[exit];
    return movements;
}

static bool add_movements(builder *b) {
    unsigned moves = gw_moves_with_lanes(b->site) & gw_moves_with_green(b->site);
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        b->movements[move] = GW_NONE;
        if (gw_has(moves, move) && !add_movement(b, move)) return false;
    }
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        b->walks[bound] = GW_NONE;
        if (gw_walk_stage(b->site, bound) != GW_NONE && !add_walk(b, bound)) return false;
    }
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if (gw_has(moves, move)) b->network->movements[b->movements[move]].yields_to = yields_to(b, move);
    }
    return true;
}

// ---- Trips ----

static bool add_trips(gw_demand_builder *demand, const builder *b, int move, int bin,
                      const gw_vehicle_type *type, int count) {
    double start_s = (double)bin * b->site->bin_s, end_s = fmin(start_s + b->site->bin_s, b->site->period_s);
    if (count == 0) return true;
    if (!gw_demand_add_road(demand, b->roads_in[gw_bound_of(move)], b->err) ||
        !gw_demand_add_road(demand, b->roads_out[gw_move_exit(move)], b->err) ||
        !gw_demand_add_flow(demand, type, start_s, end_s, (end_s - start_s) / count, b->err))
        return false;
    demand->demand.flows[demand->demand.flow_count - 1].random_count = count;
    return true;
}

static bool add_move_trips(gw_demand_builder *demand, const builder *b, int move) {
    const gw_intersection *site = b->site;
    if (gw_intersection_volume(site, move) == 0) return true;
    gw_fleet fleet =
        gw_calibrate_fleet(site->legs[gw_bound_of(move)].speed_kmh / 3.6, gw_way_of(move) != GW_WAY_THROUGH,
                           site->saturation_flow_vph * gw_way_factor(gw_way_of(move)));
    for (int bin = 0; bin < gw_intersection_bin_count(site); bin++) {
        int heavy = gw_bin_heavy(site, move, bin);
        if (!add_trips(demand, b, move, bin, &fleet.car, site->volumes[move][bin] - heavy) ||
            !add_trips(demand, b, move, bin, &fleet.heavy, heavy))
            return false;
    }
    return true;
}

static gw_demand *make_demand(const builder *b) {
    gw_demand_builder demand = {.network = b->network};
    bool ok = true;
    for (int move = 0; ok && move < GW_MOVE_COUNT; move++) ok = add_move_trips(&demand, b, move);
    return gw_demand_finish(&demand, ok, b->err);
}

static double mixed_saturation_vph(const gw_intersection *site) {
    gw_flows flows = gw_mean_flows(site);
    double vehicles = 0, through_cars = 0;
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        vehicles += flows.vehicles_vph[move];
        through_cars += flows.cars_vph[move] / gw_way_factor(gw_way_of(move));
    }
    return round(site->saturation_flow_vph * (vehicles > 0 ? vehicles / through_cars : 1));
}

// Groups are in the order of their lanes.
static void set_lane_saturations(const builder *b) {
    gw_flows flows = gw_mean_flows(b->site);
    gw_capacity capacity = gw_intersection_capacity(b->site, &flows);
    const gw_lane_group *group = capacity.groups;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        for (int lane = 0; lane < b->site->legs[bound].lane_count; group++) {
            gw_lane *lanes = &b->network->lanes[b->network->roads[b->roads_in[bound]].first_lane];
            for (int i = 0; i < group->lane_count; i++, lane++) {
                if (group->flow_vph > 0)
                    lanes[lane].saturation_vph = group->flow_vph / group->flow_ratio / group->lane_count;
            }
        }
    }
}

bool gw_build_intersection(gw_scenario *scenario, gw_error *err) {
    builder b = {.site = scenario->intersection, .network = gw_network_create(err), .err = err};
    scenario->network = b.network;
    scenario->step_s = GW_JUNCTION_STEP_S;
    scenario->duration_s = b.site->period_s;
    if (!b.network) return false;
    b.network->stated = b.network->isolated = true;
    b.network->saturation_vph = mixed_saturation_vph(b.site);
    if (!add_legs(&b) || !add_movements(&b) ||
        !gw_add_site_plan(b.network, b.site, b.movements, b.walks, err) || !gw_network_finish(b.network, err))
        return false;
    set_lane_saturations(&b);
    scenario->demand = make_demand(&b);
    return scenario->demand != NULL;
}
