#include <math.h>

#include "base/json.h"
#include "base/unicode.h"
#include "control/manifest.h"
#include "report/figures.h"
#include "report/junction.h"
#include "report/summary.h"
#include "study/chosen_signals.h"

// Passes on a value whose parts were all added, and releases one whose were not.
static json_t *whole(json_t *value, bool ok) {
    if (ok) return value;
    json_decref(value);
    return NULL;
}

static json_t *real_or_null(double number) {
    return isnan(number) ? json_null() : json_real(number);
}

// Puts a value in its figure's place, within the figure's group if it has one, and takes it over.
static bool set_figure(json_t *object, const gw_figure *figure, json_t *value, gw_error *err) {
    if (figure->group && !json_object_get(object, figure->group))
        json_object_set_new(object, figure->group, json_object());  // a failure shows in the next line
    return gw_json_set(figure->group ? json_object_get(object, figure->group) : object, figure->key, value,
                       err);
}

bool gw_add_figures(json_t *object, const gw_run *runs, int count, gw_error *err) {
    for (const gw_figure *figure = gw_figures; figure->key; figure++) {
        if (!gw_figure_applies(figure, runs)) continue;
        double mean = gw_figure_mean(figure, runs, count);
        bool is_count = figure->type != GW_FIGURE_REAL && count == 1;
        if (!set_figure(object, figure, is_count ? json_integer((json_int_t)mean) : json_real(mean), err))
            return false;
    }
    return true;
}

static bool add_report(json_t *object, const gw_run *run, gw_error *err) {
    return !run->report || json_object_update(object, run->report) == 0 || gw_json_built(NULL, err);
}

// In the sections of a config file.
static json_t *settings_json(const gw_study *study, const gw_run *run, gw_error *err) {
    gw_traffic_def traffic = gw_run_traffic(study, run);
    json_t *settings = json_pack("{so so}", "protocol", gw_protocol_json(&study->def.protocol), "run",
                                 gw_settings_json(&traffic, gw_run_settings));
    if (traffic.open_ended) json_object_del(json_object_get(settings, "run"), "duration_s");
    bool generated = gw_scenario_has_drawn_demand(study->sites[run->scenario].scenario);
    const gw_grid_def *grid = &study->def.scenarios[run->scenario].grid;
    const char *signals = gw_chosen_signal_ids(study->def.config);
    return whole(
        settings,
        gw_json_set(json_object_get(settings, "run"), "seed", json_integer((json_int_t)run->seed), err) &&
            (!generated || gw_json_set(settings, "grid", gw_settings_json(grid, gw_grid_settings), err)) &&
            (!signals ||
             gw_json_set(settings, GW_CONTROL_SECTION, json_pack("{ss}", "signals", signals), err)) &&
            gw_sensing_record(settings, &traffic.sensing, err) &&
            (!run->controller_settings || json_object_update(settings, run->controller_settings) == 0 ||
             gw_json_built(NULL, err)));
}

// Only if a monitor latched in one of runs[count]: the first of them.
static bool add_fault(json_t *object, const gw_study *study, const gw_run *runs, int count, gw_error *err) {
    while (count > 1 && !runs->metrics.safety.latched.faults) runs++, count--;
    const gw_latched_fault *fault = &runs->metrics.safety.latched;
    if (!fault->faults) return true;
    gw_text words = {0};
    gw_add_faults(&words, fault->faults);
    const char *junction = study->sites[runs->scenario].layout->signals[fault->signal].name;
    bool ok = gw_text_check(&words, err) &&
              gw_json_set(json_object_get(object, "safety"), "fault",
                          json_pack("{so sI sf ss}", "junction", gw_json_name(junction), "seed",
                                    (json_int_t)runs->seed, "time_s", fault->time_s, "saw", words.bytes),
                          err);
    gw_text_free(&words);
    return ok;
}

bool gw_add_standstill(json_t *object, const gw_run *runs, int count, gw_error *err) {
    while (count > 1 && !runs->metrics.standstill.vehicles) runs++, count--;
    const gw_standstill *found = &runs->metrics.standstill;
    return !found->vehicles ||
           gw_json_set(object, "standstill",
                       json_pack("{sI sf so si}", "seed", (json_int_t)runs->seed, "since_s", found->since_s,
                                 "junction", gw_json_name(found->junction), "vehicles", found->vehicles),
                       err);
}

