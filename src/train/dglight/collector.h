// Runs varied episodes of the training scenarios and draws cases from them, evenly over time.
#ifndef GW_TRAIN_DGLIGHT_COLLECTOR_H
#define GW_TRAIN_DGLIGHT_COLLECTOR_H

#include "train/cases.h"
#include "train/dglight/settings.h"
#include "train/trainer.h"

typedef struct gw_collector gw_collector;

// Both must outlive the collector. Refuses a scenario in which no signal is ever asked.
gw_collector *gw_collector_create(const gw_train_def *request, const gw_dglight_config *settings,
                                  gw_error *err);
void gw_collector_destroy(gw_collector *collector);

// Refuses a critic that does not fit every scenario.
bool gw_collector_load_critic(gw_collector *collector, const char *folder, uint64_t *fingerprint,
                              gw_error *err);

// At any one signal of the scenarios.
int gw_collector_most_phases(const gw_collector *collector);

// A decision that the model made while collecting. It lasts only for the call.
typedef struct gw_collected {
    const char *scenario;
    double time_s;
    const gw_signal *signal;
    const gw_situation *situation;
    const double *scores;   // [phase_count]
    const gw_reply *reply;  // the best scored of its answers
} gw_collected;

typedef struct gw_collection {
    int case_count;  // about this many are drawn
    int episodes;    // from at least this many, with the scenarios taking turns
    gw_random *random;

    // The critic runs scored episodes, if there is one, and the longest-queue rule the others. But at each
    // case a `speaker`, if there is one, answers several times and its best scored answer is carried out.
    bool scored;
    gw_speaker *speaker;
    bool (*on_decision)(void *context, const gw_collected *decision, gw_error *err);  // with `speaker`
    void *context;
} gw_collection;

// Adds to `cases`, and shuffles them.
bool gw_collect(gw_collector *collector, const gw_collection *collection, gw_cases *cases, gw_error *err);

#endif
