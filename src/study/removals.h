// The diagnosis of a language model: whether the cause that an explanation names is what decided. At a sample
// of its faithful decisions, that cause is taken out of the observation and the model is asked again.
#ifndef GW_STUDY_REMOVALS_H
#define GW_STUDY_REMOVALS_H

#include "base/jackknife.h"
#include "control/language/cause.h"
#include "study/sample.h"

// The cause that was named, and as a control the other of queue and arrivals.
typedef enum gw_removed { GW_NAMED, GW_UNNAMED, GW_REMOVED_KINDS } gw_removed;

// A model is told of its own signal alone, so only that is kept of the observation.
typedef struct gw_removal {
    gw_moment moment;
    gw_claim claim;
    gw_cause causes[GW_REMOVED_KINDS];  // the unnamed is GW_CAUSE_NONE if there is none to remove
    int answers[GW_REMOVED_KINDS];      // the phase chosen without each; GW_NONE for no valid answer
    gw_signal_observation seen;         // with its lanes below, not at the pointer
    gw_lane_observation lanes[];
} gw_removal;

// An invalid answer is not a change.
typedef struct gw_change_rate {
    int removals, changed, invalid;
    gw_interval share;
} gw_change_rate;

typedef struct gw_removals {
    const gw_layout *layout;
    gw_sample sample;  // of gw_removal
    int block_count;
    gw_change_rate overall, by_cause[GW_CAUSE_COUNT];
    gw_change_rate control[GW_REMOVED_KINDS];  // at the decisions that have both causes
} gw_removals;

// Before the run. Call gw_removals_free whether or not it succeeds.
bool gw_removals_init(gw_removals *removals, const gw_layout *layout, uint64_t seed,
                      const gw_diagnose_def *def, gw_error *err);
void gw_removals_free(gw_removals *removals);  // a zeroed struct is fine

gw_episode_listener gw_removals_listener(gw_removals *removals);

// After the run, with a controller like the run's.
bool gw_removals_finish(gw_removals *removals, gw_controller *controller, const gw_diagnose_def *def,
                        const gw_progress *progress, gw_error *err);

#endif
