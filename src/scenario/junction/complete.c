// Assumes what a count does not say, by the rules of thumb in docs/junction.md.
#include <math.h>

#include "base/memory.h"
#include "scenario/junction/capacity.h"
#include "scenario/junction/parts.h"

static const double USUAL_SATURATION_VPH = 1900, USUAL_HEAVY_PERCENT = 2, USUAL_SPEED_KMH = 50;

// In cars an hour, at the design flow.
static const double THROUGH_LANES_UP_TO_VPH[] = {500, 1200, 2200, 3200};
static const double OWN_LEFT_LANE_VPH = 100, OWN_RIGHT_LANE_VPH = 300, SECOND_TURN_LANE_VPH = 400;
static const double FEW_LEFTS_VPH = 20, LIGHT_OPPOSING_VPH = 200;

static const double SHORTEST_M = 300, LONGEST_M = 1000, QUEUED_CAR_M = 7.5, LONGEST_RED_S = 120;

static unsigned counted_ways(const gw_intersection *site, int bound) {
    unsigned ways = 0;
    for (int way = 0; way < GW_WAY_COUNT; way++)
        ways |= (unsigned)(gw_intersection_volume(site, gw_move(bound, way)) > 0) << way;
    return ways;
}

// ---- Lanes from volumes ----

static int through_lanes_for(const gw_flows *flows, int bound) {
    const double *cars_vph = &flows->cars_vph[gw_move(bound, 0)];
    if (cars_vph[GW_WAY_THROUGH] == 0) return 0;
    double vph =
        cars_vph[GW_WAY_THROUGH] + (cars_vph[GW_WAY_RIGHT] < OWN_RIGHT_LANE_VPH ? cars_vph[GW_WAY_RIGHT] : 0);
    int lanes = 1;
    for (size_t i = 0; i < GW_COUNT(THROUGH_LANES_UP_TO_VPH); i++) lanes += vph > THROUGH_LANES_UP_TO_VPH[i];
    return lanes;
}

static void add_lanes(gw_leg *leg, int count, unsigned ways) {
    for (; count > 0 && leg->lane_count < GW_MAX_LEG_LANES; count--)
        leg->lanes[leg->lane_count++] = (uint8_t)ways;
}

static void lanes_from_volumes(gw_intersection *site, int bound, const gw_flows *flows) {
    gw_leg *leg = &site->legs[bound];
    const double *own = &flows->cars_vph[gw_move(bound, 0)],
                 *opposing = &flows->cars_vph[gw_move(gw_opposite(bound), 0)];
    unsigned ways = counted_ways(site, bound);
    double left_vph = own[GW_WAY_U_TURN] + own[GW_WAY_LEFT], right_vph = own[GW_WAY_RIGHT];
    // A street is as wide in one direction as in the other.
    int street_lanes =
        (int)fmax(1, fmax(through_lanes_for(flows, bound), through_lanes_for(flows, gw_opposite(bound))));
    int through = gw_has(ways, GW_WAY_THROUGH) ? street_lanes : 0;
    bool opposed = left_vph >= FEW_LEFTS_VPH && opposing[GW_WAY_THROUGH] >= LIGHT_OPPOSING_VPH;
    bool own_left = (ways & GW_LEFT_WAYS) && (left_vph >= OWN_LEFT_LANE_VPH || through > 1 || opposed ||
                                              gw_left_needs_arrow(site, bound, street_lanes));
    bool own_right =
        gw_has(ways, GW_WAY_RIGHT) && (right_vph >= OWN_RIGHT_LANE_VPH || (own_left && !through));
    leg->lane_count = 0;
    if (own_left) add_lanes(leg, 1 + (own[GW_WAY_LEFT] > SECOND_TURN_LANE_VPH), ways & 1 << GW_WAY_LEFT);
    add_lanes(leg, through, 1 << GW_WAY_THROUGH);
    if (own_right) add_lanes(leg, 1 + (right_vph > 2 * OWN_RIGHT_LANE_VPH), 1 << GW_WAY_RIGHT);
    if (leg->lane_count == 0) add_lanes(leg, 1, 0);
    leg->lanes[0] |= ways & GW_LEFT_WAYS;
    leg->lanes[leg->lane_count - 1] |= ways & 1 << GW_WAY_RIGHT;
}

// ---- Lanes that a video showed ----

