// Kernels that work a row at a time.
#ifndef GW_NN_CPU_ROWS_H
#define GW_NN_CPU_ROWS_H

#include "nn/cpu/vector.h"

enum { COLUMN_BAND = 64 };  // sums over rows give each task a band of columns, and keep the rows in order

typedef struct rows_job {
    float *y;
    const float *x, *other;
    const int32_t *index;
    int rows, width;
} rows_job;

static void gather_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    rows_job j = *(const rows_job *)job;
    for (int row = first; row < end; row++) {
        copy_row(j.y + at(row, j.width), j.x + at(j.index[row], j.width), j.width);
    }
}

static void gather(gw_backend *be, float *y, const float *table, const int32_t *index, int rows, int width) {
    gw_cpu_run_rows(be, rows, width, gather_rows, &(rows_job){y, table, NULL, index, rows, width});
}

typedef struct scatter_job {
    rows_job rows;
    int32_t skipped;
} scatter_job;

static void scatter_band(const void *job, int task, gw_worker *worker) {
    (void)worker;
    rows_job j = ((const scatter_job *)job)->rows;
    int column = task * COLUMN_BAND;
    for (int row = 0; row < j.rows; row++) {
        int32_t target = j.index ? j.index[row] : 0;
        if (target == ((const scatter_job *)job)->skipped) continue;
        add_row(j.y + at(target, j.width) + column, j.x + at(row, j.width) + column,
                least(COLUMN_BAND, j.width - column));
    }
}

// Without an index, every row is added to the table's first.
static void scatter_add(gw_backend *be, float *table, const float *x, const int32_t *index, int32_t skipped,
                        int rows, int width) {
    gw_cpu_run(be, pieces(width, COLUMN_BAND), scatter_band,
               &(scatter_job){{table, x, NULL, index, rows, width}, skipped});
}

static void add_bias_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    rows_job j = *(const rows_job *)job;
    for (int row = first; row < end; row++) add_row(j.y + at(row, j.width), j.x, j.width);
}

static void add_bias(gw_backend *be, float *y, const float *bias, int rows, int width) {
    gw_cpu_run_rows(be, rows, width, add_bias_rows, &(rows_job){y, bias, NULL, NULL, rows, width});
}

static void add_bias_backward(gw_backend *be, float *d_bias, const float *dy, int rows, int width) {
    scatter_add(be, d_bias, dy, NULL, -1, rows, width);
}

typedef struct dropout_job {
    float *y;
    const float *x;
    int width;
    float rate;
    uint64_t seed;
    const int32_t *numbers;
    bool add;
} dropout_job;

// Each element's fate is a hash of its place, so the backward pass needs no stored mask.
static void dropout_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    dropout_job j = *(const dropout_job *)job;
    uint32_t threshold = (uint32_t)(j.rate * 0x1p32);
    float scale = 1 / (1 - j.rate);
    for (int row = first; row < end; row++) {
        gw_random random = gw_random_stream(j.seed, (uint64_t)(j.numbers ? j.numbers[row] : row));
        uvec places = (uvec)lane_numbers() + (uint32_t)gw_random_next(&random);
        for (int i = 0; i < j.width; i += LANES, places += LANES) {
            uvec hash = places;
            GW_DROPOUT_MIX(hash);
            size_t place = at(row, j.width) + (size_t)i;
            vec kept = choose(hash >= threshold, load_within(j.x + place, j.width - i) * scale, splat(0));
            store_within(j.y + place, j.add ? kept + load_within(j.y + place, j.width - i) : kept,
                         j.width - i);
        }
    }
}

static void dropout(gw_backend *be, float *y, const float *x, int rows, int width, float rate, uint64_t seed,
                    const int32_t *numbers, bool add) {
    gw_cpu_run_rows(be, rows, width, dropout_rows, &(dropout_job){y, x, width, rate, seed, numbers, add});
}

INLINE float inverse_rms(vec squares, const gw_norm_args *args) {
    return 1 / sqrtf(sum_of_lanes(squares) / (float)args->width + args->epsilon);
}

INLINE void normalise(const gw_norm_args *args, size_t start) {
    int width = args->width;
    const float *x = args->x + start;
    vec squares = {0};
    for (int i = 0; i < width; i += LANES) {
        vec value = load_within(x + i, width - i);
        if (args->copy) store_within(args->copy + start + i, value, width - i);
        squares += value * value;
    }
    float scale = inverse_rms(squares, args);
    for (int i = 0; i < width; i += LANES) {
        vec value = load_within(x + i, width - i) * scale * load_within(args->weight + i, width - i);
        store_within(args->y + start + i, value, width - i);
    }
}

static void rms_norm_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    gw_norm_args args = *(const gw_norm_args *)job;
    for (int row = first; row < end; row++) {
        for (int group = 0; group < args.groups; group++) {
            normalise(&args, at(row, args.stride) + at(group, args.width));
        }
    }
}

static void rms_norm(gw_backend *be, const gw_norm_args *args) {
    gw_cpu_run_rows(be, args->rows, args->groups * args->width, rms_norm_rows, args);
}

INLINE void normalise_backward(const gw_norm_args *args, size_t start, float *d_weight) {
    int width = args->width;
    vec squares = {0};
    vec products = {0};
    for (int i = 0; i < width; i += LANES) {
        vec x = load_within(args->x + start + i, width - i);
        squares += x * x;
        products +=
            x * load_within(args->dy + start + i, width - i) * load_within(args->weight + i, width - i);
    }
    float scale = inverse_rms(squares, args);
    float along = sum_of_lanes(products) * scale / (float)width;
    for (int i = 0; i < width; i += LANES) {
        int left = width - i;
        vec unit = load_within(args->x + start + i, left) * scale;
        vec dy = load_within(args->dy + start + i, left);
        vec dx = (dy * load_within(args->weight + i, left) - unit * along) * scale;
        store_within(args->dx + start + i, args->add ? dx + load_within(args->dx + start + i, left) : dx,
                     left);
        if (d_weight) store_within(d_weight + i, load_within(d_weight + i, left) + dy * unit, left);
    }
}

