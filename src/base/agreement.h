// How well predictions agree with what came of them.
#ifndef GW_BASE_AGREEMENT_H
#define GW_BASE_AGREEMENT_H

// A figure that the pairs do not define, such as a correlation with a constant, is NaN.
typedef struct gw_agreement {
    double bias;              // the mean of predicted - realised
    double mae, rmse;         // the mean absolute and root mean square error
    double r_squared;         // of the predictions as they are, with no line fitted: it can be negative
    double rank_correlation;  // Spearman's
    double slope, intercept;  // of the least-squares line of realised on predicted
} gw_agreement;

// Of `count` pairs of finite numbers. `scratch` is [3 * count].
gw_agreement gw_agreement_of(const double *predicted, const double *realised, int count, double *scratch);

// ranks[count] from 1 for the least of values[count]. Equal values share the mean of their ranks. `scratch`
// is [count].
void gw_mid_ranks(double *ranks, const double *values, int count, double *scratch);

#endif
