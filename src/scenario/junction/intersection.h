// One signalled junction as a traffic engineer describes it: legs, lanes, counted volumes and timing.
// It is plain data. Start from a zeroed struct, fill in what is known, leave the rest 0, and call
// gw_intersection_complete. gw_scenario_from_intersection then makes it a scenario. Traffic keeps right.
#ifndef GW_SCENARIO_JUNCTION_INTERSECTION_H
#define GW_SCENARIO_JUNCTION_INTERSECTION_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum {
    GW_MAX_LEG_LANES = 8,
    GW_MAX_COUNT_BINS = 288,
    GW_MAX_TIMING_STAGES = 12,
    GW_MAX_ASSUMPTIONS = 48,
};

// The direction of travel on entering. It also names the leg entered by: GW_NB is the south leg.
typedef enum gw_bound { GW_NB, GW_SB, GW_EB, GW_WB, GW_BOUND_COUNT } gw_bound;

// From the driver's left to right.
typedef enum gw_way { GW_WAY_U_TURN, GW_WAY_LEFT, GW_WAY_THROUGH, GW_WAY_RIGHT, GW_WAY_COUNT } gw_way;

// A move, such as NBL, is a bound and a way.
enum { GW_MOVE_COUNT = GW_BOUND_COUNT * GW_WAY_COUNT };

static inline int gw_move(int bound, int way) {
    return bound * GW_WAY_COUNT + way;
}

typedef struct gw_leg {
    char street[64];
    int lane_count;                   // that enter the junction
    uint8_t lanes[GW_MAX_LEG_LANES];  // leftmost first; bit w if gw_way w may be taken from it
    bool lanes_seen;                  // `lanes` holds only the ways that a video showed, perhaps none
    int exit_lanes;
    double speed_kmh;
    double length_m;
    double left_bay_m, right_bay_m;  // storage of the lanes that only turn; 0 if they run the whole length
    int left_bay_lanes, right_bay_lanes;  // how many of those, from the outside, are bays; 0 for one
    int pedestrians;                      // who cross this leg in the period
    double crossing_m;
} gw_leg;

// Sets of moves have bit gw_move(bound, way). A move that the next stage also serves runs on through the
// yellow and all-red.
typedef struct gw_timing_stage {
    uint16_t protected_moves, permitted_moves;
    double green_s, yellow_s, all_red_s;
} gw_timing_stage;

typedef struct gw_assumption {
    char key[32];  // the value's place in junction.json, such as "south.lanes"; "" for a note on the counts
    char why[200];
    bool outdated;  // the rule that chose it would now choose otherwise, after other values were edited
} gw_assumption;

typedef struct gw_intersection {
    char site[160], source[256];  // UTF-8; the source is the count file's name
    char date[16], start[16];     // "2020-01-15" and "16:00"; "" if unknown
    int period_s;                 // counted: up to 24 hours
    int bin_s;                    // the last bin is shorter if this does not divide period_s
    int volumes[GW_MOVE_COUNT][GW_MAX_COUNT_BINS];  // motor vehicles of all classes
    int heavy[GW_MOVE_COUNT][GW_MAX_COUNT_BINS];    // the trucks and buses among them
    bool heavy_counted;
    double heavy_percent;         // of every move, if they were not counted
    double saturation_flow_vph;   // cars per hour of green in one through lane
    gw_leg legs[GW_BOUND_COUNT];  // one exists if it has lanes or traffic, in or out
    int stage_count;
    gw_timing_stage stages[GW_MAX_TIMING_STAGES];
    int assumption_count;
    gw_assumption assumptions[GW_MAX_ASSUMPTIONS];
} gw_intersection;

static inline int gw_intersection_bin_count(const gw_intersection *site) {
    return (site->period_s + site->bin_s - 1) / site->bin_s;
}

const char *gw_bound_name(int bound);  // "NB"
const char *gw_leg_name(int bound);    // "south"
const char *gw_move_name(int move);    // "NBL"

// The leg that a move leaves by.
int gw_move_exit(int move);

// Over the whole period.
int gw_intersection_volume(const gw_intersection *site, int move);
int gw_intersection_heavy(const gw_intersection *site, int move);

bool gw_intersection_has_leg(const gw_intersection *site, int bound);

bool gw_intersection_assumes(const gw_intersection *site, const char *key);

// Records something that the reader of the counts assumed. Reports carry it until it is deleted from the
// file.
void gw_intersection_note(gw_intersection *site, const char *format, ...) GW_PRINTF(2);

// Assumes whatever is missing, records each assumption, and checks the whole. Errors name the place as
// junction.json would.
bool gw_intersection_complete(gw_intersection *site, gw_error *err);

#endif
