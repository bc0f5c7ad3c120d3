// Inside the built-in simulator: its data, and the stages of a step. docs/simulator.md states the model.
//
// Lanes and links are both *pieces*: lanes first, then links. A piece's vehicles lie side by side in one
// pool, front first. A step visits only the pieces where something can change, which bit sets name.
#ifndef GW_TRAFFIC_SIMULATOR_H
#define GW_TRAFFIC_SIMULATOR_H

#include "base/memory.h"
#include "traffic/bits.h"
#include "traffic/driver.h"
#include "traffic/traffic.h"

typedef struct gw_bounds {
    double limit_mps;  // its lane's, lowered for one step by what lies beyond its piece
    double near_m;     // its piece's
} gw_bounds;

// The private half of a running vehicle, at the same place in its pool as the gw_vehicle.
typedef struct gw_journey {
    gw_bounds bounds;
    double free_flow_s;  // of the pieces behind it
    int piece;
    int road_at;  // in route_roads: the road it is on or, on a link, the one it has left
    int last_road_at;
    int arrival_step;  // on this piece
    int from_link;     // the link it was on just before this piece, or GW_NONE
} gw_journey;

typedef struct gw_piece {
    double length_m;
    double max_speed_mps;        // INFINITY on a link
    double near_m;               // short of here, nothing beyond the piece can slow a vehicle
    int first, count, capacity;  // in the pool
    int settled;                 // this many at the front stand, and will for as long as the very first does
    int admitted_step;           // when it last took a vehicle from its line
    bool held;  // its first vehicle stands at a red light, so it is settled until that changes
} gw_piece;

// Finding foes without visiting every conflict point. Each link has a bit, and each junction's bits start
// a new word.
typedef struct gw_crossing {
    int bit;
    int first_word, word_count;  // of its junction
    int first_link;              // of its junction
    gw_turn turn;
    double max_speed_mps;         // on the approach: the turning speed, or INFINITY
    const uint64_t *rivals;       // [word_count] the links it conflicts with
    const uint16_t *conflict_of;  // [the junction's link_count] which of its conflicts is with that link
} gw_crossing;

// What is drawn for a trip at a reset.
typedef struct gw_departure {
    int32_t priority;
    int lane;
    int next_in_line;  // the next trip that starts on the lane, or GW_NO_TRIP
} gw_departure;

enum { GW_NO_TRIP = INT32_MAX };

typedef struct gw_plan_clock {
    double remaining_s;
    int phase;
    bool overridden;
} gw_plan_clock;

typedef struct gw_block {
    int vehicle_id, blocker_id;
} gw_block;

// A vehicle between two pieces.
typedef struct gw_transfer {
    gw_vehicle vehicle;
    gw_journey journey;
} gw_transfer;

enum { GW_BATCH_BLOCK = 16 };

// How a gw_vehicle begins.
typedef struct gw_motion {
    double position_m, speed_mps;
} gw_motion;

// The vehicles being moved, laid out for vector arithmetic. Each array is
// [running_capacity + GW_BATCH_BLOCK].
typedef struct gw_batch {
    int *at;  // in the pool
    gw_motion *own, *ahead;
    gw_bounds *bounds;
    int64_t *eventful;  // 1 if it ends the step past near_m, or stops or starts in it
} gw_batch;

// The scalars of the state.
typedef struct gw_tally {
    int step;
    gw_trip_counts counts;
    int64_t trip_steps;      // summed over all vehicles due
    double free_flow_s;      // summed over finished vehicles
    int longest_stop_steps;  // of the stops that have ended
    int pool_start, pool_used;
    int event_count, block_count;
} gw_tally;

// An array that is state from end to end.
typedef struct gw_span {
    void *bytes;
    size_t size_bytes;
} gw_span;

enum { GW_MAX_SPANS = 16 };

struct gw_traffic {
    // Fixed from creation.
    const gw_network *network;
    const gw_demand *demand;
    gw_trips_def trips_def;
    gw_arena arena;
    double step_s;
    int lane_count, piece_count, crossing_words;
    int trip_capacity, running_capacity;
    int pool_half;           // the pool has two halves, and is packed from one into the other when full
    double longest_m;        // of all vehicles
    double horizon_m;        // the farthest that anything can slow a driver from
    gw_driver *drivers;      // [type_count]
    gw_crossing *crossings;  // [link_count]
    gw_span spans[GW_MAX_SPANS];
    int span_count;

    // Fixed by the seed. A vehicle's id is its index here.
    uint64_t seed;
    int trip_count;
    gw_trip *trips;            // [trip_capacity]
    gw_departure *departures;  // [trip_capacity]

