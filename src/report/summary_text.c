#include <inttypes.h>
#include <math.h>

#include "report/figures.h"
#include "report/summary.h"
#include "report/table.h"

static void add_conditions(gw_text *text, const gw_study *study, int scenario) {
    const gw_study_def *def = &study->def;
    uint64_t seed = gw_study_runs(study, scenario, 0)->seed;
    gw_text_addf(text, "%s, %s protocol, %g s, ", study->sites[scenario].scenario->name, def->protocol.name,
                 def->traffic.duration_s);
    if (def->seed_count == 1) {
        gw_text_addf(text, "seed %" PRIu64, seed);
    } else {
        gw_text_addf(text, "mean of seeds %" PRIu64 " to %" PRIu64, seed,
                     seed + (uint64_t)def->seed_count - 1);
    }
    gw_variation variation = def->traffic.variation;
    if (variation.jitter_s > 0) gw_text_addf(text, ", departures jittered by up to %g s", variation.jitter_s);
    if (variation.jitter_s == 0 && def->seed_count > 1) gw_text_add(text, ", no jitter");
    if (variation.demand_scale != 1) gw_text_addf(text, ", demand times %g", variation.demand_scale);
    gw_text_add(text, "\n\n");
}

// Counts are whole, unless they are means over seeds.
static void add_figure(gw_table *table, const gw_figure *figure, const gw_run *runs, int count) {
    int decimals = figure->type == GW_FIGURE_REAL ? 2 : count > 1;
    gw_table_add_number(table, gw_figure_mean(figure, runs, count), decimals);
}

void gw_run_text(gw_text *text, const gw_study *study) {
    gw_text_addf(text, "%s on ", study->def.controllers[0]);
    add_conditions(text, study, 0);
    gw_table table = {.text_columns = gw_set_of(0)};
    for (const gw_figure *figure = gw_figures; figure->key; figure++) {
        if (!gw_figure_applies(figure, study->runs)) continue;
        gw_table_add(&table, figure->label);
        add_figure(&table, figure, study->runs, 1);
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
}

static void add_percentage(gw_table *table, double share, bool with_sign) {
    char cell[64] = "";
    if (isfinite(share)) (void)snprintf(cell, sizeof cell, with_sign ? "%+.1f%%" : "%.1f%%", 100 * share);
    gw_table_add(table, cell);
}

static double valid_share(const gw_run *runs, int count) {
    int64_t valid = 0, answers = 0;
    for (int i = 0; i < count; i++) {
        valid += runs[i].metrics.language.valid;
        answers += runs[i].metrics.language.decisions;
    }
    return answers > 0 ? (double)valid / (double)answers : NAN;
}

static void add_headings(gw_table *table, bool with_baseline, bool with_language) {
    gw_table_add(table, "controller");
    for (const gw_figure *figure = gw_figures; figure->key; figure++) {
        if (figure->heading) gw_table_add(table, figure->heading);
        if (figure == gw_figures && with_baseline) gw_table_add(table, "change");
    }
    if (with_language) gw_table_add(table, "valid");
    gw_table_end_row(table);
}

static void add_scenario_table(gw_text *text, const gw_study *study, int scenario, int baseline) {
    const gw_study_def *def = &study->def;
    bool with_language = false;
    for (int c = 0; c < def->controller_count; c++)
        with_language |= gw_study_runs(study, scenario, c)->uses_language;
    gw_table table = {.text_columns = gw_set_of(0)};
    add_headings(&table, baseline != GW_NONE, with_language);
    for (int c = 0; c < def->controller_count; c++) {
        const gw_run *runs = gw_study_runs(study, scenario, c);
        gw_table_add(&table, def->controllers[c]);
        for (const gw_figure *figure = gw_figures; figure->key; figure++) {
            if (figure->heading) add_figure(&table, figure, runs, def->seed_count);
            if (figure != gw_figures || baseline == GW_NONE) continue;
            double change =
                gw_figure_change(figure, runs, gw_study_runs(study, scenario, baseline), def->seed_count);
            add_percentage(&table, c == baseline ? NAN : change, true);
        }
        if (with_language) add_percentage(&table, valid_share(runs, def->seed_count), false);
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
}

void gw_comparison_text(gw_text *text, const gw_study *study, int baseline) {
    for (int s = 0; s < study->def.scenario_count; s++) {
        if (s > 0) gw_text_add(text, "\n");
        add_conditions(text, study, s);
        add_scenario_table(text, study, s, baseline);
    }
    if (baseline != GW_NONE)
        gw_text_addf(text, "\n\"change\" is in trip time, against %s.\n", study->def.controllers[baseline]);
}
