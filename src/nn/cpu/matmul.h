// Matrix products: the operands are cut into tiles by their shapes alone, and oneDNN multiplies the tiles.
//
// Packed operands are made of 32-bit words, each one f32 or two bf16 that are neighbours in depth. A packed b
// is [chunk of depth][panel of columns][word of depth][column].
#ifndef GW_NN_CPU_MATMUL_H
#define GW_NN_CPU_MATMUL_H

#include "nn/cpu/vector.h"

enum {
    WHOLE_DEPTH = 1024,     // up to this depth there is one chunk
    CHUNK_DEPTH = 512,      // and beyond it, chunks of this
    GRADIENT_DEPTH = 256,   // chunks when the depth is a batch's rows, which keeps the number of shapes small
    ROW_STEP = 12,          // for the same reason, a short tile is a multiple of this and a remainder
    CALL_WORDS = 40 << 10,  // how much of b one call to oneDNN takes
    MIN_TASKS = 8,          // a gradient with fewer tiles than this is split along its depth too
    SERIAL_WORK = 1 << 20,  // multiplications that are not worth waking a thread for
};

// Rounds to the nearest bf16, which is left in the high half of each lane.
INLINE uvec round_to_bf16(vec value) {
    uvec bits = (uvec)value;
    return bits + 0x7fff + (bits >> 16 & 1);
}

// Part of an operand: `lines` rows of `length` floats. Its depth runs along the lines or across them.
typedef struct source {
    const float *values;
    int stride, lines, length;
    float scale;
} source;

INLINE vec source_floats(source from, int line, int first) {
    if (line >= from.lines) return splat(0);
    return load_within(from.values + at(line, from.stride) + first, from.length - first) * from.scale;
}

// LANES words from the source, which is taken as a matrix of words padded with zeros.
INLINE vec source_words(source from, int line, int first, bool bf16, bool depth_across) {
    if (!bf16) return source_floats(from, line, first);
    if (depth_across) {
        return (vec)(round_to_bf16(source_floats(from, 2 * line, first)) >> 16 |
                     (round_to_bf16(source_floats(from, 2 * line + 1, first)) & 0xffff0000));
    }
    typedef uint16_t halves __attribute__((vector_size(sizeof(vec))));
    halves low = (halves)(round_to_bf16(source_floats(from, line, 2 * first)) >> 16);
    halves high = (halves)(round_to_bf16(source_floats(from, line, 2 * first + LANES)) >> 16);
    return (vec)__builtin_shufflevector(low, high, EVEN_HALVES);
}

INLINE int depth_words(int depth, bool bf16) {
    return round_up(depth, GW_DEPTH_STEP) / (bf16 ? 2 : 1);
}

INLINE void convert_as(float *to, int to_stride, source from, bool bf16, bool depth_across,
                       bool transposing) {
    int lines = depth_across ? depth_words(from.lines, bf16) : from.lines;
    int words = depth_across ? from.length : depth_words(from.length, bf16);
    for (int line = 0; line < lines; line += transposing ? LANES : 1) {
        for (int word = 0; word < words; word += LANES) {
            if (!transposing) {
                store(to + at(line, to_stride) + word, source_words(from, line, word, bf16, depth_across));
                continue;
            }
            vec block[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) {
                block[i] = source_words(from, line + i, word, bf16, depth_across);
            }
            transpose(block);
            UNROLLED for (int i = 0; i < LANES; i++) store(to + at(word + i, to_stride) + line, block[i]);
        }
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
        return (source){matrix.values + at(column, matrix.stride) + row, matrix.stride, columns, rows, scale};
    }
    return (source){matrix.values + at(row, matrix.stride) + column, matrix.stride, rows, columns, scale};
}

typedef struct panels {
    float *words;
    bool bf16;
    int depth, columns;
    int chunk_depth, chunk_count, panel_count;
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
                    pieces(columns, GW_PANEL_COLUMNS)};
}

INLINE int depth_of_chunk(const panels *b, int chunk) {
    return least(b->chunk_depth, b->depth - chunk * b->chunk_depth);
}

INLINE size_t panel_offset(const panels *b, int chunk, int panel) {
    return (at(chunk, b->panel_count) * (size_t)depth_words(b->chunk_depth, b->bf16) +
            at(panel, depth_words(depth_of_chunk(b, chunk), b->bf16))) *
           GW_PANEL_COLUMNS;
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
        convert(to->words + panel_offset(to, chunk, panel), GW_PANEL_COLUMNS, part, to->bf16,
                !from.transposed, from.transposed);
    }
}

static void fill_panels(gw_backend *be, panels to, gw_matrix from) {
    int panel_floats = to.chunk_depth * least(to.columns, GW_PANEL_COLUMNS);
    gw_cpu_run_rows(be, to.chunk_count * to.panel_count, pieces(panel_floats, 4), pack_panels,
                    &(pack_job){to, from});
}

static void pack(gw_backend *be, void *packed, gw_matrix b, int depth, int columns) {
    fill_panels(be, plan_panels(be, packed, depth, columns, false), b);
}

// A task takes one tile of rows, one group of calls, and one split of the chunks.
typedef struct matmul_job {
    const gw_matmul_args *args;
    panels b;
    int call_panels, call_count;
    int tile_count, group_count, split_count;
    float *partials;  // [split_count - 1, rows, columns]: the first split goes straight to c
} matmul_job;

