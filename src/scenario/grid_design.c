#include "scenario/grid_design.h"

#include <string.h>

#include "base/memory.h"

enum { L = 1 << GW_TURN_LEFT, T = 1 << GW_TURN_STRAIGHT, R = 1 << GW_TURN_RIGHT, ALL = L | T | R };
enum { LANE_USE_COUNT = 3 };

// The turns of each lane from the left, by the number of lanes. The first of three is the benchmarks'.
static const int LANE_USES[GW_GRID_MAX_LANES][LANE_USE_COUNT][GW_GRID_MAX_LANES] = {
    {{ALL}, {ALL}, {ALL}},
    {{L, T | R}, {L | T, T | R}, {L | T, R}},
    {{L, T, R}, {L, T, T | R}, {L | T, T, T | R}},
};

// The benchmarks' eight, in their order. Legs are east, north, west, south.
static const gw_grid_green BENCHMARK_GREENS[GW_GRID_MAX_GREENS] = {
    {{T, 0, T, 0}},     {{0, T, 0, T}},     {{L, 0, L, 0}},     {{0, L, 0, L}},
    {{0, 0, T | L, 0}}, {{T | L, 0, 0, 0}}, {{0, 0, 0, T | L}}, {{0, T | L, 0, 0}},
};
static const double BENCHMARK_CLEARANCE_S = 5;

// The greens of one street, each as the turns of its two legs.
typedef struct treatment {
    double weight;
    bool needs_left_lanes;  // else a vehicle that is stopped would block those that are not
    int green_count;
    int greens[4][2];
} treatment;

static const treatment TREATMENTS[] = {
    {3, false, 1, {{ALL, ALL}}},                                 // lefts give way
    {2, false, 2, {{ALL, ALL}, {L, L}}},                         // and have a green of their own
    {1, false, 2, {{ALL, 0}, {ALL, ALL}}},                       // one leg leads
    {0.7, false, 2, {{ALL, 0}, {0, ALL}}},                       // a leg at a time
    {2, true, 2, {{T | R, T | R}, {L, L}}},                      // protected lefts
    {2, true, 3, {{ALL, 0}, {T | R, T | R}, {0, ALL}}},          // one left leads and the other lags
    {3, true, 4, {{L, L}, {ALL, 0}, {0, ALL}, {T | R, T | R}}},  // a dual ring
};

typedef enum right_rule { RIGHTS_STOPPED, RIGHTS_OVERLAP, RIGHTS_FREE, RIGHT_RULES } right_rule;

typedef struct designer {
    const gw_grid_map *map;
    gw_spot at;
    gw_random *random;
    int turns[GW_GRID_LEGS];  // those that exist
    right_rule rights;
    gw_grid_design design;
} designer;

int gw_grid_turn(const gw_grid_map *map, gw_spot at, int from_leg, int to_leg) {
    if (from_leg == to_leg || !gw_map_has_leg(map, at, from_leg) || !gw_map_has_leg(map, at, to_leg))
        return GW_NONE;
    int eighths = (gw_map_bearing(map, at, to_leg) - gw_map_bearing(map, at, from_leg) + 8) % 8;
    if (eighths == 4) return GW_TURN_STRAIGHT;
    return eighths < 4 ? GW_TURN_RIGHT : GW_TURN_LEFT;
}

static int turns_from(const gw_grid_map *map, gw_spot at, int leg) {
    int turns = 0;
    for (int to = 0; to < GW_GRID_LEGS; to++) {
        int turn = gw_grid_turn(map, at, leg, to);
        if (turn != GW_NONE) turns |= 1 << turn;
    }
    return turns;
}

// A lane whose turns do not exist here goes straight on or, where the street ends, left.
static void assign_lanes(designer *d, int leg, int use) {
    int count = gw_map_street(d->map, d->at, leg)->lane_count, existing = d->turns[leg];
    for (int lane = 0; lane < count; lane++) {
        int turns = LANE_USES[count - 1][use][lane] & existing;
        if (!turns) turns = existing & T ? T : L;
        for (int turn = 0; turn < GW_GRID_TURNS; turn++)
            d->design.lanes[leg][turn] |= (turns >> turn & 1) << lane;
    }
}

