// The words of a command line, as options.
#ifndef GW_CLI_OPTIONS_H
#define GW_CLI_OPTIONS_H

#include "api/options.h"
#include "base/text.h"

// `argv[0]` is the command's name.
bool gw_options_parse(gw_options *options, unsigned takes, int argc, char **argv, gw_error *err);

// Adds the lines of --help that describe these options.
void gw_options_describe(gw_text *text, unsigned takes);

#endif
