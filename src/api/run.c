// `run` and `compare`, which differ only in how many runs they make and how they show them.
#include <stdlib.h>
#include <string.h>

#include "api/config.h"
#include "api/results.h"
#include "base/suggest.h"
#include "control/ddr/ddr.h"
#include "report/recorder.h"
#include "report/summary.h"
#include "report/warnings.h"

typedef struct view {
    bool is_comparison;
    int baseline;
    gw_progress progress;
} view;

// `comparison` is NULL for a single run.
static bool summarise(gw_results *results, const gw_study *study, const gw_comparison *comparison,
                      gw_recorder *recorder, bool as_json, gw_error *err) {
    json_t *summary = comparison ? gw_comparison_json(comparison, err) : gw_run_json(study, err);
    if (!summary || !gw_recorder_commit(recorder, summary, err)) {
        json_decref(summary);
        return false;
    }
    results->summary = summary;
    gw_study_warnings(&results->warnings, study);
    if (as_json) return true;
    if (comparison) {
        gw_comparison_text(&results->text, comparison);
    } else {
        gw_run_text(&results->text, study);
    }
    gw_recorder_add_example(recorder, &results->text);
    return true;
}

static bool conclude(gw_results *results, const gw_job *job, const gw_study *study, gw_recorder *recorder,
                     view how, gw_error *err) {
    gw_comparison *comparison = how.is_comparison ? gw_comparison_create(study, how.baseline, err) : NULL;
    bool ok = (comparison || !how.is_comparison) &&
              summarise(results, study, comparison, recorder, job->json, err) &&
              gw_study_check_monitors(study, err);
    gw_comparison_destroy(comparison);
    return ok;
}

static bool run_recorded(gw_study *study, gw_recorder *recorder, gw_progress progress, gw_error *err) {
    gw_study_listener listener = gw_recorder_listener(recorder);
    listener.progress = progress;
    return gw_study_run(study, &listener, err);
}

static bool check_ranker_is_used(const gw_study *study, gw_error *err) {
    for (int c = 0; c < study->def.controller_count; c++) {
        if (gw_study_runs(study, 0, c)->kind->create == gw_ddr_create) return true;
    }
    return gw_fail(err, GW_BAD_USAGE, "only --controller ddr ranks areas; leave out --ranker");
}

static bool carry_out(gw_results *results, const gw_job *job, const gw_scenario_def *scenarios,
                      int scenario_count, view how, gw_error *err) {
    gw_study_def def = gw_job_study(job, scenarios, scenario_count);
    gw_study *study = gw_study_create(&def, err);
    bool valid = study && (!job->ranker || check_ranker_is_used(study, err));
    gw_recorder *recorder = valid ? gw_recorder_create(study, job->out, job->shows_example, err) : NULL;
    bool ok = recorder && (how.is_comparison || gw_recorder_log_events(recorder, err)) &&
              run_recorded(study, recorder, how.progress, err);
    ok = ok && (!gw_ranks_lead(job->ranks) || conclude(results, job, study, recorder, how, err));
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

bool gw_work_run(gw_results *results, const gw_job *job, gw_progress progress, gw_error *err) {
    gw_scenario_def scenario;
    if (!gw_job_one_scenario(job, &scenario, err) || !check_any_controller(job, err)) return false;
    if (job->controller_count > 1)
        return gw_fail(err, GW_BAD_USAGE, "run takes one --controller; use compare for more");
    return carry_out(results, job, &scenario, 1, (view){.baseline = GW_NONE, .progress = progress}, err);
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

bool gw_work_compare(gw_results *results, const gw_job *job, gw_progress progress, gw_error *err) {
    gw_scenario_def *scenarios;
    int count;
    if (!gw_job_scenarios(job, &scenarios, &count, err)) return false;
    view how = {.is_comparison = true, .progress = progress};
    bool ok = check_comparison(job, err) && find_baseline(job, &how.baseline, err) &&
              carry_out(results, job, scenarios, count, how, err);
    free(scenarios);
    return ok;
}
