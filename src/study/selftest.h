// Every kernel and a whole training step on a device, against the reference, in each of its precisions.
#ifndef GW_STUDY_SELFTEST_H
#define GW_STUDY_SELFTEST_H

#include "nn/differences.h"

typedef struct gw_selftest {
    char device_name[GW_DEVICE_NAME_BYTES];
    int precision_count;
    gw_precision precisions[2];
    gw_differences differences[2];
} gw_selftest;

// False only if the test could not be run. Training is tried only where the kernels agree.
bool gw_selftest_run(gw_selftest *test, gw_device device, int threads, gw_error *err);

// Fails with the first check that differs.
bool gw_selftest_passed(const gw_selftest *test, gw_error *err);

#endif
