// Where vehicles are kept. A piece that outgrows its place in the pool takes one twice the size at the end.
#include <string.h>

#include "traffic/simulator.h"

enum { MIN_CAPACITY = 4 };

static const gw_vehicle NO_LEADER = {.position_m = INFINITY};

static void move_run(gw_traffic *t, int to, int from, int count) {
    if (count == 0) return;
    memmove(&t->vehicles[to], &t->vehicles[from], count * sizeof *t->vehicles);
    memmove(&t->journeys[to], &t->journeys[from], count * sizeof *t->journeys);
}

static void rehouse(gw_traffic *t, gw_piece *piece, int capacity) {
    int first = t->now.pool_start + t->now.pool_used + 1;
    t->vehicles[first - 1] = NO_LEADER;
    move_run(t, first, piece->first, piece->count);
    piece->first = first;
    piece->capacity = capacity;
    t->now.pool_used += 1 + capacity;
}

static void pack_into_other_half(gw_traffic *t) {
    t->now.pool_start = t->pool_half - t->now.pool_start;
    t->now.pool_used = 0;
    for (int i = 0; i < t->piece_count; i++) rehouse(t, &t->pieces[i], t->pieces[i].count);
}

static void grow(gw_traffic *t, gw_piece *piece) {
    int capacity = 2 * piece->count > MIN_CAPACITY ? 2 * piece->count : MIN_CAPACITY;
    if (t->now.pool_used + 1 + capacity > t->pool_half) pack_into_other_half(t);
    rehouse(t, piece, capacity);
}

void gw_pieces_clear(gw_traffic *t) {
    for (int i = 0; i < t->lane_count; i++) {
        const gw_lane *lane = &t->network->lanes[i];
        t->pieces[i] = (gw_piece){.length_m = lane->length_m,
                                  .max_speed_mps = lane->max_speed_mps,
                                  .near_m = lane->length_m - t->horizon_m,
                                  .admitted_step = GW_NONE};
    }
    for (int i = 0; i < t->network->link_count; i++) {
        *gw_link_piece(t, i) = (gw_piece){.length_m = t->network->links[i].length_m,
                                          .max_speed_mps = INFINITY,
                                          .near_m = -INFINITY,
                                          .admitted_step = GW_NONE};
    }
    for (int i = 0; i < t->piece_count; i++) rehouse(t, &t->pieces[i], 0);
}

void gw_pieces_copy(gw_traffic *to, const gw_traffic *from) {
    for (const gw_piece *piece = from->pieces; piece < from->pieces + from->piece_count; piece++) {
        to->vehicles[piece->first - 1] = NO_LEADER;
        if (piece->count == 0) continue;
        memcpy(&to->vehicles[piece->first], &from->vehicles[piece->first], piece->count * sizeof(gw_vehicle));
        memcpy(&to->journeys[piece->first], &from->journeys[piece->first], piece->count * sizeof(gw_journey));
    }
}

// Shows or withdraws the claim that a piece's first vehicle has on a link's conflict points.
static void claim(gw_traffic *t, int index, bool shown) {
    const gw_piece *piece = &t->pieces[index];
    if (piece->count == 0) return;
    int link = t->vehicles[piece->first].link;
    if (link == GW_NONE) return;
    gw_bits_put(index < t->lane_count ? t->approached : t->occupied, t->crossings[link].bit, shown);
}

void gw_piece_wake(gw_traffic *t, int index) {
    t->pieces[index].held = false;
    t->pieces[index].settled = 0;
    gw_piece_review(t, index);
}

void gw_piece_insert(gw_traffic *t, int index, int place, const gw_vehicle *vehicle,
                     const gw_journey *journey) {
    gw_piece *piece = &t->pieces[index];
    if (piece->count == piece->capacity) grow(t, piece);
    if (place == 0) claim(t, index, false);
    int at = piece->first + place;
    move_run(t, at + 1, at, piece->count++ - place);
    t->vehicles[at] = *vehicle;
    t->journeys[at] = *journey;
    t->journeys[at].bounds = (gw_bounds){piece->max_speed_mps, piece->near_m};
    t->journeys[at].piece = index;
    if (place == 0) claim(t, index, true);
    if (gw_needs_lane_change(vehicle, journey)) gw_bits_put(t->changing, index, true);
    if (place < piece->settled) {
        gw_piece_wake(t, index);
    } else {
        gw_piece_review(t, index);
    }
}

gw_transfer gw_piece_remove(gw_traffic *t, int index, int place) {
    gw_piece *piece = &t->pieces[index];
    int at = piece->first + place;
    gw_transfer removed = {t->vehicles[at], t->journeys[at]};
    claim(t, index, false);
    move_run(t, at, at + 1, --piece->count - place);
    claim(t, index, true);
    gw_piece_wake(t, index);
    return removed;
}
