#include <inttypes.h>
#include <math.h>

#include "base/unicode.h"
#include "report/areas.h"
#include "report/figures.h"
#include "report/hosted.h"
#include "report/junction.h"
#include "report/summary.h"
#include "report/table.h"
#include "study/chosen_signals.h"

static const char *label_of(const gw_study *study, int scenario, int controller) {
    return gw_controller_label(study->def.controllers[controller], study->sites[scenario].scenario);
}

// Figures without yellows are better than a street's, so they must not pass for them.
static const char *lack_of_yellow(const gw_study *study, int scenario) {
    gw_clearance_rule rule = study->def.protocol.clearance;
    if (study->controlled && (rule == GW_CLEAR_PHASE_ZERO || rule == GW_CLEAR_RED)) return ", no yellow";
    for (int c = 0; !study->sites[scenario].scenario->network->stated && c < study->def.controller_count;
         c++) {
        if (gw_study_runs(study, scenario, c)->kind->follows_plan)
            return ", no yellow in the network's own plan";
    }
    return "";
}

void gw_add_conditions(gw_text *text, const gw_study *study, int scenario) {
    enum { LONGEST_IDS_BYTES = 60 };
    const gw_study_def *def = &study->def;
    uint64_t seed = gw_study_runs(study, scenario, 0)->seed;
    gw_traffic_def traffic = gw_run_traffic(study, gw_study_runs(study, scenario, 0));
    gw_text_addf(text, "%s, %s protocol, ", study->sites[scenario].scenario->name, def->protocol.name);
    if (traffic.open_ended) {
        gw_text_add(text, "until the last trip ends, ");
    } else {
        gw_text_addf(text, "%g s, ", traffic.duration_s);
    }
    if (def->seed_count == 1) {
        gw_text_addf(text, "seed %" PRIu64, seed);
    } else {
        gw_text_addf(text, "mean of seeds %" PRIu64 " to %" PRIu64, seed,
                     seed + (uint64_t)def->seed_count - 1);
    }
    const char *signals = gw_chosen_signal_ids(def->config);
    if (signals) {
        gw_text_add(text, ", controlling only ");
        gw_text_add_line(text, signals, LONGEST_IDS_BYTES);
    }
    gw_variation variation = def->traffic.variation;
    if (variation.jitter_s > 0) gw_text_addf(text, ", departures jittered by up to %g s", variation.jitter_s);
    if (variation.jitter_s == 0 && def->seed_count > 1 && !study->sites[scenario].scenario->intersection)
        gw_text_add(text, ", no jitter");
    if (variation.demand_scale != 1) gw_text_addf(text, ", demand times %g", variation.demand_scale);
    gw_sensing_describe(text, &traffic.sensing);
    gw_text_add(text, lack_of_yellow(study, scenario));
    gw_text_add(text, "\n\n");
}

// Counts are whole, unless they are means over seeds.
static void add_figure(gw_table *table, const gw_figure *figure, const gw_run *runs, int count) {
    int decimals = figure->type == GW_FIGURE_REAL ? 2 : count > 1;
    gw_table_add_number(table, gw_figure_mean(figure, runs, count), decimals);
}

