#include "api/cityflow/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/decimal.h"
#include "traffic/draws.h"

enum { MIN_CAPACITY = 4096, SPARE_ROUTE_ROADS = 1 << 18 };

// ---- Making ----

void gw_fleet_destroy(gw_fleet *fleet) {
    if (!fleet) return;
    gw_traffic_destroy(fleet->traffic);
    gw_demand_finish(&fleet->routes, false, NULL);
    gw_arena_free(&fleet->arena);
    free(fleet);
}

static bool allocate(gw_fleet *f, gw_error *err) {
    size_t vehicles = f->capacity, lanes = f->scenario->network->lane_count;
    int **lists[] = {&f->next_in_line,        &f->wishers,   &f->running,      &f->by_priority.all,
                     &f->by_priority.running, &f->by_id.all, &f->by_id.running};
    for (size_t i = 0; i < GW_COUNT(lists); i++)
        *lists[i] = gw_arena_alloc(&f->arena, vehicles, sizeof(int), err);
    f->tickets = gw_arena_alloc(&f->arena, vehicles, sizeof *f->tickets, err);
    f->names = gw_arena_alloc(&f->arena, vehicles, sizeof *f->names, err);
    f->priority_holders = gw_arena_alloc(&f->arena, 2 * vehicles, sizeof *f->priority_holders, err);
    f->undrawn = gw_arena_alloc(&f->arena, vehicles, sizeof *f->undrawn, err);
    f->wishes = gw_arena_alloc(&f->arena, vehicles, sizeof *f->wishes, err);
    f->sightings = gw_arena_alloc(&f->arena, vehicles, sizeof *f->sightings, err);
    f->newcomers = gw_arena_alloc(&f->arena, vehicles, sizeof *f->newcomers, err);
    f->lines = gw_arena_alloc(&f->arena, lanes, sizeof *f->lines, err);
    f->lined_lanes = gw_arena_alloc(&f->arena, lanes, sizeof *f->lined_lanes, err);
    f->piece_starts = gw_arena_alloc(&f->arena, f->piece_count + 1, sizeof *f->piece_starts, err);
    return !f->arena.failed;
}

static bool copy_routes(gw_demand_builder *routes, const gw_demand *from, gw_error *err) {
    gw_demand *to = &routes->demand;
    if (from->flow_count == 0) return true;
    if (!gw_reserve(&to->types, &routes->type_capacity, from->type_count, sizeof *to->types, err) ||
        !gw_reserve(&to->route_roads, &routes->road_capacity, from->route_road_count, sizeof(int), err)) {
        return false;
    }
    memcpy(to->types, from->types, from->type_count * sizeof *to->types);
    memcpy(to->route_roads, from->route_roads, from->route_road_count * sizeof(int));
    return true;
}

static gw_fleet *create(const gw_scenario *scenario, int capacity, gw_error *err) {
    gw_fleet *fleet = gw_alloc(1, sizeof *fleet, err);
    if (!fleet) return NULL;
    fleet->scenario = scenario;
    fleet->routes.network = scenario->network;
    fleet->piece_count = scenario->network->lane_count + scenario->network->link_count;
    fleet->capacity = capacity;
    if (allocate(fleet, err) && copy_routes(&fleet->routes, scenario->demand, err)) return fleet;
    gw_fleet_destroy(fleet);
    return NULL;
}

static void empty(gw_fleet *fleet) {
    const gw_demand *own = fleet->scenario->demand;
    fleet->routes.demand.type_count = own->type_count;
    fleet->routes.demand.route_road_count = fleet->routes.first_road = own->route_road_count;
    fleet->count = fleet->outside_count = fleet->running_count = 0;
    fleet->lined_count = fleet->undrawn_count = fleet->wisher_count = 0;
    fleet->by_priority.all_count = fleet->by_priority.known_count = 0;
    fleet->by_id.all_count = fleet->by_id.known_count = 0;
    for (int i = 0; i < 2 * fleet->capacity; i++) fleet->priority_holders[i] = GW_NONE;
    for (int i = 0; i < fleet->scenario->network->lane_count; i++) fleet->lines[i].first = GW_NONE;
    gw_fleet_forget_survey(fleet);
}