// Each way takes a run of lanes, to the right of the way before; a turn seen out of that order was a lane
// change or a slip of the tracker. A lane where nothing was seen does as its neighbour does.
static void tidy_seen_lanes(gw_leg *leg, unsigned counted) {
    int last = leg->lane_count - 1;
    unsigned seen = counted;
    for (int lane = 0; lane <= last; lane++) seen |= leg->lanes[lane];
    int reached = 0;
    uint8_t tidy[GW_MAX_LEG_LANES] = {0};
    for (int way = 0; way < GW_WAY_COUNT; way++) {
        if (!gw_has(seen, way)) continue;
        int first = way == GW_WAY_RIGHT ? last : reached, end = first;
        if (way == GW_WAY_RIGHT) {
            while (first > reached && leg->lanes[first - 1] == 1 << way) first--;
        } else if (way == GW_WAY_THROUGH) {
            while (first < last && tidy[first] && !gw_has(leg->lanes[first], way)) first++;
            for (end = last; end > first && leg->lanes[end] == 1 << GW_WAY_RIGHT;) end--;
        } else if (way == GW_WAY_LEFT) {
            while (end < last && leg->lanes[end + 1] == 1 << way) end++;
        }
        for (int lane = first; lane <= end; lane++) tidy[lane] |= 1 << way;
        reached = end;
    }
    if (!tidy[0]) tidy[0] = seen ? seen & -seen : 1 << GW_WAY_THROUGH;
    for (int lane = 0; lane <= last; lane++) {
        if (!tidy[lane]) tidy[lane] = (uint8_t)(1U << (31 - __builtin_clz(tidy[lane - 1])));
        leg->lanes[lane] = tidy[lane];
    }
}

static void complete_lanes(gw_intersection *site, int bound, const gw_flows *flows) {
    gw_leg *leg = &site->legs[bound];
    unsigned counted = counted_ways(site, bound);
    if (leg->lane_count == 0 && counted) {
        lanes_from_volumes(site, bound, flows);
        gw_assume(site, bound, "lanes");
    } else if (leg->lane_count > 0 && leg->lanes_seen) {
        tidy_seen_lanes(leg, counted);
        gw_assume(site, bound, "lanes");
    } else if (gw_has(counted, GW_WAY_U_TURN) && gw_has(leg->lanes[0], GW_WAY_LEFT)) {
        leg->lanes[0] |= 1 << GW_WAY_U_TURN;
    }
    leg->lanes_seen = false;
}

// ---- The rest ----

static double queue_room_m(const gw_intersection *site, int bound, const gw_flows *flows) {
    double lane_vph = 0;
    for (int move = gw_move(bound, 0); move < gw_move(bound + 1, 0); move++)
        lane_vph = fmax(lane_vph, flows->cars_vph[move] / fmax(1, gw_move_lane_count(site, move)));
    double queue_m = 2 * lane_vph / 3600 * LONGEST_RED_S * QUEUED_CAR_M;
    return fmin(LONGEST_M, fmax(SHORTEST_M, 100 * ceil(queue_m / 100)));
}

static void assume_if_unknown(gw_intersection *site, int bound, const char *key, double *value,
                              double usual) {
    if (*value != 0) return;
    *value = usual;
    gw_assume(site, bound, key);
}

static void complete_leg(gw_intersection *site, int bound, const gw_flows *flows) {
    gw_leg *leg = &site->legs[bound];
    if (!gw_intersection_has_leg(site, bound)) {
        *leg = (gw_leg){0};
        return;
    }
    assume_if_unknown(site, bound, "speed_kmh", &leg->speed_kmh, USUAL_SPEED_KMH);
    assume_if_unknown(site, bound, "length_m", &leg->length_m, queue_room_m(site, bound, flows));
    if (leg->pedestrians == 0) return;
    assume_if_unknown(site, bound, "crossing_m", &leg->crossing_m,
                      GW_LANE_WIDTH_M * (leg->lane_count + gw_exit_lane_count(site, bound)));
}

static void send_u_turns_with_lefts(gw_intersection *site) {
    unsigned unserved = gw_moves_with_lanes(site) & ~gw_moves_with_green(site);
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        unsigned u_turn = unserved & gw_moves_of(bound, 1 << GW_WAY_U_TURN);
        for (gw_timing_stage *stage = site->stages; stage < site->stages + site->stage_count; stage++) {
            stage->protected_moves |= stage->protected_moves >> 1 & u_turn;
            stage->permitted_moves |= stage->permitted_moves >> 1 & u_turn;
        }
    }
}

bool gw_intersection_complete(gw_intersection *site, gw_error *err) {
    if (!gw_check_counts(site, err)) return false;
    assume_if_unknown(site, GW_NONE, "saturation_flow_vph", &site->saturation_flow_vph, USUAL_SATURATION_VPH);
    if (!site->heavy_counted)
        assume_if_unknown(site, GW_NONE, "heavy_percent", &site->heavy_percent, USUAL_HEAVY_PERCENT);
    gw_flows flows = gw_design_flows(site);
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) complete_lanes(site, bound, &flows);
    if (!gw_check_legs(site, err)) return false;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) complete_leg(site, bound, &flows);
    if (site->stage_count == 0) {
        gw_assume_timing(site);
        gw_assume(site, GW_NONE, "timing");
    }
    send_u_turns_with_lefts(site);
    return gw_check_timing(site, err);
}
