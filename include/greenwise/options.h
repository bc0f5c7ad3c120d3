// What to work on, and how: the command line's options, by the same names and with the same defaults.
//
//     gw_options *options = gw_options_create();
//     gw_options_set(options, "scenario", "grid:4x4");
//     gw_options_set(options, "duration", "600");
//
// Nothing here reports a failure. The first one is kept, and the call that is given the options reports it,
// as it does an option that it does not take. That call only reads them, and keeps no pointer to them.
#ifndef GREENWISE_OPTIONS_H
#define GREENWISE_OPTIONS_H

#include <greenwise/error.h>

// Threads may share one while none of them changes it.
typedef struct gw_options gw_options;

// NULL if out of memory, which every function that takes options accepts and reports.
GW_API gw_options *gw_options_create(void);
GW_API void gw_options_destroy(gw_options *options);

// Copies `value`, which is written as on the command line. `name` is any that `greenwise COMMAND --help`
// lists, less its dashes, or one of these two:
//   "scenario"  the command line's SCENARIO
//   "settings"  the JSON text of a "config" file, in its place
// Each "scenario" and "controller" adds one more. A flag, such as "resume", is "true" or "false". A NULL
// value sets nothing.
GW_API void gw_options_set(gw_options *options, const char *name, const char *value);

#endif
