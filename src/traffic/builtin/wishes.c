// The vehicles that keep a wished speed instead of following their leaders.
#include "traffic/builtin/batch.h"

static double wished_speed_mps(const gw_simulator *t, const gw_speed_wish *wish) {
    const gw_vehicle *vehicle = wish->vehicle;
    gw_leader ahead = gw_find_leader(t, (int)(vehicle - t->vehicles));
    if (ahead.gap_m == INFINITY) return wish->speed_mps;
    const gw_vehicle *leader = &t->vehicles[ahead.at];
    return gw_lesser(wish->speed_mps,
                     gw_safe_speed(vehicle->speed_mps, leader->speed_mps, ahead.gap_m,
                                   gw_driver_of(t, leader)->type.max_brake_mps2,
                                   gw_driver_of(t, vehicle)->type.max_brake_mps2, 0, t->step_s));
}

void gw_grant_wishes(gw_simulator *t, gw_batch *b) {
    const gw_speed_wish **wishes = &t->wishes[b->first_slot];
    for (int i = 0; i < b->count; i++) {
        if (wishes[i]) b->following_mps[i] = wished_speed_mps(t, wishes[i]);
        wishes[i] = NULL;
    }
}
