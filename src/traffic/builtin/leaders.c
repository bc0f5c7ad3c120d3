// A vehicle's leader, which for the first on a piece lies on a later piece of its path.
#include "traffic/builtin/simulator.h"

// The last vehicle of a piece that starts distance_m ahead. One admitted in this step leads no one.
static inline gw_leader last_on(const gw_simulator *t, const gw_piece *piece, double distance_m) {
    int at = piece->first + piece->count - 1 - (piece->admitted_step == t->now.step);
    return (gw_leader){at,
                       distance_m + t->vehicles[at].position_m - gw_vehicle_length_m(t, &t->vehicles[at])};
}

// Links that leave one lane overlap at first, so a vehicle on any of them may lead.
static inline gw_leader leader_on_exits(const gw_simulator *t, int link, double distance_m) {
    const gw_crossing *crossing = &t->crossings[link];
    gw_leader nearest = {0, INFINITY};
    for (int word = 0; word < crossing->word_count; word++) {
        int index = crossing->first_word + word, first_link = link - crossing->bit + 64 * index;
        for (uint64_t links = crossing->relations[word].siblings & t->occupied[index]; links;) {
            gw_leader last = last_on(t, gw_link_piece(t, first_link + gw_bits_take(&links)), distance_m);
            nearest.at = gw_pick_index(last.gap_m < nearest.gap_m, last.at, nearest.at);
            nearest.gap_m = gw_lesser(nearest.gap_m, last.gap_m);
        }
    }
    return nearest;
}

gw_leader gw_find_leader(const gw_simulator *t, int at) {
    const gw_vehicle *vehicle = &t->vehicles[at];
    if (!gw_is_first(vehicle)) {
        return (gw_leader){at - 1, vehicle[-1].position_m - gw_vehicle_length_m(t, vehicle - 1) -
                                       vehicle->position_m};
    }
    const gw_journey *journey = &t->journeys[at];
    int piece = journey->piece, link = vehicle->link, road_at = journey->road_at;
    double distance_m = t->pieces[piece].length_m - vehicle->position_m;
    gw_leader ahead = {0, INFINITY};
    while (link != GW_NONE) {
        bool on_lane = piece < t->lane_count;
        int next = on_lane ? t->lane_count + link : t->crossings[link].to_lane;
        ahead = on_lane ? leader_on_exits(t, link, distance_m) : last_on(t, &t->pieces[next], distance_m);
        if (ahead.gap_m < INFINITY) break;
        piece = next;
        distance_m += t->pieces[piece].length_m;
        if (distance_m > gw_driver_of(t, vehicle)->look_ahead_m) break;
        if (!on_lane) link = gw_choose_link(t, piece, ++road_at, journey->last_road_at);
    }
    return ahead;
}
