// Independent tasks, dealt in order to whichever thread of whichever rank is free.
#ifndef GW_BASE_SPREAD_H
#define GW_BASE_SPREAD_H

#include "base/progress.h"
#include "base/ranks.h"

typedef struct gw_spread_def {
    int task_count;
    int threads;  // of this rank
    gw_ranks *ranks;
    void *context;
    bool (*work)(void *context, int task, gw_error *err);

    // Packs a task's results on the rank that did it, and unpacks them on rank 0 at once or, with `to_all`,
    // on every other rank at the end.
    bool (*carry)(void *context, int task, gw_parcel *parcel, gw_error *err);
    bool to_all;

    const gw_progress *progress;  // on rank 0, from one thread at a time; may be NULL
    const char *stage;
} gw_spread_def;

// It stops at a failure. The error is that of this rank's first task to have one, whichever thread ran it.
bool gw_spread(const gw_spread_def *def, gw_error *err);

#endif
