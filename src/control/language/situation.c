#include "control/language/situation.h"

#include <math.h>

static gw_phase_facts sum_lanes(const gw_signal *signal, const gw_signal_observation *seen, gw_set lanes) {
    gw_phase_facts facts = {0};
    double upstream = 0, exit_queue = 0;
    int last_approach = GW_NONE;
    GW_EACH(l, lanes) {
        const gw_lane_observation *lane = &seen->lanes[l];
        facts.queued += lane->queue;
        for (int bin = 0; bin < GW_ARRIVAL_BINS; bin++) {
            int latest_s = (bin + 1) * GW_ARRIVAL_BIN_S;
            int *band = latest_s <= GW_ARRIVING_S    ? &facts.arriving
                        : latest_s <= GW_FOLLOWING_S ? &facts.following
                                                     : &facts.farther;
            *band += lane->arrivals[bin];
        }
        exit_queue += lane->exit_mean_queue;
        // Lanes come approach by approach, and those of one road see the same traffic upstream.
        if (signal->lanes[l].approach != last_approach) upstream += lane->upstream;
        last_approach = signal->lanes[l].approach;
    }
    facts.upstream = (int)lround(upstream);
    facts.exit = (int)lround(exit_queue);
    return facts;
}

bool gw_situation_read(gw_situation *situation, const gw_observation *observation, int signal,
                       gw_arena *arena, gw_error *err) {
    const gw_signal_observation *seen = &observation->signals[signal];
    const gw_signal *shape = &observation->layout->signals[signal];
    gw_phase_facts *phases = gw_arena_alloc(arena, shape->phase_count, sizeof *phases, err);
    if (!phases) return false;
    for (int p = 0; p < shape->phase_count; p++) phases[p] = sum_lanes(shape, seen, shape->phases[p].lanes);
    *situation = (gw_situation){.signal = shape, .green_phase = seen->phase, .phases = phases};
    return true;
}
