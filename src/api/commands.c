// The commands for a caller: what main.c and print.c are to the program.
#include <greenwise/greenwise.h>
#include <string.h>

#include "api/relay.h"
#include "api/results.h"
#include "base/json.h"
#include "base/unicode.h"

// A scenario's names may hold anything, and the caller may well print them.
static bool finish(gw_results *results, gw_error *err) {
    gw_json_dump_to(&results->json, results->summary, GW_JSON_PRETTY);
    return gw_text_check(&results->json, err) && gw_text_make_printable(&results->text, err) &&
           gw_text_make_printable(&results->warnings, err);
}

static gw_results *carry_out(gw_work *work, gw_job *job, const gw_options *options, gw_error *err) {
    gw_results *results = gw_device_check(job->device, err) ? gw_alloc(1, sizeof *results, err) : NULL;
    if (!results) return NULL;
    gw_relay relay;
    gw_progress progress = gw_relay_start(&relay, options->watcher, options->watcher_context);
    job->traffic.progress = &progress;
    bool ok = work(results, job, progress, err) && finish(results, err);
    job->traffic.progress = NULL;
    gw_relay_finish(&relay, ok);
    gw_release_threads();
    if (ok) return results;
    gw_results_destroy(results);
    return NULL;
}

static gw_results *command(gw_work *work, unsigned takes, const char *name, const gw_options *options,
                           gw_error *err) {
    gw_job job;
    gw_results *results =
        gw_job_read(&job, options, takes, name, err) ? carry_out(work, &job, options, err) : NULL;
    gw_job_free(&job);
    return results;
}

gw_results *gw_command_check(const gw_options *options, gw_error *err) {
    return command(gw_work_check, GW_CHECK_TAKES, "check", options, err);
}

gw_results *gw_command_run(const gw_options *options, gw_error *err) {
    return command(gw_work_run, GW_RUN_TAKES, "run", options, err);
}

gw_results *gw_command_compare(const gw_options *options, gw_error *err) {
    return command(gw_work_compare, GW_COMPARE_TAKES, "compare", options, err);
}

static bool put_first(gw_job *job, const char *operand, gw_error *err) {
    size_t count = (size_t)job->operand_count++;
    const char **operands = (const char **)gw_arena_alloc(&job->strings, count + 1, sizeof operand, err);
    if (!operands) return false;
    operands[0] = operand;
    memcpy((void *)(operands + 1), (const void *)job->operands, count * sizeof operand);
    job->operands = operands;
    return true;
}

gw_results *gw_command_train(const char *method, const gw_options *options, gw_error *err) {
    gw_job job;
    bool ok = gw_job_read(&job, options, GW_TRAIN_TAKES, "train", err) &&
              put_first(&job, method ? method : "", err);
    gw_results *results = ok ? carry_out(gw_work_train, &job, options, err) : NULL;
    gw_job_free(&job);
    return results;
}
