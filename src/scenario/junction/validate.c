// Whether a junction makes sense. Messages name places as junction.json does.
#include <math.h>

#include "scenario/junction/parts.h"

enum { DAY_S = 86400, MAX_MOVE_VPH = 15000, ALWAYS_POSSIBLE = 20 };

static bool check_range(const char *key, double value, double min, double max, gw_error *err) {
    if (value >= min && value <= max) return true;
    return gw_fail(err, GW_BAD_INPUT, "\"%s\" is %g; it must be from %g to %g", key, value, min, max);
}

// 0 stands for a value that is not known.
static bool check_if_known(const char *key, double value, double min, double max, gw_error *err) {
    return value == 0 || check_range(key, value, min, max, err);
}

// ---- Counts ----

static bool check_bin(const gw_intersection *site, int move, int bin, gw_error *err) {
    int volume = site->volumes[move][bin], heavy = site->heavy[move][bin];
    if (volume < 0 || volume > fmax(ALWAYS_POSSIBLE, MAX_MOVE_VPH * (site->bin_s / 3600.0))) {
        return gw_fail(err, GW_BAD_INPUT, "volumes.%s, bin %d: %d vehicles in %d s is impossible",
                       gw_move_name(move), bin + 1, volume, site->bin_s);
    }
    if (heavy >= 0 && heavy <= volume) return true;
    return gw_fail(err, GW_BAD_INPUT,
                   "heavy.%s, bin %d: %d heavy vehicles among %d is impossible; \"volumes\" includes them",
                   gw_move_name(move), bin + 1, heavy, volume);
}

static bool check_leg_numbers(const gw_leg *leg, gw_error *err) {
    return check_range("lanes", leg->lane_count, 0, GW_MAX_LEG_LANES, err) &&
           check_range("exit_lanes", leg->exit_lanes, 0, GW_MAX_LEG_LANES, err) &&
           check_if_known("speed_kmh", leg->speed_kmh, 10, 120, err) &&
           check_if_known("length_m", leg->length_m, 10, 10000, err) &&
           check_if_known("left_bay_m", leg->left_bay_m, 1, 10000, err) &&
           check_if_known("right_bay_m", leg->right_bay_m, 1, 10000, err) &&
           check_range("left_bay_lanes", leg->left_bay_lanes, 0, GW_MAX_LEG_LANES, err) &&
           check_range("right_bay_lanes", leg->right_bay_lanes, 0, GW_MAX_LEG_LANES, err) &&
           check_range("pedestrians", leg->pedestrians, 0, 1000000, err) &&
           check_if_known("crossing_m", leg->crossing_m, 2, 80, err);
}

bool gw_check_counts(const gw_intersection *site, gw_error *err) {
    if (!check_range("period_s", site->period_s, 1, DAY_S, err) ||
        !check_range("bin_s", site->bin_s, ceil((double)site->period_s / GW_MAX_COUNT_BINS), DAY_S, err) ||
        !check_if_known("saturation_flow_vph", site->saturation_flow_vph, 800, 2600, err) ||
        !check_range("heavy_percent", site->heavy_percent, 0, 100, err)) {
        return false;
    }
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        for (int bin = 0; bin < gw_intersection_bin_count(site); bin++) {
            if (!check_bin(site, move, bin, err)) return false;
        }
    }
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (!check_leg_numbers(&site->legs[bound], err))
            return gw_fail_within(err, "legs.%s", gw_leg_name(bound));
    }
    return true;
}

// ---- Lanes ----

static bool check_lane_order(const gw_leg *leg, int bound, gw_error *err) {
    for (int lane = 0; lane < leg->lane_count; lane++) {
        if (leg->lanes[lane] == 0 || leg->lanes[lane] > GW_ALL_WAYS) {
            return gw_fail(err, GW_BAD_INPUT, "legs.%s.lanes: lane %d leads nowhere", gw_leg_name(bound),
                           lane + 1);
        }
        int leftmost_way = __builtin_ctz(leg->lanes[lane]);
        if (lane == 0 || leg->lanes[lane - 1] >> leftmost_way <= 1) continue;
        return gw_fail(err, GW_BAD_INPUT,
                       "legs.%s.lanes: traffic from lanes %d and %d would cross; list the lanes from the "
                       "driver's left, such as [\"L\", \"T\", \"TR\"]",
                       gw_leg_name(bound), lane, lane + 1);
    }
    return true;
}

