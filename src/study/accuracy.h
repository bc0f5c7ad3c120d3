// A critic's error, rank correlation and calibration, from decisions at which every phase was tried.
#ifndef GW_STUDY_ACCURACY_H
#define GW_STUDY_ACCURACY_H

#include "base/jackknife.h"
#include "study/sample.h"

typedef struct gw_trial {
    gw_moment moment;
    gw_set tried;  // the phases that the guard allowed
    double predicted[GW_MAX_PHASES], realised[GW_MAX_PHASES];
} gw_trial;

typedef enum gw_series {
    GW_VALUES,       // of every phase tried
    GW_DIFFERENCES,  // each other phase's value less that of the critic's top choice
    GW_SERIES_COUNT
} gw_series;

// Those of a gw_agreement.
typedef enum gw_fit_figure {
    GW_BIAS,
    GW_MAE,
    GW_RMSE,
    GW_R_SQUARED,
    GW_RANK_CORRELATION,
    GW_SLOPE,
    GW_INTERCEPT,
    GW_FIT_FIGURES
} gw_fit_figure;

// Means over the decisions whose phases did not all bring the same return.
typedef enum gw_choice_figure {
    GW_PHASE_CORRELATION,  // Spearman's, among one decision's phases; 0 if the critic values them all alike
    GW_BEST_SHARE,         // no phase brought more than the top choice
    GW_REGRET,             // how much more the best one brought
    GW_RANDOM_BEST_SHARE,  // the same two for a phase drawn at random
    GW_RANDOM_REGRET,
    GW_CHOICE_FIGURES
} gw_choice_figure;

// Pairs with like predictions, and their means.
typedef struct gw_bin {
    int count;
    double predicted, realised;
    gw_interval bias;
} gw_bin;

typedef struct gw_fit {
    int pair_count;
    gw_interval figures[GW_FIT_FIGURES];
    int bin_count;
    gw_bin bins[GW_MAX_BINS];  // by rising prediction, of about equal counts; none is empty
} gw_fit;

typedef struct gw_accuracy {
    gw_fit fits[GW_SERIES_COUNT];
    int choice_count;
    gw_interval choices[GW_CHOICE_FIGURES];
} gw_accuracy;

// trials[count] are in order of time. A figure that they do not define is NaN.
bool gw_accuracy_measure(gw_accuracy *accuracy, const gw_trial *trials, int count, int block_count,
                         int bin_count, gw_error *err);

#endif
