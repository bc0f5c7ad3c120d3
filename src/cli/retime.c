#include "report/timing/retime.h"

#include "base/folder.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "report/warnings.h"

static bool show(const gw_retime *retime, const gw_comparison *comparison, bool as_json, gw_error *err) {
    json_t *summary = gw_retime_json(retime, comparison, err);
    bool ok = summary && gw_retime_write(retime, comparison, summary, err);
    if (ok && as_json) return gw_print_json(summary, err);
    gw_text text = {0};
    if (ok) gw_retime_text(&text, retime, comparison, summary);
    json_decref(summary);
    if (!ok) return false;
    gw_text_addf(&text, "\nThe sheets and SUMO's programs are in %s. To run the plan, use --controller %s\n",
                 retime->folder, retime->def.controllers[GW_RETIMED_PLAN]);
    return gw_print_text(&text, err);
}

static bool search_and_show(gw_retime *retime, bool as_json, gw_error *err) {
    gw_progress_printer printer = {0};
    bool found = gw_retime_run(retime, gw_progress_to_stderr(&printer), err);
    gw_progress_printer_finish(&printer);
    if (!found) return false;
    gw_comparison *comparison = gw_comparison_create(retime->study, GW_RETIMED_PLAN, err);
    bool shown = comparison && show(retime, comparison, as_json, err);
    gw_comparison_destroy(comparison);
    gw_text warnings = {0};
    if (shown) gw_study_warnings(&warnings, retime->study);
    return shown && gw_print_messages(&warnings, err) && gw_study_check_monitors(retime->study, err);
}

static bool retime(const gw_job *job, gw_error *err) {
    gw_scenario_def scenario;
    if (!gw_job_one_scenario(job, &scenario, err)) return false;
    if (!job->out) return gw_fail(err, GW_BAD_USAGE, "--out is missing; name a folder for the plan");
    gw_study_def def = gw_job_study(job, &scenario, 1);
    gw_retime *search = gw_retime_create(&def, job->jitter_given, job->out, err);
    if (search && job->budget) search->job.def.budget = job->budget;
    gw_folder_lock lock = {0};
    bool ok =
        search && gw_folder_claim(&lock, job->out, false, err) && search_and_show(search, job->json, err);
    gw_folder_release(&lock);
    gw_retime_destroy(search);
    return ok;
}

const gw_command gw_retime_command = {
    .name = "retime",
    .summary = "find the best fixed timing plan, as a sheet and a SUMO program",
    .usage = "retime SCENARIO --out DIR [--controller ADAPTIVE]... [options]",
    .details =
        "Cycles, splits, offsets and stages start from Webster's and are tuned in the simulator. The "
        "plan is\n"
        "then compared, on other seeds, with the existing plan, Webster's and `critic` or each "
        "--controller.\n"
        "Here --seeds is 10 by default, and --jitter 60 unless the junction was imported.\n"
        "--out gets timing.txt, timing.csv, nema.csv, timing.add.xml for SUMO, and timing.json, which\n"
        "--controller fixed:DIR runs.\n\n"
        "Example:\n"
        "  greenwise retime grid:1x4 --out corridor\n",
    .takes = GW_TAKES_SCENARIO | GW_TAKES_RUN | GW_TAKES_CONTROLLER | GW_TAKES_RETIMING,
    .run = retime,
};
