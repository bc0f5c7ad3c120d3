// Who yields at a conflict point.
#include <limits.h>

#include "traffic/simulator.h"

// A vehicle as seen from a conflict point.
typedef struct contender {
    int at;
    double distance_m;  // to the point, negative once past it
} contender;

static inline bool can_stop_short(double braking_m, double distance_m) {
    return braking_m < distance_m - GW_YIELD_MARGIN_M;
}

static inline double braking_m_of(const gw_traffic *t, const gw_vehicle *vehicle) {
    return gw_braking_distance_m(gw_driver_of(t, vehicle), vehicle->speed_mps);
}

// ---- Finding encounters ----

static void find_claimed_links(gw_traffic *t) {
    for (int i = 0; i < t->crossing_words; i++) {
        t->claimed[i] = t->occupied[i] | t->trailing[i] | (t->approached[i] & t->green[i]);
    }
}

// Lists the rivals of each crosser that has any, a word at a time, and returns the length of the list.
static size_t list_rivals(gw_traffic *t, const gw_concern *crossers, size_t crosser_count) {
    size_t count = 0;
    for (const gw_concern *crosser = crossers; crosser < crossers + crosser_count; crosser++) {
        const gw_crossing *crossing = &t->crossings[crosser->other];
        int word = 0;
        do {
            uint64_t links = crossing->rivals[word] & t->claimed[crossing->first_word + word];
            t->rivals[count] = (gw_rivals){crosser, links, &crossing->conflict_of[64 * word]};
            count += links != 0;
        } while (++word < crossing->word_count);
    }
    return count;
}

// Lists the points shared with rivals that each crosser can stop short of, and returns how many they are.
static size_t list_encounters(gw_traffic *t, size_t rivals_count) {
    size_t count = 0;
    for (gw_rivals *rivals = t->rivals, *end = rivals + rivals_count; rivals < end;
         rivals += rivals->links == 0) {
        const gw_concern *crosser = rivals->crosser;
        int point =
            t->crossings[crosser->other].first_conflict + rivals->conflict_of[gw_bits_take(&rivals->links)];
        double distance_m = t->network->conflicts[point].distance_m - crosser->distance_m;
        t->encounters[count].own = (gw_concern){crosser->slot, point, distance_m};
        count += can_stop_short(braking_m_of(t, gw_mover(t, crosser->slot)), distance_m);
    }
    return count;
}

// ---- Finding foes. Each candidate replaces those farther back, so the frontmost is left. ----

static inline void set_foe(gw_encounter *encounter, int at, double distance_m, bool counts) {
    encounter->foe_at = at;
    encounter->foe_distance_m = distance_m;
    encounter->yields = counts;
}

static inline void try_start_lane(const gw_traffic *t, gw_encounter *encounter, const gw_conflict *conflict) {
    const gw_crossing *crossing = &t->crossings[conflict->other_link];
    const gw_piece *lane = &t->pieces[crossing->from_lane];
    int at = lane->first - (lane->count == 0);
    set_foe(encounter, at, lane->length_m - t->vehicles[at].position_m + conflict->other_distance_m,
            gw_bits_in_both(t->approached, t->green, crossing->bit));
}

static inline bool has_cleared(const gw_traffic *t, int at, double point_m) {
    return t->vehicles[at].position_m - point_m - gw_vehicle_length_m(t, &t->vehicles[at]) > 0;
}

// On an empty link it meets the vehicle infinitely far ahead, which has cleared every point.
static inline void try_link(const gw_traffic *t, gw_encounter *encounter, const gw_conflict *conflict) {
    const gw_piece *link = gw_link_piece(t, conflict->other_link);
    double point_m = conflict->other_distance_m;
    int last = link->first + link->count - 1, at = link->first - (link->count == 0);
    while (at < last && has_cleared(t, at, point_m)) at++;
    gw_encounter unused, *either[] = {encounter, &unused};
    set_foe(either[has_cleared(t, at, point_m)], at, point_m - t->vehicles[at].position_m, true);
}

static inline void try_end_lane(gw_traffic *t, gw_encounter *encounter, const gw_conflict *conflict) {
    const gw_crossing *crossing = &t->crossings[conflict->other_link];
    if (!gw_bits_has(t->trailing, crossing->bit)) return;
    const gw_vehicle *last = gw_last_vehicle(t, &t->pieces[crossing->to_lane]);
    int at = (int)(last - t->vehicles);
    double tail_m = last->position_m - gw_vehicle_length_m(t, last);
    double beyond_point_m = gw_link_piece(t, conflict->other_link)->length_m - conflict->other_distance_m;
    bool trails = (t->journeys[at].from_link == conflict->other_link) & (tail_m <= 0);
    gw_bits_put(t->trailing, crossing->bit, trails);
    if (trails & (beyond_point_m + tail_m < 0))
        set_foe(encounter, at, -(last->position_m + beyond_point_m), true);
}

