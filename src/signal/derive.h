// The stages that derive one signal of a layout. They allocate from the layout's arena.
#ifndef GW_SIGNAL_DERIVE_H
#define GW_SIGNAL_DERIVE_H

#include "signal/layout.h"

// Finds the phases of signal->network_junction, with their greens and clearances. There may be fewer than
// two.
bool gw_find_phases(gw_signal *signal, gw_layout *layout, gw_error *err);

// Finds and names the approaches, lanes and movements.
bool gw_find_approaches(gw_signal *signal, gw_layout *layout, gw_error *err);

// Joins the results of those two, and names the phases.
bool gw_describe_phases(gw_signal *signal, gw_layout *layout, gw_error *err);

// A copy of `name`, with `separator` and `number` after it if that is 2 or more.
const char *gw_numbered_name(gw_layout *layout, const char *name, const char *separator, int number,
                             gw_error *err);

#endif
