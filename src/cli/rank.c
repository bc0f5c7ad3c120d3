#include "cli/commands.h"
#include "cli/print.h"
#include "report/area_study.h"

static bool show(const gw_area_study *study, const gw_job *job, gw_error *err) {
    gw_text text = {0}, warnings = {0};
    if (!job->json) gw_area_study_text(&text, study);
    if (!(job->json ? gw_print_json(gw_area_study_json(study, err), err) : gw_print_text(&text, err)))
        return false;
    gw_area_study_warnings(&warnings, study);
    return gw_print_messages(&warnings, err);
}

static bool rank(const gw_job *job, gw_error *err) {
    if (job->controller_count > 1) return gw_fail(err, GW_BAD_USAGE, "rank takes one --controller");
    gw_progress_printer printer = {0};
    gw_area_study_def def = {.paths = job->operands,
                             .path_count = job->operand_count,
                             .learner = job->controller_count ? job->controllers[0] : "ddr",
                             .protocol = job->protocol,
                             .config = job->config,
                             .seed = job->traffic.seed,
                             .threads = job->threads,
                             .progress = gw_progress_to_stderr(&printer)};
    gw_area_study study;
    bool ok = gw_area_study_run(&study, &def, err);
    gw_progress_printer_finish(&printer);
    ok = ok && show(&study, job, err);
    gw_area_study_free(&study);
    return ok;
}

const gw_command gw_rank_command = {
    .name = "rank",
    .summary = "label counted areas high, medium or low, and choose each one's next phase",
    .usage = "rank AREA... [options]",
    .details =
        "AREA is a folder made by count or import. generated:N instead tests the ranker on N cases.\n"
        "High and medium areas go to --controller ddr[:MODEL], and low ones to actuated.\n"
        "The ranker is the shipped language model, unless --ranker names thresholds, a model's folder or\n"
        "Hugging Face name, or llm:URL for an OpenAI-compatible server, whose key is $GREENWISE_LLM_KEY.\n\n"
        "Example:\n"
        "  greenwise rank market bridge school\n",
    .takes = GW_TAKES_AREAS,
    .run = rank,
};
