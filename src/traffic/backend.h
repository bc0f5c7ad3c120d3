// What a simulator provides to stand behind traffic.h, which describes each function.
#ifndef GW_TRAFFIC_BACKEND_H
#define GW_TRAFFIC_BACKEND_H

#include "traffic/traffic.h"

typedef struct gw_traffic_backend {
    gw_traffic *(*create)(const gw_scenario *scenario, const gw_traffic_def *def, gw_error *err);
    void (*destroy)(gw_traffic *traffic);
    bool (*reset)(gw_traffic *traffic, uint64_t seed, gw_error *err);
    bool (*copy)(gw_traffic *to, const gw_traffic *from, gw_error *err);

    // A lazy backend has no `step`, and only a lazy one has the other five.
    void (*step)(gw_traffic *traffic);
    bool (*look)(gw_traffic *traffic, gw_error *err);
    const gw_traffic *(*glance)(gw_traffic *traffic, gw_error *err);
    bool (*read_lights)(gw_traffic *traffic, gw_error *err);
    bool (*may_have_stood)(const gw_traffic *traffic, const gw_vehicle *vehicle);
    bool (*is_spent)(const gw_traffic *traffic);

    void (*set_lights)(gw_traffic *traffic, int junction, const uint8_t *lights);
    const uint8_t *(*lights)(const gw_traffic *traffic, int junction);
    gw_vehicles (*on_piece)(const gw_traffic *traffic, int piece);  // pieces are the lanes, then the links
    // Optional: of the 64 pieces from 64 * word on, those with a vehicle.
    uint64_t (*in_use)(const gw_traffic *traffic, int word);
    double (*lost_s)(const gw_traffic *traffic, const gw_vehicle *vehicle);
    double (*length_m)(const gw_traffic *traffic, const gw_vehicle *vehicle);
    gw_lane_events (*lane_events)(const gw_traffic *traffic);
    gw_trip_counts (*counts)(const gw_traffic *traffic);
    bool (*totals)(gw_traffic *traffic, gw_trip_totals *totals, gw_error *err);
    void (*add_delays)(const gw_traffic *traffic, double *delays_s);
    void (*add_waiting)(const gw_traffic *traffic, double each, double *sums);
} gw_traffic_backend;

extern const gw_traffic_backend gw_builtin_backend, gw_sumo_backend;

// A backend's own struct starts with this one, which traffic.c keeps.
struct gw_traffic {
    const gw_traffic_backend *backend;
    int lane_count, steps;
    double step_s;
};

// The junction that answers for the time lost on a road: the one that it leads to or, on the way out of the
// network, the one that it left.
static inline int gw_junction_of_road(const gw_network *network, int index) {
    const gw_road *road = &network->roads[index];
    return network->junctions[road->to_junction].is_virtual ? road->from_junction : road->to_junction;
}

static inline int gw_junction_of_piece(const gw_network *network, int piece) {
    if (piece < network->lane_count) return gw_junction_of_road(network, network->lanes[piece].road);
    return network->movements[network->links[piece - network->lane_count].movement].junction;
}

#endif
