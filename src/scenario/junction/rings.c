#include "scenario/junction/rings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "scenario/junction/parts.h"

static const double SHORTEST_STAGE_S = 1;

// Where one ring stands within a barrier.
typedef struct ring {
    const gw_ring_phase *phase, *last;
    double start_s;  // of its phase
} ring;

static int compare_phases(const void *left, const void *right) {
    const gw_ring_phase *a = left, *b = right;
    if (a->barrier != b->barrier) return a->barrier - b->barrier;
    return a->ring != b->ring ? a->ring - b->ring : a->position - b->position;
}

static double split_s(const gw_ring_phase *phase) {
    return phase->green_s + phase->yellow_s + phase->all_red_s;
}

static double in_tenths(double time_s) {
    return round(10 * time_s) / 10;
}

// The stage that the rings now show, begun at start_s. Rings whose changes overlap make them together,
// halfway between; a ring's last phase lasts until the barrier.
static gw_timing_stage next_stage(ring *rings, int count, double start_s, double barrier_s, bool *moved) {
    double first_change_ends_s = INFINITY;
    for (const ring *r = rings; r < rings + count; r++) {
        if (r->phase < r->last)
            first_change_ends_s = fmin(first_change_ends_s, r->start_s + split_s(r->phase));
    }
    gw_timing_stage stage = {0};
    double earliest_s = INFINITY, latest_s = 0;
    for (ring *r = rings; r < rings + count; r++) {
        stage.protected_moves |= r->phase->protected_moves;
        stage.permitted_moves |= r->phase->permitted_moves;
        bool changes =
            r->phase < r->last && r->start_s + r->phase->green_s < first_change_ends_s + SHORTEST_STAGE_S;
        if (!changes && isfinite(first_change_ends_s)) continue;
        stage.yellow_s = fmax(stage.yellow_s, r->phase->yellow_s);
        stage.all_red_s = fmax(stage.all_red_s, r->phase->all_red_s);
        r->start_s = changes ? r->start_s + split_s(r->phase++) : barrier_s;
        earliest_s = fmin(earliest_s, r->start_s);
        latest_s = fmax(latest_s, r->start_s);
    }
    *moved |= latest_s - earliest_s > GW_JUNCTION_STEP_S;
    stage.permitted_moves &= (uint16_t)~stage.protected_moves;
    stage.green_s = fmax(SHORTEST_STAGE_S,
                         in_tenths((earliest_s + latest_s) / 2 - stage.yellow_s - stage.all_red_s - start_s));
    return stage;
}

static bool add_barrier(gw_intersection *site, const gw_ring_phase *phases, int count, gw_error *err) {
    ring rings[GW_MAX_RING_PHASES];
    int ring_count = 0;
    double barrier_s = 0, ring_s = 0;
    for (const gw_ring_phase *phase = phases; phase < phases + count; phase++) {
        if (phase == phases || phase->ring != phase[-1].ring) {
            rings[ring_count++] = (ring){.phase = phase};
            ring_s = 0;
        }
        rings[ring_count - 1].last = phase;
        ring_s += split_s(phase);
        barrier_s = fmax(barrier_s, ring_s);
    }
    bool moved = false;
    double start_s = 0;
    for (bool last = false; !last;) {
        if (site->stage_count == GW_MAX_TIMING_STAGES)
            return gw_fail(err, GW_UNSUPPORTED, "the timing makes more than %d stages", GW_MAX_TIMING_STAGES);
        last = true;
        for (int i = 0; i < ring_count; i++) last &= rings[i].phase == rings[i].last;
        gw_timing_stage stage = next_stage(rings, ring_count, start_s, barrier_s, &moved);
        site->stages[site->stage_count++] = stage;
        start_s += stage.green_s + stage.yellow_s + stage.all_red_s;
    }
    if (moved)
        gw_intersection_note(site, "Phases of the two rings that end a few seconds apart end together.");
    return true;
}

// A ring file may protect a right turn with its through phase although an oncoming arrow runs too.
static void let_right_turns_yield(gw_timing_stage *stage) {
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        int right = gw_move(bound, GW_WAY_RIGHT);
        for (int foe = 0; foe < GW_MOVE_COUNT; foe++) {
            if (gw_way_of(foe) == GW_WAY_U_TURN || !gw_moves_conflict(right, foe)) continue;
            if (!gw_has(stage->protected_moves, right) || !gw_has(stage->protected_moves, foe)) continue;
            stage->protected_moves &= (uint16_t)~(1U << right);
            stage->permitted_moves |= (uint16_t)(1U << right);
        }
    }
}

// Otherwise the oncoming traffic would have to stop with it, which the rings do not do.
static void avoid_yellow_traps(gw_intersection *site) {
    for (int i = 0; site->stage_count > 1 && i < site->stage_count; i++) {
        gw_timing_stage *now = &site->stages[i], *next = &site->stages[(i + 1) % site->stage_count];
        for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
            unsigned ending = now->permitted_moves & ~gw_stage_moves(next) & gw_moves_of(bound, GW_LEFT_WAYS);
            int oncoming = gw_move(gw_opposite(bound), GW_WAY_THROUGH);
            if (!ending || !gw_has(gw_stage_moves(now) & gw_stage_moves(next), oncoming)) continue;
            next->permitted_moves |= (uint16_t)ending;
            gw_intersection_note(site, "%sL stays permitted until %s ends, as with a flashing yellow arrow.",
                                 gw_bound_name(bound), gw_move_name(oncoming));
        }
    }
}

bool gw_intersection_set_rings(gw_intersection *site, const gw_ring_phase *phases, int phase_count,
                               gw_error *err) {
    if (phase_count < 1 || phase_count > GW_MAX_RING_PHASES)
        return gw_fail(err, GW_UNSUPPORTED, "the timing must have 1 to %d phases", GW_MAX_RING_PHASES);
    gw_ring_phase sorted[GW_MAX_RING_PHASES];
    memcpy(sorted, phases, (size_t)phase_count * sizeof *phases);
    qsort(sorted, (size_t)phase_count, sizeof *sorted, compare_phases);
    site->stage_count = 0;
    for (int first = 0, end = 0; first < phase_count; first = end) {
        while (end < phase_count && sorted[end].barrier == sorted[first].barrier) end++;
        if (!add_barrier(site, &sorted[first], end - first, err)) return false;
    }
    for (int i = 0; i < site->stage_count; i++) let_right_turns_yield(&site->stages[i]);
    avoid_yellow_traps(site);
    return true;
}
