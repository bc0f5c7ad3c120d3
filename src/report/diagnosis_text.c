#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "report/diagnosis.h"
#include "report/summary.h"
#include "report/table.h"

enum { RATIO_DECIMALS = 3, CELL_BYTES = 128 };

static const char INTERVAL[] = "95% interval", UNDEFINED[] = "n/a";

// A table whose first column holds labels. `headings` ends with NULL.
static gw_table start_table(const char *const *headings) {
    gw_table table = {.text_columns = gw_set_of(0)};
    for (; *headings; headings++) gw_table_add(&table, *headings);
    gw_table_end_row(&table);
    return table;
}

static void finish_table(gw_table *table, gw_text *text) {
    gw_text_add(text, "\n");
    gw_table_finish(table, "  ", text);
}

static void add_value(gw_table *table, double value, int decimals) {
    if (isfinite(value)) {
        gw_table_add_number(table, value + 0.0, decimals);  // the sum turns -0 into 0
    } else {
        gw_table_add(table, UNDEFINED);
    }
}

// Two cells.
static void add_estimate(gw_table *table, gw_interval figure, int decimals) {
    char cell[CELL_BYTES];
    (void)snprintf(cell, sizeof cell, "%.*f to %.*f", decimals, figure.low, decimals, figure.high);
    add_value(table, figure.value, decimals);
    gw_table_add(table, isnan(figure.low) ? UNDEFINED : cell);
}

// Frees `words`.
static void add_paragraph(gw_text *text, gw_text *words, int block_count) {
    if (block_count > 1) {
        gw_text_addf(words, " Intervals are from %d blocks of time.", block_count);
    } else {
        gw_text_add(words, " They span too little time for intervals.");
    }
    text->failed |= words->failed;
    gw_text_add_wrapped(text, "  ", gw_text_string(words));
    gw_text_free(words);
}

// ---- A critic ----

static void add_fits(gw_text *text, const gw_fit *fits, int decimals) {
    static const struct {
        const char *label;
        bool has_unit;
    } rows[GW_FIT_FIGURES] = {
        [GW_BIAS] = {"Bias", true},
        [GW_MAE] = {"Mean absolute error", true},
        [GW_RMSE] = {"Root mean square error", true},
        [GW_R_SQUARED] = {"R squared", false},
        [GW_RANK_CORRELATION] = {"Rank correlation", false},
        [GW_SLOPE] = {"Calibration slope", false},
        [GW_INTERCEPT] = {"Calibration intercept", true},
    };
    gw_table table = start_table((const char *[]){"", "Values", INTERVAL, "Differences", INTERVAL, NULL});
    for (int f = 0; f < GW_FIT_FIGURES; f++) {
        gw_table_add(&table, rows[f].label);
        for (int series = 0; series < GW_SERIES_COUNT; series++)
            add_estimate(&table, fits[series].figures[f], rows[f].has_unit ? decimals : RATIO_DECIMALS);
        gw_table_end_row(&table);
    }
    finish_table(&table, text);
}

static void add_choice_row(gw_table *table, const char *label, gw_interval own, double at_random,
                           int decimals) {
    gw_table_add(table, label);
    add_estimate(table, own, decimals);
    add_value(table, at_random, decimals);
    gw_table_end_row(table);
}

static void add_choices(gw_text *text, const gw_accuracy *accuracy, int decimals) {
    const gw_interval *at = accuracy->choices;
    char heading[CELL_BYTES];
    (void)snprintf(heading, sizeof heading, "Where the phase mattered (%d)", accuracy->choice_count);
    gw_table table = start_table((const char *[]){heading, "Critic", INTERVAL, "At random", NULL});
    add_choice_row(&table, "Rank correlation among phases", at[GW_PHASE_CORRELATION], 0, RATIO_DECIMALS);
    add_choice_row(&table, "Top choice proved best", at[GW_BEST_SHARE], at[GW_RANDOM_BEST_SHARE].value,
                   RATIO_DECIMALS);
    add_choice_row(&table, "Regret", at[GW_REGRET], at[GW_RANDOM_REGRET].value, decimals);
    finish_table(&table, text);
}