static bool has_left_lane(const designer *d, int leg) {
    return !(d->design.lanes[leg][GW_TURN_LEFT] & d->design.lanes[leg][GW_TURN_STRAIGHT]);
}

// Leaves out a green that is empty at this junction, or the same as an earlier one.
static void add_green(designer *d, gw_grid_green wanted) {
    gw_grid_design *design = &d->design;
    gw_grid_green green = wanted;
    int any = 0;
    for (int leg = 0; leg < GW_GRID_LEGS; leg++) {
        int beside = (leg + 1) % GW_HEADINGS;  // its left turn shields this leg's right
        bool shielded = wanted.turns[beside] & d->turns[beside] & L &&
                        !(wanted.turns[gw_opposite(beside)] & T) && !(wanted.turns[gw_opposite(leg)] & L);
        if (d->rights == RIGHTS_OVERLAP && shielded) green.turns[leg] |= R;
        any |= green.turns[leg] &= d->turns[leg] & ~design->always;
    }
    for (int i = 0; i < design->green_count; i++) {
        if (memcmp(&design->greens[i], &green, sizeof green) == 0) return;
    }
    if (any) design->greens[design->green_count++] = green;
}

static const treatment *draw_treatment(designer *d, int leg) {
    int other = gw_opposite(leg);
    if (!(d->turns[leg] & T)) return &TREATMENTS[0];
    int most_greens = d->turns[GW_DIAGONAL] ? 2 : 4;
    double weights[GW_COUNT(TREATMENTS)];
    for (size_t i = 0; i < GW_COUNT(TREATMENTS); i++) {
        bool fits = !TREATMENTS[i].needs_left_lanes || (has_left_lane(d, leg) && has_left_lane(d, other));
        weights[i] = fits && TREATMENTS[i].green_count <= most_greens ? TREATMENTS[i].weight : 0;
    }
    return &TREATMENTS[gw_random_weighted(d->random, weights, GW_COUNT(TREATMENTS))];
}

static void design_street(designer *d, int heading) {
    int leg = gw_random_below(d->random, 2) ? heading : gw_opposite(heading), other = gw_opposite(leg);
    int use = gw_random_below(d->random, LANE_USE_COUNT);
    assign_lanes(d, leg, use);
    assign_lanes(d, other, use);
    const treatment *drawn = draw_treatment(d, leg);
    for (int i = 0; i < drawn->green_count; i++) {
        gw_grid_green green = {{0}};
        green.turns[leg] = drawn->greens[i][0];
        green.turns[other] = drawn->greens[i][1];
        add_green(d, green);
    }
}

// Without a stated clearance the protocol's formulas apply, which are too slow to serve many greens in time.
static double draw_clearance_s(const designer *d) {
    static const double CLEARANCES_S[] = {3, 5, 0};
    return CLEARANCES_S[gw_random_below(d->random, d->design.green_count > 5 ? 2 : 3)];
}

gw_grid_design gw_grid_design_draw(const gw_grid_map *map, gw_spot at, gw_random *random) {
    designer d = {.map = map, .at = at, .random = random};
    for (int leg = 0; leg < GW_GRID_LEGS; leg++) d.turns[leg] = turns_from(map, at, leg);
    if (!gw_map_is_irregular(map, at)) {
        d.design = (gw_grid_design){.clearance_s = BENCHMARK_CLEARANCE_S, .always = R};
        for (int leg = 0; leg < GW_HEADINGS; leg++) assign_lanes(&d, leg, 0);
        for (int i = 0; i < GW_GRID_MAX_GREENS; i++) add_green(&d, BENCHMARK_GREENS[i]);
        return d.design;
    }
    // With five legs, some right turns cross other traffic.
    d.rights = d.turns[GW_DIAGONAL] ? RIGHTS_STOPPED : (right_rule)gw_random_below(random, RIGHT_RULES);
    d.design.always = d.rights == RIGHTS_FREE ? R : 0;
    design_street(&d, GW_EAST);
    design_street(&d, GW_NORTH);
    assign_lanes(&d, GW_DIAGONAL, 0);
    add_green(&d, (gw_grid_green){.turns[GW_DIAGONAL] = ALL});
    d.design.clearance_s = draw_clearance_s(&d);
    return d.design;
}
