// The arithmetic of the service limit: how long a call can wait, at worst, once the guard takes over.
#ifndef GW_SIGNAL_WAITS_H
#define GW_SIGNAL_WAITS_H

#include "signal/sequencer.h"

// The movements that wait for a green: a vehicle has stopped at its red, a button has been pressed, or it is
// on recall.
typedef struct gw_calls {
    gw_set waiting;
    int since_step[GW_SET_CAPACITY];  // for each of those
} gw_calls;

// GW_NONE if `among` is empty.
int gw_oldest_call(const gw_calls *calls, gw_set among);

// The longest that any pattern of calls can make a movement wait. `steps` is the sum of the three after it.
typedef struct gw_worst_wait {
    int movement, steps;
    int decision_steps;  // until the guard can first act
    int green_steps;     // the minimum greens and walks of the phases that go first
    int clearance_steps;
    int phases_first;
} gw_worst_wait;

gw_worst_wait gw_find_worst_wait(const gw_signal *signal, const gw_layout *layout, const gw_timing *timing);

// A call that the choice leading to `proposed` puts at risk, or GW_NONE. In a free order it is the oldest
// call, whose phases are always safe to choose.
int gw_overdue_call(const gw_signal *signal, const gw_layout *layout, const gw_timing *timing,
                    const gw_calls *calls, const gw_sequencer *proposed);

// A quick test that is true only if no choice at `ask_step` can leave a call overdue.
bool gw_calls_can_wait(const gw_signal *signal, const gw_timing *timing, const gw_calls *calls, int ask_step);

#endif
