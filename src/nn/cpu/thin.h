// Products with few rows, few columns or little depth: those of decoding, of LoRA and of small models.
//
// Decoding reads each weight once, from memory. oneDNN's kernels stall on that, and pad LoRA's ranks to 32 or
// 64. These fetch what comes next while they multiply. They add in the same order as oneDNN's do.
#ifndef GW_NN_CPU_THIN_H
#define GW_NN_CPU_THIN_H

#include "nn/cpu/vector.h"

enum {
    BLOCK_ROWS = 6,
    BLOCK_VECTORS = REGISTER_ROWS / 2,
    LEAST_STAGE_WORDS = 32,
    STAGE_WORDS_PER_ROW = 4,
    WORDS_AHEAD = 64,
};

// c[rows, columns] = a[rows, words] b[words, columns], where a and b are packed words: at most a tile by a
// panel.
typedef struct thin_product {
    float *c;
    const float *a, *b;
    int c_stride, a_stride, b_stride;
    int rows, columns, words;
    int part_words;  // any beyond these, at most as many again, are summed apart
    bool add, bf16;
    const float *next_b;  // the panel that follows, or NULL
} thin_product;

// All the blocks of rows take a short stage of the depth before any goes on. So memory is read at an even
// pace, which is half as fast again for 8 rows.
typedef struct stage {
    int first_word, end_word;
    int part;
    bool begins_part;
    const char *ahead;  // walks through a later stage, and keeps pace with the multiplying
    size_t step_bytes;
    vec sums[2][GW_TILE_ROWS][GW_PANEL_COLUMNS / LANES];  // by part, of the stages before
} stage;

INLINE void multiply_block(const thin_product *p, int row, int column, stage *s, int rows, int vectors,
                           bool bf16) {
    vec sums[BLOCK_ROWS][BLOCK_VECTORS] = {0};
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            if (!s->begins_part) sums[i][v] = s->sums[s->part][row + i][column / LANES + v];
        }
    }
    const float *a = p->a + at(row, p->a_stride), *end = a + s->end_word;
    const float *b = p->b + at(s->first_word, p->b_stride) + column;
    size_t a_stride = p->a_stride, b_stride = p->b_stride, step_bytes = s->step_bytes;
    const char *ahead = s->ahead;
    for (a += s->first_word; a < end; a++, b += b_stride) {
        vec right[BLOCK_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) {
            right[v] = load(b + at(v, LANES));
            fetch(ahead);
            ahead += step_bytes;
        }
        UNROLLED for (int i = 0; i < rows; i++) {
            vec left = splat_word(a + i * a_stride);
            UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] =
                bf16 ? add_pair_products(sums[i][v], left, right[v])
                     : add_products(sums[i][v], left, right[v]);
        }
    }
    s->ahead = ahead;
    if (s->end_word < p->words) {
        UNROLLED for (int i = 0; i < rows; i++) {
            UNROLLED for (int v = 0; v < vectors; v++) s->sums[s->part][row + i][column / LANES + v] =
                sums[i][v];
        }
        return;
    }
    float *c = p->c + at(row, p->c_stride) + column;
    size_t c_stride = p->c_stride;
    int columns = p->columns - column;
    bool add = p->add, has_two_parts = s->part > 0;
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            float *to = c + i * c_stride + at(v, LANES);
            int left = vectors > 1 ? LANES : columns;
            if (has_two_parts) sums[i][v] += s->sums[0][row + i][column / LANES + v];
            store_within(to, add ? load_within(to, left) + sums[i][v] : sums[i][v], left);
        }
    }
}

// Constant sizes let the compiler keep the sums in registers.
INLINE void multiply_strip(const thin_product *p, int column, stage *s, int vectors, bool bf16) {
    for (int row = 0, blocks = pieces(p->rows, BLOCK_ROWS); blocks > 0; blocks--) {
        int rows = p->rows - row >= blocks * BLOCK_ROWS ? BLOCK_ROWS : (p->rows - row) / blocks;
        UNROLLED for (int size = 1; size <= BLOCK_ROWS; size++) {
            if (rows == size) multiply_block(p, row, column, s, size, vectors, bf16);
        }
        row += rows;
    }
}

INLINE void look_ahead(const thin_product *p, stage *s, int distance) {
    int word = s->first_word + least(distance, p->words);
    const float *panel = word < p->words ? p->b : p->next_b;
    s->ahead =
        (const char *)(panel ? panel + at(word < p->words ? word : word - p->words, p->b_stride) : p->b);
    s->step_bytes = panel ? pieces(sizeof(vec), pieces(p->rows, BLOCK_ROWS)) : 0;
}

INLINE void multiply_panel_as(const thin_product *p, bool bf16) {
    int stage_words = most(LEAST_STAGE_WORDS, STAGE_WORDS_PER_ROW * p->rows);
    stage s;
    for (s.first_word = 0; s.first_word < p->words; s.first_word = s.end_word) {
        s.part = s.first_word >= p->part_words;
        s.begins_part = s.first_word == s.part * p->part_words;
        s.end_word = least(least(s.first_word + stage_words, (s.part + 1) * p->part_words), p->words);
        look_ahead(p, &s, most(WORDS_AHEAD, stage_words));
        int column = 0;
        for (; column + BLOCK_VECTORS * LANES <= p->columns; column += BLOCK_VECTORS * LANES)
            multiply_strip(p, column, &s, BLOCK_VECTORS, bf16);
        for (; column < p->columns; column += LANES) multiply_strip(p, column, &s, 1, bf16);
    }
}

static void multiply_panel(const thin_product *p) {
    if (p->bf16) {
        multiply_panel_as(p, true);
    } else {
        multiply_panel_as(p, false);
    }
}

#endif
