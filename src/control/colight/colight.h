// A trained Advanced-CoLight, as a valuer and as the `colight` controller.
#ifndef GW_CONTROL_COLIGHT_COLIGHT_H
#define GW_CONTROL_COLIGHT_COLIGHT_H

#include "control/registry.h"
#include "control/valuer.h"

// gw_valuer_load for this kind alone. Refuses a layout with a junction or phase that the model cannot
// describe.
gw_valuer *gw_colight_load(const char *folder, const gw_layout *layout, gw_error *err);

gw_controller_constructor gw_colight_controller_create;

#endif
