// How vehicles enter the network. No draw depends on the traffic, so all are made at the reset, and a line
// of any length outside a lane is one index into the trips.
#include "traffic/builtin/simulator.h"
#include "traffic/draws.h"

static const gw_flow *flow_of(const gw_simulator *t, int id) {
    return &t->demand->flows[t->trips[id].flow];
}

// The trips of one step draw priorities in flow order, then first lanes in the order of their first roads.
static void draw_for_step(gw_simulator *t, int first, int count, gw_twister *twister) {
    for (int i = 0; i < count; i++) {
        int id = first + i;
        t->departures[id].priority = gw_draw_priority(twister);
        t->draw_order[i] = (uint64_t)t->demand->route_roads[flow_of(t, id)->first_road] << 32 | (uint32_t)id;
    }
    gw_sort_for_lane_draws(t->draw_order, count);
    for (int i = 0; i < count; i++) {
        int id = (int)(uint32_t)t->draw_order[i];
        const gw_flow *flow = flow_of(t, id);
        t->departures[id].lane = gw_draw_first_lane(t->network, &t->demand->route_roads[flow->first_road],
                                                    flow->road_count, twister);
    }
}

void gw_draw_departures(gw_simulator *t, uint64_t seed) {
    t->seed = seed;
    t->trip_count = gw_trips_draw(t->trips, &t->trips_def, seed);
    gw_twister twister;
    gw_twister_seed(&twister, (uint32_t)(seed ^ (seed >> 32)));
    for (int first = 0, end = 0; first < t->trip_count; first = end) {
        while (end < t->trip_count && t->trips[end].due_step == t->trips[first].due_step) end++;
        draw_for_step(t, first, end - first, &twister);
    }
    for (int lane = 0; lane < t->lane_count; lane++) t->line_heads[lane] = GW_NO_TRIP;
    for (int id = t->trip_count - 1; id >= 0; id--) {
        gw_departure *departure = &t->departures[id];
        departure->next_in_line = t->line_heads[departure->lane];
        t->line_heads[departure->lane] = id;
    }
}

void gw_release_vehicles(gw_simulator *t) {
    int *due = &t->now.counts.due;
    for (; *due < t->trip_count && t->trips[*due].due_step <= t->now.step; ++*due) {
        gw_bits_put(t->waiting, t->departures[*due].lane, true);
    }
}

bool gw_has_room(const gw_simulator *t, int lane, int type) {
    const gw_vehicle *last = gw_last_vehicle(t, &t->pieces[lane]);
    return last->position_m > gw_vehicle_length_m(t, last) + t->drivers[type].type.min_gap_m;
}

void gw_enter_network(gw_simulator *t, const gw_placement *newcomer) {
    int lane = newcomer->piece;
    gw_piece *piece = &t->pieces[lane];
    gw_journey journey = {.road_at = newcomer->road_at,
                          .last_road_at = newcomer->last_road_at,
                          .arrival_step = t->now.step,
                          .from_link = GW_NONE};
    gw_vehicle vehicle = {.speed_mps = newcomer->speed_mps,
                          .id = newcomer->id,
                          .type = newcomer->type,
                          .link = gw_choose_link(t, lane, journey.road_at, journey.last_road_at),
                          .stop_step = newcomer->speed_mps < GW_STOPPED_BELOW_MPS ? t->now.step : GW_NONE};
    gw_piece_insert(t, lane, piece->count, &vehicle, &journey);
    gw_add_event(t, vehicle.id, lane, true);
    piece->admitted_step = t->now.step;
    t->now.counts.entered++;
}

static void admit_first_in_line(gw_simulator *t, int line) {
    if (gw_is_full(t)) return;
    int id = t->line_heads[line], lane = line;
    const gw_flow *flow = flow_of(t, id);
    double speed_mps = 0;
    if (t->isolated ? !gw_find_way_in(t, flow, &lane, &speed_mps) : !gw_has_room(t, lane, flow->type)) return;
    gw_enter_network(t, &(gw_placement){.speed_mps = speed_mps,
                                        .id = id,
                                        .type = flow->type,
                                        .piece = lane,
                                        .road_at = flow->first_road,
                                        .last_road_at = flow->first_road + flow->road_count - 1});
    t->line_heads[line] = t->departures[id].next_in_line;
    gw_bits_put(t->waiting, line, t->line_heads[line] < t->now.counts.due);
}

void gw_admit_vehicles(gw_simulator *t) {
    for (int word = 0; word < gw_bits_words(t->lane_count); word++) {
        for (uint64_t lanes = t->waiting[word]; lanes;)
            admit_first_in_line(t, 64 * word + gw_bits_take(&lanes));
    }
}
