// From stages to what each movement and crossing is shown, second by second.
#include <math.h>

#include "scenario/junction/parts.h"
#include "scenario/network_builder.h"

// The HCM's occupancy of a crossing is its pedestrians per hour of green over 2000.
static const double BLOCKING_S_EACH = 1.8, MOST_BUSY = 0.9;

// ---- Crossings ----

// Turns into the leg may give way to a walk, except left turns on an arrow. Of the traffic that enters by it,
// only a permitted right turn may.
static bool suits_walk(const gw_timing_stage *stage, unsigned with_lanes, int bound, bool despite_arrows) {
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if (!gw_has(gw_stage_moves(stage) & with_lanes, move)) continue;
        bool permitted = gw_has(stage->permitted_moves, move), right = gw_way_of(move) == GW_WAY_RIGHT;
        if (gw_bound_of(move) == bound && !(right && permitted)) return false;
        if (gw_move_exit(move) != bound || right) continue;
        if (gw_way_of(move) == GW_WAY_THROUGH || !(permitted || despite_arrows)) return false;
    }
    return true;
}

// A stage for pedestrians alone comes first, then one with through traffic, then the longest.
static double walk_merit(const gw_timing_stage *stage, unsigned with_lanes) {
    static const double LONGER_THAN_ANY_S = 1e4;
    unsigned moves = gw_stage_moves(stage) & with_lanes;
    return stage->green_s + LONGER_THAN_ANY_S * (!moves ? 2 : (moves & GW_THROUGH_MOVES) != 0);
}

int gw_walk_stage(const gw_intersection *site, int bound) {
    if (site->legs[bound].pedestrians == 0) return GW_NONE;
    unsigned with_lanes = gw_moves_with_lanes(site);
    int best = GW_NONE;
    for (int despite_arrows = 0; despite_arrows < 2 && best == GW_NONE; despite_arrows++) {
        for (int i = 0; i < site->stage_count; i++) {
            if (!suits_walk(&site->stages[i], with_lanes, bound, despite_arrows)) continue;
            if (best == GW_NONE ||
                walk_merit(&site->stages[i], with_lanes) > walk_merit(&site->stages[best], with_lanes))
                best = i;
        }
    }
    return best;
}

double gw_walk_busy_share(const gw_intersection *site, int bound) {
    double per_cycle = site->legs[bound].pedestrians * gw_cycle_s(site) / site->period_s;
    return fmin(MOST_BUSY, per_cycle * BLOCKING_S_EACH / site->stages[gw_walk_stage(site, bound)].green_s);
}

// How long before the end of its stage's green a walk must end, to be clear when the next stage begins.
static double walk_clearing_s(const gw_intersection *site, int bound) {
    const gw_timing_stage *stage = &site->stages[gw_walk_stage(site, bound)];
    double clearing_s = site->legs[bound].crossing_m / GW_WALKING_MPS - stage->yellow_s - stage->all_red_s;
    return fmax(0, GW_JUNCTION_STEP_S * ceil(clearing_s / GW_JUNCTION_STEP_S));
}

bool gw_walk_fits(const gw_intersection *site, int bound) {
    return site->stages[gw_walk_stage(site, bound)].green_s >= GW_WALK_S + walk_clearing_s(site, bound);
}

// ---- Movements ----

static unsigned conflicting(int move, unsigned among) {
    unsigned foes = 0;
    for (int foe = 0; foe < GW_MOVE_COUNT; foe++)
        foes |= (unsigned)(gw_has(among, foe) && gw_moves_conflict(move, foe)) << foe;
    return foes;
}

gw_timing_stage gw_shown_stage(const gw_intersection *site, int stage) {
    gw_timing_stage shown = site->stages[stage];
    unsigned moves = gw_stage_moves(&shown) & gw_moves_with_lanes(site), permitted = 0;
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if (!gw_has(moves, move) || gw_way_of(move) == GW_WAY_THROUGH) continue;
        bool yields = gw_has(shown.permitted_moves, move) ||
                      gw_walk_stage(site, gw_move_exit(move)) == stage ||
                      (gw_way_of(move) == GW_WAY_U_TURN && conflicting(move, moves & shown.protected_moves));
        permitted |= (unsigned)yields << move;
    }
    shown.permitted_moves = (uint16_t)permitted;
    shown.protected_moves = (uint16_t)(moves & ~permitted);
    return shown;
}