// What was run, with the means over runs[count].
static bool add_result(json_t *object, const gw_study *study, const gw_run *runs, int count, gw_error *err) {
    const gw_scenario *scenario = study->sites[runs->scenario].scenario;
    return gw_json_set(object, "scenario", gw_json_name(scenario->name), err) &&
           gw_json_set(object, "scenario_fingerprint", gw_fingerprint_json(scenario->fingerprint), err) &&
           gw_json_set(object, "controller", gw_json_name(study->def.controllers[runs->controller]), err) &&
           (!runs->model_fingerprint ||
            gw_json_set(object, "model_fingerprint", gw_fingerprint_json(runs->model_fingerprint), err)) &&
           gw_add_figures(object, runs, count, err) && add_fault(object, study, runs, count, err) &&
           gw_add_standstill(object, runs, count, err) && gw_set_assumptions(object, scenario, err) &&
           gw_json_set(object, "settings", settings_json(study, runs, err), err);
}

static json_t *start_summary(const gw_study *study) {
    return json_pack("{si ss ss}", "version", GW_SUMMARY_VERSION, "greenwise", GW_VERSION, "protocol",
                     study->def.protocol.name);
}

// NULL if no run has a hosted model.
static json_t *latencies_json(const gw_study *study) {
    json_t *latencies = NULL;
    for (const gw_run *run = study->runs; run < study->runs + study->run_count; run++) {
        if (!run->latency) continue;
        json_t *own = json_pack(
            "{so so sI}", "scenario", gw_json_name(study->sites[run->scenario].scenario->name), "controller",
            gw_json_name(study->def.controllers[run->controller]), "seed", (json_int_t)run->seed);
        latencies = gw_json_append(latencies ? latencies : json_array(),
                                   whole(own, json_object_update(own, run->latency) == 0));
    }
    return latencies;
}

static json_t *timing_json(const gw_study *study) {
    double load_s = 0, simulate_s = 0;
    for (int s = 0; s < study->def.scenario_count; s++) load_s += study->sites[s].load_s;
    for (int i = 0; i < study->run_count; i++) {
        load_s += study->runs[i].load_s;
        simulate_s += study->runs[i].simulate_s;
    }
    return json_pack("{sf sf si so* so*}", "load_s", load_s, "simulate_s", simulate_s, "threads",
                     study->def.threads, "ranks",
                     study->def.ranks ? json_integer(study->def.ranks->count) : NULL, "latency",
                     latencies_json(study));
}

json_t *gw_run_json(const gw_study *study, gw_error *err) {
    json_t *summary = start_summary(study);
    return whole(summary, add_result(summary, study, study->runs, 1, err) &&
                              add_report(summary, study->runs, err) &&
                              gw_json_set(summary, "timing", timing_json(study), err));
}

static json_t *changes_json(const gw_run *runs, const gw_run *baseline, int count, gw_error *err) {
    json_t *changes = json_object();
    bool ok = true;
    for (const gw_figure *figure = gw_figures; ok && figure->key; figure++) {
        if (figure->type != GW_FIGURE_REAL || !gw_figure_applies(figure, runs)) continue;
        ok = set_figure(changes, figure, real_or_null(gw_figure_change(figure, runs, baseline, count)), err);
    }
    return whole(changes, ok);
}

static json_t *seeds_json(const gw_run *runs, int count, gw_error *err) {
    json_t *seeds = json_array();
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        json_t *run = json_pack("{sI so}", "seed", (json_int_t)runs[i].seed, "traffic_fingerprint",
                                gw_fingerprint_json(runs[i].traffic_fingerprint));
        ok = json_array_append_new(seeds, whole(run, gw_add_figures(run, &runs[i], 1, err) &&
                                                         add_report(run, &runs[i], err))) == 0;
    }
    return whole(seeds, ok);
}

static json_t *interval_json(gw_estimate estimate) {
    return json_pack("{sf sb so so so}", "mean", estimate.mean, "varies", estimate.varies, "sd",
                     real_or_null(estimate.sd), "low", real_or_null(estimate.mean - estimate.margin), "high",
                     real_or_null(estimate.mean + estimate.margin));
}

