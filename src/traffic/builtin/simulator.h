// Inside the built-in simulator: its data, and the stages of a step. docs/simulator.md states the model.
//
// Lanes and links are both *pieces*: lanes first, then links. A piece's vehicles lie side by side in one
// pool, front first. Those that can move are also listed in a *group*, and a step visits only the groups.
//
// A group is driven in *batches* (batch.h). What a vehicle will meet next is too irregular for a processor to
// predict, so the stages are short passes over lists, with `&` and `|` in place of branches. A pass writes
// every item to the next list, and keeps those that belong there by adding a condition to the list's count.
#ifndef GW_TRAFFIC_BUILTIN_SIMULATOR_H
#define GW_TRAFFIC_BUILTIN_SIMULATOR_H

#include "base/memory.h"
#include "scenario/driver.h"
#include "traffic/backend.h"
#include "traffic/builtin/bits.h"
#include "traffic/steering.h"

// Compiles a function for each width of vector, with all that it calls in its file. Every width gives the
// same bits, since no operation is fused or approximated.
#if defined(__x86_64__) && !defined(__clang__)
#define GW_FOR_EACH_PROCESSOR                                                                                \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif defined(__x86_64__)  // Clang cannot flatten clones
#define GW_FOR_EACH_PROCESSOR __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define GW_FOR_EACH_PROCESSOR __attribute__((flatten))
#endif

typedef enum gw_zone {
    GW_OPEN_ROAD,  // on a lane, where nothing beyond the lane can slow it
    GW_JUNCTION,   // on a link, or on a lane near a junction that it will cross
    GW_ASLEEP,     // in no group: it stands, and will until its leader or its light changes
    GW_GROUP_COUNT = GW_ASLEEP
} gw_zone;

// The private half of a running vehicle, at the same place in its pool as the gw_vehicle.
typedef struct gw_journey {
    double free_flow_s;  // of the pieces behind it
    int piece;
    int road_at;  // in route_roads: the road it is on or, on a link, the one it has left
    int last_road_at;
    int arrival_step;  // on this piece
    int from_link;     // the link it was on just before this piece, or GW_NONE
    unsigned zone : 2;
    unsigned slot : 30;  // among the movers
} gw_journey;

typedef struct gw_piece {
    double length_m;
    double max_speed_mps;  // INFINITY on a link
    int first, count;      // its vehicles in the pool
    int home, capacity;    // the room that they lie in
    int admitted_step;     // when it last took a vehicle from its line
    int waiting_step;      // when its first vehicle last began a step at rest and in need of another lane
    int stopped_count;     // with a stop_step
    int leaver_count;      // past its end; 0 between steps
} gw_piece;

// How a gw_vehicle begins.
typedef struct gw_motion {
    double position_m, speed_mps;
} gw_motion;

typedef struct gw_bounds {
    double limit_mps;  // its piece's
    double end_m;      // of its zone
} gw_bounds;

enum { GW_CACHE_LINE_BYTES = 64 };
enum { GW_BATCH = 64 };  // movers, each with a bit of a word

// The vehicles that are awake, by slot. Each zone has a run of slots, its *group*, in which order means
// nothing.
typedef struct gw_movers {
    unsigned *at;       // in the pool
    gw_motion *motion;  // the same as there
    gw_bounds *bounds;
} gw_movers;

typedef struct gw_group {
    int first, end;  // slots; there is room for running_capacity, in whole batches
} gw_group;

// Among one word of a junction's links, those that conflict with a link, and those that leave the same lane.
typedef struct gw_link_relations {
    uint64_t rivals, siblings;
} gw_link_relations;

// Finding foes without visiting every conflict point. Each link has a bit, and each junction's bits start
// a new word.
typedef struct gw_crossing {
    int bit;
    int first_word, word_count;  // of its junction
    int from_lane, to_lane, first_conflict;
    gw_turn turn;
    double max_speed_mps;  // the turning speed, or INFINITY
    double length_m;
    const gw_link_relations *relations;  // [word_count]
    const uint16_t *conflict_of;  // [the junction's link_count] which of its conflicts is with that link
} gw_crossing;

// A movement's links have a run of bits.
typedef struct gw_movement_bits {
    int first_bit, first_link, link_count;
} gw_movement_bits;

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

// The link that a vehicle takes from a lane.
typedef struct gw_link_choice {
    int next_road;
    int road_after;  // or GW_NONE
    int link;
} gw_link_choice;

enum { GW_ROOM_SIZES = 31 };  // each twice the one before

// The scalars of the state.
typedef struct gw_tally {
    int step;
    gw_trip_counts counts;
    int64_t trip_steps;      // summed over all vehicles due
    double free_flow_s;      // summed over finished vehicles
    int longest_stop_steps;  // of the stops that have ended
    int pool_start, pool_used;
    int free_rooms[GW_ROOM_SIZES];  // the home of a free room, or 0
    gw_group groups[GW_GROUP_COUNT];
    int event_count, block_count;
} gw_tally;

