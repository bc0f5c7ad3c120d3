#include "nn/backend.h"

#include "base/module.h"
#include "nn/cpu/cpu.h"
#include "nn/cuda/module.h"
#include "nn/differences.h"

gw_backend *gw_backend_open_unchecked(const gw_compute_def *def, gw_error *err) {
    if (def->device == GW_DEVICE_CPU) return gw_cpu_open(def, err);
    const gw_cuda_entry *cuda =
        gw_module_load(&(gw_module_def){"greenwise-cuda.so", "gw_cuda_module",
                                        "wherever the CUDA toolkit's nvcc is on the PATH"},
                       err);
    if (!cuda) gw_error_prefix(err, "CUDA is unavailable");
    return cuda ? cuda->open(def, err) : NULL;
}

gw_backend *gw_backend_open(const gw_compute_def *def, gw_error *err) {
    gw_backend *be = gw_backend_open_unchecked(def, err);
    if (!be || def->device == GW_DEVICE_CPU) return be;
    gw_differences differences = {0};
    if (gw_kernels_compare(&differences, be, GW_QUICKLY, err) &&
        gw_differences_check(&differences, be->name, err))
        return be;
    be->ops->close(be);
    return NULL;
}
