// The controllers that need no training.
#ifndef GW_CONTROL_RULES_H
#define GW_CONTROL_RULES_H

#include "control/registry.h"

gw_controller_constructor gw_plan_create, gw_random_controller_create, gw_fixed_create;
gw_controller_constructor gw_max_pressure_create, gw_advanced_max_pressure_create;

extern const gw_setting gw_fixed_settings[];  // the "fixed" section of a config

// For a rule whose struct, of size_bytes, owns nothing: that struct, zeroed but for `decide` and `destroy`.
void *gw_rule_create(size_t size_bytes, gw_controller_decider *decide, gw_error *err);

#endif
