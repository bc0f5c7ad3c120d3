#include "nn/differences.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nn/trials/trial.h"

void gw_differences_add(gw_differences *differences, const char *subject, double difference, double limit) {
    gw_difference *row = differences->rows, *end = row + differences->count;
    while (row < end && strcmp(row->subject, subject) != 0) row++;
    if (row == end && differences->count == GW_MAX_DIFFERENCES) row--;
    if (row == end) differences->rows[differences->count++] = (gw_difference){subject, .limit = limit};
    row->comparisons++;
    row->largest = fmax(row->largest, isnan(difference) ? INFINITY : difference);
}

bool gw_differences_check(const gw_differences *differences, const char *device_name, gw_error *err) {
    for (int i = 0; i < differences->count; i++) {
        const gw_difference *row = &differences->rows[i];
        if (row->largest <= row->limit) continue;
        return gw_fail(err, GW_RUN_FAILED,
                       "the %s gives wrong results: %s differs from the reference by %.2g, and the limit is "
                       "%.2g. Do not use it until `greenwise selftest` passes",
                       device_name, row->subject, row->largest, row->limit);
    }
    return true;
}

// The largest difference of any value, over the size of the expected one plus the expected ones' RMS.
static double largest_difference(const float *found, const float *expected, size_t count) {
    double rms = sqrt(gw_sum_of_squares(expected, count) / (double)count), largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (found[i] == expected[i]) continue;
        double difference = fabs((double)found[i] - expected[i]) / (fabsf(expected[i]) + rms);
        if (isnan(difference)) return INFINITY;
        if (difference > largest) largest = difference;
    }
    return largest;
}

gw_compute_def gw_reference_compute_def(void) {
    return (gw_compute_def){.thread_count = 1, .precision = GW_PRECISION_F32, .vectors = GW_VECTORS_PORTABLE};
}

static bool compare_array(double *largest, const gw_trial trials[2], int index, gw_error *err) {
    const gw_trial_array *array = &trials[0].arrays[index];
    if (array->kind == GW_TRIAL_PRIVATE) return true;
    float *host = gw_alloc(2, array->bytes, err);
    if (!host) return false;
    size_t count = array->bytes / sizeof *host;
    for (int i = 0; i < 2; i++)
        trials[i].be->ops->download(trials[i].be, host + i * count, trials[i].arrays[index].data,
                                    array->bytes);
    double difference = array->kind == GW_TRIAL_FLOATS ? largest_difference(host, host + count, count)
                        : memcmp((void *)host, (void *)(host + count), array->bytes) != 0 ? INFINITY
                                                                                          : 0;
    *largest = fmax(*largest, difference);
    free(host);
    return true;
}

static double limit_of(gw_rounding rounding, gw_precision precision) {
    if (rounding == GW_ROUNDS_TO_TF32 && precision == GW_PRECISION_BF16) return 1e-2;
    return rounding == GW_ROUNDS_LONG_SUMS ? 5e-4 : 1e-4;
}

// Inputs are compared too, so a write in the wrong place shows.
static bool compare_trial(gw_differences *differences, gw_backend *be, gw_backend *reference,
                          const gw_kernel_trial *kernel, int size, gw_error *err) {
    gw_trial trials[2] = {{.be = be}, {.be = reference}};
    bool ok = true;
    for (int i = 0; ok && i < 2; i++) {
        trials[i].random = gw_random_stream(1, (uint64_t)size);
        kernel->run(&trials[i], size);
        ok = gw_backend_check(trials[i].be, err);
    }
    double largest = 0;
    for (int i = 0; ok && i < trials[0].array_count; i++) ok = compare_array(&largest, trials, i, err);
    ok = ok && gw_backend_check(be, err);
    gw_trial_free(&trials[0]);
    gw_trial_free(&trials[1]);
    if (ok) gw_differences_add(differences, kernel->name, largest, limit_of(kernel->rounding, be->precision));
    return ok || gw_fail_within(err, "checking %s", kernel->name);
}

bool gw_kernels_compare(gw_differences *differences, gw_backend *be, gw_thoroughness thoroughness,
                        gw_error *err) {
    gw_compute_def def = gw_reference_compute_def();
    gw_backend *reference = gw_backend_open_unchecked(&def, err);
    bool ok = reference != NULL;
    const gw_kernel_trial *const lists[] = {gw_product_trials, gw_row_trials, gw_attention_trials,
                                            gw_logit_trials};
    for (size_t i = 0; i < GW_COUNT(lists); i++) {
        for (const gw_kernel_trial *kernel = lists[i]; kernel->name; kernel++) {
            int sizes = thoroughness == GW_QUICKLY ? kernel->quick_sizes : kernel->sizes;
            for (int size = 0; ok && size < sizes; size++)
                ok = compare_trial(differences, be, reference, kernel, size, err);
        }
    }
    if (reference) reference->ops->close(reference);
    return ok;
}
