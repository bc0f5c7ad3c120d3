#include "nn/cpu/cpu.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/module.h"

enum {
    MAX_THREADS = 1024,
    TASK_FLOATS = 16384,  // enough work to be worth handing to a thread
    CACHE_LINE_BYTES = 64,
    HUGE_PAGE_BYTES = 2 << 20,
};

static const gw_backend_ops *choose_ops(gw_vectors vectors) {
#ifdef __x86_64__
    if (vectors == GW_VECTORS_BEST && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        return &gw_cpu_avx512_ops;
    }
    if (vectors != GW_VECTORS_PORTABLE && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return &gw_cpu_avx2_ops;
    }
#endif
    (void)vectors;
    return &gw_cpu_portable_ops;
}

static bool check_def(const gw_compute_def *def, const gw_gemm_ops *gemm_ops, gw_error *err) {
    if (def->thread_count < 0 || def->thread_count > MAX_THREADS) {
        return gw_fail(err, GW_BAD_USAGE, "%d threads: use 1 to %d", def->thread_count, MAX_THREADS);
    }
    if (def->precision == GW_PRECISION_BF16 && !gemm_ops->has_bf16()) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "this processor has no bf16 instructions; use precision f32 or auto");
    }
    return true;
}

gw_backend *gw_cpu_open(const gw_compute_def *def, gw_error *err) {
    const gw_gemm_ops *gemm_ops =
        gw_module_load(&(gw_module_def){"greenwise-gemm.so", "gw_gemm_module", GW_BUILT_ALWAYS}, err);
    gw_cpu *cpu = gemm_ops && check_def(def, gemm_ops, err) ? gw_alloc(1, sizeof *cpu, err) : NULL;
    if (!cpu) return NULL;
    bool bf16 = def->precision != GW_PRECISION_F32 && gemm_ops->has_bf16();
    cpu->backend = (gw_backend){.ops = choose_ops(def->vectors),
                                .precision = bf16 ? GW_PRECISION_BF16 : GW_PRECISION_F32,
                                .name = "CPU",
                                .row_tile = GW_TILE_ROWS,
                                .exact_tiles = true};
    cpu->has_matrix_unit = bf16 && gemm_ops->has_matrix_unit();
    cpu->part_depth = gemm_ops->part_depth();
    int thread_count = def->thread_count > 0 ? def->thread_count : omp_get_num_procs();
    cpu->workers = gw_alloc((size_t)thread_count, sizeof *cpu->workers, err);
    bool ok = cpu->workers != NULL;
    while (ok && cpu->thread_count < thread_count) {
        gw_worker *worker = &cpu->workers[cpu->thread_count++];
        *worker =
            (gw_worker){.backend = &cpu->backend, .gemm_ops = gemm_ops, .gemm = gemm_ops->create(bf16, err)};
        ok = worker->gemm != NULL;
    }
    if (ok) cpu->team = gw_team_create(thread_count, err);
    if (cpu->team) return &cpu->backend;
    gw_cpu_close(&cpu->backend);
    return NULL;
}

void gw_cpu_close(gw_backend *be) {
    gw_cpu *cpu = gw_cpu_of(be);
    gw_team_free(cpu->team);
    for (int i = 0; i < cpu->thread_count; i++) {
        gw_buffer_free(be, &cpu->workers[i].scratch);
        cpu->workers[i].gemm_ops->destroy(cpu->workers[i].gemm);
    }
    gw_buffer_free(be, &cpu->packed);
    gw_buffer_free(be, &cpu->partials);
    free(cpu->workers);
    free(cpu);
}

typedef struct team_job {
    gw_task *task;
    const void *job;
    gw_worker *workers;
} team_job;

static void run_as_worker(const void *job, int task, int member) {
    const team_job *work = job;
    work->task(work->job, task, &work->workers[member]);
}

void gw_cpu_run(gw_backend *be, int task_count, gw_task *task, const void *job) {
    gw_cpu *cpu = gw_cpu_of(be);
    gw_team_run(cpu->team, task_count, run_as_worker, &(team_job){task, job, cpu->workers});
}

int gw_cpu_rows_per_task(int width) {
    return (TASK_FLOATS + width - 1) / width;
}

typedef struct row_job {
    gw_row_task *task;
    const void *job;
    int rows, rows_per_task;
} row_job;

static void run_row_range(const void *job, int task, gw_worker *worker) {
    const row_job *rows = job;
    int first = task * rows->rows_per_task;
    int end = first + rows->rows_per_task;
    rows->task(rows->job, first, end < rows->rows ? end : rows->rows, worker);
}

void gw_cpu_run_rows(gw_backend *be, int rows, int width, gw_row_task *task, const void *job) {
    int per_task = gw_cpu_rows_per_task(width);
    gw_cpu_run(be, (rows + per_task - 1) / per_task, run_row_range, &(row_job){task, job, rows, per_task});
}

void gw_cpu_fail(gw_backend *be, const gw_error *err) {
#pragma omp critical(gw_cpu_fail)
    if (be->failure.status == GW_OK) be->failure = *err;
}

float *gw_cpu_scratch(gw_backend *be, gw_buffer *buffer, size_t count) {
    gw_error err;
    if (!gw_buffer_reserve(be, buffer, count * sizeof(float), &err)) gw_cpu_fail(be, &err);
    return buffer->data;
}

void *gw_cpu_alloc(gw_backend *be, size_t bytes) {
    (void)be;
    bool huge = bytes >= HUGE_PAGE_BYTES;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES, bytes ? bytes : 1) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);  // only a hint
#endif
    return memory;
}

void gw_cpu_release(gw_backend *be, void *memory) {
    (void)be;
    free(memory);
}

void gw_cpu_copy(gw_backend *be, void *to, const void *from, size_t bytes) {
    (void)be;
    memcpy(to, from, bytes);
}

void gw_cpu_zero(gw_backend *be, void *memory, size_t bytes) {
    (void)be;
    memset(memory, 0, bytes);
}

// The optimiser's kernels cut a flat array into a fixed number of slices.
enum { SLICES = 64 };

typedef struct slice {
    size_t first, count;
} slice;

static slice slice_of(size_t count, int index) {
    size_t size = (count / SLICES + 16) / 16 * 16;
    size_t first = size * (size_t)index < count ? size * (size_t)index : count;
    return (slice){first, count - first < size ? count - first : size};
}

typedef struct squares_job {
    const float *values;
    size_t count;
    double *sums;  // [SLICES]
} squares_job;

static void sum_slice(const void *job, int task, gw_worker *worker) {
    (void)worker;
    const squares_job *squares = job;
    slice part = slice_of(squares->count, task);
    squares->sums[task] = gw_sum_of_squares(squares->values + part.first, part.count);
}

double gw_cpu_sum_of_squares(gw_backend *be, const float *values, size_t count) {
    double sums[SLICES] = {0};
    gw_cpu_run(be, SLICES, sum_slice, &(squares_job){values, count, sums});
    double total = 0;
    for (int i = 0; i < SLICES; i++) total += sums[i];
    return total;
}

typedef struct adamw_job {
    const gw_adamw *adamw;
    const gw_adamw_update *update;
} adamw_job;

static void update_slice(const void *job, int task, gw_worker *worker) {
    (void)worker;
    const adamw_job *step = job;
    slice part = slice_of(step->adamw->count, task);
    gw_adamw_apply(step->adamw, step->update, part.first, part.count);
}

void gw_cpu_adamw(gw_backend *be, const gw_adamw *adamw, const gw_adamw_update *update) {
    gw_cpu_run(be, SLICES, update_slice, &(adamw_job){adamw, update});
}
