// Runs varied episodes of the training scenarios and draws cases from them, evenly over time.
#ifndef GW_TRAIN_COLLECTOR_H
#define GW_TRAIN_COLLECTOR_H

#include "episode/episode.h"
#include "train/cases.h"
#include "train/world.h"

typedef struct gw_collector_def {
    gw_variety_def variety;
    gw_grid_def grid;
    double jitter_s;  // the least, for scenarios that are not redrawn
    double softness;  // of the longest-queue rule, which runs the episodes
} gw_collector_def;

typedef struct gw_collector gw_collector;

// The request must outlive the collector. Refuses a scenario in which no signal is ever asked.
gw_collector *gw_collector_create(const gw_train_def *request, const gw_collector_def *def, gw_error *err);
void gw_collector_destroy(gw_collector *collector);

// At any one signal of the scenarios.
int gw_collector_most_phases(const gw_collector *collector);

// A world as a collector with this def draws them. Call gw_world_free whether or not this succeeds.
bool gw_collector_draw_world(gw_world *world, const gw_train_def *request, const gw_collector_def *def,
                             const gw_scenario *scenario, gw_random *random, gw_error *err);

// One episode of a collection.
typedef struct gw_visit {
    gw_world world;
    gw_episode_def def;
    gw_episode *episode;
    gw_random *random;
    int *phases;   // [signal_count] to be carried out next
    int *signals;  // [signal_count] starts with those of the moment's cases
    gw_arena arena;
} gw_visit;

// How a method runs episodes and scores their cases. Its own struct starts with this one.
typedef struct gw_scoring gw_scoring;
struct gw_scoring {
    bool (*start)(gw_scoring *self, const gw_visit *visit, gw_error *err);
    void (*end)(gw_scoring *self);  // even if `start` failed, or was never called

    // Sets visit->phases at every moment. If NULL, the rule does.
    bool (*choose)(gw_scoring *self, gw_visit *visit, gw_error *err);

    // At a moment that gives cases: before they are drawn, and once they are, as those from `first` on.
    // `score` may change the phases. Either may be NULL.
    bool (*prepare)(gw_scoring *self, const gw_visit *visit, gw_error *err);
    bool (*score)(gw_scoring *self, gw_visit *visit, gw_cases *cases, int first, gw_error *err);
};

typedef struct gw_collection {
    int case_count;  // about this many are drawn
    int episodes;    // from at least this many, with the scenarios taking turns
    gw_random *random;
    gw_scoring *scoring;  // NULL leaves every score 0
} gw_collection;

// Adds to `cases`, and shuffles them.
bool gw_collect(gw_collector *collector, const gw_collection *collection, gw_cases *cases, gw_error *err);

#endif
