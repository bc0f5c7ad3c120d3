// Passes progress from any thread of the work to a gw_watcher on the caller's, and its answer back.
#ifndef GW_API_RELAY_H
#define GW_API_RELAY_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/progress.h"

typedef struct gw_kept_update {
    char stage[128], detail[256];
    double done, total;
} gw_kept_update;

typedef struct gw_relay {
    gw_watcher *watcher;
    void *context;
    pthread_t caller;
    double due_s;  // on gw_clock_s; only the caller's thread uses it
    atomic_bool cancelled;
    pthread_mutex_t lock;
    gw_kept_update latest;  // under the lock
} gw_relay;

// On the caller's thread. `watcher` may be NULL.
gw_progress gw_relay_start(gw_relay *relay, gw_watcher *watcher, void *context);

// Passes on the last update of work that is `done`.
void gw_relay_finish(gw_relay *relay, bool done);

#endif