// An array that is state from end to end.
typedef struct gw_span {
    void *bytes;
    size_t size_bytes;
} gw_span;

enum { GW_MAX_SPANS = 16 };

typedef struct gw_simulator {
    gw_traffic base;

    // Fixed from creation.
    const gw_network *network;
    const gw_demand *demand;
    gw_trips_def trips_def;
    gw_arena arena;
    double step_s;
    int lane_count, piece_count, crossing_words;
    int trip_capacity, running_capacity;
    int group_slots;         // the room for each group
    int pool_half;           // the pool has two halves, and is packed from one into the other when full
    double longest_m;        // of all vehicles
    double horizon_m;        // the farthest that anything can slow a driver from
    bool isolated;           // as the network is
    bool one_type;           // of vehicle
    gw_driver *drivers;      // [type_count]
    gw_crossing *crossings;  // [link_count], and a blank one at GW_NONE
    gw_movement_bits *movement_bits;  // [movement_count]
    gw_link_choice *choices;          // by lane
    int *first_choices;               // [lane_count + 1]
    gw_span spans[GW_MAX_SPANS];
    int span_count;

    // Fixed by the seed. A vehicle's id is its index here.
    uint64_t seed;
    int trip_count;
    gw_trip *trips;            // [trip_capacity]
    gw_departure *departures;  // [trip_capacity]

    // State, of which a copy takes only what is in use.
    gw_tally now;
    gw_vehicle *vehicles;  // [2 * pool_half + 1]; before each piece's first stands one infinitely far ahead
    gw_journey *journeys;  // [2 * pool_half + 2], so that the place behind any vehicle can be read
    gw_movers movers;
    gw_lane_event *events;  // [2 * running_capacity]
    gw_block *blocks;       // [running_capacity] who yielded to whom in the last step
    int *blocker_of;        // [trip_capacity] the same by id, or GW_NONE, which is also its own blocker

    // State in spans.
    gw_piece *pieces;       // [piece_count]
    int *line_heads;        // [lane_count] the next trip to enter, due or not
    gw_plan_clock *clocks;  // [junction_count]
    uint8_t *lights;        // [movement_count]
    uint64_t *in_use;       // pieces with a vehicle
    uint64_t *waiting;      // lanes with a line outside
    uint64_t *changing;     // lanes that may hold a vehicle in need of another lane
    uint64_t *green;        // by crossing bit, like the next three: links that may be entered
    uint64_t *approached;   // links that the first vehicle of their lane is bound for
    uint64_t *occupied;     // links with a vehicle
    uint64_t *trailing;     // links that may still have the tail of a vehicle on their end lane

    // Scratch.
    struct gw_batch *batch;
    uint64_t *claimed;       // by crossing bit: links that may have a foe
    uint64_t *busy;          // and those where it may be past the line
    uint64_t *leaving;       // by slot: those that the step takes out of their zones
    uint64_t *stopped;       // and those that are stopped before or after it
    int *lists[2];           // [running_capacity + GW_BATCH] for the passes that follow a move
    uint64_t *left;          // pieces with a leaver; empty between steps
    int *left_pieces;        // [piece_count] the same in order
    gw_transfer *transfers;  // [running_capacity]
    gw_block *new_blocks;    // [running_capacity]
    int new_block_count;
    uint64_t *draw_order;  // [trip_capacity]

    const gw_speed_wish **wishes;  // by slot, if it is steered; all NULL between steps
    bool has_wishes;
} gw_simulator;

static inline gw_piece *gw_link_piece(const gw_simulator *t, int link) {
    return &t->pieces[t->lane_count + link];
}

// On an empty piece, the one infinitely far ahead.
static inline const gw_vehicle *gw_last_vehicle(const gw_simulator *t, const gw_piece *piece) {
    return &t->vehicles[piece->first + piece->count - 1];
}

static inline bool gw_is_first(const gw_vehicle *vehicle) {
    return vehicle[-1].id == GW_NONE;
}

static inline bool gw_is_green(const gw_simulator *t, int link) {
    return gw_bits_has(t->green, t->crossings[link].bit);
}

// With one type, the answer need not wait for the vehicle to be read.
static inline const gw_driver *gw_driver_of(const gw_simulator *t, const gw_vehicle *vehicle) {
    return __builtin_expect(t->one_type, true) ? t->drivers : &t->drivers[vehicle->type];
}

static inline double gw_vehicle_length_m(const gw_simulator *t, const gw_vehicle *vehicle) {
    return gw_driver_of(t, vehicle)->type.length_m;
}

static inline double gw_vehicle_braking_m(const gw_simulator *t, const gw_vehicle *vehicle) {
    return gw_braking_distance_m(gw_driver_of(t, vehicle), vehicle->speed_mps);
}

