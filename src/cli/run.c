#include "cli/commands.h"
#include "cli/print.h"

static bool run(const gw_job *job, gw_error *err) {
    return gw_print_work(gw_work_run, job, err);
}

static bool compare(const gw_job *job, gw_error *err) {
    return gw_print_work(gw_work_compare, job, err);
}

const gw_command gw_run_command = {
    .name = "run",
    .summary = "simulate one controller on one scenario",
    .usage = "run SCENARIO --controller NAME[:MODEL] [options]",
    .details =
        "--out gets report.html to read and show, summary.json, and decisions.jsonl with the reason for\n"
        "every decision; trips.csv, with each vehicle's travel and waiting time; and events.csv, a\n"
        "controller's event log, with its detector and phase tables.\n\n"
        "Example:\n"
        "  greenwise run grid:4x4 --controller maxpressure --out results\n",
    .takes = GW_RUN_TAKES,
    .run = run,
};

const gw_command gw_compare_command = {
    .name = "compare",
    .summary = "run several controllers on several scenarios, and tabulate them",
    .usage = "compare SCENARIO... --controller A --controller B... [options]",
    .details = "Two or more --seeds give 95% intervals and, with --baseline, paired t tests with Holm's "
               "correction.\n"
               "Recorded traffic is the same for every seed, unless --jitter varies it.\n\n"
               "Example:\n"
               "  greenwise compare grid:4x4 --controller fixed --controller maxpressure --baseline fixed "
               "--seeds 5\n",
    .takes = GW_COMPARE_TAKES,
    .run = compare,
};