static void add_calibration(gw_text *text, const gw_fit *fits, int decimals) {
    static const char *const labels[GW_SERIES_COUNT] = {"Values", "Differences"};
    gw_table table = start_table(
        (const char *[]){"By prediction", "Count", "Predicted", "Realised", "Bias", INTERVAL, NULL});
    for (int series = 0; series < GW_SERIES_COUNT; series++) {
        for (int b = 0; b < fits[series].bin_count; b++) {
            const gw_bin *bin = &fits[series].bins[b];
            gw_table_add(&table, b == 0 ? labels[series] : "");
            gw_table_add_number(&table, bin->count, 0);
            add_value(&table, bin->predicted, decimals);
            add_value(&table, bin->realised, decimals);
            add_estimate(&table, bin->bias, decimals);
            gw_table_end_row(&table);
        }
    }
    finish_table(&table, text);
}

static void add_trials(gw_text *text, const gw_trials *trials) {
    if (trials->sample.count == 0) {
        gw_text_addf(text, "  The critic made no decision in the first %g s.\n", trials->last_s);
        return;
    }
    gw_text words = {0};
    gw_text_addf(&words,
                 "Every phase was tried at %d of the %" PRId64
                 " decisions of the first %g s, and followed for %g s. Values are %s; differences are from "
                 "the critic's top choice.",
                 trials->sample.count, trials->sample.offered, trials->last_s, trials->horizon_s,
                 trials->returns.cost == GW_COST_DELAY ? "minus the discounted delay, in vehicle-seconds"
                                                       : "the discounted queue reward");
    add_paragraph(text, &words, trials->block_count);
    // Enough to show a hundredth of what one vehicle can cost.
    int decimals = (int)fmax(1, fmin(12, ceil(2 - log10(trials->returns.steady_cost))));
    add_fits(text, trials->accuracy.fits, decimals);
    add_choices(text, &trials->accuracy, decimals);
    add_calibration(text, trials->accuracy.fits, decimals);
}

// ---- A language model ----

static void add_rate(gw_table *table, const char *indent, const char *label, const gw_change_rate *rate) {
    char cell[CELL_BYTES];
    (void)snprintf(cell, sizeof cell, "%s%s", indent, label);
    gw_table_add(table, cell);
    gw_table_add_number(table, rate->removals, 0);
    gw_table_add_number(table, rate->invalid, 0);
    gw_table_add_number(table, rate->changed, 0);
    add_estimate(table, rate->share, RATIO_DECIMALS);
    gw_table_end_row(table);
}

static void add_removals(gw_text *text, const gw_removals *removals, gw_language_counts counts) {
    gw_text words = {0};
    gw_text_addf(
        &words,
        "Of %" PRId64 " answers, %" PRId64 " were valid and %" PRId64
        " faithful. At %d of those, a cause was removed from the observation and the model was asked again.",
        counts.decisions, counts.valid, counts.faithful, removals->sample.count);
    add_paragraph(text, &words, removals->block_count);
    gw_table table =
        start_table((const char *[]){"Removed", "Decisions", "Invalid", "Changed", "Share", INTERVAL, NULL});
    add_rate(&table, "", "The cause named", &removals->overall);
    for (gw_cause cause = GW_CAUSE_NONE + 1; cause < GW_CAUSE_COUNT; cause++)
        add_rate(&table, "  ", gw_cause_names[cause], &removals->by_cause[cause]);
    add_rate(&table, "", "Of queue and arrivals, the one named", &removals->control[GW_NAMED]);
    add_rate(&table, "", "Of queue and arrivals, the other", &removals->control[GW_UNNAMED]);
    finish_table(&table, text);
}

void gw_diagnosis_text(gw_text *text, const gw_diagnosis *diagnosis, const gw_comparison *comparison) {
    const gw_study *study = diagnosis->study;
    gw_comparison_text(text, comparison);
    for (const gw_run *run = study->runs; run < study->runs + study->run_count; run++) {
        const gw_examination *examination = &diagnosis->examinations[run->index];
        gw_text_addf(text, "\n%s on %s\n\n", study->def.controllers[run->controller],
                     study->sites[run->scenario].scenario->name);
        if (examination->of_language) {
            add_removals(text, &examination->removals, run->metrics.language);
        } else {
            add_trials(text, &examination->trials);
        }
    }
}
