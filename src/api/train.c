#include <stdlib.h>

#include "api/results.h"
#include "base/memory.h"
#include "report/html/training_page.h"
#include "report/training.h"
#include "train/trainer.h"

static bool train(gw_results *results, const gw_job *job, const gw_train_def *def, gw_error *err) {
    json_t *summary = gw_train(job->operands[0], def, err);
    if (summary && !gw_ranks_lead(def->ranks)) {
        json_decref(summary);
        return true;
    }
    if (!summary || !gw_training_page_write(def->out, summary, err)) {
        json_decref(summary);
        return false;
    }
    results->summary = summary;
    if (!job->json) gw_training_text(&results->text, summary);
    return true;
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

bool gw_work_train(gw_results *results, const gw_job *job, gw_progress progress, gw_error *err) {
    if (job->operand_count == 0) {
        return gw_fail(err, GW_BAD_USAGE,
                       "name a method and a scenario, as in: train critic grid:2x2 --out critic");
    }
    gw_train_def def = {
        .scenario_count = job->operand_count - 1 + (job->roadnet != NULL),
        .protocol = job->protocol,
        .traffic = job->traffic,
        .threads = job->threads,
        .ranks = job->ranks,
        .config = job->config,
        .out = job->out,
        .base = job->base,
        .critic = job->critic,
        .resume = job->resume,
        .progress = progress,
    };
    if (!gw_train_method_find(job->operands[0], &def, err)) return false;
    gw_scenario **scenarios = (gw_scenario **)gw_alloc(def.scenario_count, sizeof *scenarios, err);
    if (!scenarios) return false;
    def.scenarios = (const gw_scenario *const *)scenarios;
    bool ok = load_scenarios(scenarios, def.scenario_count, job, err);
    if (ok && def.scenario_count > 0 && !job->seed_given) def.traffic.seed = scenarios[0]->seed;
    ok = ok && (job->duration_given || gw_train_fit_duration(&def, err));
    ok = ok && train(results, job, &def, err);
    for (int i = 0; i < def.scenario_count; i++) gw_scenario_destroy(scenarios[i]);
    free((void *)scenarios);
    return ok;
}
