// Runs varied episodes of the training scenarios and draws cases from them, evenly over time.
#ifndef GW_TRAIN_DGLIGHT_COLLECTOR_H
#define GW_TRAIN_DGLIGHT_COLLECTOR_H

#include "train/cases.h"
#include "train/dglight/settings.h"
#include "train/trainer.h"

typedef struct gw_collector gw_collector;

// Both must outlive the collector, which must outlive the cases that it draws. Refuses a scenario in which
// no signal is ever asked.
gw_collector *gw_collector_create(const gw_train_def *request, const gw_dglight_def *def, gw_error *err);
void gw_collector_destroy(gw_collector *collector);

bool gw_collector_load_critic(gw_collector *collector, const char *folder, uint64_t *fingerprint,
                              gw_error *err);

// Adds one case for every signal of every scenario, on empty roads.
bool gw_collector_add_each_signal(gw_collector *collector, gw_cases *cases, gw_error *err);

// A decision that the model made while collecting. It lasts only for the call.
typedef struct gw_collected {
    const char *scenario;
    double time_s;
    const gw_situation *situation;
    const double *scores;   // [phase_count]
    const gw_reply *reply;  // the best scored of its answers
} gw_collected;

typedef struct gw_collection {
    int case_count;  // about this many are drawn
    int episodes;    // from at least this many, with the scenarios taking turns
    gw_random *random;

    // Unscored episodes are run by the teacher. Scored ones are run by the critic, except that at each case
    // a `speaker`, if there is one, answers several times and its best scored answer is carried out.
    bool scored;
    gw_speaker *speaker;
    bool (*on_decision)(void *context, const gw_collected *decision, gw_error *err);  // with `speaker`
    void *context;
} gw_collection;

// Adds to `cases`, and shuffles them.
bool gw_collect(gw_collector *collector, const gw_collection *collection, gw_cases *cases, gw_error *err);

#endif
