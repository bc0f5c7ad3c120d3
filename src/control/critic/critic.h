// greenwise's own Q-network, as a valuer and as the `critic` controller.
#ifndef GW_CONTROL_CRITIC_CRITIC_H
#define GW_CONTROL_CRITIC_CRITIC_H

#include "control/registry.h"
#include "control/valuer.h"

// gw_valuer_load for this kind alone. Every layout fits. A signal's highest value is minus the discounted
// delay to come there, in vehicle-seconds, and each other is lower by the delay that its phase would add.
gw_valuer *gw_critic_load(const char *folder, const gw_layout *layout, gw_error *err);

gw_controller_constructor gw_critic_controller_create;

#endif
