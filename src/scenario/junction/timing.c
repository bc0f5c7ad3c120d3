// A fixed-time plan for a junction that has none: stages, clearances, and Webster's cycle and splits.
#include <math.h>
#include <string.h>

#include "scenario/junction/capacity.h"
#include "scenario/junction/parts.h"

static const double ARROW_VPH = 240;
static const double ARROW_CROSS_PRODUCTS[] = {50000, 90000, 110000};  // by opposing through lanes

static const double REACTION_S = 1, BRAKING_MPS2 = 3.05, VEHICLE_M = 6.1, STOP_LINE_SETBACK_M = 3;
static const double MIN_YELLOW_S = 3, MAX_YELLOW_S = 6, MIN_ALL_RED_S = 1, MAX_ALL_RED_S = 6;
static const double MIN_ARROW_S = 5, MIN_GREEN_S = 10, MAX_CYCLE_S = 150, HIGHEST_LOAD = 0.9;
static const double WORTHWHILE_S = 0.05;  // of delay per vehicle, saved by a second of green

// ---- Stages ----

bool gw_left_needs_arrow(const gw_intersection *site, int bound, int opposing_lanes) {
    gw_flows flows = gw_peak_hour_flows(site);
    const double *own = &flows.vehicles_vph[gw_move(bound, 0)],
                 *opposing = &flows.vehicles_vph[gw_move(gw_opposite(bound), 0)];
    double left_vph = own[GW_WAY_U_TURN] + own[GW_WAY_LEFT];
    double opposing_vph = opposing[GW_WAY_THROUGH] + opposing[GW_WAY_RIGHT];
    int width = opposing_lanes < 1 ? 0 : opposing_lanes > 3 ? 2 : opposing_lanes - 1;
    return opposing_vph > 0 &&
           (left_vph > ARROW_VPH || left_vph * opposing_vph > ARROW_CROSS_PRODUCTS[width]);
}

// One direction of a street.
typedef struct approach {
    unsigned moves, lefts;
    bool own_lane;    // its left turns hold up nobody
    bool arrow;       // they need a protected green
    bool arrow_only;  // and may not turn through gaps
} approach;

static approach approach_of(const gw_intersection *site, int bound) {
    const gw_leg *leg = &site->legs[bound];
    unsigned moves = gw_moves_with_lanes(site);
    approach own = {.moves = moves & gw_moves_of(bound, GW_ALL_WAYS),
                    .lefts = moves & gw_moves_of(bound, GW_LEFT_WAYS)};
    own.own_lane = own.lefts != 0;
    for (int lane = 0; lane < leg->lane_count; lane++)
        own.own_lane &= !(leg->lanes[lane] & GW_LEFT_WAYS) || !(leg->lanes[lane] & ~GW_LEFT_WAYS);
    int opposing_lanes = gw_move_lane_count(site, gw_move(gw_opposite(bound), GW_WAY_THROUGH));
    bool two_lanes = gw_move_lane_count(site, gw_move(bound, GW_WAY_LEFT)) > 1;
    own.arrow = gw_left_needs_arrow(site, bound, opposing_lanes) || (two_lanes && opposing_lanes > 0);
    own.arrow_only = own.arrow && own.own_lane && (two_lanes || opposing_lanes >= 3);
    return own;
}

// Left turns give way to what conflicts with them, and to pedestrians unless the stage is their arrow.
static void add_stage(gw_intersection *site, unsigned moves, bool is_arrow) {
    if (!moves) return;
    unsigned permitted = 0;
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if (!gw_has(moves, move) || !gw_turns_left(move)) continue;
        bool yields =
            !is_arrow && gw_way_of(move) == GW_WAY_LEFT && site->legs[gw_move_exit(move)].pedestrians > 0;
        for (int foe = 0; foe < GW_MOVE_COUNT; foe++)
            yields |= gw_has(moves, foe) && gw_moves_conflict(move, foe);
        permitted |= (unsigned)yields << move;
    }
    site->stages[site->stage_count++] = (gw_timing_stage){.protected_moves = (uint16_t)(moves & ~permitted),
                                                          .permitted_moves = (uint16_t)permitted};
}

