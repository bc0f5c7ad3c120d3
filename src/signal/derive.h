// The stages that derive one signal of a layout. They allocate from the layout's arena.
#ifndef GW_SIGNAL_DERIVE_H
#define GW_SIGNAL_DERIVE_H

#include "signal/layout.h"

// Finds the phases of signal->network_junction, with their greens and clearances. There may be fewer than
// two.
bool gw_find_phases(gw_signal *signal, gw_layout *layout, gw_error *err);

// Its work for a `stated` network, once the signal has room for its phases.
bool gw_read_stated_plan(gw_signal *signal, gw_layout *layout, gw_error *err);

// Finds and names the approaches, lanes and movements.
bool gw_find_approaches(gw_signal *signal, gw_layout *layout, gw_error *err);

// Joins the results of those two, and names the phases.
bool gw_describe_phases(gw_signal *signal, gw_layout *layout, gw_error *err);

// ---- What the stages share ----

// A green that the plan shows twice is one phase: this returns the first.
gw_phase *gw_add_phase(gw_signal *signal, gw_phase phase, gw_error *err);

typedef struct gw_clearance {
    double yellow_s, all_red_s;
} gw_clearance;

// By the protocol's formulas, within its bounds, for the one of `movements` that needs longest.
gw_clearance gw_usual_clearance(const gw_signal *signal, gw_set movements, const gw_layout *layout);

// For a protocol that clears every phase alike: with its yellow, or else with red for red_s.
void gw_time_clearances_alike(gw_signal *signal, double red_s, const gw_layout *layout);

// Rounds up.
double gw_in_whole_steps_s(double duration_s, const gw_layout *layout);

// A copy of `name`, with `separator` and `number` after it if that is 2 or more.
const char *gw_numbered_name(gw_layout *layout, const char *name, const char *separator, int number,
                             gw_error *err);

#endif