static inline bool gw_is_full(const gw_simulator *t) {
    return t->now.counts.entered - t->now.counts.finished == t->running_capacity;
}

static inline bool gw_needs_lane_change(const gw_vehicle *vehicle, const gw_journey *journey) {
    return (vehicle->link == GW_NONE) & (journey->road_at < journey->last_road_at);
}

static inline void gw_add_event(gw_simulator *t, int vehicle_id, int lane, bool entered) {
    t->events[t->now.event_count++] = (gw_lane_event){vehicle_id, lane, entered};
}

static inline bool gw_has_sleeping_follower(const gw_simulator *t, int at) {
    const gw_piece *piece = &t->pieces[t->journeys[at].piece];
    return (at + 1 < piece->first + piece->count) & (t->journeys[at + 1].zone == GW_ASLEEP);
}

static inline bool gw_is_on_link(const gw_simulator *t, const gw_journey *journey) {
    return journey->piece >= t->lane_count;
}

// state.c
gw_simulator *gw_simulator_create(const gw_scenario *scenario, const gw_traffic_def *def, int spare_ids,
                                  gw_error *err);
void gw_simulator_destroy(gw_simulator *t);
void gw_simulator_reset(gw_simulator *t, uint64_t seed);
void gw_simulator_copy(gw_simulator *to, const gw_simulator *from);

// backend.c. All of a step that follows the admissions.
void gw_finish_step(gw_simulator *t);

// tables.c
bool gw_build_tables(gw_simulator *t, gw_error *err);

// layout.c. Needs the tables.
bool gw_lay_out(gw_simulator *t, gw_error *err);

// pieces.c. An insertion may move every piece's vehicles within the pool.
void gw_pieces_clear(gw_simulator *t);
void gw_pieces_copy(gw_simulator *to, const gw_simulator *from);  // only what lies in the pool
void gw_piece_insert(gw_simulator *t, int index, int place, const gw_vehicle *vehicle,
                     const gw_journey *journey);
void gw_piece_remove(gw_simulator *t, int index, int place, gw_transfer *removed);

// sleep.c. `at` is a place in the pool.
void gw_sleep_if_stuck(gw_simulator *t, int at);
void gw_wake(gw_simulator *t, int at);

// routing.c. `road_at` is the lane's road in route_roads.
bool gw_list_link_choices(gw_simulator *t, gw_error *err);
int gw_choose_link(const gw_simulator *t, int lane, int road_at, int last_road_at);
int gw_nearest_usable_lane(const gw_simulator *t, int lane, int next_road);

// departures.c
void gw_draw_departures(gw_simulator *t, uint64_t seed);
void gw_release_vehicles(gw_simulator *t);
void gw_admit_vehicles(gw_simulator *t);
bool gw_has_room(const gw_simulator *t, int lane, int type);
void gw_enter_network(gw_simulator *t, const gw_placement *newcomer);  // as gw_steered_admit reads it

// foes.c
void gw_find_claimed_links(gw_simulator *t);

// right_of_way.c
void gw_set_blocks(gw_simulator *t, const gw_block *blocks, int count);

// leaders.c
typedef struct gw_leader {
    int at;
    double gap_m;  // INFINITY if there is none
} gw_leader;

gw_leader gw_find_leader(const gw_simulator *t, int at);

// motion.c
void gw_move_vehicles(gw_simulator *t);

// zones.c. Acts on `leaving` and `stopped`.
void gw_update_zones(gw_simulator *t);

// transfer.c
void gw_transfer_vehicles(gw_simulator *t);
void gw_restart_stop(gw_simulator *t, gw_vehicle *vehicle);
double gw_free_speed_mps(const gw_simulator *t, int piece, const gw_vehicle *vehicle);

// lane_change.c
void gw_change_lanes(gw_simulator *t);
void gw_put_across(gw_simulator *t, gw_transfer *changer, int to, int place, double position_m);
double gw_waiting_place_m(const gw_simulator *t, int lane, const gw_journey *journey);  // short of the line

// The next two serve only an `isolated` network.

// arrivals.c. The lane that a trip would enter by now, and its speed there; false if it must wait.
bool gw_find_way_in(const gw_simulator *t, const gw_flow *flow, int *lane, double *speed_mps);

// bays.c
double gw_bay_speed_mps(const gw_simulator *t, int at);  // that a driver bound for one can have
void gw_enter_bays(gw_simulator *t);

// lights.c
void gw_start_plans(gw_simulator *t);
void gw_advance_plans(gw_simulator *t);
void gw_override_plan(gw_simulator *t, int junction, const uint8_t *lights);
void gw_follow_plan(gw_simulator *t, int junction);

// delays.c
void gw_add_delays(const gw_simulator *t, double *delays_s);
void gw_add_waiting(const gw_simulator *t, double each, double *sums);

#endif