static void multiply_tile(gw_worker *worker, gw_gemm_shape shape, bool any_rows, float *c, const float *a,
                          int a_stride, const float *b) {
    for (int row = 0, rows = shape.rows; row < rows; row += shape.rows) {
        shape.rows = rows - row;
        if (!any_rows && shape.rows > ROW_STEP) shape.rows -= shape.rows % ROW_STEP;
        gw_error err;
        if (!worker->gemm_ops->run(worker->gemm, &shape, c + at(row, shape.c_stride), a + at(row, a_stride),
                                   b, &err)) {
            gw_cpu_fail(worker->backend, &err);
        }
    }
}

static void matmul_task(const void *job, int task, gw_worker *worker) {
    const matmul_job *plan = job;
    const gw_matmul_args *args = plan->args;
    const panels *b = &plan->b;
    int row = task % plan->tile_count * GW_TILE_ROWS;
    int group = task / plan->tile_count % plan->group_count;
    int split = task / plan->tile_count / plan->group_count;
    float *a = gw_cpu_scratch(worker->backend, &worker->scratch, at(GW_TILE_ROWS, WHOLE_DEPTH));
    if (!a) return;
    gw_gemm_shape shape = {.rows = least(GW_TILE_ROWS, args->rows - row),
                           .c_stride = split == 0 ? args->c_stride : args->columns,
                           .add = split == 0 && args->add};
    float *c = split == 0 ? args->c : plan->partials + at(split - 1, args->rows) * (size_t)args->columns;
    int end_chunk = (split + 1) * b->chunk_count / plan->split_count;
    int end_call = (group + 1) * plan->call_count / plan->group_count;
    for (int chunk = split * b->chunk_count / plan->split_count; chunk < end_chunk; chunk++) {
        int depth = depth_of_chunk(b, chunk);
        int a_stride = depth_words(depth, b->bf16);
        convert(a, a_stride, part_of(args->a, row, shape.rows, chunk * b->chunk_depth, depth, args->scale),
                b->bf16, args->a.transposed, args->a.transposed);
        shape.depth = round_up(depth, GW_DEPTH_STEP);
        for (int call = group * plan->call_count / plan->group_count; call < end_call; call++) {
            int column = call * plan->call_panels * GW_PANEL_COLUMNS;
            shape.columns = least(plan->call_panels * GW_PANEL_COLUMNS, args->columns - column);
            multiply_tile(worker, shape, args->a.transposed, c + at(row, shape.c_stride) + column, a,
                          a_stride, b->words + panel_offset(b, chunk, call * plan->call_panels));
        }
        shape.add = true;
    }
}

static void add_partials(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    const matmul_job *plan = job;
    const gw_matmul_args *args = plan->args;
    for (int row = first; row < end; row++) {
        for (int split = 1; split < plan->split_count; split++) {
            add_row(args->c + at(row, args->c_stride),
                    plan->partials + at((split - 1) * args->rows + row, args->columns), args->columns);
        }
    }
}

// Only group_count depends on the number of threads, and it changes no sum.
static matmul_job plan_matmul(gw_backend *be, const gw_matmul_args *args) {
    bool gradient = args->a.transposed;
    matmul_job plan = {.args = args,
                       .b = plan_panels(be, (void *)args->packed_b, args->depth, args->columns, gradient),
                       .tile_count = pieces(args->rows, GW_TILE_ROWS)};
    int one_panel = depth_words(plan.b.chunk_depth, plan.b.bf16) * GW_PANEL_COLUMNS;
    plan.call_panels = plan.b.bf16 ? most(1, CALL_WORDS / one_panel) : 1;
    plan.call_count = pieces(plan.b.panel_count, plan.call_panels);
    plan.split_count =
        gradient ? least(pieces(MIN_TASKS, plan.tile_count), pieces(plan.b.chunk_count, 2)) : 1;
    int threads = gw_cpu_of(be)->thread_count;
    int tasks = plan.tile_count * plan.split_count;
    bool serial = threads == 1 || (double)most(args->rows, LANES) * args->columns * args->depth < SERIAL_WORK;
    plan.group_count = serial ? 1 : least(plan.call_count, pieces(tasks == 1 ? threads : 3 * threads, tasks));
    return plan;
}

static void multiply_one(gw_backend *be, const gw_matmul_args *args) {
    if (args->rows == 0) return;
    gw_cpu *cpu = gw_cpu_of(be);
    matmul_job plan = plan_matmul(be, args);
    if (!args->packed_b) {
        plan.b.words = gw_cpu_scratch(be, &cpu->packed, panel_words(&plan.b));
        if (!plan.b.words) return;
        fill_panels(be, plan.b, args->b);
    }
    plan.partials =
        gw_cpu_scratch(be, &cpu->partials, at((plan.split_count - 1) * args->rows, args->columns));
    if (!plan.partials) return;
    gw_cpu_run(be, plan.tile_count * plan.group_count * plan.split_count, matmul_task, &plan);
    if (plan.split_count > 1) gw_cpu_run_rows(be, args->rows, args->columns, add_partials, &plan);
}

static void matmul(gw_backend *be, const gw_matmul_args *products, int count) {
    for (int i = 0; i < count; i++) multiply_one(be, &products[i]);
}

#endif
