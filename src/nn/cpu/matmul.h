// Matrix products: the operands are cut into tiles by their shapes alone. oneDNN multiplies the large tiles,
// and thin.h the rest.
#ifndef GW_NN_CPU_MATMUL_H
#define GW_NN_CPU_MATMUL_H

#include "nn/cpu/packing.h"
#include "nn/cpu/thin.h"

enum {
    SHALLOW_DEPTH = 128,    // up to this, a call to oneDNN costs more than it saves
    CALL_WORDS = 40 << 10,  // how much of b one call to oneDNN takes
    MIN_TASKS = 8,          // a gradient with fewer tiles than this is split along its depth too
    SERIAL_WORK = 1 << 20,  // multiplications that are not worth waking a thread for
};

// A task takes one tile of rows, one group of calls, and one split of the chunks.
typedef struct matmul_plan {
    const gw_matmul_args *args;
    panels b;
    int library_rows;  // oneDNN gets a multiple of this from each tile, and the rest are thin
    int part_depth;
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

static void multiply_thin(const matmul_plan *plan, tile t) {
    const panels *b = &plan->b;
    int depth = depth_of_chunk(b, t.chunk);
    for (int panel = t.first_panel; panel < t.end_panel; panel++) {
        int column = panel * GW_PANEL_COLUMNS;
        const float *next = panel + 1 < t.end_panel ? panel_at(b, t.chunk, panel + 1)
                            : t.last_chunk          ? NULL
                                                    : panel_at(b, t.chunk + 1, t.first_panel);
        multiply_panel(&(thin_product){.c = t.c + column,
                                       .a = t.a,
                                       .b = panel_at(b, t.chunk, panel),
                                       .c_stride = t.c_stride,
                                       .a_stride = t.a_stride,
                                       .b_stride = b->panel_columns,
                                       .rows = t.rows,
                                       .columns = least(GW_PANEL_COLUMNS, b->columns - column),
                                       .words = b->bf16 ? pieces(depth, 2) : depth,
                                       .part_words = depth_words(plan->part_depth, b->bf16),
                                       .add = t.add,
                                       .bf16 = b->bf16,
                                       .next_b = next});
    }
}

static void multiply_in_library(gw_worker *worker, const matmul_plan *plan, tile t) {
    const panels *b = &plan->b;
    gw_gemm_shape shape = {.rows = t.rows,
                           .depth = round_up(depth_of_chunk(b, t.chunk), GW_DEPTH_STEP),
                           .c_stride = t.c_stride,
                           .add = t.add};
    for (int panel = t.first_panel; panel < t.end_panel; panel += plan->call_panels) {
        int column = panel * GW_PANEL_COLUMNS;
        shape.columns = least(plan->call_panels * GW_PANEL_COLUMNS, b->columns - column);
        gw_error err;
        if (!worker->gemm_ops->run(worker->gemm, &shape, t.c + column, t.a, panel_at(b, t.chunk, panel),
                                   &err))
            gw_cpu_fail(worker->backend, &err);
    }
}

static tile take_rows(tile *from, int rows) {
    tile taken = *from;
    taken.rows = rows;
    from->c += at(rows, from->c_stride);
    from->a += at(rows, from->a_stride);
    from->rows -= rows;
    return taken;
}

static void multiply_tile(gw_worker *worker, const matmul_plan *plan, tile t) {
    int whole = t.rows - t.rows % plan->library_rows;
    if (whole > 0) multiply_in_library(worker, plan, take_rows(&t, whole));
    // A shallow product waits on c, whose rows the processor fetches ahead only if they are few.
    int band = plan->b.depth <= GW_DEPTH_STEP ? 2 * BLOCK_ROWS : GW_TILE_ROWS;
    while (t.rows > 0) multiply_thin(plan, take_rows(&t, least(band, t.rows)));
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
                        .part_depth = gw_cpu_of(be)->part_depth,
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
    plan.b.words = gw_cpu_scratch(be, &cpu->packed, panel_words(&plan.b));
    if (!plan.b.words) return;
    if (args->packed_b) {
        fill_from_transpose(be, plan.b, args->packed_b);
    } else {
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
        if (args->packed_b && !args->packed_transposed) {
            together[plan_count++] = plan;
            task_count += task_count_of(&plan);
        } else {
            multiply_alone(be, plan);
        }
    }
    if (plan_count > 0) gw_cpu_run(be, task_count, run_planned_task, together);
}

#endif
