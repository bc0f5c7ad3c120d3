// A LoRA adapter, and PEFT's folders for one.
#ifndef GW_LM_ADAPTER_H
#define GW_LM_ADAPTER_H

#include "lm/values.h"

#define GW_ADAPTER_CONFIG "adapter_config.json"

typedef struct gw_lm_adapter {
    int rank;
    double alpha, dropout;
    bool rank_stabilised;  // the scale is alpha over the root of the rank
    unsigned targets;      // bit i: projection i is adapted
    char *base_name;       // as gw_hub_resolve takes it
    gw_lm_layout layout;
    gw_lm_values *values;  // NULL in a model without an adapter
} gw_lm_adapter;

// These start from a zeroed adapter, which the caller frees whether or not they succeed.
bool gw_lm_adapter_create(gw_lm_adapter *adapter, gw_backend *be, const gw_lm_shape *shape,
                          const gw_lora_def *def, gw_error *err);
// Opening takes two steps, as the config names the base whose shape the weights must fit.
bool gw_lm_adapter_read_config(gw_lm_adapter *adapter, const char *folder, gw_error *err);
bool gw_lm_adapter_read_weights(gw_lm_adapter *adapter, gw_backend *be, const gw_lm_shape *shape,
                                const char *folder, gw_error *err);

bool gw_lm_adapter_write(const gw_lm_adapter *adapter, const gw_lm_shape *shape, const char *folder,
                         gw_error *err);
void gw_lm_adapter_free(gw_lm_adapter *adapter);

float gw_lm_adapter_scale(const gw_lm_adapter *adapter);

#endif
