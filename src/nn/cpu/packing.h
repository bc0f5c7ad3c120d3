// The operands of matrix products, rounded and laid out for multiplying.
//
// Packed operands are made of 32-bit words, each one f32 or two bf16 that are neighbours in depth. A packed b
// is [chunk of depth][panel of columns][word of depth][column].
#ifndef GW_NN_CPU_PACKING_H
#define GW_NN_CPU_PACKING_H

#include "nn/cpu/vector.h"

enum {
    WHOLE_DEPTH = 1024,    // up to this depth there is one chunk
    CHUNK_DEPTH = 512,     // and beyond it, chunks of this
    GRADIENT_DEPTH = 256,  // chunks when the depth is a batch's rows, which keeps the number of shapes small
    FEW_COLUMNS = 32,      // a matrix with no more has one narrow panel, which oneDNN cannot take
};

// Part of an operand: `lines` rows of `length` floats. Its depth runs along the lines or across them.
typedef struct source {
    const float *values;
    int stride, lines, length;
    float scale;
    bool unchecked;
} source;

INLINE vec source_floats(source from, int line, int first) {
    if (!from.unchecked && line >= from.lines) return splat(0);
    int left = from.unchecked ? LANES : from.length - first;
    return load_within(from.values + at(line, from.stride) + first, left) * from.scale;
}

// LANES words from the source, which is taken as a matrix of words padded with zeros.
INLINE vec source_words(source from, int line, int first, bool bf16, bool depth_across) {
    if (!bf16) return source_floats(from, line, first);
    if (depth_across) {
        return (vec)(round_to_bf16(source_floats(from, 2 * line, first)) >> 16 |
                     (round_to_bf16(source_floats(from, 2 * line + 1, first)) & 0xffff0000));
    }
    return to_pairs(source_floats(from, line, 2 * first), source_floats(from, line, 2 * first + LANES));
}

INLINE int depth_words(int depth, bool bf16) {
    return round_up(depth, GW_DEPTH_STEP) / (bf16 ? 2 : 1);
}

INLINE void convert_block(float *to, int to_stride, source from, int line, int word, bool bf16,
                          bool depth_across, bool transposing) {
    if (!transposing) {
        store(to + at(line, to_stride) + word, source_words(from, line, word, bf16, depth_across));
        return;
    }
    vec block[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) block[i] =
        source_words(from, line + i, word, bf16, depth_across);
    transpose(block);
    UNROLLED for (int i = 0; i < LANES; i++) store(to + at(word + i, to_stride) + line, block[i]);
}

INLINE void convert_as(float *to, int to_stride, source from, bool bf16, bool depth_across,
                       bool transposing) {
    int lines = depth_across ? depth_words(from.lines, bf16) : from.lines;
    int words = depth_across ? from.length : depth_words(from.length, bf16);
    // Most blocks lie wholly inside the source, and need no checks.
    source whole = from;
    whole.unchecked = true;
    int whole_lines = from.lines / (bf16 && depth_across ? 2 : 1);
    int whole_words = from.length / (bf16 && !depth_across ? 2 : 1);
    for (int line = 0; line < lines; line += transposing ? LANES : 1) {
        int word = 0;
        if (line + (transposing ? LANES : 1) <= whole_lines) {
            for (; word + LANES <= whole_words; word += LANES)
                convert_block(to, to_stride, whole, line, word, bf16, depth_across, transposing);
        }
        for (; word < words; word += LANES)
            convert_block(to, to_stride, from, line, word, bf16, depth_across, transposing);
    }
}

// Writes the source as words, transposed or not. Each case gets its own loop, without the branches.
static void convert(float *to, int to_stride, source from, bool bf16, bool depth_across, bool transposing) {
    if (!bf16) {
        convert_as(to, to_stride, from, false, depth_across, transposing);
    } else if (depth_across) {
        convert_as(to, to_stride, from, true, true, transposing);
    } else {
        convert_as(to, to_stride, from, true, false, transposing);
    }
}

// Rows [row, row + rows) and columns [column, column + columns) of a matrix, as they are stored.
INLINE source part_of(gw_matrix matrix, int row, int rows, int column, int columns, float scale) {
    if (matrix.transposed) {
        return (source){
            matrix.values + at(column, matrix.stride) + row, matrix.stride, columns, rows, scale, false};
    }
    return (source){
        matrix.values + at(row, matrix.stride) + column, matrix.stride, rows, columns, scale, false};
}

typedef struct panels {
    float *words;
    bool bf16;
    int depth, columns;
    int chunk_depth, chunk_count, panel_count;
    int panel_columns;
} panels;

static panels plan_panels(const gw_backend *be, void *words, int depth, int columns, bool gradient) {
    int chunk_depth = depth <= WHOLE_DEPTH ? depth : CHUNK_DEPTH;
    if (gradient) chunk_depth = least(depth, GRADIENT_DEPTH);
    return (panels){words,
                    be->precision == GW_PRECISION_BF16,
                    depth,
                    columns,
                    chunk_depth,
                    pieces(depth, chunk_depth),
                    pieces(columns, GW_PANEL_COLUMNS),
                    columns <= FEW_COLUMNS ? round_up(columns, LANES) : GW_PANEL_COLUMNS};
}

