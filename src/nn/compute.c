#include "nn/compute.h"

gw_compute_def gw_default_compute_def(void) {
    return (gw_compute_def){.thread_count = 0, .precision = GW_PRECISION_AUTO, .vectors = GW_VECTORS_BEST};
}

const char *const gw_precision_names[] = {"auto", "f32", "bf16", NULL};
