// The --config file: a JSON object with one section for each table of settings.
#ifndef GW_CLI_CONFIG_H
#define GW_CLI_CONFIG_H

#include "cli/options.h"

// Checks the whole of options->config_path, if given, and sets the config, protocol, grid and traffic from
// it. `protocol` is the name given on the command line, or NULL.
bool gw_config_apply(gw_options *options, const char *protocol, gw_error *err);

// The largest whole number that every JSON reader keeps exact.
#define GW_MAX_SEED 9007199254740991LL

#endif
