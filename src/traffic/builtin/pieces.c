// Where vehicles are kept. They leave a piece's room at the front and join it at the back, and slide forward
// when they reach its end. A piece that outgrows its room takes one twice the size, and one that empties
// gives its room up. The latest room to be freed is the next to be taken, while it is still in the cache.
#include <string.h>

#include "traffic/builtin/groups.h"

// A room of size s takes 1 << s places, of which the first is for the vehicle infinitely far ahead.
enum { MIN_ROOM_SIZE = 2 };

enum { NO_ROOM = 1 };  // the home of every empty piece; the pool's halves begin there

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

// The free rooms of a size are chained through their first journeys.
static void free_room(gw_simulator *t, int home, int capacity) {
    int *latest = &t->now.free_rooms[__builtin_ctz(capacity + 1)];
    t->journeys[home].piece = *latest;
    *latest = home;
}

static void forget_free_rooms(gw_simulator *t) {
    memset(t->now.free_rooms, 0, sizeof t->now.free_rooms);
}

static void take_room(gw_simulator *t, gw_piece *piece, int size) {
    int *latest = &t->now.free_rooms[size];
    if (*latest) {
        piece->home = *latest;
        *latest = t->journeys[piece->home].piece;
    } else {
        piece->home = NO_ROOM + t->now.pool_start + t->now.pool_used + 1;
        t->now.pool_used += 1 << size;
    }
    piece->capacity = (1 << size) - 1;
    slide_to_home(t, piece);
}

// Leaves at least a third of the room free, so that sliding stays rare.
static int room_size_for(int count) {
    int size = MIN_ROOM_SIZE;
    while (3 * count >= 2 * ((1 << size) - 1)) size++;
    return size;
}

static void pack_into_other_half(gw_simulator *t) {
    t->now.pool_start = t->pool_half - t->now.pool_start;
    t->now.pool_used = 0;
    forget_free_rooms(t);
    for (gw_piece *piece = t->pieces; piece < t->pieces + t->piece_count; piece++) {
        if (piece->count > 0) take_room(t, piece, room_size_for(piece->count));
    }
}

static void make_room(gw_simulator *t, gw_piece *piece) {
    int size = room_size_for(piece->count), home = piece->home, capacity = piece->capacity;
    if (1 << size <= capacity + 1) {
        slide_to_home(t, piece);
    } else if (t->now.pool_used + (1 << size) <= t->pool_half) {
        take_room(t, piece, size);
        if (capacity > 0) free_room(t, home, capacity);
    } else {
        pack_into_other_half(t);
        if (piece->count == 0) take_room(t, piece, size);
    }
}

static void give_up_room(gw_simulator *t, gw_piece *piece) {
    free_room(t, piece->home, piece->capacity);
    piece->first = piece->home = NO_ROOM;
    piece->capacity = 0;
}

static gw_piece empty_piece(double length_m, double max_speed_mps) {
    return (gw_piece){.length_m = length_m,
                      .max_speed_mps = max_speed_mps,
                      .first = NO_ROOM,
                      .home = NO_ROOM,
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
    t->vehicles[NO_ROOM - 1] = NO_LEADER;
}

void gw_pieces_copy(gw_simulator *to, const gw_simulator *from) {
    for (const gw_piece *piece = from->pieces; piece < from->pieces + from->piece_count; piece++) {
        if (piece->count == 0) continue;
        to->vehicles[piece->first - 1] = NO_LEADER;
        memcpy(&to->vehicles[piece->first], &from->vehicles[piece->first], piece->count * sizeof(gw_vehicle));
        memcpy(&to->journeys[piece->first], &from->journeys[piece->first], piece->count * sizeof(gw_journey));
    }
    for (int zone = 0; zone < GW_GROUP_COUNT; zone++)
        gw_group_copy(to->movers, from->movers, from->now.groups[zone]);
    forget_free_rooms(to);
}

// Shows or withdraws the claim that a piece's first vehicle makes on a link's conflict
// points.
static inline void claim(gw_simulator *t, int index, bool shown) {
    const gw_piece *piece = &t->pieces[index];
    int link = t->vehicles[piece->first].link;
    gw_bits_put(index < t->lane_count ? t->approached : t->occupied, t->crossings[link].bit, shown);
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
    piece->count++;
    piece->stopped_count += vehicle->stop_step != GW_NONE;
    gw_bits_put(t->in_use, index, true);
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
    piece->count--;
    piece->stopped_count -= removed->vehicle.stop_step != GW_NONE;
    piece->waiting_step = GW_NONE;
    if (piece->count == 0) {
        gw_bits_put(t->in_use, index, false);
        give_up_room(t, piece);
        return;
    }
    t->vehicles[piece->first++] = NO_LEADER;
    claim(t, index, true);
}
