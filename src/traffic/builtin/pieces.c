// Where vehicles are kept. They leave a piece's room at the front and join it at the back, and slide forward
// when they reach its end. A piece that outgrows its room takes one twice the size at the end of the pool.
#include <string.h>

#include "traffic/builtin/groups.h"

enum { MIN_CAPACITY = 4 };

static const gw_vehicle NO_LEADER = {.position_m = INFINITY, .speed_mps = 0, .id = GW_NONE, .link = GW_NONE};

static void move_run(gw_simulator *t, int to, int from, int count) {
    if (count == 0) return;
    memmove(&t->vehicles[to], &t->vehicles[from], count * sizeof *t->vehicles);
    memmove(&t->journeys[to], &t->journeys[from], count * sizeof *t->journeys);
    for (int at = to; at < to + count; at++) gw_group_track(t, at);
}

static void slide_to_home(gw_simulator *t, gw_piece *piece) {
    move_run(t, piece->home, piece->first, piece->count);
    piece->first = piece->home;
    t->vehicles[piece->first - 1] = NO_LEADER;
}

static void rehouse(gw_simulator *t, gw_piece *piece, int capacity) {
    piece->home = t->now.pool_start + t->now.pool_used + 1;
    piece->capacity = capacity;
    t->now.pool_used += 1 + capacity;
    slide_to_home(t, piece);
}

static void pack_into_other_half(gw_simulator *t) {
    t->now.pool_start = t->pool_half - t->now.pool_start;
    t->now.pool_used = 0;
    for (int i = 0; i < t->piece_count; i++) rehouse(t, &t->pieces[i], t->pieces[i].count);
}

// Leaves at least a third of the room free, so that this stays rare.
static void make_room(gw_simulator *t, gw_piece *piece) {
    if (3 * piece->count < 2 * piece->capacity) {
        slide_to_home(t, piece);
        return;
    }
    int capacity = 2 * piece->count > MIN_CAPACITY ? 2 * piece->count : MIN_CAPACITY;
    if (t->now.pool_used + 1 + capacity > t->pool_half) pack_into_other_half(t);
    rehouse(t, piece, capacity);
}

static gw_piece empty_piece(double length_m, double max_speed_mps) {
    return (gw_piece){.length_m = length_m,
                      .max_speed_mps = max_speed_mps,
                      .admitted_step = GW_NONE,
                      .waiting_step = GW_NONE};
}

void gw_pieces_clear(gw_simulator *t) {
    for (int i = 0; i < t->lane_count; i++) {
        t->pieces[i] = empty_piece(t->network->lanes[i].length_m, t->network->lanes[i].max_speed_mps);
    }
    for (int i = 0; i < t->network->link_count; i++) {
        *gw_link_piece(t, i) = empty_piece(t->network->links[i].length_m, INFINITY);
    }
    for (int zone = 0; zone < GW_GROUP_COUNT; zone++)
        t->now.groups[zone] = (gw_group){zone * t->group_slots, zone * t->group_slots};
    for (int i = 0; i < t->piece_count; i++) rehouse(t, &t->pieces[i], 0);
}

void gw_pieces_copy(gw_simulator *to, const gw_simulator *from) {
    for (const gw_piece *piece = from->pieces; piece < from->pieces + from->piece_count; piece++) {
        to->vehicles[piece->first - 1] = NO_LEADER;
        if (piece->count == 0) continue;
        memcpy(&to->vehicles[piece->first], &from->vehicles[piece->first], piece->count * sizeof(gw_vehicle));
        memcpy(&to->journeys[piece->first], &from->journeys[piece->first], piece->count * sizeof(gw_journey));
    }
    for (int zone = 0; zone < GW_GROUP_COUNT; zone++)
        gw_group_copy(to->movers, from->movers, from->now.groups[zone]);
}

// Shows or withdraws the claim that a piece's first vehicle, if it has one, makes on a link's conflict
// points.
static inline void claim(gw_simulator *t, int index, bool shown) {
    const gw_piece *piece = &t->pieces[index];
    int link = t->vehicles[piece->first - (piece->count == 0)].link;
    gw_bits_put(index < t->lane_count ? t->approached : t->occupied, t->crossings[link].bit, shown);
}

static inline void add_to_count(gw_simulator *t, int index, int change) {
    t->pieces[index].count += change;
    if (index >= t->lane_count)
        t->pieces[t->crossings[index - t->lane_count].from_lane].exiting_count += change;
}

void gw_piece_insert(gw_simulator *t, int index, int place, const gw_vehicle *vehicle,
                     const gw_journey *journey) {
    gw_piece *piece = &t->pieces[index];
    if (piece->first + piece->count == piece->home + piece->capacity) make_room(t, piece);
    int at = piece->first + place;
    if (place < piece->count) {
        gw_wake(t, at);
        claim(t, index, false);
        move_run(t, at + 1, at, piece->count - place);
        if (place == 0) piece->waiting_step = GW_NONE;
    }
    add_to_count(t, index, 1);
    t->vehicles[at] = *vehicle;
    t->journeys[at] = *journey;
    t->journeys[at].piece = index;
    gw_group_join(t, at);
    claim(t, index, true);
    if (gw_needs_lane_change(vehicle, journey)) gw_bits_put(t->changing, index, true);
}

void gw_piece_remove(gw_simulator *t, int index, int place, gw_transfer *removed) {
    gw_piece *piece = &t->pieces[index];
    int at = piece->first + place;
    removed->vehicle = t->vehicles[at];
    removed->journey = t->journeys[at];
    if (gw_has_sleeping_follower(t, at)) gw_wake(t, at + 1);
    gw_group_leave(t, at);
    claim(t, index, false);
    move_run(t, piece->first + 1, piece->first, place);
    add_to_count(t, index, -1);
    piece->first = gw_pick_index(piece->count > 0, piece->first + 1, piece->home);
    piece->waiting_step = GW_NONE;
    t->vehicles[piece->first - 1] = NO_LEADER;
    claim(t, index, true);
}
