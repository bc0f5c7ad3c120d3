// Who may lead a vehicle that looks beyond its own piece.
#ifndef GW_TRAFFIC_BUILTIN_LEADERS_H
#define GW_TRAFFIC_BUILTIN_LEADERS_H

#include "traffic/builtin/simulator.h"

typedef struct gw_leader {
    int at;
    double gap_m;  // INFINITY if there is none
} gw_leader;

// The last vehicle of a piece that starts distance_m ahead. One admitted in this step leads no one.
static inline gw_leader gw_last_on(const gw_simulator *t, const gw_piece *piece, double distance_m) {
    int at = piece->first + piece->count - 1 - (piece->admitted_step == t->now.step);
    return (gw_leader){at,
                       distance_m + t->vehicles[at].position_m - gw_vehicle_length_m(t, &t->vehicles[at])};
}

// Links that leave one lane overlap at first, so a vehicle on any of them may lead.
static inline gw_leader gw_leader_on_exits(const gw_simulator *t, int lane, double distance_m) {
    const gw_network *network = t->network;
    const int *exits = &network->exits[network->lanes[lane].first_exit];
    gw_leader nearest = {0, INFINITY};
    for (int i = 0; i < network->lanes[lane].exit_count; i++) {
        gw_leader last = gw_last_on(t, gw_link_piece(t, exits[i]), distance_m);
        nearest.at = gw_pick_index(last.gap_m < nearest.gap_m, last.at, nearest.at);
        nearest.gap_m = gw_lesser(nearest.gap_m, last.gap_m);
    }
    return nearest;
}

#endif
