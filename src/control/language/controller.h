// The controller of every method that trains a language model: its own tokens choose each phase and give the
// reason.
#ifndef GW_CONTROL_LANGUAGE_CONTROLLER_H
#define GW_CONTROL_LANGUAGE_CONTROLLER_H

#include "control/language/voting.h"
#include "control/registry.h"

// Of a model's folder and of the prompt that it was trained on.
enum { GW_LANGUAGE_FORMAT = 1 };

// In the manifest's "model": the fingerprint of the weights that an adapter was trained on.
#define GW_FROZEN_WEIGHTS_KEY "frozen_weights"

gw_controller_constructor gw_dglight_controller_create;

// It also samples answers, as the "voting" section says, to give each decision a confidence.
gw_controller_constructor gw_oracletsc_controller_create;

// Refuses an adapter whose base has changed since `manifest` was written: it would run, and decide badly.
bool gw_check_frozen_weights(const gw_lm *model, const json_t *manifest, const char *folder, gw_error *err);

#endif
