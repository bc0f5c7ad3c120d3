#include "study/accuracy.h"

#include <math.h>

#include "base/agreement.h"
#include "base/memory.h"

typedef struct evidence {
    const gw_trial *trials;
    int trial_count, block_count, bin_count;
    gw_series series;
    double *predicted, *realised;  // [all phases tried] the pairs being measured
    double *scratch;               // [3 * all phases tried]
    int *bins;                     // [all phases tried] of each of the series' pairs, with none left out
} evidence;

// Returns how many pairs it wrote.
static int write_pairs(double *predicted, double *realised, const gw_trial *trial, gw_series series) {
    int top = gw_best_phase(trial->predicted, trial->tried), count = 0;
    bool from_top = series == GW_DIFFERENCES;
    GW_EACH(p, trial->tried) {
        if (from_top && p == top) continue;
        predicted[count] = trial->predicted[p] - (from_top ? trial->predicted[top] : 0);
        realised[count++] = trial->realised[p] - (from_top ? trial->realised[top] : 0);
    }
    return count;
}

// ---- Error and calibration ----

// Gathers the pairs of the trials that are not left out, and adds each to the totals of its bin.
static int gather(const evidence *from, gw_gap left_out, gw_bin *totals) {
    int kept = 0, seen = 0;
    for (int t = 0; t < from->trial_count; t++) {
        int count =
            write_pairs(&from->predicted[kept], &from->realised[kept], &from->trials[t], from->series);
        for (int i = 0; i < count && !gw_gap_has(left_out, t); i++, kept++) {
            gw_bin *bin = &totals[from->bins[seen + i]];
            bin->count++;
            bin->predicted += from->predicted[kept];
            bin->realised += from->realised[kept];
        }
        seen += count;
    }
    return kept;
}

// The fit's figures, then each bin's bias.
static void measure_fit(double *figures, const void *context, gw_gap left_out) {
    const evidence *from = context;
    gw_bin totals[GW_MAX_BINS] = {0};
    int count = gather(from, left_out, totals);
    gw_agreement agreement = gw_agreement_of(from->predicted, from->realised, count, from->scratch);
    figures[GW_BIAS] = agreement.bias;
    figures[GW_MAE] = agreement.mae;
    figures[GW_RMSE] = agreement.rmse;
    figures[GW_R_SQUARED] = agreement.r_squared;
    figures[GW_RANK_CORRELATION] = agreement.rank_correlation;
    figures[GW_SLOPE] = agreement.slope;
    figures[GW_INTERCEPT] = agreement.intercept;
    for (int b = 0; b < from->bin_count; b++)
        figures[GW_FIT_FIGURES + b] = (totals[b].predicted - totals[b].realised) / totals[b].count;
}

// By rank, so that equal predictions share a bin.
static void assign_bins(const evidence *from) {
    int count = 0;
    for (int t = 0; t < from->trial_count; t++)
        count += write_pairs(&from->predicted[count], &from->realised[count], &from->trials[t], from->series);
    double *ranks = from->scratch;
    gw_mid_ranks(ranks, from->predicted, count, ranks + count);
    for (int i = 0; i < count; i++) from->bins[i] = (int)((ranks[i] - 0.5) * from->bin_count / count);
}

static bool fit_series(gw_fit *fit, const evidence *from, gw_error *err) {
    static const double ranges[GW_FIT_FIGURES][2] = {[GW_BIAS] = {-INFINITY, INFINITY},
                                                     [GW_MAE] = {0, INFINITY},
                                                     [GW_RMSE] = {0, INFINITY},
                                                     [GW_R_SQUARED] = {-INFINITY, 1},
                                                     [GW_RANK_CORRELATION] = {-1, 1},
                                                     [GW_SLOPE] = {-INFINITY, INFINITY},
                                                     [GW_INTERCEPT] = {-INFINITY, INFINITY}};
    assign_bins(from);
    gw_interval found[GW_FIT_FIGURES + GW_MAX_BINS];
    gw_jackknife_def def = {from->trial_count, from->block_count, GW_FIT_FIGURES + from->bin_count,
                            measure_fit, from};
    if (!gw_jackknife(found, &def, err)) return false;
    gw_bin totals[GW_MAX_BINS] = {0};
    *fit = (gw_fit){.pair_count = gather(from, (gw_gap){0}, totals)};
    for (int f = 0; f < GW_FIT_FIGURES; f++)
        fit->figures[f] = gw_interval_within(found[f], ranges[f][0], ranges[f][1]);
    for (int b = 0; b < from->bin_count; b++) {
        int count = totals[b].count;
        if (count == 0) continue;
        fit->bins[fit->bin_count++] = (gw_bin){count, totals[b].predicted / count, totals[b].realised / count,
                                               found[GW_FIT_FIGURES + b]};
    }
    return true;
}

