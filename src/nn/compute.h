// Where and how precisely a network runs.
#ifndef GW_NN_COMPUTE_H
#define GW_NN_COMPUTE_H

#include <stddef.h>

typedef enum gw_precision {
    GW_PRECISION_AUTO,  // bf16 where the processor has it, else f32
    GW_PRECISION_F32,
    GW_PRECISION_BF16,  // the factors of matrix products are rounded; sums and master weights stay f32
} gw_precision;

extern const char *const gw_precision_names[];  // by gw_precision, then NULL: for GW_CHOICE_SETTING

// The widest vector instructions that greenwise's own kernels may use.
typedef enum gw_vectors { GW_VECTORS_BEST, GW_VECTORS_AVX2, GW_VECTORS_PORTABLE } gw_vectors;

enum { GW_DEFAULT_ACTIVATION_MIB = 1536 };

typedef struct gw_compute_def {
    int thread_count;  // 0 for one per core; results do not depend on it
    gw_precision precision;
    gw_vectors vectors;
    // What a forward pass may keep for the backward pass; 0 for the default. Layers that do not fit are
    // computed twice, with the same results.
    int activation_mib;
} gw_compute_def;

gw_compute_def gw_default_compute_def(void);

#endif
