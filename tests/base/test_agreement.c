// The reference values are from SciPy 1.17.1 (rankdata, spearmanr, linregress, ttest_1samp, t.interval).
#include "base/agreement.h"
#include "base/jackknife.h"
#include "base/random.h"
#include "support/support.h"

enum { PAIRS = 12, LONGEST = 1000 };

static const double PREDICTED[PAIRS] = {-3, -1.5, -1.5, 0, 2, 2, 2, 4.25, 7, -8, 1, 5};
static const double REALISED[PAIRS] = {-2, -2, 0.5, -2, 1, 3, 3, 2, 9, -4.5, 1, 2};

static void agreement_matches_the_reference(void **state) {
    (void)state;
    double ranks[PAIRS], scratch[3 * PAIRS];
    gw_mid_ranks(ranks, PREDICTED, PAIRS, scratch);
    assert_memory_equal(ranks, ((double[]){2, 3.5, 3.5, 5, 8, 8, 8, 10, 12, 1, 6, 11}), sizeof ranks);
    gw_agreement found = gw_agreement_of(PREDICTED, REALISED, PAIRS, scratch);
    CHECK_CLOSE(found.bias, -0.14583333333333334, 1e-12);
    CHECK_CLOSE(found.mae, 1.6041666666666667, 1e-12);
    CHECK_CLOSE(found.rmse, 1.8833148966649205, 1e-12);
    CHECK_CLOSE(found.r_squared, 0.6761255548509829, 1e-12);
    CHECK_CLOSE(found.rank_correlation, 0.8892913858049846, 1e-12);
    CHECK_CLOSE(found.slope, 0.7539708458272719, 1e-12);
    CHECK_CLOSE(found.intercept, 0.3354808063414778, 1e-12);
}

static void a_constant_defines_no_correlation(void **state) {
    (void)state;
    double constant[] = {0.1, 0.1, 0.1}, scratch[9];
    gw_agreement flat = gw_agreement_of(constant, REALISED, 3, scratch);
    assert_true(isnan(flat.slope) && isnan(flat.rank_correlation) && flat.r_squared < 0);
    flat = gw_agreement_of(PREDICTED, constant, 3, scratch);
    assert_true(flat.slope == 0 && isnan(flat.rank_correlation) && isnan(flat.r_squared));
    assert_true(isnan(gw_agreement_of(PREDICTED, REALISED, 0, scratch).mae));
}

// The mean prediction, and the slope.
static void measure_pairs(double *figures, const void *context, gw_gap left_out) {
    (void)context;
    double predicted[PAIRS], realised[PAIRS], scratch[3 * PAIRS], sum = 0;
    int count = 0;
    for (int i = 0; i < PAIRS; i++) {
        if (gw_gap_has(left_out, i)) continue;
        sum += predicted[count] = PREDICTED[i];
        realised[count++] = REALISED[i];
    }
    figures[0] = sum / count;
    figures[1] = gw_agreement_of(predicted, realised, count, scratch).slope;
}

// For a mean, the jackknife gives the t interval of the blocks' means.
static void the_jackknife_matches_the_reference(void **state) {
    (void)state;
    gw_error err;
    gw_interval found[2];
    CHECK_OK(gw_jackknife(found, &(gw_jackknife_def){PAIRS, 4, 2, measure_pairs, NULL}, &err), err);
    CHECK_CLOSE(found[0].low, -3.668691672497555, 1e-9);
    CHECK_CLOSE(found[0].high, 5.210358339164221, 1e-9);
    CHECK_CLOSE(found[1].low, -0.09045899870616492, 1e-9);
    CHECK_CLOSE(found[1].high, 1.5984006903607089, 1e-9);
    gw_interval cut = gw_interval_within(found[1], 0, 1);
    assert_true(cut.low == 0 && cut.high == 1 && cut.value == found[1].value);

    CHECK_OK(gw_jackknife(found, &(gw_jackknife_def){PAIRS, 1, 2, measure_pairs, NULL}, &err), err);
    CHECK_CLOSE(found[1].value, 0.7539708458272719, 1e-12);
    assert_true(isnan(found[1].low) && isnan(gw_interval_within(found[1], 0, 1).high));
}

static void measure_mean(double *figures, const void *context, gw_gap left_out) {
    const double *series = context;
    double sum = 0;
    for (int i = 0; i < LONGEST; i++) sum += gw_gap_has(left_out, i) ? 0 : series[i];
    *figures = sum / (LONGEST - (left_out.end - left_out.first));
}

static double share_missed(int block_count) {
    enum { SERIES = 1000 };
    gw_random random = gw_random_stream(1, 0);
    int missed = 0;
    for (int n = 0; n < SERIES; n++) {
        double series[LONGEST] = {0};
        for (int i = 1; i < LONGEST; i++) series[i] = 0.9 * series[i - 1] + gw_random_normal(&random);
        gw_error err;
        gw_interval mean;
        CHECK_OK(
            gw_jackknife(&mean, &(gw_jackknife_def){LONGEST, block_count, 1, measure_mean, series}, &err),
            err);
        missed += mean.low > 0 || mean.high < 0;
    }
    return (double)missed / SERIES;
}

static void long_blocks_keep_their_coverage_in_a_correlated_series(void **state) {
    (void)state;
    CHECK_CLOSE(share_missed(5), 0.05, 0.025);
    assert_true(share_missed(100) > 0.15);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agreement_matches_the_reference),
        cmocka_unit_test(a_constant_defines_no_correlation),
        cmocka_unit_test(the_jackknife_matches_the_reference),
        cmocka_unit_test(long_blocks_keep_their_coverage_in_a_correlated_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