// Here d_weight has one row for each task.
static void rms_norm_backward_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    gw_norm_args args = *(const gw_norm_args *)job;
    float *d_weight = NULL;
    if (args.d_weight) {
        d_weight = args.d_weight + at(first / gw_cpu_rows_per_task(args.groups * args.width), args.width);
        memset(d_weight, 0, (size_t)args.width * sizeof *d_weight);
    }
    for (int row = first; row < end; row++) {
        for (int group = 0; group < args.groups; group++) {
            normalise_backward(&args, at(row, args.stride) + at(group, args.width), d_weight);
        }
    }
}

static void rms_norm_backward(gw_backend *be, const gw_norm_args *args) {
    int task_count = pieces(args->rows, gw_cpu_rows_per_task(args->groups * args->width));
    gw_norm_args job = *args;
    if (args->d_weight) {
        job.d_weight = gw_cpu_scratch(be, &gw_cpu_of(be)->partials, at(task_count, args->width));
        if (!job.d_weight) return;
    }
    gw_cpu_run_rows(be, args->rows, args->groups * args->width, rms_norm_backward_rows, &job);
    for (int task = 0; args->d_weight && task < task_count; task++) {
        add_row(args->d_weight, job.d_weight + at(task, args->width), args->width);
    }
}

INLINE vec sigmoid(vec x) {
    return 1 / (1 + exponential(smaller(splat(80), -x)));
}

static void swiglu_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    rows_job j = *(const rows_job *)job;
    for (int row = first; row < end; row++) {
        const float *gates = j.x + at(row, 2 * j.width);
        for (int i = 0; i < j.width; i += LANES) {
            vec gate = load_within(gates + i, j.width - i);
            vec up = load_within(gates + j.width + i, j.width - i);
            store_within(j.y + at(row, j.width) + i, gate * sigmoid(gate) * up, j.width - i);
        }
    }
}

static void swiglu(gw_backend *be, float *y, const float *gate_up, int rows, int width) {
    gw_cpu_run_rows(be, rows, width, swiglu_rows, &(rows_job){y, gate_up, NULL, NULL, rows, width});
}

static void swiglu_backward_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    rows_job j = *(const rows_job *)job;
    for (int row = first; row < end; row++) {
        const float *gates = j.x + at(row, 2 * j.width);
        float *d_gates = j.y + at(row, 2 * j.width);
        for (int i = 0; i < j.width; i += LANES) {
            int left = j.width - i;
            vec gate = load_within(gates + i, left);
            vec up = load_within(gates + j.width + i, left);
            vec open = sigmoid(gate);
            vec passed = load_within(j.other + at(row, j.width) + i, left) * open;
            store_within(d_gates + i, passed * up * (1 + gate * (1 - open)), left);
            store_within(d_gates + j.width + i, passed * gate, left);
        }
    }
}

static void swiglu_backward(gw_backend *be, float *d_gate_up, const float *dy, const float *gate_up, int rows,
                            int width) {
    gw_cpu_run_rows(be, rows, width, swiglu_backward_rows,
                    &(rows_job){d_gate_up, gate_up, dy, NULL, rows, width});
}

INLINE void rotate_heads(float *row, const float *angles, const gw_rope_args *args) {
    int half = args->head_width / 2;
    for (int i = 0; i < half; i += LANES) {
        vec cosine = load_within(angles + i, half - i);
        vec sine = load_within(angles + half + i, half - i) * (args->inverse ? -1.0F : 1.0F);
        for (int head = 0; head < args->head_count; head++) {
            float *x = row + at(head, args->head_width) + i;
            vec real = load_within(x, half - i);
            vec imaginary = load_within(x + half, half - i);
            store_within(x, real * cosine - imaginary * sine, half - i);
            store_within(x + half, imaginary * cosine + real * sine, half - i);
        }
    }
}

INLINE vec swap_halves(vec value) {
    return __builtin_shufflevector(value, value, SWAP_HALVES);
}

// A head of one vector is rotated whole, since a load that overlaps a partial store has to wait for it.
INLINE void rotate_narrow_heads(float *row, const float *angles, const gw_rope_args *args) {
    ivec real = lane_numbers() < LANES / 2;
    vec both = load(angles);
    vec cosine = choose(real, both, swap_halves(both));
    vec sine = choose(real, -swap_halves(both), both) * (args->inverse ? -1.0F : 1.0F);
    for (int head = 0; head < args->head_count; head++) {
        vec x = load(row + at(head, LANES));
        store(row + at(head, LANES), x * cosine + swap_halves(x) * sine);
    }
}

static void rope_rows(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    gw_rope_args args = *(const gw_rope_args *)job;
    for (int row = first; row < end; row++) {
        const float *angles = args.table + at(args.positions[row], args.head_width);
        if (args.head_width == LANES) {
            rotate_narrow_heads(args.x + at(row, args.stride), angles, &args);
        } else {
            rotate_heads(args.x + at(row, args.stride), angles, &args);
        }
    }
}

static void rope(gw_backend *be, const gw_rope_args *args) {
    gw_cpu_run_rows(be, args->rows, args->head_count * args->head_width, rope_rows, args);
}

#endif