INLINE int depth_of_chunk(const panels *b, int chunk) {
    return least(b->chunk_depth, b->depth - chunk * b->chunk_depth);
}

INLINE size_t panel_offset(const panels *b, int chunk, int panel) {
    return (at(chunk, b->panel_count) * (size_t)depth_words(b->chunk_depth, b->bf16) +
            at(panel, depth_words(depth_of_chunk(b, chunk), b->bf16))) *
           (size_t)b->panel_columns;
}

INLINE float *panel_at(const panels *b, int chunk, int panel) {
    return b->words + panel_offset(b, chunk, panel);
}

static size_t panel_words(const panels *b) {
    return panel_offset(b, b->chunk_count - 1, b->panel_count);
}

static size_t packed_bytes(const gw_backend *be, int depth, int columns) {
    panels b = plan_panels(be, NULL, depth, columns, false);
    return panel_words(&b) * sizeof(float);
}

typedef struct pack_job {
    panels to;
    gw_matrix from;
} pack_job;

static void pack_panels(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    const panels *to = &((const pack_job *)job)->to;
    gw_matrix from = ((const pack_job *)job)->from;
    for (int i = first; i < end; i++) {
        int chunk = i / to->panel_count;
        int panel = i % to->panel_count;
        int column = panel * GW_PANEL_COLUMNS;
        source part = part_of(from, chunk * to->chunk_depth, depth_of_chunk(to, chunk), column,
                              least(GW_PANEL_COLUMNS, to->columns - column), 1);
        convert(panel_at(to, chunk, panel), to->panel_columns, part, to->bf16, !from.transposed,
                from.transposed);
    }
}

static void run_panels(gw_backend *be, const panels *b, gw_row_task *task, const void *job) {
    int panel_floats = b->chunk_depth * least(b->columns, GW_PANEL_COLUMNS);
    gw_cpu_run_rows(be, b->chunk_count * b->panel_count, pieces(panel_floats, 4), task, job);
}

static void fill_panels(gw_backend *be, panels to, gw_matrix from) {
    run_panels(be, &to, pack_panels, &(pack_job){to, from});
}

static void pack(gw_backend *be, void *packed, gw_matrix b, int depth, int columns) {
    fill_panels(be, plan_panels(be, packed, depth, columns, false), b);
}

// LANES lines of words from a multiple of LANES, or zeros beyond the last column.
INLINE void load_block(vec block[LANES], const panels *b, int depth, int column) {
    if (column >= b->columns) {
        UNROLLED for (int i = 0; i < LANES; i++) block[i] = splat(0);
        return;
    }
    const float *words = panel_at(b, depth / b->chunk_depth, column / GW_PANEL_COLUMNS) +
                         at(depth % b->chunk_depth / (b->bf16 ? 2 : 1), b->panel_columns) +
                         column % GW_PANEL_COLUMNS;
    UNROLLED for (int i = 0; i < LANES; i++) block[i] = load(words + at(i, b->panel_columns));
}

// The block's words pair neighbours in a row, and those that are stored pair neighbours in a column.
INLINE void store_paired_anew(float *to, int stride, const vec block[LANES], bool has_second_vector) {
    UNROLLED for (int i = 0; i < LANES; i += 2, to += stride) {
        uvec upper = (uvec)block[i], lower = (uvec)block[i + 1];
        vec even = (vec)((upper & 0xffff) | lower << 16), odd = (vec)(upper >> 16 | (lower & 0xffff0000));
        store(to, zip_low(even, odd));
        if (has_second_vector) store(to + LANES, zip_high(even, odd));
    }
}

typedef struct transpose_job {
    panels to, from;
} transpose_job;

static void transpose_panel(const panels *to, const panels *from, int chunk, int panel) {
    int per_word = to->bf16 ? 2 : 1, stride = to->panel_columns;
    int first = panel * GW_PANEL_COLUMNS, columns = least(GW_PANEL_COLUMNS, to->columns - first);
    float *line = panel_at(to, chunk, panel);
    for (int depth = 0; depth < round_up(depth_of_chunk(to, chunk), GW_DEPTH_STEP); depth += LANES) {
        for (int column = 0; column < columns; column += per_word * LANES) {
            vec block[LANES];
            load_block(block, from, first + column, chunk * to->chunk_depth + depth);
            transpose(block);
            if (to->bf16) {
                store_paired_anew(line + column, stride, block, column + LANES < columns);
            } else {
                UNROLLED for (int i = 0; i < LANES; i++) store(line + at(i, stride) + column, block[i]);
            }
        }
        line += at(LANES / per_word, stride);
    }
}

static void transpose_panels(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    transpose_job j = *(const transpose_job *)job;
    for (int i = first; i < end; i++)
        transpose_panel(&j.to, &j.from, i / j.to.panel_count, i % j.to.panel_count);
}

// Doing this for each backward product takes a hundredth of a training step, and halves the weights' memory.
static void fill_from_transpose(gw_backend *be, panels to, const void *packed) {
    run_panels(be, &to, transpose_panels,
               &(transpose_job){to, plan_panels(be, (void *)packed, to.columns, to.depth, false)});
}

#endif