// Half of the numbers at least are left free, so moving to a new fleet costs little for each vehicle.
bool gw_fleet_prepare(gw_fleet **fleet, const gw_scenario *scenario, int vehicle_count, bool with_own_types,
                      gw_error *err) {
    int capacity = MIN_CAPACITY;
    while (capacity < 2 * vehicle_count) capacity *= 2;
    gw_fleet *f = *fleet;
    if (!f || f->capacity < capacity || f->capacity > 4 * capacity) {
        gw_fleet_destroy(f);
        f = *fleet = create(scenario, capacity, err);
        if (!f) return false;
    }
    if (with_own_types || f->driven_type_count != scenario->demand->type_count) {
        gw_traffic_destroy(f->traffic);
        f->traffic = NULL;
    }
    empty(f);
    return true;
}

bool gw_fleet_start(gw_fleet *fleet, int steps, gw_error *err) {
    const gw_demand *demand = &fleet->routes.demand;
    if (!fleet->traffic) {
        fleet->traffic = gw_steered_create(fleet->scenario->network, demand, fleet->scenario->step_s,
                                           fleet->capacity, err);
        if (!fleet->traffic) return false;
        fleet->driven_type_count = demand->type_count;
    }
    fleet->route_road_limit = 2 * demand->route_road_count + SPARE_ROUTE_ROADS;
    gw_steered_clear(fleet->traffic, steps);
    return true;
}

// ---- Routes ----

void gw_fleet_drop_route(gw_fleet *fleet) {
    fleet->routes.demand.route_road_count = fleet->routes.first_road;
}

bool gw_fleet_keep_route(gw_fleet *fleet, const gw_vehicle_type *type, gw_placement *place, gw_error *err) {
    gw_demand_builder *routes = &fleet->routes;
    place->road_at = routes->first_road;
    place->last_road_at = routes->demand.route_road_count - 1;
    if (!type) {
        routes->first_road = routes->demand.route_road_count;
        return true;
    }
    if (!gw_demand_add_flow(routes, type, 0, 0, 1, err)) return false;
    const gw_flow *flow = &routes->demand.flows[--routes->demand.flow_count];  // wanted for its type alone
    place->type = flow->type;
    place->road_at = flow->first_road;
    place->last_road_at = flow->first_road + flow->road_count - 1;
    return true;
}

// ---- Vehicles ----

static int *holder_of(const gw_fleet *fleet, int32_t priority) {
    uint32_t mask = 2 * (uint32_t)fleet->capacity - 1;
    for (uint32_t at = (uint32_t)priority;; at++) {
        int *holder = &fleet->priority_holders[at & mask];
        if (*holder == GW_NONE || fleet->tickets[*holder].place.priority == priority) return holder;
    }
}

static bool is_taken(void *fleet, int32_t priority) {
    int holder = *holder_of(fleet, priority);
    return holder != GW_NONE && gw_fleet_sighting(fleet, holder).drivable != GW_CITYFLOW_GONE;
}

int32_t gw_fleet_draw_priority(gw_fleet *fleet, gw_twister *twister) {
    return gw_draw_free_priority(twister, is_taken, fleet);
}

static void give_name(gw_vehicle_name *name, const gw_ticket *ticket) {
    char *at = stpcpy(name->text, ticket->flow == GW_NONE ? "manually_pushed" : "flow_");
    if (ticket->flow != GW_NONE) at = gw_write_decimal(at, ticket->flow, 0);
    *at++ = '_';
    at = gw_write_decimal(at, ticket->serial, 0);
    *at = '\0';
    name->length = (uint8_t)(at - name->text);
}

