#include "nn/narrow.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "nn/narrow_kernel.h"

enum { WIDTH = GW_NARROW_WIDTH };

void *gw_narrow_alloc(int count, unsigned item_bytes, gw_error *err) {
    size_t size_bytes = ((size_t)count * item_bytes / sizeof(gw_narrow_row) + 1) * sizeof(gw_narrow_row);
    void *memory = aligned_alloc(alignof(gw_narrow_row), size_bytes);
    if (memory) return memset(memory, 0, size_bytes);
    gw_error_set(err, GW_NO_MEMORY, "out of memory (%zu bytes)", size_bytes);
    return NULL;
}

// c[m] = start[m] + the sum over k of a(m, k) * b[k], for m < rows and k < depth. Both passes of a layer
// are made of this. Every width of register adds in the same order.
typedef struct product {
    gw_narrow_row *c;
    const gw_narrow_row *start, *b;
    const float *a;
    ptrdiff_t start_step, a_row_step, a_depth_step;
    int rows, depth;
    bool relu;
} product;

#define PASTE(name, lanes) name##lanes
#define EXPAND_AND_PASTE(name, lanes) PASTE(name, lanes)
#define WITH_LANES(name) EXPAND_AND_PASTE(name, LANES)

// NOLINTBEGIN(readability-duplicate-include)
#define LANES 4
#define HEIGHT 1
#define TARGET
#include "nn/narrow_multiply.inc"

#ifdef __x86_64__
#define LANES 8
#define HEIGHT 2
#define TARGET __attribute__((target("avx2,fma")))
#include "nn/narrow_multiply.inc"

#define LANES 16
#define HEIGHT 8
#define TARGET __attribute__((target("avx512f")))
#include "nn/narrow_multiply.inc"
#endif
// NOLINTEND(readability-duplicate-include)

static void multiply(product p) {
    void (*widest)(product) = multiply4;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) widest = multiply8;
    if (__builtin_cpu_supports("avx512f")) widest = multiply16;
#endif
    widest(p);
}

void gw_narrow_forward(gw_narrow_row *y, const gw_narrow_row *x, const gw_narrow_layer *layer, int rows,
                       bool relu) {
    multiply((product){.c = y,
                       .start = &layer->bias,
                       .a = (const float *)x,
                       .a_row_step = WIDTH,
                       .a_depth_step = 1,
                       .b = layer->weight,
                       .rows = rows,
                       .depth = WIDTH,
                       .relu = relu});
}

KERNEL void gw_narrow_transpose(gw_narrow_layer *restrict transposed, const gw_narrow_layer *restrict layer) {
    for (int i = 0; i < WIDTH; i++) {
        for (int o = 0; o < WIDTH; o++) transposed->weight[i].at[o] = layer->weight[o].at[i];
    }
}

INLINE void add_scaled(gw_narrow_row *restrict sum, float scale, const gw_narrow_row *restrict row) {
#pragma omp simd
    for (int i = 0; i < WIDTH; i++) sum->at[i] += scale * row->at[i];
}

KERNEL void gw_narrow_backward(gw_narrow_row *dx, gw_narrow_layer *grad, gw_narrow_row *dy,
                               const gw_narrow_row *y, const gw_narrow_row *x,
                               const gw_narrow_layer *transposed, int rows) {
    gw_narrow_row bias = grad->bias;
    for (int r = 0; r < rows; r++) {
        if (y) {
#pragma omp simd
            for (int i = 0; i < WIDTH; i++) dy[r].at[i] = y[r].at[i] > 0 ? dy[r].at[i] : 0;
        }
        add_scaled(&bias, 1, &dy[r]);
    }
    grad->bias = bias;
    multiply((product){.c = grad->weight,
                       .start = grad->weight,
                       .start_step = 1,
                       .a = (const float *)x,
                       .a_row_step = 1,
                       .a_depth_step = WIDTH,
                       .b = dy,
                       .rows = WIDTH,
                       .depth = rows});
    if (!dx) return;
    multiply((product){.c = dx,
                       .start = dx,
                       .start_step = 1,
                       .a = (const float *)dy,
                       .a_row_step = WIDTH,
                       .a_depth_step = 1,
                       .b = transposed->weight,
                       .rows = rows,
                       .depth = WIDTH});
}

