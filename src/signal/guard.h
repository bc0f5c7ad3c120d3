// The service guard: every movement turns green within the protocol's limit of the first stop at its red.
#ifndef GW_SIGNAL_GUARD_H
#define GW_SIGNAL_GUARD_H

#include "signal/sequencer.h"

// The movements at whose red a vehicle has stopped. On a shared lane a stop calls all that are red.
// A walk is called whenever it is red.
typedef struct gw_calls {
    gw_set waiting;
    int since_step[GW_SET_CAPACITY];  // for each of those
} gw_calls;

// The shortest service limit, in steps, that holds for every pattern of calls.
int gw_guard_least_limit(const gw_signal *signal, const gw_timing *timing);

// Refuses timings under which some pattern of calls could not be served in time.
bool gw_guard_check(const gw_signal *signal, const gw_layout *layout, const gw_timing *timing, gw_error *err);

// The movement that must be served now, the one that has waited longest, or GW_NONE if the choice that
// leads to `proposed` serves it or still leaves time for every call.
int gw_guard_overdue(const gw_signal *signal, const gw_timing *timing, const gw_calls *calls,
                     const gw_sequencer *proposed);

#endif
