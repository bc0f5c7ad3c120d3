#include "base/jackknife.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/statistics.h"

static int block_start(const gw_jackknife_def *def, int block) {
    return (int)((int64_t)def->item_count * block / def->block_count);
}

bool gw_jackknife(gw_interval *intervals, const gw_jackknife_def *def, gw_error *err) {
    size_t blocks = (size_t)def->block_count;
    double *figures = gw_alloc(def->figure_count, (blocks + 1) * sizeof *figures, err);
    if (!figures) return false;
    double *partial = figures + def->figure_count;  // [figure_count, block_count]
    for (int b = 0; b < def->block_count; b++) {
        def->measure(figures, def->context, (gw_gap){block_start(def, b), block_start(def, b + 1)});
        for (int f = 0; f < def->figure_count; f++) partial[f * blocks + b] = figures[f];
    }
    def->measure(figures, def->context, (gw_gap){0});
    for (int f = 0; f < def->figure_count; f++) {
        // The partial figures share most of their items, so they lie block_count - 1 times too close.
        double margin =
            (def->block_count - 1) * gw_estimate_mean(&partial[f * blocks], NULL, def->block_count).margin;
        intervals[f] = (gw_interval){figures[f], figures[f] - margin, figures[f] + margin};
    }
    free(figures);
    return true;
}

gw_interval gw_interval_within(gw_interval interval, double min, double max) {
    if (interval.low < min) interval.low = min;
    if (interval.high > max) interval.high = max;
    return interval;
}