// Sums by halves, which suits every vector width and so gives the same bits on each.
INLINE float dot(const gw_narrow_row *a, const gw_narrow_row *b) {
    typedef float eight_floats __attribute__((vector_size(32), may_alias));
    typedef float four_floats __attribute__((vector_size(16)));
    const eight_floats *x = (const eight_floats *)a->at, *y = (const eight_floats *)b->at;
    eight_floats eight = x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3];
    four_floats four =
        __builtin_shufflevector(eight, eight, 0, 1, 2, 3) + __builtin_shufflevector(eight, eight, 4, 5, 6, 7);
    four += __builtin_shufflevector(four, four, 2, 3, 2, 3);
    return four[0] + four[1];
}

// Down each column of share[span, rows], a block of columns at a time.
INLINE void softmax_columns(float *share, int span, int rows) {
    for (int first = 0; first < rows; first += WIDTH) {
        int count = rows - first < WIDTH ? rows - first : WIDTH;
        float top[WIDTH], total[WIDTH] = {0};
        for (int i = 0; i < WIDTH; i++) top[i] = -INFINITY;
        for (int s = 0; s < span; s++) {
            const float *score = share + s * rows + first;
#pragma omp simd
            for (int i = 0; i < count; i++) top[i] = score[i] > top[i] ? score[i] : top[i];
        }
        for (int s = 0; s < span; s++) {
            float *score = share + s * rows + first;
#pragma omp simd
            for (int i = 0; i < count; i++) {
                score[i] = exp_negative(score[i] - top[i]);
                total[i] += score[i];
            }
        }
        for (int s = 0; s < span; s++) {
#pragma omp simd
            for (int i = 0; i < count; i++) share[s * rows + first + i] /= total[i];
        }
    }
}

KERNEL void gw_narrow_attend_forward(gw_narrow_row *y, const gw_narrow_head *head,
                                     const gw_narrow_graph *graph, float scale) {
    const gw_narrow_head h = *head;
    const int rows = graph->rows, span = graph->span, *seen = graph->seen;
    for (int r = 0; r < rows; r++) {
        for (int s = 0; s < span; s++) {
            int other = seen[r * span + s];
            h.share[s * rows + r] = other < 0 ? -INFINITY : dot(&h.query[r], &h.key[other]);
        }
    }
    softmax_columns(h.share, span, rows);
    for (int r = 0; r < rows; r++) {
        gw_narrow_row sum = y[r];
        for (int s = 0; s < span && seen[r * span + s] >= 0; s++) {
            add_scaled(&sum, scale * h.share[s * rows + r], &h.value[seen[r * span + s]]);
        }
        y[r] = sum;
    }
}

KERNEL void gw_narrow_attend_backward(const gw_narrow_head *grad, const gw_narrow_row *dy,
                                      const gw_narrow_head *head, const gw_narrow_graph *graph, float scale) {
    const gw_narrow_head h = *head, d = *grad;
    const int rows = graph->rows, span = graph->span, *seen = graph->seen;
    for (int r = 0; r < rows; r++) {
        d.key[r] = d.value[r] = (gw_narrow_row){0};
        for (int s = 0; s < span && seen[r * span + s] >= 0; s++) {
            d.share[s * rows + r] = scale * dot(&dy[r], &h.value[seen[r * span + s]]);
        }
    }
    for (int r = 0; r < rows; r++) {
        float mean = 0;
        for (int s = 0; s < span && seen[r * span + s] >= 0; s++) {
            mean += h.share[s * rows + r] * d.share[s * rows + r];
        }
        gw_narrow_row dquery = {0}, query = h.query[r], dmixed = dy[r];
        for (int s = 0; s < span && seen[r * span + s] >= 0; s++) {
            int other = seen[r * span + s];
            float share = h.share[s * rows + r], dscore = share * (d.share[s * rows + r] - mean);
            add_scaled(&dquery, dscore, &h.key[other]);
            add_scaled(&d.key[other], dscore, &query);
            add_scaled(&d.value[other], scale * share, &dmixed);
        }
        d.query[r] = dquery;
    }
}

KERNEL void gw_narrow_add(gw_narrow_layer *sum, const gw_narrow_layer *more, int count) {
    for (int l = 0; l < count; l++) {
        for (int i = 0; i < WIDTH; i++) add_scaled(&sum[l].weight[i], 1, &more[l].weight[i]);
        add_scaled(&sum[l].bias, 1, &more[l].bias);
    }
}
