#include "nn/trials/trial.h"

typedef struct shape {
    int rows, width;
} shape;

static const shape SHAPES[] = {{37, 70}, {3, 1100}, {1, 2}, {2100, 128}, {130, 4096}, {9, 14336}};
enum { QUICK_SHAPES = 2, SHAPE_COUNT = GW_COUNT(SHAPES), TABLE_ROWS = 300 };

static float *matrix_of(gw_trial *t, int size, int times_wider) {
    return gw_trial_floats(t, SHAPES[size].rows, times_wider * SHAPES[size].width, 4);
}

static float *vector_of(gw_trial *t, int size) {
    return gw_trial_floats(t, 1, SHAPES[size].width, 2);
}

static void memory(gw_trial *t, int size) {
    size_t bytes = (size_t)SHAPES[size].rows * SHAPES[size].width * sizeof(float);
    float *from = matrix_of(t, size, 2), *to = matrix_of(t, size, 2);
    if (!gw_trial_ready(t)) return;
    t->be->ops->copy(t->be, to + 1, from, bytes);
    t->be->ops->zero(t->be, from + 1, bytes);
}

static void gather(gw_trial *t, int size) {
    shape s = SHAPES[size];
    float *y = matrix_of(t, size, 1), *table = gw_trial_floats(t, 11, s.width, 1);
    int32_t *index = gw_trial_indexes(t, s.rows, 11);
    if (gw_trial_ready(t)) t->be->ops->gather(t->be, y, table, index, s.rows, s.width);
}

static void scatter_add(gw_trial *t, int size) {
    shape s = SHAPES[size];
    int table_rows = s.rows > TABLE_ROWS ? TABLE_ROWS : 11;
    float *x = matrix_of(t, size, 1), *table = gw_trial_floats(t, table_rows, s.width, 1);
    int32_t *index = gw_trial_indexes(t, s.rows, table_rows);
    if (gw_trial_ready(t))
        t->be->ops->scatter_add(t->be, table, x, index, size % 2 ? -1 : 3, s.rows, s.width);
}

static void add_bias(gw_trial *t, int size) {
    float *y = matrix_of(t, size, 1), *bias = vector_of(t, size);
    if (gw_trial_ready(t)) t->be->ops->add_bias(t->be, y, bias, SHAPES[size].rows, SHAPES[size].width);
}

static void add_bias_backward(gw_trial *t, int size) {
    float *dy = matrix_of(t, size, 1), *d_bias = vector_of(t, size);
    if (gw_trial_ready(t))
        t->be->ops->add_bias_backward(t->be, d_bias, dy, SHAPES[size].rows, SHAPES[size].width);
}

static void dropout(gw_trial *t, int size) {
    float *y = matrix_of(t, size, 1), *x = matrix_of(t, size, 1);
    uint64_t seed = gw_random_next(&t->random);
    const int32_t *numbers = size % 2 ? NULL : gw_trial_indexes(t, SHAPES[size].rows, 1000);
    if (gw_trial_ready(t))
        t->be->ops->dropout(t->be, y, x, SHAPES[size].rows, SHAPES[size].width, 0.3F, seed, numbers,
                            size % 2);
}

// Narrow vectors come three to a row, as heads do, with a fourth left alone.
static gw_norm_args norm_of(gw_trial *t, int size, float **first, float **second) {
    shape s = SHAPES[size];
    int groups = s.width <= 128 ? 3 : 1, times_wider = groups > 1 ? groups + 1 : 1;
    *first = matrix_of(t, size, times_wider);
    *second = matrix_of(t, size, times_wider);
    gw_norm_args args = {s.rows, groups, s.width, times_wider * s.width, .epsilon = 0.1F};
    args.x = matrix_of(t, size, times_wider);
    args.weight = vector_of(t, size);
    return args;
}

static void rms_norm(gw_trial *t, int size) {
    float *y, *copy;
    gw_norm_args args = norm_of(t, size, &y, &copy);
    args.y = y;
    args.copy = size % 2 ? copy : NULL;
    if (!args.copy) args.x = y;
    if (gw_trial_ready(t)) t->be->ops->rms_norm(t->be, &args);
}

static void rms_norm_backward(gw_trial *t, int size) {
    float *dy, *dx;
    gw_norm_args args = norm_of(t, size, &dy, &dx);
    args.add = size % 2;
    args.dy = dy;
    args.dx = args.add ? dx : dy;
    args.d_weight = size == SHAPE_COUNT - 1 ? NULL : vector_of(t, size);
    if (gw_trial_ready(t)) t->be->ops->rms_norm_backward(t->be, &args);
}

static void swiglu(gw_trial *t, int size) {
    float *y = matrix_of(t, size, 1), *gate_up = matrix_of(t, size, 2);
    if (gw_trial_ready(t)) t->be->ops->swiglu(t->be, y, gate_up, SHAPES[size].rows, SHAPES[size].width);
}

static void swiglu_backward(gw_trial *t, int size) {
    float *dy = matrix_of(t, size, 1), *gate_up = matrix_of(t, size, 2);
    if (gw_trial_ready(t))
        t->be->ops->swiglu_backward(t->be, gate_up, dy, gate_up, SHAPES[size].rows, SHAPES[size].width);
}

static void rope(gw_trial *t, int size) {
    shape s = SHAPES[size];
    gw_rope_args args = {matrix_of(t, size, 4), s.rows, 4 * s.width, 3, s.width, .inverse = size % 2};
    args.positions = gw_trial_indexes(t, s.rows, 11);
    args.table = gw_trial_floats(t, 11, s.width, 1);
    if (gw_trial_ready(t)) t->be->ops->rope(t->be, &args);
}

static void sum_of_squares(gw_trial *t, int size) {
    float *values = matrix_of(t, size, 1), *result = gw_trial_shares(t, 1);
    if (!gw_trial_ready(t)) return;
    float sum =
        (float)t->be->ops->sum_of_squares(t->be, values, (size_t)SHAPES[size].rows * SHAPES[size].width);
    t->be->ops->upload(t->be, result, &sum, sizeof sum);
}

static void adamw(gw_trial *t, int size) {
    gw_adamw state = {.count = (size_t)SHAPES[size].rows * SHAPES[size].width - 1};
    state.values = matrix_of(t, size, 1);
    state.gradients = matrix_of(t, size, 1);
    state.first_moment = matrix_of(t, size, 1);
    state.second_moment = gw_trial_shares(t, (int)state.count + 1);
    const gw_adamw_update update = {.gradient_scale = 0.7F,
                                    .epsilon = 0.01F,
                                    .first_rate = 0.1F,
                                    .second_rate = 0.05F,
                                    .step_size = 0.3F,
                                    .second_scale = 1.5F,
                                    .value_scale = 0.9F};
    if (gw_trial_ready(t)) t->be->ops->adamw(t->be, &state, &update);
}

#define TRIAL(kernel) {#kernel, kernel, QUICK_SHAPES, SHAPE_COUNT, GW_ROUNDS_LITTLE}

const gw_kernel_trial gw_row_trials[] = {
    {"copy, zero", memory, 1, SHAPE_COUNT, GW_ROUNDS_LITTLE},
    TRIAL(gather),
    TRIAL(scatter_add),
    TRIAL(add_bias),
    TRIAL(add_bias_backward),
    TRIAL(dropout),
    TRIAL(rms_norm),
    TRIAL(rms_norm_backward),
    TRIAL(swiglu),
    TRIAL(swiglu_backward),
    TRIAL(rope),
    TRIAL(sum_of_squares),
    TRIAL(adamw),
    {0},
};
