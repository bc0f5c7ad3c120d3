#include <math.h>

#include "base/json.h"
#include "control/manifest.h"
#include "report/figures.h"
#include "report/summary.h"
#include "report/unicode.h"

// Passes on a value whose parts were all added, and releases one whose were not.
static json_t *whole(json_t *value, bool ok) {
    if (ok) return value;
    json_decref(value);
    return NULL;
}

static bool add_figures(json_t *object, const gw_run *runs, int count, gw_error *err) {
    for (const gw_figure *figure = gw_figures; figure->key; figure++) {
        if (!gw_figure_applies(figure, runs)) continue;
        if (figure->group && !json_object_get(object, figure->group) &&
            !gw_json_set(object, figure->group, json_object(), err)) {
            return false;
        }
        double mean = gw_figure_mean(figure, runs, count);
        bool is_count = figure->type != GW_FIGURE_REAL && count == 1;
        if (!gw_json_set(figure->group ? json_object_get(object, figure->group) : object, figure->key,
                         is_count ? json_integer((json_int_t)mean) : json_real(mean), err)) {
            return false;
        }
    }
    return true;
}

// In the sections of a config file.
static json_t *settings_json(const gw_study *study, const gw_run *run, gw_error *err) {
    json_t *settings = json_pack("{so so}", "protocol", gw_protocol_json(&study->def.protocol), "run",
                                 gw_settings_json(&study->def.traffic, gw_run_settings));
    bool generated = !study->sites[run->scenario].scenario->roadnet_path;
    const gw_grid_def *grid = &study->def.scenarios[run->scenario].grid;
    return whole(
        settings,
        gw_json_set(json_object_get(settings, "run"), "seed", json_integer((json_int_t)run->seed), err) &&
            (!generated || gw_json_set(settings, "grid", gw_settings_json(grid, gw_grid_settings), err)) &&
            (!run->controller_settings || json_object_update(settings, run->controller_settings) == 0 ||
             gw_json_built(NULL, err)));
}

// What was run, with the means over runs[count].
static bool add_result(json_t *object, const gw_study *study, const gw_run *runs, int count, gw_error *err) {
    const gw_scenario *scenario = study->sites[runs->scenario].scenario;
    return gw_json_set(object, "scenario", gw_json_name(scenario->name), err) &&
           gw_json_set(object, "scenario_fingerprint", gw_fingerprint_json(scenario->fingerprint), err) &&
           gw_json_set(object, "controller", gw_json_name(study->def.controllers[runs->controller]), err) &&
           (!runs->model_fingerprint ||
            gw_json_set(object, "model_fingerprint", gw_fingerprint_json(runs->model_fingerprint), err)) &&
           add_figures(object, runs, count, err) &&
           gw_json_set(object, "settings", settings_json(study, runs, err), err);
}

static json_t *start_summary(const gw_study *study) {
    return json_pack("{si ss ss}", "version", GW_SUMMARY_VERSION, "greenwise", GW_VERSION, "protocol",
                     study->def.protocol.name);
}

static json_t *timing_json(const gw_study *study) {
    double load_s = 0, simulate_s = 0;
    for (int s = 0; s < study->def.scenario_count; s++) load_s += study->sites[s].load_s;
    for (int i = 0; i < study->run_count; i++) {
        load_s += study->runs[i].load_s;
        simulate_s += study->runs[i].simulate_s;
    }
    return json_pack("{sf sf si}", "load_s", load_s, "simulate_s", simulate_s, "threads", study->def.threads);
}

json_t *gw_run_json(const gw_study *study, gw_error *err) {
    json_t *summary = start_summary(study);
    return whole(summary, add_result(summary, study, study->runs, 1, err) &&
                              gw_json_set(summary, "timing", timing_json(study), err));
}

static json_t *changes_json(const gw_run *runs, const gw_run *baseline, int count, gw_error *err) {
    json_t *changes = json_object();
    bool ok = true;
    for (const gw_figure *figure = gw_figures; ok && figure->key; figure++) {
        if (figure->type != GW_FIGURE_REAL) continue;
        double change = gw_figure_change(figure, runs, baseline, count);
        ok = gw_json_set(changes, figure->key, isnan(change) ? json_null() : json_real(change), err);
    }
    return whole(changes, ok);
}

static json_t *seeds_json(const gw_run *runs, int count, gw_error *err) {
    json_t *seeds = json_array();
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        json_t *run = json_pack("{sI}", "seed", (json_int_t)runs[i].seed);
        ok = json_array_append_new(seeds, whole(run, add_figures(run, &runs[i], 1, err))) == 0;
    }
    return whole(seeds, ok);
}

static json_t *results_json(const gw_study *study, int baseline, gw_error *err) {
    json_t *results = json_array();
    int seeds = study->def.seed_count;
    bool ok = true;
    for (int i = 0; ok && i < study->run_count; i += seeds) {
        const gw_run *runs = &study->runs[i];
        json_t *result = json_object();
        ok = add_result(result, study, runs, seeds, err) &&
             (baseline == GW_NONE ||
              gw_json_set(result, "change",
                          changes_json(runs, gw_study_runs(study, runs->scenario, baseline), seeds, err),
                          err)) &&
             gw_json_set(result, "runs", seeds_json(runs, seeds, err), err);
        ok = json_array_append_new(results, whole(result, ok)) == 0;
    }
    return whole(results, ok);
}

json_t *gw_comparison_json(const gw_study *study, int baseline, gw_error *err) {
    json_t *summary = start_summary(study);
    return whole(
        summary,
        gw_json_set(summary, "seeds", json_integer(study->def.seed_count), err) &&
            gw_json_set(summary, "baseline",
                        baseline == GW_NONE ? json_null() : gw_json_name(study->def.controllers[baseline]),
                        err) &&
            gw_json_set(summary, "results", results_json(study, baseline, err), err) &&
            gw_json_set(summary, "timing", timing_json(study), err));
}
