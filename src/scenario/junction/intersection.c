#include <math.h>

#include "scenario/junction/parts.h"

// Round the junction, clockwise from the south leg.
static const int CLOCKWISE[GW_BOUND_COUNT] = {GW_NB, GW_EB, GW_SB, GW_WB};
static const int PLACE[GW_BOUND_COUNT] = {[GW_NB] = 0, [GW_EB] = 1, [GW_SB] = 2, [GW_WB] = 3};

const char *gw_bound_name(int bound) {
    return (const char *[]){"NB", "SB", "EB", "WB"}[bound];
}

const char *gw_leg_name(int bound) {
    return (const char *[]){"south", "north", "west", "east"}[bound];
}

const char *gw_move_name(int move) {
    static const char *const names[GW_MOVE_COUNT] = {"NBU", "NBL", "NBT", "NBR", "SBU", "SBL", "SBT", "SBR",
                                                     "EBU", "EBL", "EBT", "EBR", "WBU", "WBL", "WBT", "WBR"};
    return names[move];
}

int gw_move_exit(int move) {
    return CLOCKWISE[(PLACE[gw_bound_of(move)] + gw_way_of(move)) % GW_BOUND_COUNT];
}

// Each leg is two points on a circle, its exit and then its entry, and a move is a chord.
bool gw_moves_conflict(int a, int b) {
    enum { POINTS = 2 * GW_BOUND_COUNT };
    if (gw_bound_of(a) == gw_bound_of(b)) return false;
    if (gw_move_exit(a) == gw_move_exit(b)) return true;
    // Opposing left turns pass in front of each other.
    if (gw_bound_of(a) == gw_opposite(gw_bound_of(b)) && gw_turns_left(a) && gw_turns_left(b)) return false;
    int start = 2 * PLACE[gw_bound_of(a)], end = (2 * PLACE[gw_move_exit(a)] + 1 - start + POINTS) % POINTS;
    int from = (2 * PLACE[gw_bound_of(b)] - start + POINTS) % POINTS;
    int to = (2 * PLACE[gw_move_exit(b)] + 1 - start + POINTS) % POINTS;
    return (from < end) != (to < end);
}

// ---- Counts ----

static int sum_of(const int *bins, int count) {
    int sum = 0;
    for (int bin = 0; bin < count; bin++) sum += bins[bin];
    return sum;
}

int gw_intersection_volume(const gw_intersection *site, int move) {
    return sum_of(site->volumes[move], gw_intersection_bin_count(site));
}

int gw_intersection_heavy(const gw_intersection *site, int move) {
    return sum_of(site->heavy[move], gw_intersection_bin_count(site));
}

// Rounding the running total keeps the share in bins of a few vehicles.
int gw_bin_heavy(const gw_intersection *site, int move, int bin) {
    if (site->heavy_counted) return site->heavy[move][bin];
    double share = site->heavy_percent / 100;
    int before = sum_of(site->volumes[move], bin);
    return (int)(lround(share * (before + site->volumes[move][bin])) - lround(share * before));
}

// ---- Lanes ----

unsigned gw_moves_with_lanes(const gw_intersection *site) {
    unsigned moves = 0;
    for (int move = 0; move < GW_MOVE_COUNT; move++)
        moves |= (unsigned)(gw_move_lane_count(site, move) > 0) << move;
    return moves;
}

int gw_move_lane_count(const gw_intersection *site, int move) {
    const gw_leg *leg = &site->legs[gw_bound_of(move)];
    int count = 0;
    for (int lane = 0; lane < leg->lane_count; lane++) count += gw_has(leg->lanes[lane], gw_way_of(move));
    return count;
}

int gw_exit_lane_count(const gw_intersection *site, int bound) {
    int count = site->legs[bound].exit_lanes;
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if (gw_move_exit(move) == bound && gw_move_lane_count(site, move) > count)
            count = gw_move_lane_count(site, move);
    }
    return count;
}

static bool is_left_bay(const gw_leg *leg, int lane) {
    return leg->left_bay_m > 0 && lane < fmax(1, leg->left_bay_lanes) && !(leg->lanes[lane] & ~GW_LEFT_WAYS);
}

static bool is_right_bay(const gw_leg *leg, int lane) {
    return leg->right_bay_m > 0 && lane >= leg->lane_count - fmax(1, leg->right_bay_lanes) &&
           leg->lanes[lane] == 1 << GW_WAY_RIGHT;
}

// Where every lane would be a bay, as on the stem of a T, the first right-turn lane or else the last lane is
// the one that feeds them.
int gw_bay_side(const gw_leg *leg, int lane) {
    int feeder = leg->lane_count - 1;
    while (feeder > 0 && is_right_bay(leg, feeder - 1)) feeder--;
    for (int other = 0; other < leg->lane_count; other++) {
        if (!is_left_bay(leg, other) && !is_right_bay(leg, other)) feeder = other;
    }
    if (lane == feeder) return GW_NONE;
    return is_left_bay(leg, lane) ? GW_WAY_LEFT : is_right_bay(leg, lane) ? GW_WAY_RIGHT : GW_NONE;
}

bool gw_intersection_has_leg(const gw_intersection *site, int bound) {
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        bool uses_leg = gw_bound_of(move) == bound || gw_move_exit(move) == bound;
        if (uses_leg && (gw_move_lane_count(site, move) > 0 || gw_intersection_volume(site, move) > 0))
            return true;
    }
    return site->legs[bound].lane_count > 0 || site->legs[bound].exit_lanes > 0;
}

// ---- Timing ----

unsigned gw_moves_with_green(const gw_intersection *site) {
    unsigned moves = 0;
    for (int i = 0; i < site->stage_count; i++) moves |= gw_stage_moves(&site->stages[i]);
    return moves;
}

double gw_cycle_s(const gw_intersection *site) {
    double cycle_s = 0;
    for (const gw_timing_stage *stage = site->stages; stage < site->stages + site->stage_count; stage++)
        cycle_s += stage->green_s + stage->yellow_s + stage->all_red_s;
    return cycle_s;
}
