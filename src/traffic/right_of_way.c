// Who yields at a conflict point.
#include <limits.h>

#include "traffic/simulator.h"

// A vehicle as seen from a conflict point.
typedef struct contender {
    const gw_vehicle *vehicle;
    double distance_m;  // to the point, negative once past it
    int entry_step;     // onto its link; INT_MAX until then
    gw_turn turn;
} contender;

static bool foe_on_end_lane(gw_traffic *t, int link, double point_m, contender *foe) {
    int bit = t->crossings[link].bit;
    if (!gw_bits_has(t->trailing, bit)) return false;
    const gw_piece *lane = &t->pieces[t->network->links[link].to_lane];
    int last = lane->first + lane->count - 1;
    bool came_this_way = lane->count > 0 && t->journeys[last].from_link == link;
    double tail_m =
        came_this_way ? t->vehicles[last].position_m - gw_vehicle_length_m(t, &t->vehicles[last]) : 0;
    if (tail_m > 0 || !came_this_way) {
        gw_bits_put(t->trailing, bit, false);
        return false;
    }
    double beyond_point_m = gw_link_piece(t, link)->length_m - point_m;
    foe->vehicle = &t->vehicles[last];
    foe->distance_m = -(foe->vehicle->position_m + beyond_point_m);
    return beyond_point_m + tail_m < 0;
}

static bool foe_on_link(const gw_traffic *t, int link, double point_m, contender *foe) {
    const gw_piece *piece = gw_link_piece(t, link);
    for (int at = piece->first; at < piece->first + piece->count; at++) {
        const gw_vehicle *vehicle = &t->vehicles[at];
        if (vehicle->position_m - point_m - gw_vehicle_length_m(t, vehicle) > 0) continue;
        foe->vehicle = vehicle;
        foe->distance_m = point_m - vehicle->position_m;
        foe->entry_step = t->journeys[at].arrival_step;
        return true;
    }
    return false;
}

static bool foe_on_start_lane(const gw_traffic *t, int link, double point_m, contender *foe) {
    if (!gw_bits_has(t->approached, t->crossings[link].bit) || !gw_is_green(t, link)) return false;
    const gw_piece *lane = &t->pieces[t->network->links[link].from_lane];
    foe->vehicle = &t->vehicles[lane->first];
    foe->distance_m = lane->length_m - foe->vehicle->position_m + point_m;
    return true;
}

// The frontmost vehicle of the other link whose tail has not passed the point.
static bool find_foe(gw_traffic *t, const gw_conflict *conflict, contender *foe) {
    int link = conflict->other_link;
    double point_m = conflict->other_distance_m;
    *foe = (contender){.entry_step = INT_MAX, .turn = t->crossings[link].turn};
    return foe_on_end_lane(t, link, point_m, foe) || foe_on_link(t, link, point_m, foe) ||
           foe_on_start_lane(t, link, point_m, foe);
}

static bool can_stop_short(double braking_m, double distance_m) {
    return braking_m < distance_m - GW_YIELD_MARGIN_M;
}

static double steps_to_point(const gw_traffic *t, const contender *who) {
    const gw_driver *driver = &t->drivers[who->vehicle->type];
    double target_mps = who->turn == GW_TURN_STRAIGHT ? driver->type.max_speed_mps : GW_TURN_SPEED_MPS;
    return gw_steps_to_reach(driver, who->vehicle->speed_mps, who->distance_m, target_mps);
}

// For a vehicle that can still stop short of the point.
static bool must_yield(const gw_traffic *t, const contender *self, const contender *foe) {
    const gw_driver *driver = &t->drivers[foe->vehicle->type];
    if (foe->distance_m + driver->type.length_m < 0) return false;
    if (!can_stop_short(gw_braking_distance_m(driver, foe->vehicle->speed_mps), foe->distance_m)) return true;
    if (self->turn > foe->turn) return false;
    double own_steps = steps_to_point(t, self), foe_steps = steps_to_point(t, foe);
    if (foe_steps > own_steps) return false;
    if (foe_steps < own_steps || foe->turn > self->turn) return true;
    if (self->entry_step != foe->entry_step) return self->entry_step > foe->entry_step;
    if (self->distance_m != foe->distance_m) return self->distance_m > foe->distance_m;
    return t->departures[self->vehicle->id].priority <= t->departures[foe->vehicle->id].priority;
}

// Floyd's search for a cycle in the chain of blockers.
static bool leads_to_deadlock(const int *blocker_of, int id) {
    for (int slow = id, fast = id; fast != GW_NONE && blocker_of[fast] != GW_NONE;) {
        slow = blocker_of[slow];
        fast = blocker_of[blocker_of[fast]];
        if (slow == fast) return true;
    }
    return false;
}

// The links of one word that may have a foe.
static uint64_t claimed_links(const gw_traffic *t, int word) {
    return t->occupied[word] | t->trailing[word] | (t->approached[word] & t->green[word]);
}

// The speed that stops a vehicle short of the first point where it must yield, or INFINITY.
// link_position_m is negative while it is still on the lane before its link.
double gw_yielding_speed(gw_traffic *t, const gw_vehicle *vehicle, double link_position_m, int entry_step) {
    const gw_crossing *crossing = &t->crossings[vehicle->link];
    const gw_driver *driver = &t->drivers[vehicle->type];
    int first_conflict = t->network->links[vehicle->link].first_conflict;
    int nearest = INT_MAX, blocker_id = GW_NONE;
    double braking_m = gw_braking_distance_m(driver, vehicle->speed_mps), stop_m = 0;
    for (int word = 0; word < crossing->word_count; word++) {
        for (uint64_t links = crossing->rivals[word] & claimed_links(t, crossing->first_word + word);
             links;) {
            int index = crossing->conflict_of[64 * word + gw_bits_take(&links)];
            const gw_conflict *conflict = &t->network->conflicts[first_conflict + index];
            contender self = {vehicle, conflict->distance_m - link_position_m, entry_step, crossing->turn},
                      foe;
            if (index > nearest || !can_stop_short(braking_m, self.distance_m)) continue;
            if (!find_foe(t, conflict, &foe) || !must_yield(t, &self, &foe)) continue;
            if (leads_to_deadlock(t->blocker_of, foe.vehicle->id)) continue;
            nearest = index;
            blocker_id = foe.vehicle->id;
            stop_m = self.distance_m - GW_YIELD_MARGIN_M;
        }
    }
    if (blocker_id == GW_NONE) return INFINITY;
    t->new_blocks[t->new_block_count++] = (gw_block){vehicle->id, blocker_id};
    return gw_stopping_speed(driver, vehicle->speed_mps, stop_m);
}

void gw_set_blocks(gw_traffic *t, const gw_block *blocks, int count) {
    for (int i = 0; i < t->now.block_count; i++) t->blocker_of[t->blocks[i].vehicle_id] = GW_NONE;
    for (int i = 0; i < count; i++) {
        t->blocks[i] = blocks[i];
        t->blocker_of[blocks[i].vehicle_id] = blocks[i].blocker_id;
    }
    t->now.block_count = count;
}
