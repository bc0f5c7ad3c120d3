// How long work tells its caller where it stands, since the library never prints.
#ifndef GW_BASE_PROGRESS_H
#define GW_BASE_PROGRESS_H

#include <greenwise/progress.h>

#include "base/error.h"

// A zeroed struct reports nowhere. Updates may come often: the receiver decides how many to show.
typedef struct gw_progress {
    void (*report)(void *context, const gw_progress_update *update);
    void *context;
    bool (*is_wanted)(void *context);  // optional; any thread may call it, and often
} gw_progress;

static inline void gw_progress_report(const gw_progress *progress, const char *stage, double done,
                                      double total, const char *detail) {
    if (!progress || !progress->report) return;
    progress->report(progress->context, &(gw_progress_update){stage, done, total, detail});
}

// Fails once the caller has cancelled the work.
static inline bool gw_progress_check(const gw_progress *progress, gw_error *err) {
    return !progress || !progress->is_wanted || progress->is_wanted(progress->context) ||
           gw_fail(err, GW_CANCELLED, "cancelled");
}

#endif
