// What the files of this folder share.
#ifndef GW_SCENARIO_JUNCTION_PARTS_H
#define GW_SCENARIO_JUNCTION_PARTS_H

#include <jansson.h>

#include "base/text.h"
#include "scenario/demand.h"
#include "scenario/junction/intersection.h"
#include "scenario/network.h"

#define GW_LANE_WIDTH_M 3.5
#define GW_JUNCTION_STEP_S 0.5  // yellows and all-reds are usually set in half seconds
#define GW_WALK_S 7.0
#define GW_WALKING_MPS 1.07

#define GW_WAY_LETTERS "ULTR"

enum { GW_JUNCTION_FORMAT = 1, GW_MAX_SITE_NOTES = GW_MAX_ASSUMPTIONS / 2 };

// ---- intersection.c. Sets of moves and of ways are `unsigned`. ----

static inline bool gw_has(unsigned set, int member) {
    return set >> member & 1;
}

static inline int gw_bound_of(int move) {
    return move / GW_WAY_COUNT;
}

static inline int gw_way_of(int move) {
    return move % GW_WAY_COUNT;
}

static inline int gw_opposite(int bound) {
    return bound ^ 1;
}

static inline bool gw_turns_left(int move) {
    return gw_way_of(move) <= GW_WAY_LEFT;
}

// A set of ways, as that bound's moves.
static inline unsigned gw_moves_of(int bound, unsigned ways) {
    return ways << gw_move(bound, 0);
}

enum {
    GW_LEFT_WAYS = 1 << GW_WAY_U_TURN | 1 << GW_WAY_LEFT,
    GW_ALL_WAYS = (1 << GW_WAY_COUNT) - 1,
    GW_THROUGH_MOVES = 0x1111 << GW_WAY_THROUGH,
};

static inline unsigned gw_stage_moves(const gw_timing_stage *stage) {
    return stage->protected_moves | stage->permitted_moves;
}

unsigned gw_moves_with_lanes(const gw_intersection *site);
unsigned gw_moves_with_green(const gw_intersection *site);
int gw_move_lane_count(const gw_intersection *site, int move);
int gw_exit_lane_count(const gw_intersection *site, int bound);

// The side, GW_WAY_LEFT or GW_WAY_RIGHT, on which a lane is a bay; else GW_NONE.
int gw_bay_side(const gw_leg *leg, int lane);

// Whether their paths cross or join.
bool gw_moves_conflict(int a, int b);

int gw_bin_heavy(const gw_intersection *site, int move, int bin);
double gw_cycle_s(const gw_intersection *site);

// ---- assumptions.c ----

// `bound` is GW_NONE for a field of the whole junction.
void gw_assume(gw_intersection *site, int bound, const char *field);
void gw_assume_key(gw_intersection *site, const char *key);

// Of a completed junction: works each assumed value out again, and marks those that would differ.
bool gw_mark_outdated(gw_intersection *site, gw_error *err);

// Adds the value that an assumption's key names, in a few words. False if there is no such key.
bool gw_add_assumed_value(gw_text *text, const gw_intersection *site, const char *key);

void gw_add_lane_name(gw_text *text, unsigned ways);

// A JSON string. Text that was cut to fit may end in part of a character, which is left out.
json_t *gw_site_string(const char *text);

// ---- validate.c ----

bool gw_check_counts(const gw_intersection *site, gw_error *err);
bool gw_check_legs(const gw_intersection *site, gw_error *err);
bool gw_check_timing(const gw_intersection *site, gw_error *err);

// ---- timing.c ----

void gw_assume_timing(gw_intersection *site);

// By the ITE formula, for the fastest of these moves; 0 for none.
double gw_needed_yellow_s(const gw_intersection *site, unsigned moves);

// Whether a bound's left turn is busy enough, or so opposed, that it should have an arrow.
bool gw_left_needs_arrow(const gw_intersection *site, int bound, int opposing_lanes);

// ---- plan.c ----

// The stage in which a leg is crossed on foot; GW_NONE if it has no pedestrians or no stage suits.
int gw_walk_stage(const gw_intersection *site, int bound);

// Whether that stage is long enough to cross in.
bool gw_walk_fits(const gw_intersection *site, int bound);

// The share of that stage's green for which pedestrians hold up the turns into the leg.
double gw_walk_busy_share(const gw_intersection *site, int bound);

// A stage as drivers see it: only moves that have lanes, and those that must give way as permitted.
gw_timing_stage gw_shown_stage(const gw_intersection *site, int stage);

// The moves that get the stage's yellow.
unsigned gw_ending_moves(const gw_intersection *site, int stage);

// The moves that one gives way to at some time.
unsigned gw_move_foes(const gw_intersection *site, int move);

// Adds the light phases of junction 0, whose movements are moves[GW_MOVE_COUNT] and walks[GW_BOUND_COUNT],
// each GW_NONE if there is no such movement.
bool gw_add_site_plan(gw_network *network, const gw_intersection *site, const int *moves, const int *walks,
                      gw_error *err);

// ---- drivers.c ----

typedef struct gw_fleet {
    gw_vehicle_type car, heavy;
} gw_fleet;

// What a lane of one way discharges, as a share of the saturation flow.
double gw_way_factor(int way);

// Drivers whose queue leaves the stop line at saturation_vph cars an hour.
gw_fleet gw_calibrate_fleet(double speed_mps, bool turns, double saturation_vph);

#endif
