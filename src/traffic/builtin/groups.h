// Keeping the groups in step with the pool. `at` is a vehicle's place there.
#ifndef GW_TRAFFIC_BUILTIN_GROUPS_H
#define GW_TRAFFIC_BUILTIN_GROUPS_H

#include <string.h>

#include "traffic/builtin/simulator.h"

// Puts a vehicle that is in no group into that of the zone where it is.
static inline void gw_group_join(gw_simulator *t, int at) {
    const gw_vehicle *vehicle = &t->vehicles[at];
    gw_journey *journey = &t->journeys[at];
    const gw_piece *piece = &t->pieces[journey->piece];
    double open_m = piece->length_m - t->horizon_m * (journey->road_at < journey->last_road_at);
    bool on_link = journey->piece >= t->lane_count, open = !on_link & (vehicle->position_m <= open_m);
    journey->zone = GW_JUNCTION - open;
    int slot = journey->slot = t->now.groups[journey->zone].end++;
    t->movers.at[slot] = at;
    t->movers.motion[slot] = (gw_motion){vehicle->position_m, vehicle->speed_mps};
    t->movers.bounds[slot] = (gw_bounds){piece->max_speed_mps, gw_pick(open, open_m, piece->length_m)};
}

// Leaves the vehicle asleep.
static inline void gw_group_leave(gw_simulator *t, int at) {
    gw_journey *journey = &t->journeys[at];
    if (journey->zone == GW_ASLEEP) return;
    gw_movers movers = t->movers;
    int slot = journey->slot, last = --t->now.groups[journey->zone].end;
    movers.at[slot] = movers.at[last];
    movers.motion[slot] = movers.motion[last];
    movers.bounds[slot] = movers.bounds[last];
    t->journeys[movers.at[slot]].slot = slot;
    journey->zone = GW_ASLEEP;
}

// For a vehicle that has been moved within the pool.
static inline void gw_group_track(gw_simulator *t, int at) {
    const gw_journey *journey = &t->journeys[at];
    if (journey->zone != GW_ASLEEP) t->movers.at[journey->slot] = at;
}

static inline void gw_group_copy(gw_movers to, gw_movers from, gw_group group) {
    size_t count = group.end - group.first;
    memcpy(&to.at[group.first], &from.at[group.first], count * sizeof *from.at);
    memcpy(&to.motion[group.first], &from.motion[group.first], count * sizeof *from.motion);
    memcpy(&to.bounds[group.first], &from.bounds[group.first], count * sizeof *from.bounds);
}

#endif
