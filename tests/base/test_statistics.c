// The reference values are from SciPy 1.17.1 (t.sf, t.isf, ttest_rel) and statsmodels 0.15.0 (multipletests).
#include "base/memory.h"
#include "base/random.h"
#include "base/statistics.h"
#include "support/support.h"

#define CHECK_DIGITS(actual, expected) CHECK_CLOSE(actual, expected, 1e-9 * fabs(expected))

static void p_matches_the_reference(void **state) {
    (void)state;
    static const struct {
        int degrees;
        double t, p;
    } cases[] = {
        {1, 1e-06, 0.9999993633519},    {1, 0.5, 0.7048327646991},      {1, 100000, 6.366197723464e-06},
        {2, 1.2, 0.3530033607794},      {2, 30, 0.00110926268196},      {4, 0.1, 0.9251558409395},
        {4, 1.4, 0.2341006273268},      {4, 2.776, 0.05002277831998},   {4, 250, 1.535836173762e-09},
        {9, 1.6, 0.1440627988416},      {9, 12, 7.699886222986e-07},    {29, 2, 0.05494363718297},
        {29, 40, 6.346877329729e-27},   {999, 0.7, 0.4840902769342},    {999, 1.75, 0.08042531636862},
        {999, 25, 1.599384287489e-107}, {99999, 1.7, 0.08913403527976}, {99999, 1.96, 0.04999856322203},
        {99999, 9, 2.295409390362e-19},
    };
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        CHECK_DIGITS(gw_student_p(cases[i].t, cases[i].degrees), cases[i].p);
        CHECK_DIGITS(gw_student_p(-cases[i].t, cases[i].degrees), cases[i].p);
    }
    CHECK_CLOSE(gw_student_p(0, 4), 1, 0);
    CHECK_CLOSE(gw_student_p(1e6, 999), 1e-300, 0);
}

static void critical_values_match_the_reference(void **state) {
    (void)state;
    static const struct {
        int degrees;
        double p, t;
    } cases[] = {
        {1, 0.05, 12.70620473617},     {2, 0.05, 4.302652729749},  {4, 0.05, 2.776445105198},
        {9, 0.05, 2.262157162798},     {29, 0.05, 2.045229642133}, {999, 0.05, 1.962341461133},
        {99999, 0.05, 1.959987707772}, {4, 0.5, 0.7406970841127},  {4, 0.001, 8.610301581379},
    };
    for (size_t i = 0; i < GW_COUNT(cases); i++)
        CHECK_DIGITS(gw_student_t(cases[i].p, cases[i].degrees), cases[i].t);
}