void gw_run_text(gw_text *text, const gw_study *study) {
    gw_text_addf(text, "%s on ", label_of(study, 0, 0));
    gw_add_conditions(text, study, 0);
    gw_table table = {.text_columns = gw_set_of(0)};
    for (const gw_figure *figure = gw_figures; figure->key; figure++) {
        if (!gw_figure_applies(figure, study->runs)) continue;
        gw_table_add(&table, figure->label);
        add_figure(&table, figure, study->runs, 1);
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
    gw_hosted_text(text, study, 0);
    gw_add_assumptions(text, study->sites[0].scenario);
    gw_areas_text(text, study, 0);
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

// ---- Cells about trip time, the leading figure ----

static const char NO_ESTIMATE[] = "n/a";

static const gw_finding *trip_finding(const gw_comparison *comparison, int scenario, int controller) {
    return gw_comparison_finding(comparison, gw_figures,
                                 gw_study_runs(comparison->study, scenario, controller));
}

// Enough that an interval never looks as if it had no width.
static int decimals_for(gw_estimate estimate) {
    return (int)fmax(2, ceil(-log10(estimate.margin)));
}

static void add_margin(gw_table *table, gw_estimate estimate) {
    if (estimate.varies) {
        gw_table_add_number(table, estimate.margin, decimals_for(estimate));
    } else {
        gw_table_add(table, NO_ESTIMATE);
    }
}

static void add_difference(gw_table *table, gw_estimate estimate) {
    char cell[96];
    int decimals = decimals_for(estimate);
    (void)snprintf(cell, sizeof cell, "%+.*f", decimals, estimate.mean);
    gw_table_add(table, cell);
    (void)snprintf(cell, sizeof cell, "%+.*f to %+.*f", decimals, estimate.mean - estimate.margin, decimals,
                   estimate.mean + estimate.margin);
    gw_table_add(table, estimate.varies ? cell : NO_ESTIMATE);
}

static void add_p(gw_table *table, double p) {
    if (p >= 0.0001) {
        gw_table_add_number(table, p, 4);
    } else {
        gw_table_add(table, isnan(p) ? NO_ESTIMATE : "<0.0001");
    }
}

static void add_change(gw_table *table, const gw_comparison *comparison, int scenario, int controller) {
    const gw_study *study = comparison->study;
    double change =
        gw_figure_change(gw_figures, gw_study_runs(study, scenario, controller),
                         gw_study_runs(study, scenario, comparison->baseline), study->def.seed_count);
    add_percentage(table, controller == comparison->baseline ? NAN : change, true);
}

// ---- A comparison ----

static bool is_in_means_table(const gw_figure *figure) {
    return figure->heading && !gw_figure_is_benchmarks(figure);
}

// Trip time has one more column: its margin, or with one seed its change from the baseline.
static void add_headings(gw_table *table, const gw_comparison *comparison, bool with_language) {
    gw_table_add(table, "controller");
    for (const gw_figure *figure = gw_figures; figure->key; figure++) {
        if (is_in_means_table(figure)) gw_table_add(table, figure->heading);
        if (figure != gw_figures) continue;
        if (comparison->study->def.seed_count > 1) {
            gw_table_add(table, "+/-");
        } else if (comparison->baseline != GW_NONE) {
            gw_table_add(table, "change");
        }
    }
    if (with_language) gw_table_add(table, "valid");
    gw_table_end_row(table);
}

static void add_means_table(gw_text *text, const gw_comparison *comparison, int scenario) {
    const gw_study *study = comparison->study;
    const gw_study_def *def = &study->def;
    bool with_language = false;
    for (int c = 0; c < def->controller_count; c++)
        with_language |= gw_study_runs(study, scenario, c)->uses_language;
    gw_table table = {.text_columns = gw_set_of(0)};
    add_headings(&table, comparison, with_language);
    for (int c = 0; c < def->controller_count; c++) {
        const gw_run *runs = gw_study_runs(study, scenario, c);
        gw_table_add(&table, label_of(study, scenario, c));
        for (const gw_figure *figure = gw_figures; figure->key; figure++) {
            if (is_in_means_table(figure)) add_figure(&table, figure, runs, def->seed_count);
            if (figure != gw_figures) continue;
            if (def->seed_count > 1) {
                add_margin(&table, trip_finding(comparison, scenario, c)->own);
            } else if (comparison->baseline != GW_NONE) {
                add_change(&table, comparison, scenario, c);
            }
        }
        if (with_language) add_percentage(&table, valid_share(runs, def->seed_count), false);
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
}

// The heading row if `runs` is NULL. The first figure has its margin.
static void add_benchmark_row(gw_table *table, const gw_comparison *comparison, const gw_run *runs) {
    const gw_study *study = comparison->study;
    bool needs_margin = study->def.seed_count > 1;
    gw_table_add(table, runs ? label_of(study, runs->scenario, runs->controller) : "controller");
    for (const gw_figure *figure = gw_figures; figure->key; figure++) {
        if (!gw_figure_is_benchmarks(figure) || !gw_figure_applies(figure, study->runs)) continue;
        if (runs) {
            add_figure(table, figure, runs, study->def.seed_count);
            if (needs_margin) add_margin(table, gw_comparison_finding(comparison, figure, runs)->own);
        } else {
            gw_table_add(table, figure->heading);
            if (needs_margin) gw_table_add(table, "+/-");
        }
        needs_margin = false;
    }
    gw_table_end_row(table);
}

static void add_benchmark_table(gw_text *text, const gw_comparison *comparison, int scenario) {
    const gw_study *study = comparison->study;
    gw_conventions conventions = study->def.protocol.conventions;
    if (conventions == GW_CONVENTIONS_OWN) return;
    gw_text_addf(text, "\n  As %s measures it:\n",
                 conventions == GW_CONVENTIONS_RESCO ? "RESCO" : "LibSignal");
    gw_table table = {.text_columns = gw_set_of(0)};
    add_benchmark_row(&table, comparison, NULL);
    for (int c = 0; c < study->def.controller_count; c++)
        add_benchmark_row(&table, comparison, gw_study_runs(study, scenario, c));
    gw_table_finish(&table, "  ", text);
}

static void add_tests_table(gw_text *text, const gw_comparison *comparison, int scenario) {
    static const char *const headings[] = {"controller", "difference s", "95% interval", "change",
                                           "p",          "Holm p"};
    const gw_study_def *def = &comparison->study->def;
    gw_text_addf(text, "\n  Trip time against %s, seed by seed:\n",
                 label_of(comparison->study, scenario, comparison->baseline));
    gw_table table = {.text_columns = gw_set_of(0)};
    for (size_t i = 0; i < GW_COUNT(headings); i++) gw_table_add(&table, headings[i]);
    gw_table_end_row(&table);
    for (int c = 0; c < def->controller_count; c++) {
        const gw_finding *finding = trip_finding(comparison, scenario, c);
        if (!finding->paired) continue;
        gw_table_add(&table, label_of(comparison->study, scenario, c));
        add_difference(&table, finding->difference);
        add_change(&table, comparison, scenario, c);
        add_p(&table, finding->difference.p);
        add_p(&table, finding->holm_p);
        gw_table_end_row(&table);
    }
    gw_table_finish(&table, "  ", text);
}

// Takes over `words`.
static void add_paragraph(gw_text *text, const char *indent, gw_text *words) {
    text->failed |= words->failed;
    gw_text_add(text, "\n");
    gw_text_add_wrapped(text, indent, gw_text_string(words));
    gw_text_free(words);
}

static void add_key(gw_text *text, const gw_comparison *comparison) {
    const gw_study_def *def = &comparison->study->def;
    bool any_interval = false, any_test = false, any_missing = false;
    for (int s = 0; s < def->scenario_count; s++) {
        for (int c = 0; c < def->controller_count; c++) {
            const gw_finding *finding = trip_finding(comparison, s, c);
            any_interval |= finding->own.varies;
            any_test |= finding->paired && finding->difference.varies;
            any_missing |= !finding->own.varies || (finding->paired && !finding->difference.varies);
        }
    }
    gw_text key = {0};
    if (any_interval) {
        gw_text_addf(&key, "+/- gives the 95%% interval of the mean trip time (Student's t, %d seeds). ",
                     def->seed_count);
    }
    if (any_test) {
        gw_text_addf(
            &key,
            "p is from a two-sided paired t test: with each seed, all controllers met the same traffic. "
            "Holm p corrects it for the %d comparison%s above. ",
            comparison->pair_count, comparison->pair_count == 1 ? "" : "s");
    }
    if (any_missing)
        gw_text_addf(&key, "%s: every seed gave the same value, which is no measure of its error.",
                     NO_ESTIMATE);
    add_paragraph(text, "", &key);
}

void gw_comparison_text(gw_text *text, const gw_comparison *comparison) {
    const gw_study_def *def = &comparison->study->def;
    for (int s = 0; s < def->scenario_count; s++) {
        if (s > 0) gw_text_add(text, "\n");
        gw_add_conditions(text, comparison->study, s);
        add_means_table(text, comparison, s);
        add_benchmark_table(text, comparison, s);
        gw_hosted_text(text, comparison->study, s);
        gw_areas_text(text, comparison->study, s);
        if (def->seed_count > 1) {
            if (comparison->pair_count > 0) add_tests_table(text, comparison, s);
            gw_text note = {0};
            gw_comparison_describe_seeds(&note, comparison, s);
            add_paragraph(text, "  ", &note);
        }
        gw_add_assumptions(text, comparison->study->sites[s].scenario);
    }
    if (def->seed_count > 1) {
        add_key(text, comparison);
    } else if (comparison->baseline != GW_NONE) {
        gw_text_addf(
            text,
            "\n\"change\" is in trip time, against %s. One seed gives no interval or test; see --seeds.\n",
            def->controllers[comparison->baseline]);
    }
}
