// Going through all the vehicles of a network, in the order of its pieces: the lanes, then the links.
#ifndef GW_TRAFFIC_ROLL_H
#define GW_TRAFFIC_ROLL_H

#include "traffic/backend.h"

// A piece at a time. It may pass over the empty ones, which are most.
//
//     for (gw_tour tour = {0}; gw_tour_next(&tour, traffic, network);) use(tour.piece, tour.vehicles);
typedef struct gw_tour {
    int piece;
    gw_vehicles vehicles;
    int words;      // of 64 pieces, that it has begun
    uint64_t left;  // of the last of those
} gw_tour;

static inline bool gw_tour_next(gw_tour *tour, const gw_traffic *traffic, const gw_network *network) {
    const gw_traffic_backend *backend = traffic->backend;
    for (; !tour->left; tour->words++) {
        int pieces = network->lane_count + network->link_count - 64 * tour->words;
        if (pieces <= 0) return false;
        tour->left = backend->in_use ? backend->in_use(traffic, tour->words)
                                     : ~(uint64_t)0 >> (pieces < 64 ? 64 - pieces : 0);
    }
    tour->piece = 64 * (tour->words - 1) + __builtin_ctzll(tour->left);
    tour->left &= tour->left - 1;
    tour->vehicles = backend->on_piece(traffic, tour->piece);
    return true;
}

// A batch of vehicles at a time. On a large network, a caller that keeps something by vehicle id spends its
// time on cache misses unless it prefetches a batch's entries first.
//
//     for (gw_roll roll = {0}; gw_roll_call(&roll, traffic, network);) use(roll.at, roll.count);
enum { GW_ROLL_BATCH = 64, GW_ROLL_STRIDE = 4 };

typedef struct gw_roll {
    struct {
        const gw_vehicle *vehicle;
        int piece;
    } at[GW_ROLL_BATCH + GW_ROLL_STRIDE];
    int count;
    gw_tour tour;  // its vehicles are those not yet called
} gw_roll;

// False once there are no more.
bool gw_roll_call(gw_roll *roll, const gw_traffic *traffic, const gw_network *network);

#endif
