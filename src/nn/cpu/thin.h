// Products with few rows, few columns or little depth: those of decoding, of LoRA and of small models.
//
// Decoding reads each weight once, from memory. oneDNN's kernels stall on that, and pad LoRA's ranks to 32 or
// 64. These fetch the next panel while they multiply one. They add in the same order as oneDNN's do.
#ifndef GW_NN_CPU_THIN_H
#define GW_NN_CPU_THIN_H

#include "nn/cpu/vector.h"

enum { BLOCK_ROWS = 6, BLOCK_VECTORS = REGISTER_ROWS / 2 };

// c[rows, columns] = a[rows, words] b[words, columns], where a and b are packed words.
typedef struct thin_product {
    float *c;
    const float *a, *b;
    int c_stride, a_stride, b_stride;
    int rows, columns, words;
    bool add, bf16;
    const float *next_b;  // the panel to fetch meanwhile, or NULL
} thin_product;

// A walk through the next panel, which keeps pace with the multiplying.
typedef struct lookahead {
    const char *at;
    size_t step_bytes;
} lookahead;

INLINE void multiply_block(const thin_product *p, int row, int column, lookahead *ahead, int rows,
                           int vectors, bool bf16) {
    vec sums[BLOCK_ROWS][BLOCK_VECTORS] = {0};
    const float *a = p->a + at(row, p->a_stride), *b = p->b + column;
    size_t a_stride = p->a_stride, b_stride = p->b_stride;
    lookahead next = *ahead;
    for (const float *end = a + p->words; a < end; a++, b += b_stride) {
        vec right[BLOCK_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) {
            right[v] = load(b + at(v, LANES));
            fetch(next.at);
            next.at += next.step_bytes;
        }
        UNROLLED for (int i = 0; i < rows; i++) {
            vec left = splat_word(a + i * a_stride);
            UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] =
                bf16 ? add_pair_products(sums[i][v], left, right[v])
                     : add_products(sums[i][v], left, right[v]);
        }
    }
    *ahead = next;
    float *c = p->c + at(row, p->c_stride) + column;
    size_t c_stride = p->c_stride;
    int columns = p->columns - column;
    bool add = p->add;
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            float *to = c + i * c_stride + at(v, LANES);
            int left = vectors > 1 ? LANES : columns;
            store_within(to, add ? load_within(to, left) + sums[i][v] : sums[i][v], left);
        }
    }
}

// Constant sizes let the compiler keep the sums in registers.
INLINE void multiply_strip(const thin_product *p, int column, lookahead *ahead, int vectors, bool bf16) {
    for (int row = 0, blocks = pieces(p->rows, BLOCK_ROWS); blocks > 0; blocks--) {
        int rows = p->rows - row >= blocks * BLOCK_ROWS ? BLOCK_ROWS : (p->rows - row) / blocks;
        UNROLLED for (int size = 1; size <= BLOCK_ROWS; size++) {
            if (rows == size) multiply_block(p, row, column, ahead, size, vectors, bf16);
        }
        row += rows;
    }
}

INLINE void multiply_panel_as(const thin_product *p, bool bf16) {
    lookahead ahead = {(const char *)p->b, 0};
    if (p->next_b)
        ahead = (lookahead){(const char *)p->next_b, pieces(sizeof(vec), pieces(p->rows, BLOCK_ROWS))};
    int column = 0;
    for (; column + BLOCK_VECTORS * LANES <= p->columns; column += BLOCK_VECTORS * LANES)
        multiply_strip(p, column, &ahead, BLOCK_VECTORS, bf16);
    for (; column < p->columns; column += LANES) multiply_strip(p, column, &ahead, 1, bf16);
}

static void multiply_panel(const thin_product *p) {
    if (p->bf16) {
        multiply_panel_as(p, true);
    } else {
        multiply_panel_as(p, false);
    }
}

#endif
