// The vehicles of one era, with the simulator that moves them. Its arrays never grow: when its numbers or its
// vehicle types run out, the vehicles still about move to another fleet, so memory follows those alone.
#ifndef GW_API_CITYFLOW_FLEET_H
#define GW_API_CITYFLOW_FLEET_H

#include <greenwise/cityflow.h>

#include "base/memory.h"
#include "scenario/demand_builder.h"
#include "traffic/steering.h"
#include "traffic/twister.h"

enum { GW_MAX_FLEET = 5000000 };  // vehicles running or waiting
enum { GW_VEHICLE_ID_BYTES = 40 };

typedef struct gw_ticket {
    // As it will enter, with GW_NONE for a lane not drawn yet. After that, only the type and the priority
    // hold.
    gw_placement place;
    int64_t serial;
    int flow;  // GW_NONE if it was pushed
    int due_step;
    double width_m;
    double wish_mps;  // NAN if it has none
} gw_ticket;

typedef struct gw_vehicle_name {
    char text[GW_VEHICLE_ID_BYTES - 1];
    uint8_t length;
} gw_vehicle_name;

// Where a vehicle was found by the last survey.
typedef struct gw_sighting {
    const gw_vehicle *vehicle;  // NULL unless it is running
    int drivable;               // or GW_CITYFLOW_WAITING or GW_CITYFLOW_GONE
} gw_sighting;

// Those that wait to enter a lane.
typedef struct gw_entry_line {
    int first, last;  // the first is GW_NONE if there are none
} gw_entry_line;

// The vehicles that have not finished, kept sorted from one step to the next.
typedef struct gw_order {
    int *all, *running;
    int all_count, running_count;
    int known_count;  // of the fleet's vehicles
    bool is_current;
} gw_order;

// A vehicle on its way into an order.
typedef struct gw_newcomer {
    const char *id;  // NULL in the order of priority
    int32_t priority;
    int vehicle;
} gw_newcomer;

typedef struct gw_fleet {
    const gw_scenario *scenario;
    gw_arena arena;
    gw_demand_builder routes;  // the scenario's routes and types and then those given since; no flows
    gw_traffic *traffic;
    int driven_type_count;  // the types that the traffic knows
    int route_road_limit;
    int piece_count, capacity;

    int count, outside_count;
    gw_ticket *tickets;  // [capacity], as are the other arrays with no size given
    gw_vehicle_name *names;
    int *priority_holders;  // [2 * capacity] a hash table of the last vehicle with each, or GW_NONE
    int *next_in_line;
    gw_entry_line *lines;  // [lane_count]
    int *lined_lanes;      // [lane_count] those with a line
    int lined_count;
    uint64_t *undrawn;  // first road << 32 | vehicle, of those with no lane yet
    int undrawn_count;
    int *wishers;
    int wisher_count;
    gw_speed_wish *wishes;  // scratch

    // Worked out on request.
    bool is_surveyed;
    gw_sighting *sightings;
    int *running;  // piece by piece; then those admitted since the survey
    int running_count;
    int *piece_starts;  // [piece_count + 1] in `running`
    gw_order by_priority, by_id;
    gw_newcomer *newcomers;  // scratch
} gw_fleet;

// ---- fleet.c ----

// Empties *fleet, or replaces it if it is NULL or does not suit. On failure it is NULL.
bool gw_fleet_prepare(gw_fleet **fleet, const gw_scenario *scenario, int vehicle_count, bool with_own_types,
                      gw_error *err);

// Once a prepared fleet has all its types and routes, and before it takes vehicles.
bool gw_fleet_start(gw_fleet *fleet, int steps, gw_error *err);
void gw_fleet_destroy(gw_fleet *fleet);

// Ends the route that gw_demand_add_road has built in `routes`, and gives it to `place`, with the type if
// that is not NULL.
bool gw_fleet_keep_route(gw_fleet *fleet, const gw_vehicle_type *type, gw_placement *place, gw_error *err);
void gw_fleet_drop_route(gw_fleet *fleet);

// One that no unfinished vehicle has, as in CityFlow. A seed that is set again would repeat theirs.
int32_t gw_fleet_draw_priority(gw_fleet *fleet, gw_twister *twister);

// The fleet has room. False if it is to be running and the network holds far more than fit.
bool gw_fleet_add(gw_fleet *fleet, const gw_ticket *ticket, bool running);
void gw_fleet_wish(gw_fleet *fleet, int vehicle, double speed_mps);

// Draws the first lanes, admits and moves. The traffic knows every type.
void gw_fleet_step(gw_fleet *fleet, gw_twister *twister);

static inline int gw_fleet_running_count(const gw_fleet *fleet) {
    gw_trip_counts counts = gw_traffic_counts(fleet->traffic);
    return counts.entered - counts.finished;
}

static inline gw_vehicles gw_fleet_on_piece(const gw_fleet *fleet, int piece) {
    int lane_count = fleet->scenario->network->lane_count;
    return piece < lane_count ? gw_traffic_on_lane(fleet->traffic, piece)
                              : gw_traffic_on_link(fleet->traffic, piece - lane_count);
}

// ---- survey.c ----

void gw_fleet_forget_survey(gw_fleet *fleet);
void gw_fleet_take_survey(gw_fleet *fleet);

// After a vehicle was taken off a piece and put back, so that rerouting them all does not cost a survey each.
void gw_fleet_survey_again(gw_fleet *fleet, int piece);

static inline void gw_fleet_survey(gw_fleet *fleet) {
    if (!fleet->is_surveyed) gw_fleet_take_survey(fleet);
}

// Of any number.
static inline gw_sighting gw_fleet_sighting(gw_fleet *fleet, int vehicle) {
    gw_fleet_survey(fleet);
    bool known = vehicle >= 0 && vehicle < fleet->count;
    return known ? fleet->sightings[vehicle] : (gw_sighting){.drivable = GW_CITYFLOW_GONE};
}

gw_cityflow_list gw_fleet_list(gw_fleet *fleet, gw_cityflow_listing listing);
int gw_fleet_find(gw_fleet *fleet, const char *id);

#endif