// ---- Choices ----

static bool choice_matters(const gw_trial *trial) {
    GW_EACH(p, trial->tried) {
        if (trial->realised[p] != trial->realised[gw_set_next(trial->tried, 0)]) return true;
    }
    return false;
}

static void add_choice(double *sums, const gw_trial *trial, const evidence *from) {
    int count = write_pairs(from->predicted, from->realised, trial, GW_VALUES);
    double correlation =
        gw_agreement_of(from->predicted, from->realised, count, from->scratch).rank_correlation;
    double best = trial->realised[gw_best_phase(trial->realised, trial->tried)];
    double chosen = trial->realised[gw_best_phase(trial->predicted, trial->tried)];
    sums[GW_PHASE_CORRELATION] += isnan(correlation) ? 0 : correlation;
    sums[GW_BEST_SHARE] += chosen == best;
    sums[GW_REGRET] += best - chosen;
    GW_EACH(p, trial->tried) {
        sums[GW_RANDOM_BEST_SHARE] += (trial->realised[p] == best) / (double)count;
        sums[GW_RANDOM_REGRET] += (best - trial->realised[p]) / count;
    }
}

static void measure_choices(double *figures, const void *context, gw_gap left_out) {
    const evidence *from = context;
    double sums[GW_CHOICE_FIGURES] = {0};
    int count = 0;
    for (int t = 0; t < from->trial_count; t++) {
        if (gw_gap_has(left_out, t) || !choice_matters(&from->trials[t])) continue;
        add_choice(sums, &from->trials[t], from);
        count++;
    }
    for (int f = 0; f < GW_CHOICE_FIGURES; f++) figures[f] = sums[f] / count;
}

static bool judge_choices(gw_accuracy *accuracy, const evidence *from, gw_error *err) {
    static const double ranges[GW_CHOICE_FIGURES][2] = {[GW_PHASE_CORRELATION] = {-1, 1},
                                                        [GW_BEST_SHARE] = {0, 1},
                                                        [GW_REGRET] = {0, INFINITY},
                                                        [GW_RANDOM_BEST_SHARE] = {0, 1},
                                                        [GW_RANDOM_REGRET] = {0, INFINITY}};
    gw_jackknife_def def = {from->trial_count, from->block_count, GW_CHOICE_FIGURES, measure_choices, from};
    if (!gw_jackknife(accuracy->choices, &def, err)) return false;
    for (int f = 0; f < GW_CHOICE_FIGURES; f++)
        accuracy->choices[f] = gw_interval_within(accuracy->choices[f], ranges[f][0], ranges[f][1]);
    for (int t = 0; t < from->trial_count; t++) accuracy->choice_count += choice_matters(&from->trials[t]);
    return true;
}

bool gw_accuracy_measure(gw_accuracy *accuracy, const gw_trial *trials, int count, int block_count,
                         int bin_count, gw_error *err) {
    *accuracy = (gw_accuracy){0};
    size_t pairs = 0;
    for (int t = 0; t < count; t++) pairs += gw_set_size(trials[t].tried);
    gw_arena arena = {0};
    evidence from = {.trials = trials,
                     .trial_count = count,
                     .block_count = block_count,
                     .bin_count = bin_count,
                     .predicted = gw_arena_alloc(&arena, pairs, sizeof(double), err),
                     .realised = gw_arena_alloc(&arena, pairs, sizeof(double), err),
                     .scratch = gw_arena_alloc(&arena, pairs, 3 * sizeof(double), err),
                     .bins = gw_arena_alloc(&arena, pairs, sizeof(int), err)};
    bool ok = !arena.failed && judge_choices(accuracy, &from, err);
    for (from.series = GW_VALUES; ok && from.series < GW_SERIES_COUNT; from.series++)
        ok = fit_series(&accuracy->fits[from.series], &from, err);
    gw_arena_free(&arena);
    return ok;
}
