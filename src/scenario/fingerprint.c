#include "scenario/fingerprint.h"

#include <string.h>

#include "base/hash.h"

static uint64_t hash_numbers(uint64_t hash, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        unsigned char bytes[sizeof *numbers];
        memcpy(bytes, &numbers[i], sizeof bytes);
        hash = gw_hash(hash, bytes, sizeof bytes);
    }
    return hash;
}

// Fields go in one by one, so that no padding is hashed.
#define HASH_VALUES(hash, ...)                                                                               \
    hash_numbers(hash, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static uint64_t hash_name(uint64_t hash, const char *name) {
    return gw_hash(hash, name, strlen(name) + 1);
}

static uint64_t hash_junction(uint64_t hash, const gw_network *network, const gw_junction *junction) {
    hash = HASH_VALUES(hash_name(hash, junction->name), junction->position.x_m, junction->position.y_m,
                       junction->is_virtual, junction->movement_count, junction->phase_count);
    for (int i = 0; i < junction->phase_count; i++) {
        const gw_light_phase *phase = &network->phases[junction->first_phase + i];
        hash = gw_hash(HASH_VALUES(hash, phase->duration_s), phase->lights, junction->movement_count);
    }
    return hash;
}

static uint64_t hash_network(uint64_t hash, const gw_network *network) {
    for (int i = 0; i < network->junction_count; i++)
        hash = hash_junction(hash, network, &network->junctions[i]);
    for (int i = 0; i < network->road_count; i++) {
        const gw_road *road = &network->roads[i];
        hash = HASH_VALUES(hash_name(hash, road->name), road->from_junction, road->to_junction,
                           road->lane_count, road->point_count);
    }
    for (int i = 0; i < network->lane_count; i++) hash = HASH_VALUES(hash, network->lanes[i].max_speed_mps);
    for (int i = 0; i < network->link_count; i++) {
        const gw_link *link = &network->links[i];
        hash = HASH_VALUES(hash, link->movement, network->movements[link->movement].turn, link->from_lane,
                           link->to_lane, link->point_count);
    }
    return gw_hash(hash, network->points, network->point_count * sizeof *network->points);
}

static uint64_t hash_demand(uint64_t hash, const gw_demand *demand) {
    for (int i = 0; i < demand->flow_count; i++) {
        const gw_flow *flow = &demand->flows[i];
        hash = HASH_VALUES(hash, flow->start_s, flow->end_s, flow->interval_s, flow->type, flow->road_count);
    }
    hash = gw_hash(hash, demand->types, demand->type_count * sizeof *demand->types);
    return gw_hash(hash, demand->route_roads, demand->route_road_count * sizeof *demand->route_roads);
}

uint64_t gw_scenario_fingerprint(const gw_scenario *scenario) {
    if (scenario->sumo) return scenario->sumo->input_hash;
    uint64_t hash = HASH_VALUES(GW_HASH_START, scenario->step_s);
    const gw_network *network = scenario->network;
    for (int i = 0; network->isolated && i < network->lane_count; i++)
        hash = HASH_VALUES(hash, network->lanes[i].bay_m);
    for (int i = 0; network->isolated && i < network->movement_count; i++)
        hash = HASH_VALUES(hash, network->movements[i].walk_length_m, network->movements[i].walk_busy_share);
    return hash_demand(hash_network(hash, network), scenario->demand);
}
