// An Advanced-CoLight model as a folder holds it: weights in colight.safetensors, their shape in the
// manifest.
#ifndef GW_CONTROL_COLIGHT_MODEL_H
#define GW_CONTROL_COLIGHT_MODEL_H

#include <jansson.h>

#include "control/colight/inputs.h"

#define GW_COLIGHT_METHOD "colight"
enum { GW_COLIGHT_FORMAT = 1 };

typedef struct gw_colight_model {
    gw_qnet_shape shape;
    gw_colight_phases phases;
    gw_narrow_layer *weights;  // released with free()
} gw_colight_model;

// Writes the weights. The folder is a model once its manifest holds gw_colight_model_json as "model".
bool gw_colight_model_write(const gw_colight_model *model, const char *folder, gw_error *err);
json_t *gw_colight_model_json(const gw_colight_model *model);  // NULL if out of memory

// Free model->weights whether or not it succeeds.
bool gw_colight_model_read(gw_colight_model *model, const char *folder, const gw_protocol *protocol,
                           gw_error *err);

#endif
