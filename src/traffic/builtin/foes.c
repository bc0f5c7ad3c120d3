// Whom a vehicle meets at the conflict points ahead of it.
#include "traffic/builtin/batch.h"

// ---- Finding encounters ----

void gw_find_claimed_links(gw_simulator *t) {
    for (int i = 0; i < t->crossing_words; i++) {
        t->busy[i] = t->occupied[i] | t->trailing[i];
        t->claimed[i] = t->busy[i] | (t->approached[i] & t->green[i]);
    }
}

GW_FOR_EACH_PROCESSOR uint64_t gw_find_rivals(const gw_simulator *restrict t, gw_batch *restrict b,
                                              int word) {
    uint64_t rivalled = 0, wider = 0;
    for (uint64_t crossers = b->crossers; crossers;) {
        int i = gw_bits_take(&crossers);
        const gw_crossing *crossing = &t->crossings[b->links[i]];
        b->rivals[i] = crossing->relations[word].rivals & t->claimed[crossing->first_word + word];
        rivalled |= (uint64_t)(b->rivals[i] != 0) << i;
        wider |= (uint64_t)(word + 1 < crossing->word_count) << i;
    }
    b->crossers = wider;
    return rivalled;
}

// Takes one rival from each of a set of movers, and keeps the point that they share if the mover can stop
// short of it. Returns those that have more.
static uint64_t meet_next_rivals(const gw_simulator *restrict t, gw_batch *restrict b, int word,
                                 uint64_t rivalled, gw_encounter **end) {
    const gw_conflict *conflicts = t->network->conflicts;
    gw_encounter *next = *end;
    uint64_t again = 0;
    while (rivalled) {
        int i = gw_bits_take(&rivalled);
        const gw_crossing *crossing = &t->crossings[b->links[i]];
        int point = crossing->first_conflict + crossing->conflict_of[64 * word + gw_bits_take(&b->rivals[i])];
        again |= (uint64_t)(b->rivals[i] != 0) << i;
        next->mover = i;
        next->point = point;
        next->distance_m = conflicts[point].distance_m - b->along_link_m[i];
        next += gw_can_stop_short(b->braking_m[i], next->distance_m);
    }
    *end = next;
    return again;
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
    if (!trails) {
        gw_bits_put(t->trailing, crossing->bit, false);
    } else if (beyond_point_m + tail_m < 0) {
        set_foe(encounter, at, -(last->position_m + beyond_point_m), true);
    }
}

static void find_foes(gw_simulator *restrict t, gw_batch *restrict b, int count) {
    const gw_conflict *conflicts = t->network->conflicts;
    size_t busy_count = 0;
    for (int i = 0; i < count; i++) {
        const gw_conflict *conflict = &conflicts[b->encounters[i].point];
        b->chosen[busy_count] = i;
        busy_count += gw_bits_has(t->busy, t->crossings[conflict->other_link].bit);
        try_start_lane(t, &b->encounters[i], conflict);
    }
    for (size_t i = 0; i < busy_count; i++) {
        gw_encounter *encounter = &b->encounters[b->chosen[i]];
        try_link(t, encounter, &conflicts[encounter->point]);
        try_end_lane(t, encounter, &conflicts[encounter->point]);
    }
}

GW_FOR_EACH_PROCESSOR int gw_find_encounters(gw_simulator *t, gw_batch *b, int word, uint64_t *rivalled) {
    gw_encounter *end = b->encounters;
    while (*rivalled && end + GW_BATCH <= b->encounters + GW_MAX_ENCOUNTERS)
        *rivalled = meet_next_rivals(t, b, word, *rivalled, &end);
    int count = (int)(end - b->encounters);
    find_foes(t, b, count);
    return count;
}
