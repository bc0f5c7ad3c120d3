#include "study/selftest.h"

#include <string.h>

#include "lm/differences.h"

static bool add_precision(gw_selftest *test, const gw_compute_def *compute, gw_error *err) {
    gw_backend *be = gw_backend_open_unchecked(compute, err);
    if (!be) return false;
    memcpy(test->device_name, be->name, sizeof be->name);
    test->precisions[test->precision_count] = be->precision;
    gw_differences *differences = &test->differences[test->precision_count++];
    bool ok = gw_kernels_compare(differences, be, GW_THOROUGHLY, err);
    be->ops->close(be);
    gw_error mismatch;
    return ok && (!gw_differences_check(differences, "", &mismatch) ||
                  gw_lm_compare_training(differences, compute, err));
}

bool gw_selftest_run(gw_selftest *test, gw_device device, int threads, gw_error *err) {
    *test = (gw_selftest){0};
    gw_compute_def compute = gw_default_compute_def();
    compute.device = device;
    compute.thread_count = threads;
    if (!add_precision(test, &compute, err)) return false;
    compute.precision = GW_PRECISION_F32;
    return test->precisions[0] == GW_PRECISION_F32 || add_precision(test, &compute, err);
}

bool gw_selftest_passed(const gw_selftest *test, gw_error *err) {
    for (int i = 0; i < test->precision_count; i++) {
        if (!gw_differences_check(&test->differences[i], test->device_name, err)) return false;
    }
    return true;
}
