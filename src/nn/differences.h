// Whether a backend computes what the CPU's plainest kernels do.
#ifndef GW_NN_DIFFERENCES_H
#define GW_NN_DIFFERENCES_H

#include "nn/backend.h"

// How far one kernel, or one result of a training step, is from the CPU's.
typedef struct gw_difference {
    const char *subject;
    int comparisons;
    double largest, limit;  // relative; a value that is not finite makes `largest` infinite
} gw_difference;

enum { GW_MAX_DIFFERENCES = 48 };

// A zeroed struct is empty.
typedef struct gw_differences {
    int count;
    gw_difference rows[GW_MAX_DIFFERENCES];
} gw_differences;

// Adds a comparison to its subject's row. `subject` is borrowed.
void gw_differences_add(gw_differences *differences, const char *subject, double difference, double limit);

// Fails with the first subject that is past its limit.
bool gw_differences_check(const gw_differences *differences, const char *device_name, gw_error *err);

typedef enum gw_thoroughness { GW_QUICKLY, GW_THOROUGHLY } gw_thoroughness;

// Runs every kernel on `be` and on the reference. False only if that could not be done.
bool gw_kernels_compare(gw_differences *differences, gw_backend *be, gw_thoroughness thoroughness,
                        gw_error *err);

// The reference: f32, with no vector instructions of greenwise's own.
gw_compute_def gw_reference_compute_def(void);

#endif