bool gw_check_legs(const gw_intersection *site, gw_error *err) {
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (!check_lane_order(&site->legs[bound], bound, err)) return false;
    }
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        int volume = gw_intersection_volume(site, move);
        if (volume == 0 || gw_move_lane_count(site, move) > 0) continue;
        return gw_fail(err, GW_BAD_INPUT, "legs.%s.lanes: %s has %d vehicles but no lane; add %c to one",
                       gw_leg_name(gw_bound_of(move)), gw_move_name(move), volume,
                       GW_WAY_LETTERS[gw_way_of(move)]);
    }
    return gw_moves_with_lanes(site) ||
           gw_fail(err, GW_BAD_INPUT, "volumes: no vehicle was counted, and no leg has lanes");
}

// ---- Timing ----

// A left turn can give way only to oncoming traffic. U-turns always give way to right turns.
static bool gives_way(const gw_timing_stage *stage, int move, int foe) {
    if (gw_way_of(move) == GW_WAY_U_TURN && gw_way_of(foe) == GW_WAY_RIGHT) return true;
    if (!gw_has(stage->permitted_moves, move) || gw_way_of(move) == GW_WAY_THROUGH) return false;
    return !gw_turns_left(move) || gw_bound_of(foe) == gw_opposite(gw_bound_of(move));
}

static bool check_conflicts(const gw_timing_stage *stage, unsigned moves, gw_error *err) {
    for (int a = 0; a < GW_MOVE_COUNT; a++) {
        if (gw_has(stage->protected_moves & stage->permitted_moves, a))
            return gw_fail(err, GW_BAD_INPUT, "%s is both protected and permitted; choose one",
                           gw_move_name(a));
        for (int b = a + 1; gw_has(moves, a) && b < GW_MOVE_COUNT; b++) {
            if (!gw_has(moves, b) || !gw_moves_conflict(a, b)) continue;
            if (gives_way(stage, a, b) || gives_way(stage, b, a)) continue;
            gw_timing_stage yielding = {.permitted_moves = UINT16_MAX};
            bool a_could = gives_way(&yielding, a, b), b_could = gives_way(&yielding, b, a);
            int turn = a_could && (!b_could || gw_turns_left(a)) ? a : b;
            return gw_fail(err, GW_BAD_INPUT, "%s and %s conflict; give them different stages%s%s",
                           gw_move_name(a), gw_move_name(b), a_could || b_could ? ", or only permit " : "",
                           a_could || b_could ? gw_move_name(turn) : "");
        }
    }
    return true;
}

static bool check_stage(const gw_intersection *site, int index, gw_error *err) {
    const gw_timing_stage *stage = &site->stages[index];
    return check_range("green_s", stage->green_s, 1, 3600, err) &&
           check_range("yellow_s", stage->yellow_s, gw_ending_moves(site, index) ? 1 : 0, 10, err) &&
           check_range("all_red_s", stage->all_red_s, 0, 60, err) &&
           check_conflicts(stage, gw_stage_moves(stage) & gw_moves_with_lanes(site), err);
}

bool gw_check_timing(const gw_intersection *site, gw_error *err) {
    for (int i = 0; i < site->stage_count; i++) {
        if (!check_stage(site, i, err)) return gw_fail_within(err, "timing, stage %d", i + 1);
    }
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        int volume = gw_intersection_volume(site, move);
        if (volume == 0 || gw_has(gw_moves_with_green(site), move)) continue;
        return gw_fail(err, GW_BAD_INPUT,
                       "timing: %s has %d vehicles but no green; add it to a stage, or delete \"timing\" to "
                       "have one worked out",
                       gw_move_name(move), volume);
    }
    return (gw_moves_with_green(site) & gw_moves_with_lanes(site)) ||
           gw_fail(err, GW_BAD_INPUT, "timing: no stage serves a movement that has a lane");
}
