// Two rules that narrow a critic's choice, where harm comes too rarely or too late for its values to show.
#ifndef GW_CONTROL_CAUTIONS_H
#define GW_CONTROL_CAUTIONS_H

#include "episode/controller.h"

// A zeroed struct leaves the values alone.
typedef struct gw_cautions {
    double patience_s;  // a movement neglected for this long is served; 0 for no limit
    // Left turners in a short block between two signals get a protected green. Waiting for a gap, they can
    // overflow into both junctions and bar each other's way for good.
    bool protect_short_lefts;
} gw_cautions;

// The lanes that protect_short_lefts watches.
gw_set gw_short_left_lanes(const gw_signal *signal);

// Chooses the phase of highest value, in decision->scores, among those that the cautions leave. If they
// changed the choice, it returns true and, with `explain`, writes the reason.
bool gw_decide_cautiously(gw_decision *decision, const gw_cautions *cautions,
                          const gw_observation *observation, int signal, bool explain);

#endif
