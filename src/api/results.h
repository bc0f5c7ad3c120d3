// What a command gives, for the program to print or a caller to read.
#ifndef GW_API_RESULTS_H
#define GW_API_RESULTS_H

#include <greenwise/commands.h>

#include "api/job.h"
#include "base/progress.h"

// A zeroed struct is empty, as it stays on every rank but 0.
struct gw_results {
    json_t *summary;
    gw_text json;  // only for a caller
    gw_text text;  // empty with --json
    gw_text warnings;
};

void gw_results_free(gw_results *results);

// A command may fail and yet have a summary, as evidence. Free the results whether or not it succeeds.
typedef bool gw_work(gw_results *results, const gw_job *job, gw_progress progress, gw_error *err);

// The first operand of training is its method.
gw_work gw_work_check, gw_work_run, gw_work_compare, gw_work_train;

enum {
    GW_CHECK_TAKES = GW_TAKES_SCENARIO,
    GW_RUN_TAKES = GW_TAKES_SCENARIO | GW_TAKES_RUN | GW_TAKES_CONTROLLER | GW_TAKES_RANKER,
    GW_COMPARE_TAKES = GW_RUN_TAKES | GW_TAKES_COMPARISON,
    GW_TRAIN_TAKES = GW_TAKES_SCENARIO | GW_TAKES_RUN | GW_TAKES_TRAINING,
};

#endif