static void find_foes(gw_traffic *t, size_t count) {
    const gw_conflict *conflicts = t->network->conflicts;
    size_t busy_count = 0;
    for (size_t i = 0; i < count; i++) {
        const gw_conflict *conflict = &conflicts[t->encounters[i].own.other];
        t->chosen_encounters[busy_count] = (int)i;
        busy_count += gw_bits_in_either(t->occupied, t->trailing, t->crossings[conflict->other_link].bit);
        try_start_lane(t, &t->encounters[i], conflict);
    }
    for (size_t i = 0; i < busy_count; i++) {
        gw_encounter *encounter = &t->encounters[t->chosen_encounters[i]];
        try_link(t, encounter, &conflicts[encounter->own.other]);
        try_end_lane(t, encounter, &conflicts[encounter->own.other]);
    }
}

// ---- Between two that can both stop ----

static gw_turn turn_of(const gw_traffic *t, contender who) {
    return t->crossings[t->vehicles[who.at].link].turn;
}

static double steps_to_point(const gw_traffic *t, contender who) {
    const gw_vehicle *vehicle = &t->vehicles[who.at];
    const gw_driver *driver = gw_driver_of(t, vehicle);
    double target_mps = turn_of(t, who) == GW_TURN_STRAIGHT ? driver->type.max_speed_mps : GW_TURN_SPEED_MPS;
    return gw_steps_to_reach(driver, vehicle->speed_mps, who.distance_m, target_mps);
}

// Onto its link; INT_MAX until then.
static int entry_step(const gw_traffic *t, contender who) {
    return t->journeys[who.at].zone == GW_CROSSING ? t->journeys[who.at].arrival_step : INT_MAX;
}

static bool comes_second(const gw_traffic *t, contender self, contender foe) {
    double own_steps = steps_to_point(t, self), foe_steps = steps_to_point(t, foe);
    if ((foe_steps != own_steps) | (turn_of(t, foe) > turn_of(t, self))) return foe_steps <= own_steps;
    if (entry_step(t, self) != entry_step(t, foe)) return entry_step(t, self) > entry_step(t, foe);
    if (self.distance_m != foe.distance_m) return self.distance_m > foe.distance_m;
    return t->departures[t->vehicles[self.at].id].priority <= t->departures[t->vehicles[foe.at].id].priority;
}

// ---- Yielding ----

static void decide_who_yields(gw_traffic *t, size_t count) {
    size_t close_count = 0;
    for (size_t i = 0; i < count; i++) {
        gw_encounter *encounter = &t->encounters[i];
        const gw_vehicle *foe = &t->vehicles[encounter->foe_at];
        int foe_link = t->network->conflicts[encounter->own.other].other_link;
        bool passed = encounter->foe_distance_m + gw_vehicle_length_m(t, foe) < 0;
        bool can_stop = can_stop_short(braking_m_of(t, foe), encounter->foe_distance_m);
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
static int stop_yielders(gw_traffic *t, size_t count, int block_count) {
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

void gw_give_way(gw_traffic *t) {
    find_claimed_links(t);
    int block_count = 0;
    for (size_t first = 0; first < t->crossers.count; first += GW_CROSSER_BATCH) {
        size_t left = t->crossers.count - first;
        size_t count = list_encounters(
            t, list_rivals(t, &t->crossers.items[first], left < GW_CROSSER_BATCH ? left : GW_CROSSER_BATCH));
        find_foes(t, count);
        decide_who_yields(t, count);
        block_count = stop_yielders(t, count, block_count);
    }
    gw_set_blocks(t, t->new_blocks, block_count);
}

void gw_set_blocks(gw_traffic *t, const gw_block *blocks, int count) {
    for (int i = 0; i < t->now.block_count; i++) t->blocker_of[t->blocks[i].vehicle_id] = GW_NONE;
    for (int i = 0; i < count; i++) {
        t->blocks[i] = blocks[i];
        t->blocker_of[blocks[i].vehicle_id] = blocks[i].blocker_id;
    }
    t->now.block_count = count;
}
