#include "study/sample.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

enum { MAX_BLOCKS = 30 };

static const uint64_t SAMPLE_STREAM = 0x73616d706c65;  // apart from the traffic's and the controllers'

gw_diagnose_def gw_default_diagnose_def(void) {
    return (gw_diagnose_def){.trials = 300, .tail = 0.01, .bins = 5, .removals = 2000, .block_s = 300};
}

const gw_setting gw_diagnose_settings[] = {
    GW_INT_SETTING(gw_diagnose_def, trials, 1, 1e5),       GW_REAL_SETTING(gw_diagnose_def, tail, 1e-9, 0.5),
    GW_INT_SETTING(gw_diagnose_def, bins, 1, GW_MAX_BINS), GW_INT_SETTING(gw_diagnose_def, removals, 1, 1e5),
    GW_REAL_SETTING(gw_diagnose_def, block_s, 1, 1e7),     {0},
};

bool gw_sample_init(gw_sample *sample, int capacity, size_t item_bytes, uint64_t seed, gw_error *err) {
    *sample = (gw_sample){.items = gw_alloc(capacity, item_bytes, err),
                          .item_bytes = item_bytes,
                          .capacity = capacity,
                          .random = gw_random_stream(seed, SAMPLE_STREAM)};
    return sample->items != NULL;
}

// Reservoir sampling.
void *gw_sample_offer(gw_sample *sample, const gw_decision_record *record) {
    sample->offered++;
    uint64_t index = sample->count < sample->capacity
                         ? (uint64_t)sample->count++
                         : gw_random_next(&sample->random) % (uint64_t)sample->offered;
    if (index >= (uint64_t)sample->capacity) return NULL;
    gw_moment *moment = gw_sample_at(sample, (int)index);
    *moment = (gw_moment){record->observation->time_s, record->signal};
    return moment;
}

static int compare_moments(const void *left, const void *right) {
    const gw_moment *a = left, *b = right;
    return a->time_s != b->time_s ? (a->time_s > b->time_s) - (a->time_s < b->time_s) : a->signal - b->signal;
}

void gw_sample_sort(gw_sample *sample) {
    qsort(sample->items, sample->count, sample->item_bytes, compare_moments);
}

int gw_sample_blocks(const gw_sample *sample, double block_s) {
    if (sample->count == 0) return 1;
    double span_s = gw_sample_at(sample, sample->count - 1)->time_s - gw_sample_at(sample, 0)->time_s;
    return (int)fmax(1, fmin(span_s / block_s, fmin(sample->count, MAX_BLOCKS)));
}

gw_controller *gw_run_controller(const gw_study *study, const gw_run *run, gw_error *err) {
    gw_controller_def def = {.layout = study->sites[run->scenario].layout,
                             .seed = run->seed,
                             .threads = study->def.threads,
                             .config = study->def.config};
    return gw_controller_create(study->def.controllers[run->controller], &def, err);
}
