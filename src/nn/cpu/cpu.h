// The CPU backend's threads and memory, for its kernels.
//
// A kernel cuts its work into tasks whose results do not depend on which thread runs them, and adds up
// partial sums in a fixed order. So any number of threads gives the same bytes.
#ifndef GW_NN_CPU_CPU_H
#define GW_NN_CPU_CPU_H

#include "nn/backend.h"
#include "nn/cpu/gemm.h"
#include "nn/cpu/team.h"

typedef struct gw_worker {
    gw_backend *backend;
    gw_buffer scratch;
    const gw_gemm_ops *gemm_ops;
    gw_gemm *gemm;
} gw_worker;

typedef struct gw_cpu {
    gw_backend backend;
    int thread_count;
    bool has_matrix_unit;
    int part_depth;  // oneDNN's
    gw_team *team;
    gw_worker *workers;          // [thread_count]
    gw_buffer packed, partials;  // shared by the tasks of one kernel
} gw_cpu;

// The same kernels, compiled once for each instruction set.
extern const gw_backend_ops gw_cpu_avx512_ops, gw_cpu_avx2_ops, gw_cpu_portable_ops;

gw_backend *gw_cpu_open(const gw_compute_def *def, gw_error *err);

static inline gw_cpu *gw_cpu_of(gw_backend *be) {
    return (gw_cpu *)be;
}

typedef void gw_task(const void *job, int task, gw_worker *worker);
void gw_cpu_run(gw_backend *be, int task_count, gw_task *task, const void *job);

// Runs over [0, rows) in ranges of gw_cpu_rows_per_task(width).
typedef void gw_row_task(const void *job, int first, int end, gw_worker *worker);
void gw_cpu_run_rows(gw_backend *be, int rows, int width, gw_row_task *task, const void *job);
int gw_cpu_rows_per_task(int width);

// Records a kernel's failure, from any thread.
void gw_cpu_fail(gw_backend *be, const gw_error *err);
// Room for `count` floats in `buffer`, or NULL with the failure recorded.
float *gw_cpu_scratch(gw_backend *be, gw_buffer *buffer, size_t count);

// The entries of the table that need no particular instruction set.
void gw_cpu_close(gw_backend *be);
void *gw_cpu_alloc(gw_backend *be, size_t bytes);
void gw_cpu_release(gw_backend *be, void *memory);
void gw_cpu_copy(gw_backend *be, void *to, const void *from, size_t bytes);
void gw_cpu_zero(gw_backend *be, void *memory, size_t bytes);
double gw_cpu_sum_of_squares(gw_backend *be, const float *values, size_t count);
void gw_cpu_adamw(gw_backend *be, const gw_adamw *adamw, const gw_adamw_update *update);

#endif
