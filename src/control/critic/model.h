// A critic's model, what its outputs mean, and how a folder holds it: weights in critic.safetensors, and the
// discount and cautions in the manifest.
#ifndef GW_CONTROL_CRITIC_MODEL_H
#define GW_CONTROL_CRITIC_MODEL_H

#include <jansson.h>

#include "control/cautions.h"
#include "control/critic/network.h"
#include "episode/controller.h"

#define GW_CRITIC_METHOD "critic"
enum { GW_CRITIC_FORMAT = 1 };

// On the heap, it needs gw_narrow_alloc.
typedef struct gw_critic_model {
    gw_critic_weights weights;
    double discount_s;  // delay this far ahead counts for 1/e as much
    gw_cautions cautions;
} gw_critic_model;

// The vehicle-seconds in one unit of a signal's cost and of a phase's, chosen to keep both near 1.
static inline double gw_critic_signal_unit_s(const gw_critic_model *model) {
    return 10 * model->discount_s;
}

static inline double gw_critic_phase_unit_s(const gw_critic_model *model) {
    return 2 * model->discount_s;
}

// Whose cost the delay at each junction is: owners[the network's junction_count] are signals, or GW_NONE. A
// queue can reach back past a junction that has no signal, so that belongs to the nearest signal that it
// feeds.
void gw_critic_find_owners(int *owners, const gw_layout *layout);

// Runs the network on an observation of the pass's layout, which stays in pass->inputs.
void gw_critic_model_run(const gw_critic_model *model, gw_critic_pass *pass,
                         const gw_observation *observation);

// After a run: a signal's values[phase_count], as gw_critic_load defines them.
void gw_critic_model_values(double *values, const gw_critic_model *model, const gw_critic_pass *pass,
                            int signal);

// Runs the network, and gives each asked signal its scores and its best phase. Values that overflowed are no
// answer, which leaves the signal to the fallback.
void gw_critic_model_decide(const gw_critic_model *model, gw_critic_pass *pass,
                            const gw_observation *observation, gw_decision *decisions);

uint64_t gw_critic_model_fingerprint(const gw_critic_model *model);

// Writes the weights. The folder is a model once its manifest holds gw_critic_model_json as "model".
bool gw_critic_model_write(const gw_critic_model *model, const char *folder, gw_error *err);
json_t *gw_critic_model_json(const gw_critic_model *model);  // NULL if out of memory

bool gw_critic_model_read(gw_critic_model *model, const char *folder, const gw_protocol *protocol,
                          gw_error *err);

#endif
