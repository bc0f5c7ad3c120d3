// A trained DDR model and its files.
#ifndef GW_CONTROL_DDR_MODEL_H
#define GW_CONTROL_DDR_MODEL_H

#include "control/cautions.h"
#include "control/ddr/network.h"

#define GW_DDR_METHOD "ddr"
enum { GW_DDR_FORMAT = 1 };

// On the heap, it needs gw_narrow_alloc.
typedef struct gw_ddr_model {
    gw_ddr_weights weights;
    int history;  // the decisions whose counts it reads, this one included
    gw_cautions cautions;
} gw_ddr_model;

uint64_t gw_ddr_model_fingerprint(const gw_ddr_model *model);

// The weights, and what the manifest must hold beside them, which is NULL if out of memory.
bool gw_ddr_model_write(const gw_ddr_model *model, const char *folder, gw_error *err);
json_t *gw_ddr_model_json(const gw_ddr_model *model);

bool gw_ddr_model_read(gw_ddr_model *model, const char *folder, const gw_protocol *protocol, gw_error *err);

#endif
