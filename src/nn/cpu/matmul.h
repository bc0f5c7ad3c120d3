// Matrix products: the operands are cut into tiles by their shapes alone. oneDNN multiplies the large tiles,
// and thin.h the rest.
//
// Packed operands are made of 32-bit words, each one f32 or two bf16 that are neighbours in depth. A packed b
// is [chunk of depth][panel of columns][word of depth][column].
#ifndef GW_NN_CPU_MATMUL_H
#define GW_NN_CPU_MATMUL_H

#include "nn/cpu/thin.h"

enum {
    WHOLE_DEPTH = 1024,     // up to this depth there is one chunk
    CHUNK_DEPTH = 512,      // and beyond it, chunks of this
    GRADIENT_DEPTH = 256,   // chunks when the depth is a batch's rows, which keeps the number of shapes small
    FEW_COLUMNS = 32,       // a matrix with no more has one narrow panel, which oneDNN cannot take
    SHALLOW_DEPTH = 128,    // up to this, a call to oneDNN costs more than it saves
    CALL_WORDS = 40 << 10,  // how much of b one call to oneDNN takes
    MIN_TASKS = 8,          // a gradient with fewer tiles than this is split along its depth too
    SERIAL_WORK = 1 << 20,  // multiplications that are not worth waking a thread for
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

static void fill_panels(gw_backend *be, panels to, gw_matrix from) {
    int panel_floats = to.chunk_depth * least(to.columns, GW_PANEL_COLUMNS);
    gw_cpu_run_rows(be, to.chunk_count * to.panel_count, pieces(panel_floats, 4), pack_panels,
                    &(pack_job){to, from});
}

static void pack(gw_backend *be, void *packed, gw_matrix b, int depth, int columns) {
    fill_panels(be, plan_panels(be, packed, depth, columns, false), b);
}

// A task takes one tile of rows, one group of calls, and one split of the chunks.
typedef struct matmul_plan {
    const gw_matmul_args *args;
    panels b;
    int library_rows;  // oneDNN gets a multiple of this from each tile, and the rest are thin
    int call_panels, call_count;
    int tile_count, group_count, split_count;
    float *partials;  // [split_count - 1, rows, columns]: the first split goes straight to c
} matmul_plan;

// A tile's share of one chunk: panels [first_panel, end_panel) of c = a b.
typedef struct tile {
    float *c;
    const float *a;
    int c_stride, a_stride, rows;
    int chunk, first_panel, end_panel;
    bool add, last_chunk;
} tile;

static void multiply_thin(const panels *b, const tile *t) {
    int depth = depth_of_chunk(b, t->chunk);
    for (int panel = t->first_panel; panel < t->end_panel; panel++) {
        int column = panel * GW_PANEL_COLUMNS;
        const float *next = panel + 1 < t->end_panel ? panel_at(b, t->chunk, panel + 1)
                            : t->last_chunk          ? NULL
                                                     : panel_at(b, t->chunk + 1, t->first_panel);
        multiply_panel(&(thin_product){.c = t->c + column,
                                       .a = t->a,
                                       .b = panel_at(b, t->chunk, panel),
                                       .c_stride = t->c_stride,
                                       .a_stride = t->a_stride,
                                       .b_stride = b->panel_columns,
                                       .rows = t->rows,
                                       .columns = least(GW_PANEL_COLUMNS, b->columns - column),
                                       .words = b->bf16 ? pieces(depth, 2) : depth,
                                       .add = t->add,
                                       .bf16 = b->bf16,
                                       .next_b = next});
    }
}

static void multiply_in_library(gw_worker *worker, const matmul_plan *plan, const tile *t) {
    const panels *b = &plan->b;
    gw_gemm_shape shape = {.rows = t->rows,
                           .depth = round_up(depth_of_chunk(b, t->chunk), GW_DEPTH_STEP),
                           .c_stride = t->c_stride,
                           .add = t->add};
    for (int panel = t->first_panel; panel < t->end_panel; panel += plan->call_panels) {
        int column = panel * GW_PANEL_COLUMNS;
        shape.columns = least(plan->call_panels * GW_PANEL_COLUMNS, b->columns - column);
        gw_error err;
        if (!worker->gemm_ops->run(worker->gemm, &shape, t->c + column, t->a, panel_at(b, t->chunk, panel),
                                   &err))
            gw_cpu_fail(worker->backend, &err);
    }
}

static void multiply_tile(gw_worker *worker, const matmul_plan *plan, tile t) {
    int rows = t.rows;
    t.rows = rows - rows % plan->library_rows;
    if (t.rows > 0) multiply_in_library(worker, plan, &t);
    t.c += at(t.rows, t.c_stride);
    t.a += at(t.rows, t.a_stride);
    t.rows = rows - t.rows;
    if (t.rows > 0) multiply_thin(&plan->b, &t);
}

static void matmul_task(const matmul_plan *plan, int task, gw_worker *worker) {
    const gw_matmul_args *args = plan->args;
    const panels *b = &plan->b;
    int row = task % plan->tile_count * GW_TILE_ROWS;
    int group = task / plan->tile_count % plan->group_count;
    int split = task / plan->tile_count / plan->group_count;
    float *a = gw_cpu_scratch(worker->backend, &worker->scratch, at(GW_TILE_ROWS, WHOLE_DEPTH));
    if (!a) return;
    tile t = {.c = split == 0 ? args->c : plan->partials + at(split - 1, args->rows) * (size_t)args->columns,
              .a = a,
              .c_stride = split == 0 ? args->c_stride : args->columns,
              .rows = least(GW_TILE_ROWS, args->rows - row),
              .first_panel = pieces(group * plan->call_count, plan->group_count) * plan->call_panels,
              .end_panel =
                  least(pieces((group + 1) * plan->call_count, plan->group_count) * plan->call_panels,
                        b->panel_count),
              .add = split == 0 && args->add};
    t.c += at(row, t.c_stride);
    int end_chunk = (split + 1) * b->chunk_count / plan->split_count;
    for (t.chunk = split * b->chunk_count / plan->split_count; t.chunk < end_chunk; t.chunk++) {
        int depth = depth_of_chunk(b, t.chunk);
        t.a_stride = depth_words(depth, b->bf16);
        t.last_chunk = t.chunk + 1 == end_chunk;
        convert(a, t.a_stride, part_of(args->a, row, t.rows, t.chunk * b->chunk_depth, depth, args->scale),
                b->bf16, args->a.transposed, args->a.transposed);
        multiply_tile(worker, plan, t);
        t.add = true;
    }
}

static void add_partials(const void *job, int first, int end, gw_worker *worker) {
    (void)worker;
    const matmul_plan *plan = job;
    const gw_matmul_args *args = plan->args;
    for (int row = first; row < end; row++) {
        for (int split = 1; split < plan->split_count; split++) {
            add_row(args->c + at(row, args->c_stride),
                    plan->partials + at((split - 1) * args->rows + row, args->columns), args->columns);
        }
    }
}

// A matrix unit, which only oneDNN uses, outruns the vectors even on a small tile.
static int library_rows(gw_backend *be, const gw_matmul_args *args) {
    if (args->columns <= FEW_COLUMNS) return INT_MAX;
    if (gw_cpu_of(be)->has_matrix_unit) return GW_MATRIX_UNIT_ROWS;
    return args->depth <= SHALLOW_DEPTH ? INT_MAX : GW_TILE_ROWS;
}

// Only group_count depends on the number of threads, and it changes no sum.
static matmul_plan plan_matmul(gw_backend *be, const gw_matmul_args *args) {
    bool gradient = args->a.transposed;
    matmul_plan plan = {.args = args,
                        .b = plan_panels(be, (void *)args->packed_b, args->depth, args->columns, gradient),
                        .library_rows = library_rows(be, args),
                        .tile_count = pieces(args->rows, GW_TILE_ROWS)};
    int one_panel = depth_words(plan.b.chunk_depth, plan.b.bf16) * GW_PANEL_COLUMNS;
    plan.call_panels = plan.b.bf16 && args->rows >= plan.library_rows ? most(1, CALL_WORDS / one_panel) : 1;
    plan.call_count = pieces(plan.b.panel_count, plan.call_panels);
    plan.split_count =
        gradient ? least(pieces(MIN_TASKS, plan.tile_count), pieces(plan.b.chunk_count, 2)) : 1;
    int threads = gw_cpu_of(be)->thread_count;
    int tasks = plan.tile_count * plan.split_count;
    bool serial = threads == 1 || (double)most(args->rows, LANES) * args->columns * args->depth < SERIAL_WORK;
    plan.group_count = serial ? 1 : least(plan.call_count, pieces(tasks == 1 ? threads : 3 * threads, tasks));
    return plan;
}

INLINE int task_count_of(const matmul_plan *plan) {
    return plan->tile_count * plan->group_count * plan->split_count;
}

// The tasks of several plans, end to end.
static void run_planned_task(const void *job, int task, gw_worker *worker) {
    const matmul_plan *plan = job;
    for (; task >= task_count_of(plan); plan++) task -= task_count_of(plan);
    matmul_task(plan, task, worker);
}

// For a product that needs the backend's own scratch.
static void multiply_alone(gw_backend *be, matmul_plan plan) {
    gw_cpu *cpu = gw_cpu_of(be);
    const gw_matmul_args *args = plan.args;
    if (!args->packed_b) {
        plan.b.words = gw_cpu_scratch(be, &cpu->packed, panel_words(&plan.b));
        if (!plan.b.words) return;
        fill_panels(be, plan.b, args->b);
    }
    plan.partials =
        gw_cpu_scratch(be, &cpu->partials, at((plan.split_count - 1) * args->rows, args->columns));
    if (!plan.partials) return;
    gw_cpu_run(be, task_count_of(&plan), run_planned_task, &plan);
    if (plan.split_count > 1) gw_cpu_run_rows(be, args->rows, args->columns, add_partials, &plan);
}

static void matmul(gw_backend *be, const gw_matmul_args *products, int count) {
    matmul_plan together[GW_MAX_PRODUCTS];
    int plan_count = 0, task_count = 0;
    for (const gw_matmul_args *args = products; args < products + count; args++) {
        if (args->rows == 0) continue;
        matmul_plan plan = plan_matmul(be, args);
        if (args->packed_b) {
            together[plan_count++] = plan;
            task_count += task_count_of(&plan);
        } else {
            multiply_alone(be, plan);
        }
    }
    if (plan_count > 0) gw_cpu_run(be, task_count, run_planned_task, together);
}

#endif