    // State, of which a copy takes only what is in use.
    gw_tally now;
    gw_vehicle *vehicles;   // [2 * pool_half]; before each piece's first stands one infinitely far ahead
    gw_journey *journeys;   // [2 * pool_half]
    gw_lane_event *events;  // [2 * running_capacity]
    gw_block *blocks;       // [running_capacity] who yielded to whom in the last step
    int *blocker_of;        // [trip_capacity] the same by id, or GW_NONE

    // State in spans.
    gw_piece *pieces;       // [piece_count]
    int *line_heads;        // [lane_count] the next trip to enter, due or not
    gw_plan_clock *clocks;  // [junction_count]
    uint8_t *lights;        // [movement_count]
    uint64_t *moving;       // pieces with a vehicle that is not held
    uint64_t *near;         // pieces with such a vehicle past near_m
    uint64_t *waiting;      // lanes with a line outside
    uint64_t *changing;     // lanes that may hold a vehicle in need of another lane
    uint64_t *green;        // by crossing bit, like the next three: links that may be entered
    uint64_t *approached;   // links that the first vehicle of their lane is bound for
    uint64_t *occupied;     // links with a vehicle
    uint64_t *trailing;     // links that may still have the tail of a vehicle on their end lane

    // Scratch.
    gw_batch batch;
    gw_transfer *transfers;  // [running_capacity]
    gw_block *new_blocks;    // [running_capacity]
    uint64_t *draw_order;    // [trip_capacity]
    int transfer_count, new_block_count;
};

static inline gw_piece *gw_link_piece(const gw_traffic *t, int link) {
    return &t->pieces[t->lane_count + link];
}

// On an empty piece, the one infinitely far ahead.
static inline const gw_vehicle *gw_last_vehicle(const gw_traffic *t, const gw_piece *piece) {
    return &t->vehicles[piece->first + piece->count - 1];
}

static inline bool gw_is_green(const gw_traffic *t, int link) {
    return gw_bits_has(t->green, t->crossings[link].bit);
}

static inline double gw_vehicle_length_m(const gw_traffic *t, const gw_vehicle *vehicle) {
    return t->drivers[vehicle->type].type.length_m;
}

static inline bool gw_needs_lane_change(const gw_vehicle *vehicle, const gw_journey *journey) {
    return vehicle->link == GW_NONE && journey->road_at < journey->last_road_at;
}

static inline void gw_add_event(gw_traffic *t, int vehicle_id, int lane, bool entered) {
    t->events[t->now.event_count++] = (gw_lane_event){vehicle_id, lane, entered};
}

// Brings `moving` and `near` up to date with a piece.
static inline void gw_piece_review(gw_traffic *t, int index) {
    const gw_piece *piece = &t->pieces[index];
    int first_free = piece->held ? piece->settled : 0;
    bool moving = first_free < piece->count;
    gw_bits_put(t->moving, index, moving);
    gw_bits_put(t->near, index, moving && t->vehicles[piece->first + first_free].position_m >= piece->near_m);
}

// tables.c
bool gw_build_tables(gw_traffic *t, gw_error *err);

// pieces.c. An insertion may move every piece's vehicles within the pool.
void gw_pieces_clear(gw_traffic *t);
void gw_pieces_copy(gw_traffic *to, const gw_traffic *from);  // only what lies in the pool
void gw_piece_insert(gw_traffic *t, int index, int place, const gw_vehicle *vehicle,
                     const gw_journey *journey);
gw_transfer gw_piece_remove(gw_traffic *t, int index, int place);
void gw_piece_wake(gw_traffic *t, int index);

// routing.c. `road_at` is the lane's road in route_roads.
int gw_choose_link(const gw_traffic *t, int lane, int road_at, int last_road_at);
int gw_nearest_usable_lane(const gw_traffic *t, int lane, int next_road);

// departures.c
void gw_draw_departures(gw_traffic *t, uint64_t seed);
void gw_release_vehicles(gw_traffic *t);
void gw_admit_vehicles(gw_traffic *t);

// right_of_way.c
double gw_yielding_speed(gw_traffic *t, const gw_vehicle *vehicle, double link_position_m, int entry_step);
void gw_set_blocks(gw_traffic *t, const gw_block *blocks, int count);

// look_ahead.c
void gw_look_ahead(gw_traffic *t);

// motion.c
void gw_move_vehicles(gw_traffic *t);

// transfer.c
void gw_transfer_vehicles(gw_traffic *t);
void gw_restart_stop(gw_traffic *t, gw_vehicle *vehicle);
double gw_free_speed_mps(const gw_traffic *t, int piece, const gw_vehicle *vehicle);

// lane_change.c
void gw_change_lanes(gw_traffic *t);
double gw_waiting_place_m(const gw_traffic *t, int lane, const gw_journey *journey);  // short of the line

// lights.c
void gw_start_plans(gw_traffic *t);
void gw_advance_plans(gw_traffic *t);

#endif