// A right turn does not give way to a left turn that is itself only permitted.
static unsigned foes_in(const gw_timing_stage *shown, int move) {
    if (!gw_has(shown->permitted_moves, move)) return 0;
    return conflicting(move, gw_turns_left(move) ? gw_stage_moves(shown) : shown->protected_moves);
}

unsigned gw_move_foes(const gw_intersection *site, int move) {
    unsigned foes = 0;
    for (int i = 0; i < site->stage_count; i++) {
        gw_timing_stage shown = gw_shown_stage(site, i);
        foes |= foes_in(&shown, move);
    }
    return foes;
}

// Those that lose green or protection, and with a permitted left turn the traffic that it faces: a driver
// who waits to turn takes a yellow to mean that oncoming traffic stops too.
unsigned gw_ending_moves(const gw_intersection *site, int stage) {
    gw_timing_stage now = gw_shown_stage(site, stage),
                    next = gw_shown_stage(site, (stage + 1) % site->stage_count);
    unsigned ending =
        (gw_stage_moves(&now) & ~gw_stage_moves(&next)) | (now.protected_moves & next.permitted_moves);
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if (gw_has(ending, move) && gw_turns_left(move)) ending |= foes_in(&now, move);
    }
    return ending;
}

// ---- Light phases ----

typedef struct planner {
    gw_network *network;
    const gw_intersection *site;
    const int *moves, *walks;
    gw_error *err;
} planner;

// `ending` moves are shown `ending_light`. `walking` has a bit for each leg.
static bool add_entry(const planner *p, const gw_timing_stage *shown, double duration_s, unsigned walking,
                      unsigned ending, gw_light ending_light) {
    if (duration_s <= 0) return true;
    uint8_t *lights = gw_network_add_phase(p->network, 0, duration_s, p->err);
    if (!lights) return false;
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if (!gw_has(gw_stage_moves(shown), move)) continue;
        gw_light go = gw_has(shown->permitted_moves, move) ? GW_LIGHT_PERMISSIVE : GW_LIGHT_GREEN;
        lights[p->moves[move]] = (uint8_t)(gw_has(ending, move) ? ending_light : go);
    }
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (gw_has(walking, bound)) lights[p->walks[bound]] = GW_LIGHT_GREEN;
    }
    return true;
}

// The stage's walks end in time for the longest to be clear when the next stage begins. If the stage is too
// short for that, as where pedestrians must push a button to lengthen it, they end with its green.
static bool add_stage(const planner *p, int stage) {
    gw_timing_stage shown = gw_shown_stage(p->site, stage);
    unsigned walking = 0, ending = gw_ending_moves(p->site, stage);
    double clearing_s = 0;
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (gw_walk_stage(p->site, bound) != stage) continue;
        walking |= 1U << bound;
        clearing_s = fmax(clearing_s, walk_clearing_s(p->site, bound));
    }
    if (shown.green_s - clearing_s < GW_WALK_S) clearing_s = 0;
    return add_entry(p, &shown, shown.green_s - clearing_s, walking, 0, GW_LIGHT_RED) &&
           add_entry(p, &shown, clearing_s, 0, 0, GW_LIGHT_RED) &&
           add_entry(p, &shown, shown.yellow_s, 0, ending, GW_LIGHT_YELLOW) &&
           add_entry(p, &shown, shown.all_red_s, 0, ending, GW_LIGHT_RED);
}

bool gw_add_site_plan(gw_network *network, const gw_intersection *site, const int *moves, const int *walks,
                      gw_error *err) {
    planner p = {network, site, moves, walks, err};
    for (int stage = 0; stage < site->stage_count; stage++) {
        if (!add_stage(&p, stage)) return false;
    }
    return true;
}
