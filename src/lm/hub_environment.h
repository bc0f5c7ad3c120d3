// The Hugging Face environment variables.
#ifndef GW_LM_HUB_ENVIRONMENT_H
#define GW_LM_HUB_ENVIRONMENT_H

#include "base/file.h"

typedef struct gw_hub_environment {
    gw_path cache;
    gw_path endpoint;  // without a final slash
    gw_path token;     // empty if there is none
    bool offline;
    double etag_timeout_s, download_timeout_s;
} gw_hub_environment;

bool gw_hub_read_environment(gw_hub_environment *environment, gw_error *err);

#endif
