#include "cli/commands.h"
#include "cli/print.h"

static bool check(const gw_job *job, gw_error *err) {
    return gw_print_work(gw_work_check, job, err);
}

const gw_command gw_check_command = {
    .name = "check",
    .summary = "read a scenario, and show its signals, phases and clearances",
    .usage = "check SCENARIO [options]",
    .details =
        "Lanes and movements are named for where traffic comes from and how it turns: NL is the left turn\n"
        "from the north.\n\n"
        "Example:\n"
        "  greenwise check --roadnet roadnet.json --flow flow.json\n",
    .takes = GW_CHECK_TAKES,
    .run = check,
};
