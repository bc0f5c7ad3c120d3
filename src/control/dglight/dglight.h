// The `dglight` controller: a language model's own tokens choose each phase and give the reason.
#ifndef GW_CONTROL_DGLIGHT_DGLIGHT_H
#define GW_CONTROL_DGLIGHT_DGLIGHT_H

#include "control/registry.h"

// Of a model's folder and of the prompt that it was trained on.
enum { GW_DGLIGHT_FORMAT = 1 };

// In the manifest's "model": the fingerprint of the weights that an adapter was trained on.
#define GW_DGLIGHT_FROZEN_KEY "frozen_weights"

gw_controller_constructor gw_dglight_controller_create;

#endif
