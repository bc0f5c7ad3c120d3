// Who yields at a conflict point.
#include <limits.h>

#include "traffic/builtin/batch.h"

// A vehicle as seen from a conflict point.
typedef struct contender {
    int at;
    double distance_m;  // to the point, negative once past it
} contender;

// ---- Between two that can both stop ----

static gw_turn turn_of(const gw_simulator *t, contender who) {
    return t->crossings[t->vehicles[who.at].link].turn;
}

static double steps_to_point(const gw_simulator *t, contender who) {
    const gw_vehicle *vehicle = &t->vehicles[who.at];
    const gw_driver *driver = gw_driver_of(t, vehicle);
    double target_mps = turn_of(t, who) == GW_TURN_STRAIGHT ? driver->type.max_speed_mps : GW_TURN_SPEED_MPS;
    return gw_steps_to_reach(driver, vehicle->speed_mps, who.distance_m, target_mps);
}

// Onto its link; INT_MAX until then.
static int entry_step(const gw_simulator *t, contender who) {
    return gw_is_on_link(t, &t->journeys[who.at]) ? t->journeys[who.at].arrival_step : INT_MAX;
}

static bool comes_second(const gw_simulator *t, contender self, contender foe) {
    double own_steps = steps_to_point(t, self), foe_steps = steps_to_point(t, foe);
    if ((foe_steps != own_steps) | (turn_of(t, foe) > turn_of(t, self))) return foe_steps <= own_steps;
    if (entry_step(t, self) != entry_step(t, foe)) return entry_step(t, self) > entry_step(t, foe);
    if (self.distance_m != foe.distance_m) return self.distance_m > foe.distance_m;
    return t->departures[t->vehicles[self.at].id].priority <= t->departures[t->vehicles[foe.at].id].priority;
}

// ---- Yielding ----

// Rules 1 to 3 of docs/simulator.md. Lists the encounters where they do not let a vehicle go, and leaves
// `yields` set where they make it yield. Returns how many are listed.
static int list_unsafe(const gw_simulator *restrict t, gw_batch *restrict b, int count) {
    size_t unsafe_count = 0;
    for (int i = 0; i < count; i++) {
        gw_encounter *encounter = &b->encounters[i];
        const gw_vehicle *foe = &t->vehicles[encounter->foe_at];
        int foe_link = t->network->conflicts[encounter->point].other_link;
        bool passed = encounter->foe_distance_m + gw_vehicle_length_m(t, foe) < 0;
        bool can_stop = gw_can_stop_short(gw_vehicle_braking_m(t, foe), encounter->foe_distance_m);
        bool outranked = t->crossings[b->links[encounter->mover]].turn > t->crossings[foe_link].turn;
        b->chosen[unsafe_count] = i;
        unsafe_count += encounter->yields & !passed & !(can_stop & outranked);
        encounter->yields = !can_stop;
    }
    return (int)unsafe_count;
}

// Floyd's search for a cycle in the chain of blockers. Most chains end within its first strides.
static inline bool leads_to_deadlock(const int *blocker_of, int id) {
    for (int slow = id, fast = id;;) {
        slow = blocker_of[slow];
        fast = blocker_of[blocker_of[fast]];
        if (blocker_of[fast] == GW_NONE) return false;
        if (slow == fast) return true;
    }
}

// The movers that yield, and for each the first point where it must, and to whom.
typedef struct yielders {
    uint64_t movers;
    int points[GW_BATCH], foe_ids[GW_BATCH];
} yielders;

// A link's points are numbered in order of distance.
static void stop_yielders(const gw_simulator *t, gw_batch *b, int unsafe_count, yielders *found) {
    for (int k = 0; k < unsafe_count; k++) {
        const gw_encounter *encounter = &b->encounters[b->chosen[k]];
        int i = encounter->mover;
        contender self = {(int)b->movers.at[i], encounter->distance_m},
                  foe = {encounter->foe_at, encounter->foe_distance_m};
        if ((gw_bits_has(&found->movers, i) && encounter->point > found->points[i]) ||
            !(encounter->yields || comes_second(t, self, foe)) ||
            leads_to_deadlock(t->blocker_of, t->vehicles[foe.at].id))
            continue;
        found->movers |= (uint64_t)1 << i;
        found->points[i] = encounter->point;
        found->foe_ids[i] = t->vehicles[foe.at].id;
        b->stop_within_m[i] = encounter->distance_m - GW_YIELD_MARGIN_M;
    }
}

GW_FOR_EACH_PROCESSOR void gw_give_way(gw_simulator *t, gw_batch *b) {
    yielders found;
    found.movers = 0;
    for (int word = 0; b->crossers; word++) {
        for (uint64_t rivalled = gw_find_rivals(t, b, word); rivalled;)
            stop_yielders(t, b, list_unsafe(t, b, gw_find_encounters(t, b, word, &rivalled)), &found);
    }
    while (found.movers) {
        int i = gw_bits_take(&found.movers);
        t->new_blocks[t->new_block_count++] = (gw_block){gw_batch_vehicle(t, b, i)->id, found.foe_ids[i]};
    }
}

void gw_set_blocks(gw_simulator *t, const gw_block *blocks, int count) {
    for (int i = 0; i < t->now.block_count; i++) t->blocker_of[t->blocks[i].vehicle_id] = GW_NONE;
    for (int i = 0; i < count; i++) {
        t->blocks[i] = blocks[i];
        t->blocker_of[blocks[i].vehicle_id] = blocks[i].blocker_id;
    }
    t->now.block_count = count;
}
