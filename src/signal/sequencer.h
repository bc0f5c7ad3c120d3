// What one signal displays, step by step, as it is told to keep or change its phase.
#ifndef GW_SIGNAL_SEQUENCER_H
#define GW_SIGNAL_SEQUENCER_H

#include "signal/layout.h"

// The protocol's times at one signal, in steps.
typedef struct gw_timing {
    int decision, min_green;
    int min_walk;           // the minimum green of a phase that starts a walk; min_green if none does
    int service_limit;      // 0 for none
    int longest_clearance;  // of any phase or walk
    bool on_clock;
} gw_timing;

gw_timing gw_signal_timing(const gw_signal *signal, const gw_layout *layout);

// The longest clearance of the walks among `ended`, or 0.
int gw_walk_clearance_steps(const gw_signal *signal, gw_set ended, const gw_layout *layout);

// The most steps from the start of a change with this clearance to the next decision.
int gw_change_steps(const gw_timing *timing, int clearance_steps);

typedef struct gw_sequencer {
    int phase;          // green now, or after the change
    gw_display change;  // what the change under way shows with its yellow
    gw_display lead;    // and before that, while walks clear
    int yellow_step;    // when its yellow begins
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
