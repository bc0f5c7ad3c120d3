#include <stdlib.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "report/html/training_page.h"
#include "report/training.h"
#include "train/trainer.h"

static bool train_and_show(const gw_job *job, gw_train_def *def, gw_error *err) {
    gw_progress_printer printer = {0};
    def->progress = gw_progress_to_stderr(&printer);
    json_t *summary = gw_train(job->operands[0], def, err);
    gw_progress_printer_finish(&printer);
    if (!summary || !gw_training_page_write(def->out, summary, err)) {
        json_decref(summary);
        return false;
    }
    if (job->json) return gw_print_json(summary, err);
    gw_text text = {0};
    gw_training_text(&text, summary);
    json_decref(summary);
    return gw_print_text(&text, err);
}

// The first operand is the method. The --roadnet and --flow pair comes last.
static bool load_scenarios(gw_scenario **scenarios, int count, const gw_job *job, gw_error *err) {
    for (int i = 0; i < count; i++) {
        gw_scenario_def def = gw_job_scenario(job, i + 1 < job->operand_count ? job->operands[i + 1] : NULL);
        scenarios[i] = gw_scenario_load(&def, err);
        if (!scenarios[i]) return false;
    }
    return true;
}

static bool train(const gw_job *job, gw_error *err) {
    if (job->operand_count == 0) {
        return gw_fail(err, GW_BAD_USAGE,
                       "name a method and a scenario, as in: train critic grid:2x2 --out critic");
    }
    gw_train_def def = {
        .scenario_count = job->operand_count - 1 + (job->roadnet != NULL),
        .protocol = job->protocol,
        .traffic = job->traffic,
        .threads = job->threads,
        .config = job->config,
        .out = job->out,
        .base = job->base,
        .critic = job->critic,
        .resume = job->resume,
    };
    if (!gw_train_method_find(job->operands[0], &def, err)) return false;
    gw_scenario **scenarios = (gw_scenario **)gw_alloc(def.scenario_count, sizeof *scenarios, err);
    if (!scenarios) return false;
    def.scenarios = (const gw_scenario *const *)scenarios;
    bool ok = load_scenarios(scenarios, def.scenario_count, job, err);
    if (ok && def.scenario_count > 0 && !job->seed_given) def.traffic.seed = scenarios[0]->seed;
    ok = ok && (job->duration_given || gw_train_fit_duration(&def, err));
    ok = ok && train_and_show(job, &def, err);
    for (int i = 0; i < def.scenario_count; i++) gw_scenario_destroy(scenarios[i]);
    free((void *)scenarios);
    return ok;
}

const gw_command gw_train_command = {
    .name = "train",
    .summary = "learn a controller from one or more scenarios",
    .usage = "train METHOD SCENARIO... --out DIR [options]",
    .details =
        "METHOD is critic, a Q-network for any junction; colight, the papers' Q-network; ddr, an LSTM\n"
        "that reads a camera's lane counts; or dglight or oracletsc, language models taught by a critic and\n"
        "by the traffic itself. ranker is the language model for --ranker, and needs no SCENARIO.\n"
        "--out gets metrics.jsonl and checkpoints, and in the end is the MODEL for --controller, with its\n"
        "training curves in report.html.\n"
        "If a run is interrupted, repeat its command with --resume.\n\n"
        "Example:\n"
        "  greenwise train dglight grid:2x2 --protocol llmlight --out model\n",
    .takes = GW_TAKES_SCENARIO | GW_TAKES_RUN | GW_TAKES_TRAINING,
    .run = train,
};
