// How long work tells its caller where it stands, since the library never prints.
#ifndef GW_BASE_PROGRESS_H
#define GW_BASE_PROGRESS_H

typedef struct gw_progress_update {
    const char *stage;   // "warm start", or the name of a file being downloaded
    double done, total;  // in any unit that grows evenly with time; total is 0 if unknown
    const char *detail;  // latest figures, or NULL
} gw_progress_update;

// A zeroed struct reports nowhere. Updates may come often: the receiver decides how many to show.
typedef struct gw_progress {
    void (*report)(void *context, const gw_progress_update *update);
    void *context;
} gw_progress;

static inline void gw_progress_report(const gw_progress *progress, const char *stage, double done,
                                      double total, const char *detail) {
    if (!progress || !progress->report) return;
    progress->report(progress->context, &(gw_progress_update){stage, done, total, detail});
}

#endif
