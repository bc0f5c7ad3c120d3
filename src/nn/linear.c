#include "nn/linear.h"

size_t gw_parameter_packed_bytes(const gw_backend *be, const gw_parameter *matrix) {
    return be->ops->packed_bytes(be, matrix->columns, matrix->rows);
}

void gw_parameter_pack(gw_backend *be, const gw_parameter *matrix, const float *values) {
    be->ops->pack(be, matrix->packed, (gw_matrix){values, matrix->columns, true}, matrix->columns,
                  matrix->rows);
}

// Some of the columns of a batch's rows.
typedef struct band {
    float *values;
    int stride;
} band;

static gw_matrix reading(const float *values, int stride) {
    return (gw_matrix){values, stride, false};
}

// Forward, y = scale * x W^T. Backward, y = scale * x W.
static gw_matmul_args product(band y, bool add, gw_matrix x, const gw_parameter *weight,
                              gw_direction direction, float scale, int rows) {
    bool forward = direction == GW_FORWARD;
    return (gw_matmul_args){.c = y.values,
                            .c_stride = y.stride,
                            .add = add,
                            .scale = scale,
                            .a = x,
                            .packed_b = weight->packed,
                            .packed_transposed = !forward,
                            .rows = rows,
                            .columns = forward ? weight->rows : weight->columns,
                            .depth = forward ? weight->columns : weight->rows};
}

static void multiply_backward(gw_backend *be, band dx, bool add, gw_matrix dy, const gw_parameter *weight,
                              float scale, int rows) {
    gw_matmul_args args = product(dx, add, dy, weight, GW_BACKWARD, scale, rows);
    be->ops->matmul(be, &args, 1);
}

// dW += scale * dy^T x
static void add_gradient(gw_backend *be, const gw_parameter *weight, gw_matrix dy, gw_matrix x, float scale,
                         int rows) {
    if (!weight->gradient) return;
    gw_matmul_args args = {.c = weight->gradient,
                           .c_stride = weight->columns,
                           .add = true,
                           .scale = scale,
                           .a = {dy.values, dy.stride, true},
                           .b = x,
                           .rows = weight->rows,
                           .columns = weight->columns,
                           .depth = rows};
    be->ops->matmul(be, &args, 1);
}

static gw_matrix lora_input(gw_backend *be, const float *x, const gw_linear *layer, int rows) {
    int inputs = layer->weight->columns;
    if (layer->dropout == 0) return reading(x, inputs);
    be->ops->dropout(be, layer->dropped, x, rows, inputs, layer->dropout, layer->dropout_seed,
                     layer->row_numbers, false);
    return reading(layer->dropped, inputs);
}

static void lora_add_to_y(gw_backend *be, float *y, const gw_linear *layer, int rows) {
    gw_matmul_args parts[GW_MAX_PARTS];
    for (int part = 0, column = 0; part < layer->lora_count; column += layer->lora_b[part++]->columns) {
        parts[part] = product((band){y + layer->lora_output[part], layer->weight->rows}, true,
                              reading(layer->low_rank + column, layer->lora_a->rows), layer->lora_b[part],
                              GW_FORWARD, layer->lora_scale, rows);
    }
    be->ops->matmul(be, parts, layer->lora_count);
}

static void lora_add_gradients(gw_backend *be, const float *dy, const float *x, const gw_linear *layer,
                               int rows) {
    int ranks = layer->lora_a->rows;
    for (int part = 0, column = 0; part < layer->lora_count; column += layer->lora_b[part++]->columns) {
        const gw_parameter *b = layer->lora_b[part];
        gw_matrix d_part = reading(dy + layer->lora_output[part], layer->weight->rows);
        multiply_backward(be, (band){layer->d_low_rank + column, ranks}, false, d_part, b, layer->lora_scale,
                          rows);
        add_gradient(be, b, d_part, reading(layer->low_rank + column, ranks), layer->lora_scale, rows);
    }
    add_gradient(be, layer->lora_a, reading(layer->d_low_rank, ranks), lora_input(be, x, layer, rows), 1,
                 rows);
}

static void lora_add_to_dx(gw_backend *be, float *dx, const gw_linear *layer, int rows) {
    int inputs = layer->weight->columns;
    gw_matrix d_low_rank = reading(layer->d_low_rank, layer->lora_a->rows);
    bool masked = layer->dropout > 0;
    multiply_backward(be, (band){masked ? layer->dropped : dx, inputs}, !masked, d_low_rank, layer->lora_a, 1,
                      rows);
    if (masked)
        be->ops->dropout(be, dx, layer->dropped, rows, inputs, layer->dropout, layer->dropout_seed,
                         layer->row_numbers, true);
}

void gw_linear_forward(gw_backend *be, float *y, bool add, const float *x, const gw_linear *layer, int rows) {
    const gw_parameter *weight = layer->weight;
    gw_matmul_args products[2] = {
        product((band){y, weight->rows}, add, reading(x, weight->columns), weight, GW_FORWARD, 1, rows)};
    if (layer->lora_count > 0) {
        products[1] = product((band){layer->low_rank, layer->lora_a->rows}, false,
                              lora_input(be, x, layer, rows), layer->lora_a, GW_FORWARD, 1, rows);
    }
    be->ops->matmul(be, products, layer->lora_count > 0 ? 2 : 1);
    if (layer->bias) be->ops->add_bias(be, y, layer->bias->values, rows, weight->rows);
    if (layer->lora_count > 0) lora_add_to_y(be, y, layer, rows);
}

void gw_linear_backward(gw_backend *be, float *dx, const float *dy, const float *x, const gw_linear *layer,
                        int rows) {
    const gw_parameter *weight = layer->weight;
    add_gradient(be, weight, reading(dy, weight->rows), reading(x, weight->columns), 1, rows);
    if (layer->bias && layer->bias->gradient) {
        be->ops->add_bias_backward(be, layer->bias->gradient, dy, rows, weight->rows);
    }
    if (layer->lora_count > 0) lora_add_gradients(be, dy, x, layer, rows);
    multiply_backward(be, (band){dx, weight->columns}, false, reading(dy, weight->rows), weight, 1, rows);
    if (layer->lora_count > 0) lora_add_to_dx(be, dx, layer, rows);
}
