#include "nn/linear.h"
#include "nn/trials/trial.h"

// Rows, columns, depth. They reach each way of multiplying: few rows, shallow, and neither.
static const int SHAPES[][3] = {{5, 70, 128},    {13, 33, 64},    {37, 300, 8},    {40, 72, 96},
                                {1, 1, 1},       {9, 45, 31},     {17, 130, 67},   {8, 1000, 4096},
                                {16, 520, 1600}, {700, 24, 2048}, {900, 3000, 24}, {520, 1030, 1000}};
enum { QUICK_SHAPES = 4, SHAPE_COUNT = GW_COUNT(SHAPES), MARGIN = 4 };

static gw_matrix matrix_of(gw_trial *t, int rows, int columns, bool transposed) {
    int stride = (transposed ? rows : columns) + MARGIN;
    return (gw_matrix){gw_trial_floats(t, transposed ? columns : rows, stride, 1), stride, transposed};
}

static gw_matmul_args product_of(gw_trial *t, gw_matrix a, int size, int columns, bool add) {
    int rows = SHAPES[size][0];
    return (gw_matmul_args){.c = gw_trial_floats(t, rows, columns + 1, 8),
                            .c_stride = columns + 1,
                            .add = add,
                            .scale = 0.5F,
                            .a = a,
                            .rows = rows,
                            .columns = columns,
                            .depth = SHAPES[size][2]};
}

static void plain(gw_trial *t, int size) {
    int rows = SHAPES[size][0], columns = SHAPES[size][1], depth = SHAPES[size][2];
    gw_matmul_args products[3];
    for (int i = 0; i < 3; i++) {
        products[i] = product_of(t, matrix_of(t, rows, depth, i == 1), size, columns, i == 1);
        products[i].b = matrix_of(t, depth, columns, i == 2);
    }
    if (gw_trial_ready(t)) t->be->ops->matmul(t->be, products, 3);
}

// Three products at once, of which two have the same left factor.
static void packed(gw_trial *t, int size, gw_direction direction) {
    int rows = SHAPES[size][0], depth = SHAPES[size][2];
    gw_matrix a = {0};
    gw_matmul_args products[3];
    for (int i = 0; i < 3; i++) {
        int columns = i == 1 ? 8 : SHAPES[size][1];
        gw_parameter weight = {.rows = direction == GW_FORWARD ? columns : depth,
                               .columns = direction == GW_FORWARD ? depth : columns};
        weight.values = gw_trial_floats(t, weight.rows, weight.columns, 1);
        weight.packed = gw_trial_private(t, gw_parameter_packed_bytes(t->be, &weight));
        if (i != 1) a = matrix_of(t, rows, depth, false);
        products[i] = product_of(t, a, size, columns, i == 0);
        if (!gw_trial_ready(t)) return;
        gw_parameter_pack(t->be, &weight, weight.values);
        products[i].packed_b = weight.packed;
        products[i].packed_transposed = direction == GW_BACKWARD;
    }
    t->be->ops->matmul(t->be, products, 3);
}

static void packed_forward(gw_trial *t, int size) {
    packed(t, size, GW_FORWARD);
}

static void packed_backward(gw_trial *t, int size) {
    packed(t, size, GW_BACKWARD);
}

const gw_kernel_trial gw_product_trials[] = {
    {"matmul", plain, 1, SHAPE_COUNT, GW_ROUNDS_LITTLE},
    {"matmul, packed", packed_forward, QUICK_SHAPES, SHAPE_COUNT, GW_ROUNDS_LITTLE},
    {"matmul, packed backward", packed_backward, QUICK_SHAPES, SHAPE_COUNT, GW_ROUNDS_LITTLE},
    {0},
};
