// The built-in simulator behind steering.h: vehicles let in, taken out and put back by the caller.
#include "traffic/builtin/simulator.h"

gw_traffic *gw_steered_create(const gw_network *network, const gw_demand *demand, double step_s,
                              int id_capacity, gw_error *err) {
    gw_scenario scenario = {
        .network = (gw_network *)network, .demand = (gw_demand *)demand, .step_s = step_s};
    gw_traffic_def def = gw_default_traffic_def();
    gw_simulator *t = gw_simulator_create(&scenario, &def, id_capacity, err);
    if (t) t->base = (gw_traffic){&gw_builtin_backend, network->lane_count, 0, step_s};
    return (gw_traffic *)t;
}

void gw_steered_clear(gw_traffic *traffic, int steps) {
    gw_simulator *t = (gw_simulator *)traffic;
    gw_simulator_reset(t, 0);
    t->now.step = traffic->steps = steps;
}

bool gw_steered_place(gw_traffic *traffic, const gw_placement *placement) {
    gw_simulator *t = (gw_simulator *)traffic;
    if (gw_is_full(t)) return false;
    int piece = placement->piece;
    bool on_lane = piece < t->lane_count;
    gw_journey journey = {.road_at = placement->road_at,
                          .last_road_at = placement->last_road_at,
                          .arrival_step = placement->arrival_step,
                          .from_link = placement->from_link};
    gw_vehicle vehicle = {.position_m = placement->position_m,
                          .speed_mps = placement->speed_mps,
                          .id = placement->id,
                          .type = placement->type,
                          .link = on_lane ? gw_choose_link(t, piece, journey.road_at, journey.last_road_at)
                                          : piece - t->lane_count,
                          .stop_step = placement->stop_step};
    gw_piece_insert(t, piece, t->pieces[piece].count, &vehicle, &journey);
    t->now.counts.entered++;
    t->departures[vehicle.id].priority = placement->priority;
    if (on_lane && journey.from_link != GW_NONE) {
        gw_bits_add_if(t->trailing, t->crossings[journey.from_link].bit,
                       vehicle.position_m <= gw_vehicle_length_m(t, &vehicle));
    }
    if (placement->blocker_id != GW_NONE) {
        t->blocks[t->now.block_count++] = (gw_block){vehicle.id, placement->blocker_id};
        t->blocker_of[vehicle.id] = placement->blocker_id;
    }
    return true;
}

gw_placement gw_steered_placement(const gw_traffic *traffic, const gw_vehicle *vehicle) {
    const gw_simulator *t = (const gw_simulator *)traffic;
    const gw_journey *journey = &t->journeys[vehicle - t->vehicles];
    return (gw_placement){.position_m = vehicle->position_m,
                          .speed_mps = vehicle->speed_mps,
                          .id = vehicle->id,
                          .type = vehicle->type,
                          .priority = t->departures[vehicle->id].priority,
                          .piece = journey->piece,
                          .road_at = journey->road_at,
                          .last_road_at = journey->last_road_at,
                          .arrival_step = journey->arrival_step,
                          .stop_step = vehicle->stop_step,
                          .from_link = journey->from_link,
                          .blocker_id = t->blocker_of[vehicle->id]};
}

double gw_steered_plan_remaining_s(const gw_traffic *traffic, int junction) {
    return ((const gw_simulator *)traffic)->clocks[junction].remaining_s;
}

void gw_steered_set_plan(gw_traffic *traffic, int junction, int phase, double remaining_s) {
    gw_simulator *t = (gw_simulator *)traffic;
    t->clocks[junction] = (gw_plan_clock){.remaining_s = remaining_s, .phase = phase};
    gw_follow_plan(t, junction);
}

bool gw_steered_admit(gw_traffic *traffic, const gw_placement *newcomer) {
    gw_simulator *t = (gw_simulator *)traffic;
    if (gw_is_full(t) || !gw_has_room(t, newcomer->piece, newcomer->type)) return false;
    t->departures[newcomer->id].priority = newcomer->priority;
    gw_enter_network(t, newcomer);
    return true;
}

void gw_steered_step(gw_traffic *traffic, const gw_speed_wish *wishes, int wish_count) {
    gw_simulator *t = (gw_simulator *)traffic;
    for (int i = 0; i < wish_count; i++) gw_wake(t, (int)(wishes[i].vehicle - t->vehicles));
    for (int i = 0; i < wish_count; i++)
        t->wishes[t->journeys[wishes[i].vehicle - t->vehicles].slot] = &wishes[i];
    t->has_wishes = wish_count > 0;
    gw_finish_step(t);
    t->now.event_count = 0;
    traffic->steps++;
}

const gw_vehicle *gw_steered_leader(gw_traffic *traffic, const gw_vehicle *vehicle) {
    const gw_simulator *t = (const gw_simulator *)traffic;
    gw_leader ahead = gw_find_leader(t, (int)(vehicle - t->vehicles));
    return ahead.gap_m < INFINITY ? &t->vehicles[ahead.at] : NULL;
}

// Taking it out and putting it back renews its zone and its claim on the junction.
void gw_steered_reroute(gw_traffic *traffic, const gw_vehicle *vehicle, int road_at, int last_road_at) {
    gw_simulator *t = (gw_simulator *)traffic;
    int at = (int)(vehicle - t->vehicles), lane = t->journeys[at].piece, place = at - t->pieces[lane].first;
    gw_transfer own;
    gw_piece_remove(t, lane, place, &own);
    own.journey.road_at = road_at;
    own.journey.last_road_at = last_road_at;
    own.vehicle.link = gw_choose_link(t, lane, road_at, last_road_at);
    gw_piece_insert(t, lane, place, &own.vehicle, &own.journey);
}
