#include <stdlib.h>

#include "base/folder.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "report/diagnosis.h"
#include "report/warnings.h"

static bool show(const gw_diagnosis *diagnosis, const gw_comparison *comparison, const gw_job *job,
                 gw_error *err) {
    json_t *summary = gw_diagnosis_json(diagnosis, comparison, err);
    bool ok = summary && (!job->out || gw_diagnosis_write(diagnosis, summary, job->out, err));
    if (ok && job->json) return gw_print_json(summary, err);
    json_decref(summary);
    if (!ok) return false;
    gw_text text = {0};
    gw_diagnosis_text(&text, diagnosis, comparison);
    return gw_print_text(&text, err);
}

static bool run_and_show(gw_diagnosis *diagnosis, const gw_job *job, gw_error *err) {
    gw_progress_printer printer = {0};
    bool ok = gw_diagnosis_run(diagnosis, gw_progress_to_stderr(&printer), err);
    gw_progress_printer_finish(&printer);
    gw_comparison *comparison = ok ? gw_comparison_create(diagnosis->study, GW_NONE, err) : NULL;
    ok = comparison && show(diagnosis, comparison, job, err);
    gw_comparison_destroy(comparison);
    if (!ok) return false;
    gw_text warnings = {0};
    gw_study_warnings(&warnings, diagnosis->study);
    return gw_print_messages(&warnings, err);
}

static bool diagnose(const gw_job *job, gw_error *err) {
    gw_scenario_def *scenarios;
    int count;
    if (!gw_job_scenarios(job, &scenarios, &count, err)) return false;
    gw_study_def def = gw_job_study(job, scenarios, count);
    gw_diagnosis *diagnosis = gw_diagnosis_create(&def, err);
    gw_folder_lock lock = {0};
    bool ok = diagnosis && (!job->out || gw_folder_claim(&lock, job->out, false, err)) &&
              run_and_show(diagnosis, job, err);
    gw_folder_release(&lock);
    gw_diagnosis_destroy(diagnosis);
    free(scenarios);
    return ok;
}

const gw_command gw_diagnose_command = {
    .name = "diagnose",
    .summary = "test a critic's values, or the causes that a language model names",
    .usage = "diagnose SCENARIO... --controller NAME[:MODEL]... [options]",
    .details = "Every phase is tried in copies of the state, for a critic's error, rank correlation and "
               "calibration.\n"
               "For dglight and oracletsc, the cause that an answer names is removed, to see whether the\n"
               "decision changes.\n"
               "--out gets summary.json, and samples.jsonl with each decision looked at.\n\n"
               "Example:\n"
               "  greenwise diagnose grid:3x3 --controller critic\n",
    .takes = GW_TAKES_SCENARIO | GW_TAKES_RUN | GW_TAKES_CONTROLLER,
    .run = diagnose,
};
