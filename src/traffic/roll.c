#include "traffic/roll.h"

#include "base/least.h"

// A whole stride is written, however few are left, since the lengths of the pieces cannot be predicted.
bool gw_roll_call(gw_roll *roll, const gw_traffic *traffic, const gw_network *network) {
    gw_tour tour = roll->tour;
    int count = 0;
    while (count < GW_ROLL_BATCH && (tour.vehicles.count > 0 || gw_tour_next(&tour, traffic, network))) {
        int taken = gw_least(tour.vehicles.count, GW_ROLL_STRIDE);
        if (taken == 0) continue;
        for (int i = 0; i < GW_ROLL_STRIDE; i++) {
            roll->at[count + i].vehicle = &tour.vehicles.at[gw_least(i, taken)];
            roll->at[count + i].piece = tour.piece;
        }
        count += taken;
        tour.vehicles.at += taken;
        tour.vehicles.count -= taken;
    }
    for (int i = 0; i < count; i++) __builtin_prefetch(roll->at[i].vehicle);
    roll->count = count;
    roll->tour = tour;
    return count > 0;
}