// Arrows lead, which sets no yellow trap.
static void add_street(gw_intersection *site, int bound) {
    approach a = approach_of(site, bound), b = approach_of(site, gw_opposite(bound));
    bool paired = a.own_lane && b.own_lane;
    if (a.arrow && b.arrow && !paired) {
        add_stage(site, a.moves, false);
        add_stage(site, b.moves, false);
        return;
    }
    if (a.arrow || b.arrow) add_stage(site, paired ? a.lefts | b.lefts : a.arrow ? a.moves : b.moves, true);
    add_stage(site, (a.moves & ~(a.arrow_only ? a.lefts : 0)) | (b.moves & ~(b.arrow_only ? b.lefts : 0)),
              false);
}

// ---- Clearances and minimum greens ----

static double to_half_second(double time_s, double min_s, double max_s) {
    return fmin(max_s, fmax(min_s, ceil(2 * time_s) / 2));
}

static double leg_width_m(const gw_intersection *site, int bound) {
    return GW_LANE_WIDTH_M * (site->legs[bound].lane_count + gw_exit_lane_count(site, bound));
}

double gw_needed_yellow_s(const gw_intersection *site, unsigned moves) {
    double speed_mps = 0;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (moves & gw_moves_of(bound, GW_ALL_WAYS))
            speed_mps = fmax(speed_mps, site->legs[bound].speed_kmh / 3.6);
    }
    return moves ? to_half_second(REACTION_S + speed_mps / (2 * BRAKING_MPS2), MIN_YELLOW_S, MAX_YELLOW_S)
                 : 0;
}

static void time_clearance(const gw_intersection *site, gw_timing_stage *stage) {
    stage->yellow_s = gw_needed_yellow_s(site, gw_stage_moves(stage));
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (!(gw_stage_moves(stage) & gw_moves_of(bound, GW_ALL_WAYS))) continue;
        double speed_mps = site->legs[bound].speed_kmh / 3.6;
        double width_m =
            STOP_LINE_SETBACK_M + fmax(leg_width_m(site, gw_move_exit(gw_move(bound, GW_WAY_LEFT))),
                                       leg_width_m(site, gw_move_exit(gw_move(bound, GW_WAY_RIGHT))));
        stage->all_red_s = fmax(stage->all_red_s, to_half_second((width_m + VEHICLE_M) / speed_mps,
                                                                 MIN_ALL_RED_S, MAX_ALL_RED_S));
    }
}

// An arrow's stage is one that the same street's main stage follows.
static bool is_arrow_stage(const gw_intersection *site, int stage) {
    unsigned north_south = gw_moves_of(GW_NB, GW_ALL_WAYS) | gw_moves_of(GW_SB, GW_ALL_WAYS);
    return stage + 1 < site->stage_count && !(gw_stage_moves(&site->stages[stage]) & north_south) ==
                                                !(gw_stage_moves(&site->stages[stage + 1]) & north_south);
}

static void give_minimum_greens(gw_intersection *site) {
    for (int i = 0; i < site->stage_count; i++)
        site->stages[i].green_s = is_arrow_stage(site, i) ? MIN_ARROW_S : MIN_GREEN_S;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (gw_walk_stage(site, bound) == GW_NONE) continue;
        gw_timing_stage *stage = &site->stages[gw_walk_stage(site, bound)];
        double crossing_s = site->legs[bound].crossing_m / GW_WALKING_MPS;
        stage->green_s =
            fmax(stage->green_s, ceil(GW_WALK_S + crossing_s - stage->yellow_s - stage->all_red_s));
    }
}

// ---- Cycle and splits ----

// Each group loads the last stage that protects it, or else the one that permits it.
static double webster_cycle_s(const gw_intersection *site, const gw_flows *flows) {
    gw_capacity capacity = gw_intersection_capacity(site, flows);
    double ratios[GW_MAX_TIMING_STAGES] = {0}, ratio_sum = 0, lost_s = 0;
    for (const gw_lane_group *group = capacity.groups; group < capacity.groups + capacity.group_count;
         group++) {
        int own = 0;
        for (int i = 0; i < site->stage_count; i++)
            own = site->stages[i].permitted_moves & group->moves ? i : own;
        for (int i = 0; i < site->stage_count; i++)
            own = site->stages[i].protected_moves & group->moves ? i : own;
        ratios[own] = fmax(ratios[own], group->flow_ratio);
    }
    for (int i = 0; i < site->stage_count; i++) {
        ratio_sum += ratios[i];
        lost_s += site->stages[i].yellow_s + site->stages[i].all_red_s;
    }
    return ratio_sum < 1 ? fmin(MAX_CYCLE_S, (1.5 * lost_s + 5) / (1 - ratio_sum)) : MAX_CYCLE_S;
}

