// The sample of a run's decisions that a diagnosis looks at, and the "diagnose" section of a config.
// docs/diagnostics.md explains each setting.
#ifndef GW_STUDY_SAMPLE_H
#define GW_STUDY_SAMPLE_H

#include "base/random.h"
#include "base/settings.h"
#include "study/study.h"

#define GW_DIAGNOSE_SECTION "diagnose"
enum { GW_MAX_BINS = 20 };

typedef struct gw_diagnose_def {
    int trials;      // decisions of a critic at which every phase is tried
    double tail;     // the share of the discount's weight that lies beyond a trial's end
    int bins;        // in a table of calibration
    int removals;    // decisions of a language model whose cause is removed
    double block_s;  // the least mean length of the blocks behind an interval
} gw_diagnose_def;

gw_diagnose_def gw_default_diagnose_def(void);
extern const gw_setting gw_diagnose_settings[];

// Each item of a sample starts with one.
typedef struct gw_moment {
    double time_s;
    int signal;
} gw_moment;

// Every decision that is offered has the same chance to be in the sample at the end.
typedef struct gw_sample {
    void *items;  // [count]
    size_t item_bytes;
    int count, capacity;
    int64_t offered;
    gw_random random;
} gw_sample;

// `items` is released with free().
bool gw_sample_init(gw_sample *sample, int capacity, size_t item_bytes, uint64_t seed, gw_error *err);

static inline gw_moment *gw_sample_at(const gw_sample *sample, int index) {
    return (gw_moment *)((char *)sample->items + (size_t)index * sample->item_bytes);
}

// The decision's item, with its moment set, or NULL if it is passed over. The rest of the item is zeroed, or
// is as the decision that it replaces left it.
void *gw_sample_offer(gw_sample *sample, const gw_decision_record *record);

// By time, then by signal.
void gw_sample_sort(gw_sample *sample);

// How many blocks a sorted sample makes, if they are to last `block_s` or more on average. At least 1.
int gw_sample_blocks(const gw_sample *sample, double block_s);

// A new controller like the run's, with which to go over its sample.
gw_controller *gw_run_controller(const gw_study *study, const gw_run *run, gw_error *err);

#endif
