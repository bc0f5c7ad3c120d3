// Who yields at a conflict point.
#include <limits.h>

#include "traffic/builtin/simulator.h"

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
    return t->journeys[who.at].zone == GW_CROSSING ? t->journeys[who.at].arrival_step : INT_MAX;
}

static bool comes_second(const gw_simulator *t, contender self, contender foe) {
    double own_steps = steps_to_point(t, self), foe_steps = steps_to_point(t, foe);
    if ((foe_steps != own_steps) | (turn_of(t, foe) > turn_of(t, self))) return foe_steps <= own_steps;
    if (entry_step(t, self) != entry_step(t, foe)) return entry_step(t, self) > entry_step(t, foe);
    if (self.distance_m != foe.distance_m) return self.distance_m > foe.distance_m;
    return t->departures[t->vehicles[self.at].id].priority <= t->departures[t->vehicles[foe.at].id].priority;
}

// ---- Yielding ----

// Rules 1 to 5 of docs/simulator.md. The few encounters that the first three leave open get a second pass.
static void decide_who_yields(gw_simulator *t, size_t count) {
    size_t close_count = 0;
    for (size_t i = 0; i < count; i++) {
        gw_encounter *encounter = &t->encounters[i];
        const gw_vehicle *foe = &t->vehicles[encounter->foe_at];
        int foe_link = t->network->conflicts[encounter->own.other].other_link;
        bool passed = encounter->foe_distance_m + gw_vehicle_length_m(t, foe) < 0;
        bool can_stop = gw_can_stop_short(gw_vehicle_braking_m(t, foe), encounter->foe_distance_m);
        bool outranked =
            t->crossings[gw_mover(t, encounter->own.slot)->link].turn > t->crossings[foe_link].turn;
        encounter->yields &= !passed & !(can_stop & outranked);
        t->chosen_encounters[close_count] = (int)i;
        close_count += encounter->yields & can_stop;
    }
    for (size_t i = 0; i < close_count; i++) {
        gw_encounter *encounter = &t->encounters[t->chosen_encounters[i]];
        contender self = {(int)t->movers.at[encounter->own.slot], encounter->own.distance_m};
        encounter->yields = comes_second(t, self, (contender){encounter->foe_at, encounter->foe_distance_m});
    }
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

// Each vehicle stops short of the first point where it must yield. Its encounters lie side by side, and a
// link's points are numbered in order of distance. Returns the number of blocks now in new_blocks.
static int stop_yielders(gw_simulator *t, size_t count, int block_count) {
    size_t yield_count = 0;
    for (size_t i = 0; i < count; i++) {
        t->chosen_encounters[yield_count] = (int)i;
        yield_count += t->encounters[i].yields;
    }
    gw_concern latest = {.slot = GW_NONE};
    for (size_t i = 0; i < yield_count; i++) {
        const gw_encounter *encounter = &t->encounters[t->chosen_encounters[i]];
        int foe_id = t->vehicles[encounter->foe_at].id;
        bool again = encounter->own.slot == latest.slot;
        if ((again & (encounter->own.other > latest.other)) || leads_to_deadlock(t->blocker_of, foe_id))
            continue;
        latest = encounter->own;
        latest.distance_m -= GW_YIELD_MARGIN_M;
        t->stoppers.count += !again;
        t->stoppers.items[t->stoppers.count - 1] = latest;
        block_count += !again;
        t->new_blocks[block_count - 1] = (gw_block){gw_mover(t, latest.slot)->id, foe_id};
    }
    return block_count;
}

void gw_give_way(gw_simulator *t) {
    gw_find_claimed_links(t);
    int block_count = 0;
    for (size_t first = 0; first < t->crossers.count; first += GW_CROSSER_BATCH) {
        size_t left = t->crossers.count - first;
        size_t count = gw_find_encounters(t, &t->crossers.items[first],
                                          left < GW_CROSSER_BATCH ? left : GW_CROSSER_BATCH);
        decide_who_yields(t, count);
        block_count = stop_yielders(t, count, block_count);
    }
    gw_set_blocks(t, t->new_blocks, block_count);
}

void gw_set_blocks(gw_simulator *t, const gw_block *blocks, int count) {
    for (int i = 0; i < t->now.block_count; i++) t->blocker_of[t->blocks[i].vehicle_id] = GW_NONE;
    for (int i = 0; i < count; i++) {
        t->blocks[i] = blocks[i];
        t->blocker_of[blocks[i].vehicle_id] = blocks[i].blocker_id;
    }
    t->now.block_count = count;
}
