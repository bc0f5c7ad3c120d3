// greenwise's own Q-network: the `critic` controller, and a critic that scores a language model's phases.
#ifndef GW_CONTROL_CRITIC_CRITIC_H
#define GW_CONTROL_CRITIC_CRITIC_H

#include <stdint.h>

#include "control/registry.h"
#include "episode/observation.h"

// A critic for one layout. One thread at a time uses it.
typedef struct gw_critic gw_critic;

// `folder` was made by `train critic` under the layout's protocol, on any network. Every layout fits, and
// must outlive the critic.
gw_critic *gw_critic_load(const char *folder, const gw_layout *layout, gw_error *err);
void gw_critic_destroy(gw_critic *critic);  // NULL is fine

// Of the weights and the discount, not of where they lie.
uint64_t gw_critic_fingerprint(const gw_critic *critic);

// Values every phase of every signal, asked or not. It allocates nothing.
void gw_critic_evaluate(gw_critic *critic, const gw_observation *observation);

// [the signal's phase_count] the Q-values from the last gw_critic_evaluate. Higher is better. The highest is
// minus the discounted delay to come at this signal, in vehicle-seconds, and each other is lower by the delay
// that its phase would add.
const double *gw_critic_values(const gw_critic *critic, int signal);

gw_controller_constructor gw_critic_controller_create;

#endif
