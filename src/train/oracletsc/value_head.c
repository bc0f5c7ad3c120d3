#include "train/oracletsc/value_head.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "nn/safetensors.h"

#define HEAD_FILE "value_head.safetensors"
#define HEAD_TENSOR "weights"

enum { MAX_ITERATIONS = 64 };

bool gw_value_head_create(gw_value_head *head, int width, gw_error *err) {
    *head = (gw_value_head){width, gw_alloc((size_t)width + 1, sizeof(float), err)};
    return head->weights != NULL;
}

double gw_value_of(const gw_value_head *head, const float *state) {
    double value = head->weights[head->width];
    for (int k = 0; k < head->width; k++) value += (double)head->weights[k] * state[k];
    return value;
}

// With Z the scaled states, it solves (Z'Z / count + ridge) change = Z' errors / count. Conjugate gradients
// need no matrix of width by width, which a large model could not afford.
typedef struct regression {
    const gw_value_lesson *lesson;
    int width;
    double ridge;
    double *means, *scales, *row, *change, *residual, *direction, *product;  // [width]
} regression;

static double dot(const double *a, const double *b, int count) {
    double sum = 0;
    for (int k = 0; k < count; k++) sum += a[k] * b[k];
    return sum;
}

static void add_scaled(double *sum, double factor, const double *values, int count) {
    for (int k = 0; k < count; k++) sum[k] += factor * values[k];
}

// A state that varies only by rounding must not be blown up.
static void find_scales(const regression *fit) {
    const gw_value_lesson *lesson = fit->lesson;
    for (int i = 0; i < lesson->count; i++) {
        for (int k = 0; k < fit->width; k++) {
            double surprise = lesson->states[i][k] - fit->means[k];
            fit->means[k] += surprise / (i + 1);
            fit->scales[k] += surprise * (lesson->states[i][k] - fit->means[k]);
        }
    }
    for (int k = 0; k < fit->width; k++)
        fit->scales[k] = 1 / (sqrt(fit->scales[k] / lesson->count) + 1e-3 * fabs(fit->means[k]) + 1e-6);
}

static const double *scaled_state(const regression *fit, int i) {
    for (int k = 0; k < fit->width; k++)
        fit->row[k] = (fit->lesson->states[i][k] - fit->means[k]) * fit->scales[k];
    return fit->row;
}

static void multiply_direction(const regression *fit) {
    for (int k = 0; k < fit->width; k++) fit->product[k] = fit->ridge * fit->direction[k];
    for (int i = 0; i < fit->lesson->count; i++) {
        const double *row = scaled_state(fit, i);
        add_scaled(fit->product, dot(row, fit->direction, fit->width) / fit->lesson->count, row, fit->width);
    }
}

// `residual` starts as the right-hand side.
static void solve(const regression *fit) {
    int width = fit->width;
    memcpy(fit->direction, fit->residual, width * sizeof(double));
    double squares = dot(fit->residual, fit->residual, width), enough = 1e-10 * squares;
    for (int iteration = 0; iteration < MAX_ITERATIONS && squares > enough; iteration++) {
        multiply_direction(fit);
        double step = squares / dot(fit->direction, fit->product, width), before = squares;
        add_scaled(fit->change, step, fit->direction, width);
        add_scaled(fit->residual, -step, fit->product, width);
        squares = dot(fit->residual, fit->residual, width);
        for (int k = 0; k < width; k++)
            fit->direction[k] = fit->residual[k] + squares / before * fit->direction[k];
    }
}

bool gw_value_head_fit(gw_value_head *fitted, const gw_value_head *start, const gw_value_lesson *lesson,
                       double ridge, gw_error *err) {
    int width = start->width;
    gw_arena arena = {0};
    regression fit = {lesson, width, .ridge = ridge};
    double **vectors[] = {&fit.means,    &fit.scales,    &fit.row,    &fit.change,
                          &fit.residual, &fit.direction, &fit.product};
    for (size_t i = 0; i < GW_COUNT(vectors); i++)
        *vectors[i] = gw_arena_alloc(&arena, width, sizeof(double), err);
    bool ok = !arena.failed;
    if (ok) {
        find_scales(&fit);
        double bias = start->weights[width];
        for (int i = 0; i < lesson->count; i++) {
            double error = (lesson->targets[i] - gw_value_of(start, lesson->states[i])) / lesson->count;
            add_scaled(fit.residual, error, scaled_state(&fit, i), width);
            bias += error;
        }
        solve(&fit);
        for (int k = 0; k < width; k++) {
            fitted->weights[k] = (float)(start->weights[k] + fit.change[k] * fit.scales[k]);
            bias -= fit.change[k] * fit.scales[k] * fit.means[k];
        }
        fitted->weights[width] = (float)bias;
    }
    gw_arena_free(&arena);
    return ok;
}

bool gw_value_head_write(const gw_value_head *head, const char *folder, gw_error *err) {
    gw_path path;
    gw_tensor tensor = {HEAD_TENSOR, GW_SHAPE1(head->width + 1), head->weights};
    return gw_path_join(&path, folder, HEAD_FILE, err) &&
           gw_safetensors_write(path.text, &tensor, 1, NULL, 0, err);
}

bool gw_value_head_read(gw_value_head *head, const char *folder, gw_error *err) {
    gw_path path;
    gw_safetensors *file =
        gw_path_join(&path, folder, HEAD_FILE, err) ? gw_safetensors_open(path.text, err) : NULL;
    bool ok = file && gw_safetensors_read(file, HEAD_TENSOR, GW_SHAPE1(head->width + 1), head->weights, err);
    gw_safetensors_close(file);
    return ok;
}
