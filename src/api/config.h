// The --config file: a JSON object with one section for each table of settings.
#ifndef GW_API_CONFIG_H
#define GW_API_CONFIG_H

#include "api/job.h"

// Checks the whole of job->config_path or the JSON text `settings`, if either is given, and sets the config,
// protocol, grid and traffic from it. `protocol` is the name given on the command line, or NULL.
bool gw_config_apply(gw_job *job, const char *protocol, const char *settings, gw_error *err);

// The largest whole number that every JSON reader keeps exact.
#define GW_MAX_SEED 9007199254740991LL

#endif
