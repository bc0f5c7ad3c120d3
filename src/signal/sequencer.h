// What one signal displays, step by step, as it is told to keep or change its phase.
#ifndef GW_SIGNAL_SEQUENCER_H
#define GW_SIGNAL_SEQUENCER_H

#include "signal/layout.h"

// Sets of movements. Any that is in neither `green` nor `yellow` is red.
typedef struct gw_display {
    gw_set green, yellow;
    gw_set permissive;  // those of `green` that must give way
} gw_display;

// The protocol's times at one signal, in steps.
typedef struct gw_timing {
    int decision, min_green;
    int service_limit;      // 0 for none
    int longest_clearance;  // of any phase
    bool on_clock;
} gw_timing;

gw_timing gw_signal_timing(const gw_signal *signal, const gw_layout *layout);

// Steps from the start of a change with this clearance to the next decision.
int gw_change_steps(const gw_timing *timing, int clearance_steps);

typedef struct gw_sequencer {
    int phase;          // green now, or after the change
    gw_display change;  // what the change under way began by showing
    int red_step;       // when its yellow ends
    int green_step;     // when the phase's green begins
    int ask_step;       // when the next decision is due
} gw_sequencer;

gw_sequencer gw_sequencer_start(const gw_timing *timing);

// The state after choosing `phase` at now->ask_step.
gw_sequencer gw_sequencer_choose(const gw_sequencer *now, int phase, const gw_signal *signal,
                                 const gw_layout *layout, const gw_timing *timing);

gw_display gw_sequencer_display(const gw_sequencer *sequencer, const gw_signal *signal, int step);

#endif
