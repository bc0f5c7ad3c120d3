// Whom a vehicle meets at the conflict points ahead of it.
#include "traffic/builtin/simulator.h"

// ---- Finding encounters ----

void gw_find_claimed_links(gw_simulator *t) {
    for (int i = 0; i < t->crossing_words; i++) {
        t->claimed[i] = t->occupied[i] | t->trailing[i] | (t->approached[i] & t->green[i]);
    }
}

// Lists the rivals of each crosser that has any, a word at a time, and returns the length of the list.
static size_t list_rivals(gw_simulator *t, const gw_concern *crossers, size_t crosser_count) {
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
static size_t list_encounters(gw_simulator *t, size_t rivals_count) {
    size_t count = 0;
    for (gw_rivals *rivals = t->rivals, *end = rivals + rivals_count; rivals < end;
         rivals += rivals->links == 0) {
        const gw_concern *crosser = rivals->crosser;
        int point =
            t->crossings[crosser->other].first_conflict + rivals->conflict_of[gw_bits_take(&rivals->links)];
        double distance_m = t->network->conflicts[point].distance_m - crosser->distance_m;
        t->encounters[count].own = (gw_concern){crosser->slot, point, distance_m};
        count += gw_can_stop_short(gw_vehicle_braking_m(t, gw_mover(t, crosser->slot)), distance_m);
    }
    return count;
}

// ---- Finding foes. Each candidate replaces those farther back, so the frontmost is left. ----

static inline void set_foe(gw_encounter *encounter, int at, double distance_m, bool counts) {
    encounter->foe_at = at;
    encounter->foe_distance_m = distance_m;
    encounter->yields = counts;
}

static inline void try_start_lane(const gw_simulator *t, gw_encounter *encounter,
                                  const gw_conflict *conflict) {
    const gw_crossing *crossing = &t->crossings[conflict->other_link];
    const gw_piece *lane = &t->pieces[crossing->from_lane];
    int at = lane->first - (lane->count == 0);
    set_foe(encounter, at, lane->length_m - t->vehicles[at].position_m + conflict->other_distance_m,
            gw_bits_in_both(t->approached, t->green, crossing->bit));
}

static inline bool has_cleared(const gw_simulator *t, int at, double point_m) {
    return t->vehicles[at].position_m - point_m - gw_vehicle_length_m(t, &t->vehicles[at]) > 0;
}

// On an empty link it meets the vehicle infinitely far ahead, which has cleared every point.
static inline void try_link(const gw_simulator *t, gw_encounter *encounter, const gw_conflict *conflict) {
    const gw_piece *link = gw_link_piece(t, conflict->other_link);
    double point_m = conflict->other_distance_m;
    int last = link->first + link->count - 1, at = link->first - (link->count == 0);
    while (at < last && has_cleared(t, at, point_m)) at++;
    gw_encounter unused, *either[] = {encounter, &unused};
    set_foe(either[has_cleared(t, at, point_m)], at, point_m - t->vehicles[at].position_m, true);
}

static inline void try_end_lane(gw_simulator *t, gw_encounter *encounter, const gw_conflict *conflict) {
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

static void find_foes(gw_simulator *t, size_t count) {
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

size_t gw_find_encounters(gw_simulator *t, const gw_concern *crossers, size_t crosser_count) {
    size_t count = list_encounters(t, list_rivals(t, crossers, crosser_count));
    find_foes(t, count);
    return count;
}
