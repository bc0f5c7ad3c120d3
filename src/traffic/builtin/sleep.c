// A vehicle that stands at a red light, or too close to a standing leader to move, is left out of the steps.
// Nor does it note whom it yields to, so it may sleep only while it cannot become anyone's foe.
#include "traffic/builtin/groups.h"

// Whether a standing vehicle could pass the end of its piece in one step, and make its follower the first.
static bool could_pull_away(const gw_simulator *t, int at) {
    const gw_vehicle *vehicle = &t->vehicles[at];
    double reach_m = vehicle->position_m + gw_driver_of(t, vehicle)->gain_mps * t->step_s / 2;
    return reach_m > t->pieces[t->journeys[at].piece].length_m;
}

static bool is_held_by_light(const gw_simulator *t, const gw_piece *lane, const gw_vehicle *vehicle) {
    const gw_driver *driver = gw_driver_of(t, vehicle);
    double to_line_m = lane->length_m - vehicle->position_m;
    return vehicle->link != GW_NONE && !gw_is_green(t, vehicle->link) && to_line_m <= driver->look_ahead_m &&
           gw_stopping_speed(driver, 0, to_line_m) <= 0;
}

static bool is_held_by_leader(const gw_simulator *t, int at) {
    const gw_vehicle *vehicle = &t->vehicles[at], *ahead = vehicle - 1;
    const gw_driver *driver = gw_driver_of(t, vehicle), *leader = gw_driver_of(t, ahead);
    bool tail_in_junction = vehicle->position_m <= driver->type.length_m;
    if (tail_in_junction || gw_needs_lane_change(ahead, &t->journeys[at - 1])) return false;
    if (could_pull_away(t, at - 1) && t->journeys[at - 1].zone != GW_ASLEEP) return false;
    double gap_m = ahead->position_m - leader->type.length_m - vehicle->position_m;
    return gw_following_speed(driver, 0, leader, 0, gap_m) <= 0;
}

// For a vehicle at rest on a lane, which is the first there or has a leader at rest.
void gw_sleep_if_stuck(gw_simulator *t, int at) {
    const gw_piece *lane = &t->pieces[t->journeys[at].piece];
    bool stuck = at == lane->first ? is_held_by_light(t, lane, &t->vehicles[at]) : is_held_by_leader(t, at);
    if (stuck) gw_group_leave(t, at);
}

// Also wakes those behind who could become the first in one step.
void gw_wake(gw_simulator *t, int at) {
    if (t->journeys[at].zone != GW_ASLEEP) return;
    gw_group_join(t, at);
    while (could_pull_away(t, at) && gw_has_sleeping_follower(t, at)) gw_group_join(t, ++at);
}
