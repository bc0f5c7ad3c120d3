// What can be asked of an engine's lanes and vehicles.
#include <math.h>

#include "api/cityflow/engine.h"
#include "base/decimal.h"

_Static_assert((int)GW_CITYFLOW_NUMBER_BYTES >= (int)GW_DECIMAL_BYTES, "any decimal fits");

// ---- Lanes ----

gw_cityflow_list gw_cityflow_lanes(const gw_cityflow *engine) {
    return (gw_cityflow_list){engine->sorted_lanes, engine->scenario->network->lane_count};
}

int gw_cityflow_drivable_count(const gw_cityflow *engine) {
    return engine->fleet->piece_count;
}

gw_cityflow_ids gw_cityflow_drivable_ids(const gw_cityflow *engine, int drivable) {
    const gw_network *network = engine->scenario->network;
    if (drivable < 0 || drivable >= engine->fleet->piece_count) return (gw_cityflow_ids){0};
    if (drivable >= network->lane_count)
        return (gw_cityflow_ids){.drivable = engine->link_names[drivable - network->lane_count]};
    const gw_road *road = &network->roads[network->lanes[drivable].road];
    return (gw_cityflow_ids){network->lanes[drivable].name, road->name,
                             network->junctions[road->to_junction].name};
}

void gw_cityflow_count_on_lanes(const gw_cityflow *engine, bool only_stopped, int *counts) {
    for (int lane = 0; lane < engine->scenario->network->lane_count; lane++) {
        gw_vehicles on = gw_traffic_on_lane(engine->fleet->traffic, lane);
        int count = on.count;
        for (int i = 0; only_stopped && i < on.count; i++)
            count -= on.at[i].speed_mps >= GW_STOPPED_BELOW_MPS;
        counts[lane] = count;
    }
}

// ---- Vehicles ----

uint64_t gw_cityflow_era(const gw_cityflow *engine) {
    return engine->era;
}

int gw_cityflow_vehicle_bound(const gw_cityflow *engine) {
    return engine->fleet->capacity;
}

int gw_cityflow_running_count(const gw_cityflow *engine) {
    return gw_fleet_running_count(engine->fleet);
}

gw_cityflow_list gw_cityflow_vehicles(gw_cityflow *engine, gw_cityflow_listing listing) {
    return gw_fleet_list(engine->fleet, listing);
}

gw_cityflow_list gw_cityflow_vehicles_on(gw_cityflow *engine, int drivable) {
    gw_fleet *fleet = engine->fleet;
    if (drivable < 0 || drivable >= fleet->piece_count) return (gw_cityflow_list){0};
    gw_fleet_survey(fleet);
    const int *starts = &fleet->piece_starts[drivable];
    return (gw_cityflow_list){&fleet->running[starts[0]], starts[1] - starts[0]};
}

int gw_cityflow_find_vehicle(gw_cityflow *engine, const char *id) {
    return gw_fleet_find(engine->fleet, id);
}

const char *gw_cityflow_vehicle_id(const gw_cityflow *engine, int vehicle) {
    return vehicle >= 0 && vehicle < engine->fleet->count ? engine->fleet->names[vehicle].text : NULL;
}

gw_cityflow_vehicle gw_cityflow_vehicle_state(gw_cityflow *engine, int vehicle) {
    gw_fleet *fleet = engine->fleet;
    gw_sighting seen = gw_fleet_sighting(fleet, vehicle);
    if (!seen.vehicle) return (gw_cityflow_vehicle){.drivable = seen.drivable};
    gw_placement place = gw_steered_placement(fleet->traffic, seen.vehicle);
    return (gw_cityflow_vehicle){.drivable = seen.drivable,
                                 .roads_left = place.last_road_at - place.road_at + 1,
                                 .speed_mps = place.speed_mps,
                                 .distance_m = place.position_m};
}

void gw_cityflow_measure(gw_cityflow *engine, gw_cityflow_list vehicles, gw_cityflow_quantity quantity,
                         double *values) {
    gw_fleet *fleet = engine->fleet;
    for (int i = 0; i < vehicles.count; i++) {
        const gw_vehicle *vehicle = gw_fleet_sighting(fleet, vehicles.at[i]).vehicle;
        if (!vehicle) {
            values[i] = 0;
        } else if (quantity == GW_CITYFLOW_TRAVEL_TIME_S) {
            values[i] = (engine->now.step - fleet->tickets[vehicle->id].due_step) * engine->scenario->step_s;
        } else if (quantity == GW_CITYFLOW_WAITING_TIME_S) {
            values[i] = gw_traffic_stop_s(fleet->traffic, vehicle);
        } else {
            values[i] = quantity == GW_CITYFLOW_SPEED_MPS ? vehicle->speed_mps : vehicle->position_m;
        }
    }
}

const char *gw_cityflow_route_road(gw_cityflow *engine, int vehicle, int index) {
    gw_fleet *fleet = engine->fleet;
    gw_sighting seen = gw_fleet_sighting(fleet, vehicle);
    if (!seen.vehicle) return NULL;
    gw_placement place = gw_steered_placement(fleet->traffic, seen.vehicle);
    if (index < 0 || index > place.last_road_at - place.road_at) return NULL;
    return engine->scenario->network->roads[fleet->routes.demand.route_roads[place.road_at + index]].name;
}

int gw_cityflow_leader(gw_cityflow *engine, int vehicle) {
    gw_sighting seen = gw_fleet_sighting(engine->fleet, vehicle);
    const gw_vehicle *leader = seen.vehicle ? gw_steered_leader(engine->fleet->traffic, seen.vehicle) : NULL;
    return leader ? leader->id : GW_NONE;
}

// The product is rounded once already, so where it lands on a half, what that rounding lost decides.
int gw_cityflow_spell(double number, char text[GW_CITYFLOW_NUMBER_BYTES]) {
    double size = fmin(fabs(number), 1e9), scaled = size * 1e6, units = rint(scaled);
    if (fabs(scaled - units) == 0.5) {
        double lost = fma(size, 1e6, -scaled);
        if (lost != 0) units = scaled + copysign(0.5, lost);
    }
    text[0] = '-';
    char *end = gw_write_decimal(text + (signbit(number) != 0), (int64_t)units, 6);
    *end = '\0';
    return (int)(end - text);
}
