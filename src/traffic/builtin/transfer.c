// Passing vehicles on from the pieces they have left, and finishing trips.
#include "traffic/builtin/simulator.h"

double gw_free_speed_mps(const gw_simulator *t, int piece, const gw_vehicle *vehicle) {
    double limit_mps = piece < t->lane_count ? t->pieces[piece].max_speed_mps
                                             : t->crossings[piece - t->lane_count].max_speed_mps;
    return gw_lesser(gw_driver_of(t, vehicle)->type.max_speed_mps, limit_mps);
}

// A stop is counted on one piece.
void gw_restart_stop(gw_simulator *t, gw_vehicle *vehicle) {
    if (vehicle->stop_step == GW_NONE) return;
    int steps = t->now.step - vehicle->stop_step;
    if (steps > t->now.longest_stop_steps) t->now.longest_stop_steps = steps;
    vehicle->stop_step = t->now.step;
}

// A vehicle admitted in this very step was never seen on the lane, so its entry is taken back instead.
static void record_exit(gw_simulator *t, const gw_transfer *transfer) {
    if (transfer->journey.arrival_step < t->now.step) {
        gw_add_event(t, transfer->vehicle.id, transfer->journey.piece, false);
        return;
    }
    int at = 0;
    while (t->events[at].vehicle_id != transfer->vehicle.id) at++;
    for (t->now.event_count--; at < t->now.event_count; at++) t->events[at] = t->events[at + 1];
}

// Carries a vehicle over as many pieces as it has passed. False if that ends its trip.
static bool pass_on(gw_simulator *t, gw_transfer *transfer) {
    gw_vehicle *vehicle = &transfer->vehicle;
    gw_journey *journey = &transfer->journey;
    while (vehicle->position_m > t->pieces[journey->piece].length_m) {
        double length_m = t->pieces[journey->piece].length_m;
        if (gw_needs_lane_change(vehicle, journey)) {  // it met the end of a short lane too fast to stop
            vehicle->position_m = length_m;
            vehicle->speed_mps = 0;
            if (vehicle->stop_step == GW_NONE) vehicle->stop_step = t->now.step;
            break;
        }
        journey->free_flow_s += length_m / gw_free_speed_mps(t, journey->piece, vehicle);
        vehicle->position_m -= length_m;
        if (vehicle->link == GW_NONE) return false;
        if (journey->piece < t->lane_count) {
            journey->piece = t->lane_count + vehicle->link;
        } else {
            journey->piece = t->crossings[vehicle->link].to_lane;
            vehicle->link = gw_choose_link(t, journey->piece, ++journey->road_at, journey->last_road_at);
        }
    }
    return true;
}

// Behind all who were there before anyone moved, and in order among those who arrive in it.
static int arrival_place(const gw_simulator *t, const gw_transfer *transfer) {
    const gw_piece *piece = &t->pieces[transfer->journey.piece];
    for (int ahead = piece->first + piece->count - 1;; ahead--) {
        const gw_journey *journey = &t->journeys[ahead];
        if (t->vehicles[ahead].position_m >= transfer->vehicle.position_m ||  // true ahead of the first
            journey->arrival_step < t->now.step ||
            (piece->admitted_step == t->now.step && journey->free_flow_s == 0))
            return ahead + 1 - piece->first;
    }
}

// False if its trip ends.
static bool carry_over(gw_simulator *t, gw_transfer *transfer) {
    gw_journey *journey = &transfer->journey;
    bool from_lane = journey->piece < t->lane_count;
    if (from_lane) record_exit(t, transfer);
    journey->from_link = from_lane ? GW_NONE : transfer->vehicle.link;
    gw_restart_stop(t, &transfer->vehicle);
    journey->arrival_step = t->now.step;
    if (pass_on(t, transfer)) return true;
    t->now.counts.finished++;
    t->now.free_flow_s += journey->free_flow_s;
    return false;
}

static void arrive(gw_simulator *t, const gw_transfer *transfer) {
    const gw_vehicle *vehicle = &transfer->vehicle;
    const gw_journey *journey = &transfer->journey;
    gw_piece_insert(t, journey->piece, arrival_place(t, transfer), vehicle, journey);
    if (journey->piece >= t->lane_count) return;
    gw_add_event(t, vehicle->id, journey->piece, true);
    if (journey->from_link == GW_NONE) return;
    gw_bits_add_if(t->trailing, t->crossings[journey->from_link].bit,
                   vehicle->position_m <= gw_vehicle_length_m(t, vehicle));
}

// Usually only a piece's first has passed its end, but vehicles that overlap after a merge can overtake.
static int take_leavers(gw_simulator *t, int index, gw_transfer *leavers) {
    gw_piece *piece = &t->pieces[index];
    int count = 0;
    for (int place = 0; count < piece->leaver_count;) {
        if (t->vehicles[piece->first + place].position_m > piece->length_m) {
            gw_piece_remove(t, index, place, &leavers[count++]);
        } else {
            place++;
        }
    }
    piece->leaver_count = 0;
    return count;
}

// On a large network, most of a transfer's time would go in waiting for each of these in turn.
static void fetch_ways_on(const gw_simulator *t, int count) {
    for (const gw_transfer *own = t->transfers; own < t->transfers + count; own++) {
        int link = own->vehicle.link, lane = t->crossings[link].to_lane;
        __builtin_prefetch(gw_is_on_link(t, &own->journey) ? &t->pieces[lane] : gw_link_piece(t, link));
        __builtin_prefetch(&t->choices[t->first_choices[lane]]);
        __builtin_prefetch(&t->demand->route_roads[own->journey.road_at + 1]);
    }
}

static void fetch_arrival_places(const gw_simulator *t, int count) {
    for (const gw_transfer *own = t->transfers; own < t->transfers + count; own++) {
        const gw_piece *piece = &t->pieces[own->journey.piece];
        __builtin_prefetch(gw_last_vehicle(t, piece));
        __builtin_prefetch(gw_last_vehicle(t, piece) + 1);
        __builtin_prefetch(&t->journeys[piece->first + piece->count]);
    }
}

// In the order of their pieces, which settles ties, so the order within the groups leaves no mark.
void gw_transfer_vehicles(gw_simulator *t) {
    enum { MANY = 64 };
    int piece_count = gw_bits_drain(t->left, gw_bits_words(t->piece_count), t->left_pieces), count = 0;
    for (int i = 0; i < piece_count; i++) count += take_leavers(t, t->left_pieces[i], &t->transfers[count]);
    if (count >= MANY) fetch_ways_on(t, count);
    int *arriving = t->lists[0], arriving_count = 0;
    for (int i = 0; i < count; i++) {
        arriving[arriving_count] = i;
        arriving_count += carry_over(t, &t->transfers[i]);
    }
    if (count >= MANY) fetch_arrival_places(t, count);
    for (int i = 0; i < arriving_count; i++) arrive(t, &t->transfers[arriving[i]]);
}