// The highest v/c, smoothed so that helping one of two equally loaded groups counts.
static double strain(const gw_intersection *site, const gw_flows *flows, double *highest) {
    enum { SHARPNESS = 16 };
    gw_capacity capacity = gw_intersection_capacity(site, flows);
    double sum = 0;
    *highest = 0;
    for (const gw_lane_group *group = capacity.groups; group < capacity.groups + capacity.group_count;
         group++) {
        sum += pow(group->flow_vph / group->capacity_vph, SHARPNESS);
        *highest = fmax(*highest, group->flow_vph / group->capacity_vph);
    }
    return sum;
}

// Webster's splits load the stages equally. Giving each second to the stage where it eases the highest load
// does the same, and allows for minimum greens and permitted turns. Returns the highest v/c.
static double add_a_second(gw_intersection *site, const gw_flows *flows) {
    int best = 0;
    double least = INFINITY, highest_then = 0;
    for (int i = 0; i < site->stage_count; i++) {
        site->stages[i].green_s++;
        double highest, now = strain(site, flows, &highest);
        site->stages[i].green_s--;
        if (now >= least) continue;
        best = i;
        least = now;
        highest_then = highest;
    }
    site->stages[best].green_s++;
    return highest_then;
}

static void share_cycle(gw_intersection *site) {
    gw_flows flows = gw_design_flows(site);
    double optimum_s = webster_cycle_s(site, &flows), least;
    while (gw_cycle_s(site) + 0.5 < optimum_s) add_a_second(site, &flows);

    // Minimum greens can leave a stage overloaded at the optimum.
    gw_timing_stage best[GW_MAX_TIMING_STAGES];
    memcpy(best, site->stages, sizeof best);
    for (strain(site, &flows, &least); least > HIGHEST_LOAD && gw_cycle_s(site) + 1 <= MAX_CYCLE_S;) {
        double highest = add_a_second(site, &flows);
        if (highest >= least) continue;
        least = highest;
        memcpy(best, site->stages, sizeof best);
    }
    memcpy(site->stages, best, sizeof best);
}

// Minimum greens can also leave a main street with no more green than a quiet side street, which no engineer
// would run. So the cycle grows while each second is worth having.
static void trim_delay(gw_intersection *site) {
    gw_flows flows = gw_design_flows(site);
    while (gw_cycle_s(site) + 1 <= MAX_CYCLE_S) {
        gw_capacity capacity = gw_intersection_capacity(site, &flows);
        double least_s = gw_mean_delay_s(&capacity) - WORTHWHILE_S, highest;
        int best = GW_NONE;
        for (int i = 0; i < site->stage_count; i++) {
            site->stages[i].green_s++;
            capacity = gw_intersection_capacity(site, &flows);
            strain(site, &flows, &highest);
            site->stages[i].green_s--;
            if (highest > HIGHEST_LOAD || !(gw_mean_delay_s(&capacity) < least_s)) continue;
            best = i;
            least_s = gw_mean_delay_s(&capacity);
        }
        if (best == GW_NONE) return;
        site->stages[best].green_s++;
    }
}

static int street_volume(const gw_intersection *site, int bound) {
    int volume = 0;
    for (int move = gw_move(bound, 0); move < gw_move(bound + 2, 0); move++)
        volume += gw_intersection_volume(site, move);
    return volume;
}

void gw_assume_timing(gw_intersection *site) {
    bool north_south_first = street_volume(site, GW_NB) >= street_volume(site, GW_EB);
    add_street(site, north_south_first ? GW_NB : GW_EB);
    add_street(site, north_south_first ? GW_EB : GW_NB);
    for (int i = 0; i < site->stage_count; i++) time_clearance(site, &site->stages[i]);
    give_minimum_greens(site);
    share_cycle(site);
    trim_delay(site);
}