static void join_line(gw_fleet *fleet, int vehicle) {
    int lane = fleet->tickets[vehicle].place.piece;
    gw_entry_line *line = &fleet->lines[lane];
    if (line->first == GW_NONE) {
        line->first = vehicle;
        fleet->lined_lanes[fleet->lined_count++] = lane;
    } else {
        fleet->next_in_line[line->last] = vehicle;
    }
    line->last = vehicle;
    fleet->next_in_line[vehicle] = GW_NONE;
}

bool gw_fleet_add(gw_fleet *fleet, const gw_ticket *ticket, bool running) {
    int vehicle = fleet->count++;
    fleet->tickets[vehicle] = *ticket;
    gw_placement *place = &fleet->tickets[vehicle].place;
    place->id = vehicle;
    give_name(&fleet->names[vehicle], ticket);
    *holder_of(fleet, place->priority) = vehicle;
    fleet->sightings[vehicle] = (gw_sighting){.drivable = GW_CITYFLOW_WAITING};
    if (!isnan(ticket->wish_mps)) fleet->wishers[fleet->wisher_count++] = vehicle;
    fleet->by_priority.is_current = fleet->by_id.is_current = false;
    if (running) {
        fleet->running[fleet->running_count++] = vehicle;
        return gw_steered_place(fleet->traffic, place);
    }
    fleet->outside_count++;
    if (place->piece != GW_NONE) {
        join_line(fleet, vehicle);
    } else {
        uint64_t road = fleet->routes.demand.route_roads[place->road_at];
        fleet->undrawn[fleet->undrawn_count++] = road << 32 | (uint32_t)vehicle;
    }
    return true;
}

void gw_fleet_wish(gw_fleet *fleet, int vehicle, double speed_mps) {
    if (isnan(fleet->tickets[vehicle].wish_mps)) fleet->wishers[fleet->wisher_count++] = vehicle;
    fleet->tickets[vehicle].wish_mps = speed_mps;
}

// ---- A step ----

static void draw_lanes(gw_fleet *fleet, gw_twister *twister) {
    gw_sort_for_lane_draws(fleet->undrawn, fleet->undrawn_count);
    for (int i = 0; i < fleet->undrawn_count; i++) {
        gw_placement *place = &fleet->tickets[(uint32_t)fleet->undrawn[i]].place;
        place->piece =
            gw_draw_first_lane(fleet->scenario->network, &fleet->routes.demand.route_roads[place->road_at],
                               place->last_road_at - place->road_at + 1, twister);
        join_line(fleet, place->id);
    }
    fleet->undrawn_count = 0;
}

static void admit(gw_fleet *fleet) {
    int kept = 0;
    for (int i = 0; i < fleet->lined_count; i++) {
        int lane = fleet->lined_lanes[i], *first = &fleet->lines[lane].first;
        if (gw_steered_admit(fleet->traffic, &fleet->tickets[*first].place)) {
            fleet->running[fleet->running_count++] = *first;
            fleet->outside_count--;
            *first = fleet->next_in_line[*first];
        }
        if (*first != GW_NONE) fleet->lined_lanes[kept++] = lane;
    }
    fleet->lined_count = kept;
}

// A vehicle that is still outside keeps its wish for later. Returns the count of `wishes`.
static int take_wishes(gw_fleet *fleet) {
    int count = 0, kept = 0;
    for (int i = 0; i < fleet->wisher_count; i++) {
        gw_ticket *ticket = &fleet->tickets[fleet->wishers[i]];
        const gw_vehicle *vehicle = gw_fleet_sighting(fleet, fleet->wishers[i]).vehicle;
        if (vehicle) {
            fleet->wishes[count++] = (gw_speed_wish){vehicle, ticket->wish_mps};
            ticket->wish_mps = NAN;
        } else {
            fleet->wishers[kept++] = fleet->wishers[i];
        }
    }
    fleet->wisher_count = kept;
    return count;
}

void gw_fleet_step(gw_fleet *fleet, gw_twister *twister) {
    draw_lanes(fleet, twister);
    admit(fleet);
    gw_fleet_forget_survey(fleet);
    gw_steered_step(fleet->traffic, fleet->wishes, take_wishes(fleet));
    gw_fleet_forget_survey(fleet);
}
