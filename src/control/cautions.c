#include "control/cautions.h"

static const double SHORT_BLOCK_M = 30;

gw_set gw_short_left_lanes(const gw_signal *signal) {
    gw_set lanes = 0;
    for (int m = 0; m < signal->movement_count; m++) {
        if (signal->movements[m].turn != GW_TURN_LEFT) continue;
        GW_EACH(l, signal->movements[m].lanes) {
            if (gw_signal_within(signal, l, SHORT_BLOCK_M) != GW_NONE) lanes |= gw_set_of(l);
        }
    }
    return lanes;
}

static gw_set phases_protecting(const gw_signal *signal, int lane) {
    gw_set phases = 0;
    for (int p = 0; p < signal->phase_count; p++) {
        if (gw_set_has(signal->phases[p].lanes, lane) &&
            gw_lane_service(signal, p, lane) == GW_SERVICE_PROTECTED)
            phases |= gw_set_of(p);
    }
    return phases;
}

// One that is protected already is left to the values, or a vehicle that cannot leave would hold the signal.
static int lane_to_protect(const gw_signal *signal, const gw_signal_observation *seen) {
    gw_set lanes = gw_short_left_lanes(signal);
    GW_EACH(l, lanes) {
        gw_set phases = phases_protecting(signal, l);
        if (seen->lanes[l].queue + seen->lanes[l].moving > 0 && phases && !gw_set_has(phases, seen->phase))
            return l;
    }
    return GW_NONE;
}

static bool keep_to(gw_decision *decision, gw_set phases) {
    if (gw_set_has(phases, decision->phase)) return false;
    decision->phase = gw_best_phase(decision->scores, phases);
    return true;
}

bool gw_decide_cautiously(gw_decision *decision, const gw_cautions *cautions,
                          const gw_observation *observation, int signal, bool explain) {
    const gw_signal *own = &observation->layout->signals[signal];
    const gw_signal_observation *seen = &observation->signals[signal];
    gw_decide_by_scores(decision, own->phase_count);
    if (decision->phase == GW_NONE) return false;
    if (cautions->patience_s > 0 && seen->neglected_s >= cautions->patience_s) {
        const gw_signal_movement *movement = &own->movements[seen->neglected_movement];
        if (!keep_to(decision, movement->phases)) return false;
        if (explain) {
            gw_text_addf(&decision->reason, "%s turns green because a vehicle has waited %.0f s for %s.",
                         own->phases[decision->phase].name, seen->neglected_s, movement->name);
        }
        return true;
    }
    int lane = cautions->protect_short_lefts ? lane_to_protect(own, seen) : GW_NONE;
    if (lane == GW_NONE || !keep_to(decision, phases_protecting(own, lane))) return false;
    if (explain) {
        gw_text_addf(&decision->reason, "%s turns green to clear %s, which is only %.0f m long.",
                     own->phases[decision->phase].name, own->lanes[lane].name, own->lanes[lane].reach_m);
    }
    return true;
}
