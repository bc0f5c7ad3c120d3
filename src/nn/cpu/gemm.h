// One tile of a matrix product, run by oneDNN on the calling thread. oneDNN takes as long to load as a
// benchmark takes to run, so gemm.c is a module, which only a command that multiplies matrices loads.
#ifndef GW_NN_CPU_GEMM_H
#define GW_NN_CPU_GEMM_H

#include <stdbool.h>

#include "base/error.h"

enum {
    GW_TILE_ROWS = 96,
    GW_PANEL_COLUMNS = 64,
    GW_DEPTH_STEP = 32,
    GW_MATRIX_UNIT_ROWS = 16,
};

// c[rows, columns] = a[rows, depth] b[depth, columns], with depth a multiple of GW_DEPTH_STEP. `a` is dense.
// `b` is a row of panels: in f32 just one, [depth][64], and in bf16 any number, each [depth / 2][64][2].
typedef struct gw_gemm_shape {
    int rows, columns, depth, c_stride;
    int add;  // 1 adds to c
} gw_gemm_shape;

// One thread's primitives, made on first use and kept.
typedef struct gw_gemm gw_gemm;

typedef struct gw_gemm_ops {
    const char *version;
    bool (*has_bf16)(void);
    bool (*has_matrix_unit)(void);  // Intel's AMX, for bf16
    // A product of depth up to 1024 is summed in parts of this depth, which are added up before they meet c.
    int (*part_depth)(void);
    gw_gemm *(*create)(bool bf16, gw_error *err);
    void (*destroy)(gw_gemm *gemm);

    // The caller's OpenMP thread count must be 1.
    bool (*run)(gw_gemm *gemm, const gw_gemm_shape *shape, float *c, const void *a, const void *b,
                gw_error *err);
} gw_gemm_ops;

#endif
