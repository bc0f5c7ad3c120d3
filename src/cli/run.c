// `run` and `compare`, which differ only in how many runs they make and how they show them.
#include <stdlib.h>
#include <string.h>

#include "api/config.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "control/ddr/ddr.h"
#include "report/recorder.h"
#include "report/summary.h"
#include "report/warnings.h"

typedef struct view {
    bool is_comparison;
    int baseline;
} view;

// `comparison` is NULL for a single run.
static bool show(const gw_study *study, const gw_comparison *comparison, gw_recorder *recorder, bool as_json,
                 gw_error *err) {
    json_t *summary = comparison ? gw_comparison_json(comparison, err) : gw_run_json(study, err);
    bool ok = summary && gw_recorder_commit(recorder, summary, err);
    if (ok && as_json) return gw_print_json(summary, err);
    json_decref(summary);
    if (!ok) return false;
    gw_text text = {0};
    if (comparison) {
        gw_comparison_text(&text, comparison);
    } else {
        gw_run_text(&text, study);
    }
    gw_recorder_add_example(recorder, &text);
    return gw_print_text(&text, err);
}

static bool warn(const gw_study *study, gw_error *err) {
    gw_text text = {0};
    gw_study_warnings(&text, study);
    return gw_print_messages(&text, err);
}

static bool run_with_progress(gw_study *study, gw_recorder *recorder, gw_error *err) {
    gw_progress_printer printer = {0};
    gw_study_listener listener = gw_recorder_listener(recorder);
    listener.progress = gw_progress_to_stderr(&printer);
    bool ok = gw_study_run(study, &listener, err);
    gw_progress_printer_finish(&printer);
    return ok;
}

static bool check_ranker_is_used(const gw_study *study, gw_error *err) {
    for (int c = 0; c < study->def.controller_count; c++) {
        if (gw_study_runs(study, 0, c)->kind->create == gw_ddr_create) return true;
    }
    return gw_fail(err, GW_BAD_USAGE, "only --controller ddr ranks areas; leave out --ranker");
}

static bool study_and_show(const gw_job *job, const gw_scenario_def *scenarios, int scenario_count, view how,
                           gw_error *err) {
    gw_study_def def = gw_job_study(job, scenarios, scenario_count);
    gw_study *study = gw_study_create(&def, err);
    bool valid = study && (!job->ranker || check_ranker_is_used(study, err));
    gw_recorder *recorder = valid ? gw_recorder_create(study, job->out, !job->json, err) : NULL;
    bool ok = recorder && (how.is_comparison || gw_recorder_log_events(recorder, err)) &&
              run_with_progress(study, recorder, err);
    gw_comparison *comparison =
        ok && how.is_comparison ? gw_comparison_create(study, how.baseline, err) : NULL;
    ok = ok && (comparison || !how.is_comparison) && show(study, comparison, recorder, job->json, err) &&
         warn(study, err) && gw_study_check_monitors(study, err);
    gw_comparison_destroy(comparison);
    gw_recorder_destroy(recorder);
    gw_study_destroy(study);
    return ok;
}

static bool check_any_controller(const gw_job *job, gw_error *err) {
    if (job->controller_count > 0) return true;
    gw_text names = {0};
    gw_controller_list(&names);
    gw_error_set(err, GW_BAD_USAGE, "--controller is missing; choose from %s", gw_text_string(&names));
    gw_text_free(&names);
    return false;
}

static bool run(const gw_job *job, gw_error *err) {
    gw_scenario_def scenario;
    if (!gw_job_one_scenario(job, &scenario, err) || !check_any_controller(job, err)) return false;
    if (job->controller_count > 1)
        return gw_fail(err, GW_BAD_USAGE, "run takes one --controller; use compare for more");
    return study_and_show(job, &scenario, 1, (view){.baseline = GW_NONE}, err);
}

// A controller given in full, or else the first of that name, whatever its model.
static bool find_baseline(const gw_job *job, int *baseline, gw_error *err) {
    *baseline = GW_NONE;
    if (!job->baseline) return true;
    size_t length = strlen(job->baseline);
    for (int c = 0; c < job->controller_count; c++) {
        const char *spec = job->controllers[c];
        if (strncmp(spec, job->baseline, length) != 0) continue;
        if (spec[length] == '\0' || (spec[length] == ':' && *baseline == GW_NONE)) *baseline = c;
    }
    if (*baseline != GW_NONE) return true;
    gw_text names = {0};
    for (int c = 0; c < job->controller_count; c++) gw_text_addf(&names, "%s,", job->controllers[c]);
    gw_error_set(err, GW_BAD_USAGE, "the baseline is not being compared%s; add --controller %s",
                 gw_suggest(job->baseline, gw_text_string(&names)).text, job->baseline);
    gw_text_free(&names);
    return false;
}

// A repeat adds nothing, but would count in Holm's correction and raise every p.
static bool check_distinct(const char *const *names, int count, const char *what, gw_error *err) {
    for (int i = 0; i < count; i++) {
        for (int earlier = 0; earlier < i; earlier++) {
            if (strcmp(names[i], names[earlier]) == 0)
                return gw_fail(err, GW_BAD_USAGE, "%s %s is given twice; drop one", what, names[i]);
        }
    }
    return true;
}

static bool check_comparison(const gw_job *job, gw_error *err) {
    if (job->traffic.seed + (uint64_t)job->seeds - 1 > GW_MAX_SEED)
        return gw_fail(err, GW_BAD_USAGE, "the last seed would be over %lld; lower --seed", GW_MAX_SEED);
    return check_any_controller(job, err) &&
           check_distinct(job->controllers, job->controller_count, "controller", err) &&
           check_distinct(job->operands, job->operand_count, "scenario", err);
}

static bool compare(const gw_job *job, gw_error *err) {
    gw_scenario_def *scenarios;
    int count;
    if (!gw_job_scenarios(job, &scenarios, &count, err)) return false;
    view how = {.is_comparison = true};
    bool ok = check_comparison(job, err) && find_baseline(job, &how.baseline, err) &&
              study_and_show(job, scenarios, count, how, err);
    free(scenarios);
    return ok;
}

const gw_command gw_run_command = {
    .name = "run",
    .summary = "simulate one controller on one scenario",
    .usage = "run SCENARIO --controller NAME[:MODEL] [options]",
    .details =
        "--out gets report.html to read and show, summary.json, and decisions.jsonl with the reason for\n"
        "every decision, and events.csv, a controller's event log, with its detector and phase tables.\n\n"
        "Example:\n"
        "  greenwise run grid:4x4 --controller maxpressure --out results\n",
    .takes = GW_TAKES_SCENARIO | GW_TAKES_RUN | GW_TAKES_CONTROLLER | GW_TAKES_RANKER,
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
    .takes = GW_TAKES_SCENARIO | GW_TAKES_RUN | GW_TAKES_CONTROLLER | GW_TAKES_RANKER | GW_TAKES_COMPARISON,
    .run = compare,
};
