// Rotary position embeddings, and the ways of stretching them over longer contexts.
#ifndef GW_LM_ROPE_H
#define GW_LM_ROPE_H

#include <jansson.h>

#include "lm/model.h"

typedef enum gw_rope_type { GW_ROPE_PLAIN, GW_ROPE_LINEAR, GW_ROPE_LLAMA3, GW_ROPE_YARN } gw_rope_type;

// A zeroed struct stretches nothing.
typedef struct gw_rope_scaling {
    gw_rope_type type;
    double factor, original_length;
    // Waves that turn less than slow_turns times in the original length are slowed by `factor`, those that
    // turn more than fast_turns times are kept, and those between are blended.
    double slow_turns, fast_turns;
    bool whole_ramp;   // yarn rounds the ends of its blend outwards
    double amplitude;  // and scales the cosines and sines
} gw_rope_scaling;

// Reads rope_scaling or rope_parameters, and sets the shape's rope_theta.
bool gw_rope_read(gw_rope_scaling *scaling, gw_lm_shape *shape, const json_t *config, gw_error *err);

// table[position_count, head_width]: cosines, then sines.
void gw_rope_fill(float *table, int position_count, const gw_rope_scaling *scaling, const gw_lm_shape *shape);

#endif