static json_t *test_json(const gw_finding *finding, gw_error *err) {
    json_t *test = interval_json(finding->difference);
    return whole(test, gw_json_set(test, "t", real_or_null(finding->difference.t), err) &&
                           gw_json_set(test, "p", real_or_null(finding->difference.p), err) &&
                           gw_json_set(test, "holm_p", real_or_null(finding->holm_p), err));
}

static bool add_findings(json_t *result, const gw_comparison *comparison, const gw_run *runs, gw_error *err) {
    bool paired = gw_comparison_finding(comparison, gw_figures, runs)->paired;
    bool ok = gw_json_set(result, "intervals", json_object(), err) &&
              (!paired || gw_json_set(result, "differences", json_object(), err));
    for (const gw_figure *figure = gw_figures; ok && figure->key; figure++) {
        if (!gw_figure_applies(figure, runs)) continue;
        const gw_finding *finding = gw_comparison_finding(comparison, figure, runs);
        ok = set_figure(json_object_get(result, "intervals"), figure, interval_json(finding->own), err) &&
             (!finding->paired ||
              set_figure(json_object_get(result, "differences"), figure, test_json(finding, err), err));
    }
    return ok;
}

static json_t *result_json(const gw_comparison *comparison, const gw_run *runs, gw_error *err) {
    const gw_study *study = comparison->study;
    int seeds = study->def.seed_count, baseline = comparison->baseline;
    json_t *result = json_object();
    return whole(result, add_result(result, study, runs, seeds, err) &&
                             (baseline == GW_NONE ||
                              gw_json_set(result, "change",
                                          changes_json(runs, gw_study_runs(study, runs->scenario, baseline),
                                                       seeds, err),
                                          err)) &&
                             (seeds == 1 || add_findings(result, comparison, runs, err)) &&
                             gw_json_set(result, "runs", seeds_json(runs, seeds, err), err));
}

static json_t *results_json(const gw_comparison *comparison, gw_error *err) {
    const gw_study *study = comparison->study;
    json_t *results = json_array();
    bool ok = true;
    for (int i = 0; ok && i < study->run_count; i += study->def.seed_count)
        ok = json_array_append_new(results, result_json(comparison, &study->runs[i], err)) == 0;
    return whole(results, ok);
}

static json_t *notes_json(const gw_comparison *comparison) {
    const gw_study *study = comparison->study;
    json_t *notes = json_array();
    bool ok = true;
    for (int s = 0; ok && s < study->def.scenario_count; s++) {
        gw_text note = {0};
        gw_text_addf(&note, "%s: ", study->sites[s].scenario->name);
        gw_comparison_describe_seeds(&note, comparison, s);
        ok = !note.failed && json_array_append_new(notes, gw_json_name(note.bytes)) == 0;
        gw_text_free(&note);
    }
    return whole(notes, ok);
}

static json_t *statistics_json(const gw_comparison *comparison) {
    int seeds = comparison->study->def.seed_count;
    if (seeds == 1) return json_null();
    return json_pack(
        "{sf si ss si so}", "confidence", GW_CONFIDENCE, "degrees_of_freedom", seeds - 1, "method",
        "Student's t intervals; two-sided t tests paired by seed; Holm's correction for each figure",
        "comparisons", comparison->pair_count, "notes", notes_json(comparison));
}

json_t *gw_comparison_json(const gw_comparison *comparison, gw_error *err) {
    const gw_study *study = comparison->study;
    int baseline = comparison->baseline;
    json_t *summary = start_summary(study);
    return whole(
        summary,
        gw_json_set(summary, "seeds", json_integer(study->def.seed_count), err) &&
            gw_json_set(summary, "baseline",
                        baseline == GW_NONE ? json_null() : gw_json_name(study->def.controllers[baseline]),
                        err) &&
            gw_json_set(summary, "statistics", statistics_json(comparison), err) &&
            gw_json_set(summary, "results", results_json(comparison, err), err) &&
            gw_json_set(summary, "timing", timing_json(study), err));
}
