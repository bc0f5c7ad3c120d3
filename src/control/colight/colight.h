// A trained Advanced-CoLight: the `colight` controller, and the critic that scores a language model's phases.
#ifndef GW_CONTROL_COLIGHT_COLIGHT_H
#define GW_CONTROL_COLIGHT_COLIGHT_H

#include <stdint.h>

#include "control/registry.h"
#include "episode/observation.h"

// A critic for one layout. One thread at a time uses it.
typedef struct gw_colight gw_colight;

// `folder` was made by `train colight` under the layout's protocol, on any city. Refuses a layout with a
// junction or phase that the model cannot describe. The layout must outlive the critic.
gw_colight *gw_colight_load(const char *folder, const gw_layout *layout, gw_error *err);
void gw_colight_destroy(gw_colight *critic);  // NULL is fine

// Of the weights and their shape, not of where they lie.
uint64_t gw_colight_fingerprint(const gw_colight *critic);

// Values every phase of every signal, asked or not. It allocates nothing.
void gw_colight_evaluate(gw_colight *critic, const gw_observation *observation);

// [the signal's phase_count] the Q-values from the last gw_colight_evaluate. Higher is better.
const double *gw_colight_values(const gw_colight *critic, int signal);

gw_controller_constructor gw_colight_controller_create;

#endif