// Student's own example of 1908: the hours of sleep that ten patients gained from each of two drugs.
static void the_paired_test_matches_the_reference(void **state) {
    (void)state;
    double first[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
    double second[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    gw_estimate paired = gw_estimate_mean(first, second, 10);
    assert_true(paired.varies);
    CHECK_DIGITS(paired.mean - paired.margin, -2.459885763277);
    CHECK_DIGITS(paired.mean + paired.margin, -0.700114236723);
    CHECK_DIGITS(paired.t, -4.062127683382);
    CHECK_DIGITS(paired.p, 0.002832890197384);
    gw_estimate alone = gw_estimate_mean(first, NULL, 10);
    CHECK_DIGITS(alone.sd, 1.789009657759);
    CHECK_DIGITS(alone.mean - alone.margin, -0.5297804135262);
    CHECK_DIGITS(alone.mean + alone.margin, 2.029780413526);

    for (int i = 0; i < 10; i++) first[i] += 1e8;  // which would ruin a sum of squares
    CHECK_CLOSE(gw_estimate_mean(first, NULL, 10).margin, alone.margin, 1e-7);
}

static void check_no_estimate(gw_estimate estimate, double mean) {
    CHECK_CLOSE(estimate.mean, mean, 1e-9);
    assert_false(estimate.varies);
    assert_true(isnan(estimate.sd) && isnan(estimate.margin) && isnan(estimate.t) && isnan(estimate.p));
}

static void samples_without_spread_give_no_interval(void **state) {
    (void)state;
    check_no_estimate(gw_estimate_mean((double[]){5}, NULL, 1), 5);
    check_no_estimate(gw_estimate_mean((double[]){0, 0}, NULL, 2), 0);
    check_no_estimate(gw_estimate_mean((double[]){0.1, 0.1, 0.1}, NULL, 3), 0.1);
    check_no_estimate(gw_estimate_mean((double[]){0.3, 0.1 + 0.2}, NULL, 2), 0.3);
    check_no_estimate(gw_estimate_mean((double[]){100.001, 7000.001}, (double[]){100, 7000}, 2), 0.001);
    assert_true(gw_estimate_mean((double[]){300, 300.000001}, NULL, 2).varies);
}

static void holm_matches_the_reference(void **state) {
    (void)state;
    gw_error err;
    double p[] = {0.04, 0.001, 0.03, 0.6, 0.011, 0.011, 0.7};
    const double expected[] = {0.12, 0.007, 0.12, 1, 0.066, 0.066, 1};
    CHECK_OK(gw_holm_adjust(p, GW_COUNT(p), &err), err);
    for (size_t i = 0; i < GW_COUNT(p); i++) CHECK_DIGITS(p[i], expected[i]);

    double with_gap[] = {0.02, NAN, 0.01};
    CHECK_OK(gw_holm_adjust(with_gap, 3, &err) && gw_holm_adjust(with_gap, 0, &err), err);
    CHECK_DIGITS(with_gap[0], 0.04);
    assert_true(isnan(with_gap[1]));
    CHECK_DIGITS(with_gap[2], 0.03);
}

// 5% of 10,000 trials is 500, with a standard deviation of 22. Four of those are allowed.
enum { TRIALS = 10000, MISSES = 500, SLACK = 88, MAX_SAMPLES = 30 };

// What a pair shares is far larger than what sets it apart, as with a seed's traffic.
static void intervals_miss_the_truth_one_time_in_twenty(void **state) {
    (void)state;
    const int counts[] = {2, 3, 5, MAX_SAMPLES};
    for (size_t c = 0; c < GW_COUNT(counts); c++) {
        gw_random random = gw_random_stream(1, c);
        int mean_misses = 0, difference_misses = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            double baseline[MAX_SAMPLES], values[MAX_SAMPLES];
            for (int i = 0; i < counts[c]; i++) {
                baseline[i] = 300 + 40 * gw_random_normal(&random);
                values[i] = baseline[i] - 3 + 2 * gw_random_normal(&random);
            }
            gw_estimate own = gw_estimate_mean(values, NULL, counts[c]);
            gw_estimate paired = gw_estimate_mean(values, baseline, counts[c]);
            mean_misses += fabs(own.mean - 297) > own.margin;
            difference_misses += fabs(paired.mean + 3) > paired.margin;
            assert_int_equal(paired.p<0.05, fabs(paired.mean)> paired.margin);
        }
        CHECK_CLOSE(mean_misses, MISSES, SLACK);
        CHECK_CLOSE(difference_misses, MISSES, SLACK);
    }
}

// Six controllers that are no better than the baseline which they share.
static void holm_keeps_false_discoveries_to_one_family_in_twenty(void **state) {
    (void)state;
    enum { RIVALS = 6, SEEDS = 5 };
    gw_error err;
    gw_random random = gw_random_stream(2, 0);
    int raw_errors = 0, holm_errors = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double samples[RIVALS + 1][SEEDS], p[RIVALS], least_raw = 1, least_adjusted = 1;
        for (int r = 0; r <= RIVALS; r++) {
            for (int i = 0; i < SEEDS; i++) samples[r][i] = gw_random_normal(&random);
        }
        for (int r = 0; r < RIVALS; r++) {
            p[r] = gw_estimate_mean(samples[r], samples[RIVALS], SEEDS).p;
            least_raw = fmin(least_raw, p[r]);
        }
        CHECK_OK(gw_holm_adjust(p, RIVALS, &err), err);
        for (int r = 0; r < RIVALS; r++) least_adjusted = fmin(least_adjusted, p[r]);
        raw_errors += least_raw < 0.05;
        holm_errors += least_adjusted < 0.05;
    }
    assert_true(raw_errors > 3 * MISSES);
    assert_int_in_range(holm_errors, MISSES / 2, MISSES + SLACK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p_matches_the_reference),
        cmocka_unit_test(critical_values_match_the_reference),
        cmocka_unit_test(the_paired_test_matches_the_reference),
        cmocka_unit_test(samples_without_spread_give_no_interval),
        cmocka_unit_test(holm_matches_the_reference),
        cmocka_unit_test(intervals_miss_the_truth_one_time_in_twenty),
        cmocka_unit_test(holm_keeps_false_discoveries_to_one_family_in_twenty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
