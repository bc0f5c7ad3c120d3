// Following long work, and stopping it.
#ifndef GREENWISE_PROGRESS_H
#define GREENWISE_PROGRESS_H

#include <greenwise/options.h>

// The library makes these, and later versions may add fields at the end.
typedef struct gw_progress_update {
    const char *stage;   // such as "simulating" or "warm start"; "" before the first
    double done, total;  // in any unit that grows evenly with time; total is 0 if unknown
    const char *detail;  // the latest figures, or NULL
} gw_progress_update;

// Returns false to stop the work, which then fails with GW_CANCELLED. `update` lasts only for the call.
typedef bool gw_watcher(void *context, const gw_progress_update *update);

// Has a command call `watcher` about 20 times a second, and at its end, always on the thread that called the
// command.
GW_API void gw_options_watch(gw_options *options, gw_watcher *watcher, void *context);

#endif
