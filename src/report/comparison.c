#include "report/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// A cell is one controller on one scenario.
static int cell_count(const gw_study *study) {
    return study->def.scenario_count * study->def.controller_count;
}

static gw_finding *findings_of(const gw_comparison *comparison, const gw_figure *figure) {
    return &comparison->findings[(figure - gw_figures) * cell_count(comparison->study)];
}

const gw_finding *gw_comparison_finding(const gw_comparison *comparison, const gw_figure *figure,
                                        const gw_run *runs) {
    return &findings_of(comparison, figure)[runs->index / comparison->study->def.seed_count];
}

// ---- Estimating ----

static bool check_pairing(const gw_study *study, gw_error *err) {
    for (const gw_run *run = study->runs; run < study->runs + study->run_count; run++) {
        const gw_run *first = &gw_study_runs(study, run->scenario, 0)[run->index % study->def.seed_count];
        if (run->traffic_fingerprint == first->traffic_fingerprint) continue;
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: %s and %s met different traffic with seed %" PRIu64
                       ", so they cannot be compared",
                       study->sites[run->scenario].scenario->name, study->def.controllers[0],
                       study->def.controllers[run->controller], run->seed);
    }
    return true;
}

// values[run_count] and p[cell_count] are scratch space.
static bool estimate_figure(gw_comparison *comparison, const gw_figure *figure, double *values, double *p,
                            gw_error *err) {
    const gw_study *study = comparison->study;
    gw_finding *findings = findings_of(comparison, figure);
    int seeds = study->def.seed_count, tests = 0;
    for (int i = 0; i < study->run_count; i++) values[i] = gw_figure_value(figure, &study->runs[i]);
    for (int cell = 0; cell < cell_count(study); cell++) {
        const gw_run *runs = &study->runs[cell * seeds];
        gw_finding *finding = &findings[cell];
        finding->own = gw_estimate_mean(&values[runs->index], NULL, seeds);
        if (comparison->baseline == GW_NONE) continue;
        const gw_run *baseline = gw_study_runs(study, runs->scenario, comparison->baseline);
        finding->paired =
            runs != baseline && gw_figure_applies(figure, runs) && gw_figure_applies(figure, baseline);
        if (!finding->paired) continue;
        finding->difference = gw_estimate_mean(&values[runs->index], &values[baseline->index], seeds);
        p[tests++] = finding->difference.p;
    }
    if (!gw_holm_adjust(p, tests, err)) return false;
    for (int cell = 0; cell < cell_count(study); cell++)
        findings[cell].holm_p = findings[cell].paired ? *p++ : NAN;
    return true;
}

static bool estimate_all(gw_comparison *comparison, gw_error *err) {
    size_t figure_count = 0, cells = (size_t)cell_count(comparison->study);
    while (gw_figures[figure_count].key) figure_count++;
    comparison->findings = gw_alloc(figure_count * cells, sizeof(gw_finding), err);
    double *values = gw_alloc((size_t)comparison->study->run_count, sizeof(double), err);
    double *p = gw_alloc(cells, sizeof(double), err);
    bool ok = comparison->findings && values && p;
    for (const gw_figure *figure = gw_figures; ok && figure->key; figure++)
        ok = estimate_figure(comparison, figure, values, p, err);
    free(values);
    free(p);
    return ok;
}

gw_comparison *gw_comparison_create(const gw_study *study, int baseline, gw_error *err) {
    gw_comparison *comparison = check_pairing(study, err) ? gw_alloc(1, sizeof *comparison, err) : NULL;
    if (!comparison) return NULL;
    *comparison = (gw_comparison){.study = study, .baseline = baseline};
    if (baseline != GW_NONE) comparison->pair_count = cell_count(study) - study->def.scenario_count;
    if (estimate_all(comparison, err)) return comparison;
    gw_comparison_destroy(comparison);
    return NULL;
}

void gw_comparison_destroy(gw_comparison *comparison) {
    if (comparison) free(comparison->findings);
    free(comparison);
}

// ---- What the seeds varied. It is read from the runs, since a small jitter may round to none. ----

static bool traffic_varies(const gw_study *study, int scenario) {
    const gw_run *runs = gw_study_runs(study, scenario, 0);
    for (int i = 1; i < study->def.seed_count; i++) {
        if (runs[i].traffic_fingerprint != runs->traffic_fingerprint) return true;
    }
    return false;
}

static bool any_figure_varies(const gw_comparison *comparison, int scenario) {
    for (int c = 0; c < comparison->study->def.controller_count; c++) {
        const gw_run *runs = gw_study_runs(comparison->study, scenario, c);
        for (const gw_figure *figure = gw_figures; figure->key; figure++) {
            if (gw_comparison_finding(comparison, figure, runs)->own.varies) return true;
        }
    }
    return false;
}

static void describe_varied_traffic(gw_text *text, const gw_study *study, int scenario) {
    gw_variation variation = study->def.traffic.variation;
    if (study->sites[scenario].scenario->shaped_by_seed) {
        gw_text_addf(text, "Each seed generates its own %sdemand",
                     study->sites[scenario].scenario->roadnet_path ? "" : "network and ");
    } else if (study->sites[scenario].scenario->intersection) {
        gw_text_add(text, "Each seed draws when, within their bins, the counted vehicles arrive");
    } else if (study->sites[scenario].scenario->sumo) {
        gw_text_add(text, "Each seed is SUMO's, which draws the drivers and any random flows");
    } else if (variation.demand_scale != floor(variation.demand_scale)) {
        gw_text_add(text, "Each seed picks which recorded trips are thinned or repeated");
    } else {
        gw_text_add(text, "Each seed keeps the recorded trips");
    }
    if (variation.jitter_s > 0)
        gw_text_addf(text, ", and jitters departures by up to %g s", variation.jitter_s);
    gw_text_add(text, ".");
}

void gw_comparison_describe_seeds(gw_text *text, const gw_comparison *comparison, int scenario) {
    const gw_study *study = comparison->study;
    if (traffic_varies(study, scenario)) {
        describe_varied_traffic(text, study, scenario);
        return;
    }
    const gw_sensing *sensing = &study->def.traffic.sensing;
    if (study->controlled && (sensing->miss > 0 || sensing->silent.share > 0 || sensing->stuck.share > 0)) {
        gw_text_add(text, "Every seed had the same trips at the same times, and drew what the detectors get "
                          "wrong. To vary the departures too, add --jitter 30.");
        return;
    }
    gw_text_add(text,
                any_figure_varies(comparison, scenario)
                    ? "Every seed had the same trips at the same times. Any interval or test here covers "
                      "only first lanes, tie-breaks and a controller's own randomness, not other traffic."
                    : "The seeds changed nothing: each controller's runs were identical, so there are no "
                      "intervals or tests.");
    gw_text_add(text, study->def.traffic.variation.jitter_s > 0
                          ? " To vary the departures, raise --jitter."
                          : " To vary the departures, add --jitter 30.");
}
