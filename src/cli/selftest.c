#include "report/selftest.h"
#include "cli/commands.h"
#include "cli/print.h"

static bool selftest(const gw_job *job, gw_error *err) {
    if (job->operand_count > 0)
        return gw_fail(err, GW_BAD_USAGE, "selftest takes no \"%s\"; name a device with --device",
                       job->operands[0]);
    gw_selftest test;
    if (!gw_selftest_run(&test, job->device, job->threads, err)) return false;
    gw_text text = {0};
    if (!job->json) gw_selftest_text(&text, &test);
    bool printed = job->json ? gw_print_json(gw_selftest_json(&test, err), err) : gw_print_text(&text, err);
    return printed && gw_selftest_passed(&test, err);
}

const gw_command gw_selftest_command = {
    .name = "selftest",
    .summary = "check that a GPU, or this processor, computes language models correctly",
    .usage = "selftest [--device cuda] [options]",
    .details =
        "Runs every kernel, and a whole training step, on the device and on the processor's plainest code.\n"
        "The exit status is 1 if any result differs by more than rounding allows.\n\n"
        "Example:\n"
        "  greenwise selftest --device cuda\n",
    .takes = GW_TAKES_SELFTEST,
    .run = selftest,
};
