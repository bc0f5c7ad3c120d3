// The CPU backend's kernels against plain loops, at sizes that the small language-model fixtures do not
// reach.
#include <omp.h>

#include "base/memory.h"
#include "base/random.h"
#include "nn/cpu/cpu.h"
#include "support/support.h"

static gw_backend *open_backend(gw_precision precision, gw_vectors vectors) {
    gw_error err;
    gw_backend *be = gw_backend_open(&(gw_compute_def){1, precision, .vectors = vectors}, &err);
    CHECK_OK(be, err);
    return be;
}

// Sixteenths from -1 to 1: they, their products and the sums here are exact in either precision.
static float *sixteenths(gw_random *random, int count) {
    gw_error err;
    float *values = gw_alloc((size_t)count, sizeof *values, &err);
    CHECK_OK(values, err);
    for (int i = 0; i < count; i++) values[i] = (float)(gw_random_below(random, 33) - 16) / 16;
    return values;
}

static gw_matrix random_matrix(gw_random *random, int rows, int columns, bool transposed) {
    int stride = (transposed ? rows : columns) + gw_random_below(random, 3);
    return (gw_matrix){sixteenths(random, (transposed ? columns : rows) * stride), stride, transposed};
}

static float element(gw_matrix m, int row, int column) {
    return m.transposed ? m.values[column * m.stride + row] : m.values[row * m.stride + column];
}

enum { PACKED_FROM_ROWS, PACKED_FROM_COLUMNS, PACKED_TRANSPOSE, GRADIENT, FORM_COUNT };

static void check_product(gw_backend *be, gw_random *random, int rows, int columns, int depth, int form) {
    gw_error err;
    gw_matmul_args args = {.c = sixteenths(random, rows * (columns + 1)),
                           .c_stride = columns + 1,
                           .add = gw_random_below(random, 2),
                           .scale = 2,
                           .a = random_matrix(random, rows, depth, form == GRADIENT),
                           .b = random_matrix(random, depth, columns, form == PACKED_FROM_COLUMNS),
                           .rows = rows,
                           .columns = columns,
                           .depth = depth};
    float *before = sixteenths(random, rows * args.c_stride);
    memcpy(args.c, before, (size_t)rows * args.c_stride * sizeof(float));
    gw_buffer packed = {0};
    if (form != GRADIENT) {
        bool turned = args.packed_transposed = form == PACKED_TRANSPOSE;
        int lines = turned ? columns : depth, length = turned ? depth : columns;
        CHECK_OK(gw_buffer_reserve(be, &packed, be->ops->packed_bytes(be, lines, length), &err), err);
        memset(packed.data, 0xff, packed.bytes);  // NaNs, wherever packing leaves it alone
        be->ops->pack(be, packed.data, (gw_matrix){args.b.values, args.b.stride, args.b.transposed != turned},
                      lines, length);
        args.packed_b = packed.data;
    }
    be->ops->matmul(be, &args, 1);
    CHECK_OK(gw_backend_check(be, &err), err);
    for (int i = 0; i < rows * args.c_stride; i++) {
        int column = i % args.c_stride;
        float expected = args.add || column == columns ? before[i] : 0;
        for (int k = 0; k < depth && column < columns; k++) {
            expected += 2 * element(args.a, i / args.c_stride, k) * element(args.b, k, column);
        }
        CHECK_CLOSE(args.c[i], expected, 0);
    }
    gw_buffer_free(be, &packed);
    free(before);
    free(args.c);
    free((void *)args.a.values);
    free((void *)args.b.values);
}

static void matrix_products_are_exact_on_exact_numbers(void **state) {
    (void)state;
    static const int SHAPES[][3] = {{1, 1, 1},        {13, 65, 33},   {97, 8, 1025},
                                    {200, 130, 7},    {3, 700, 1601}, {5, 1400, 64},
                                    {107, 200, 1030}, {23, 24, 130},  {29, 90, 601}};
    gw_random random = gw_random_stream(1, 0);
    for (gw_precision precision = GW_PRECISION_AUTO; precision <= GW_PRECISION_F32; precision++) {
        for (gw_vectors vectors = GW_VECTORS_BEST; vectors <= GW_VECTORS_PORTABLE; vectors++) {
            gw_backend *be = open_backend(precision, vectors);
            for (size_t i = 0; i < GW_COUNT(SHAPES); i++) {
                for (int form = 0; form < FORM_COUNT; form++)
                    check_product(be, &random, SHAPES[i][0], SHAPES[i][1], SHAPES[i][2], form);
            }
            be->ops->close(be);
        }
    }
}

static float *inexact(gw_random *random, int count) {
    float *values = sixteenths(random, count);
    for (int i = 0; i < count; i++) values[i] *= (float)gw_random_uniform(random);
    return values;
}

// oneDNN takes the whole tile. The rows after it repeat its first, and go to the thin kernel.
static void check_repeated_rows(gw_backend *be, gw_random *random, int depth, bool add) {
    enum { REPEATED = 13, ROWS = GW_TILE_ROWS + REPEATED, COLUMNS = 80 };
    float *a = inexact(random, ROWS * depth), *b = inexact(random, depth * COLUMNS);
    float *c = inexact(random, ROWS * COLUMNS), *repeated = c + (size_t)GW_TILE_ROWS * COLUMNS;
    memcpy(a + (size_t)GW_TILE_ROWS * depth, a, sizeof *a * REPEATED * depth);
    memcpy(repeated, c, sizeof *c * REPEATED * COLUMNS);
    gw_matmul_args args = {.c = c,
                           .c_stride = COLUMNS,
                           .add = add,
                           .scale = 1,
                           .a = {a, depth, false},
                           .b = {b, COLUMNS, false},
                           .rows = ROWS,
                           .columns = COLUMNS,
                           .depth = depth};
    be->ops->matmul(be, &args, 1);
    for (int i = 0; i < REPEATED * COLUMNS; i++) CHECK_CLOSE(repeated[i], c[i], 0);
    free(a);
    free(b);
    free(c);
}

static void a_row_is_the_same_in_a_whole_tile_and_in_a_short_one(void **state) {
    (void)state;
    static const int DEPTHS[] = {129, 512, 513, 576, 896, 1024, 1025, 1536};
    gw_random random = gw_random_stream(2, 0);
    for (gw_precision precision = GW_PRECISION_AUTO; precision <= GW_PRECISION_F32; precision++) {
        gw_backend *be = open_backend(precision, GW_VECTORS_BEST);
        // A matrix unit has its own order of sums.
        for (size_t i = 0; !gw_cpu_of(be)->has_matrix_unit && i < 2 * GW_COUNT(DEPTHS); i++)
            check_repeated_rows(be, &random, DEPTHS[i / 2], i % 2);
        be->ops->close(be);
    }
}

static void dropout_drops_its_share_and_keeps_the_mean(void **state) {
    (void)state;
    enum { ROWS = 200, WIDTH = 101, COUNT = ROWS * WIDTH };
    static float x[COUNT];
    static float y[COUNT];
    for (int i = 0; i < COUNT; i++) x[i] = 3;
    gw_backend *be = open_backend(GW_PRECISION_F32, GW_VECTORS_BEST);
    be->ops->dropout(be, y, x, ROWS, WIDTH, 0.25F, 5, NULL, false);
    int dropped = 0;
    int pairs = 0;
    for (int i = 0; i < COUNT; i++) {
        if (y[i] != 0) CHECK_CLOSE(y[i], 4, 1e-6);
        dropped += y[i] == 0;
        pairs += y[i] == 0 && y[(i + WIDTH) % COUNT] == 0;
    }
    CHECK_CLOSE((double)dropped / COUNT, 0.25, 0.012);
    CHECK_CLOSE((double)pairs / COUNT, 0.0625, 0.008);
    be->ops->close(be);
}

// Decoding has its own kernel, which takes a group's heads a few at a time.
static void decoding_attends_as_the_tiled_kernel_does(void **state) {
    (void)state;
    enum { HEADS = 7, WIDTH = 40, ROWS = 70, STRIDE = (HEADS + 2) * WIDTH };
    gw_random random = gw_random_stream(2, 0);
    float *qkv = sixteenths(&random, ROWS * STRIDE);
    float outputs[2][HEADS * WIDTH];
    gw_backend *be = open_backend(GW_PRECISION_F32, GW_VECTORS_BEST);
    for (int decoding = 0; decoding <= 1; decoding++) {
        be->ops->attention(
            be,
            &(gw_attention_args){.head_count = HEADS,
                                 .kv_head_count = 1,
                                 .head_width = WIDTH,
                                 .rows = ROWS,
                                 .qkv = qkv,
                                 .memory = {qkv + HEADS * WIDTH, qkv + (HEADS + 1) * WIDTH, STRIDE, WIDTH},
                                 .spans = (gw_span[]){{2, 30}, {45, 25}},
                                 .blocks =
                                     &(gw_attention_block){
                                         .span_count = 2, .key_count = 55, .query_row = 69, .query_count = 1},
                                 .block_count = 1,
                                 .decoding = decoding,
                                 .output = outputs[decoding]});
    }
    for (int i = 0; i < HEADS * WIDTH; i++) CHECK_CLOSE(outputs[1][i], outputs[0][i], 1e-6);
    be->ops->close(be);
    free(qkv);
}

static void the_callers_thread_count_is_left_alone(void **state) {
    (void)state;
    gw_error err;
    gw_random random = gw_random_stream(3, 0);
    omp_set_num_threads(7);
    gw_backend *be = gw_backend_open(&(gw_compute_def){.thread_count = 2}, &err);
    CHECK_OK(be, err);
    check_product(be, &random, 1, 1, 1, 0);
    check_product(be, &random, 300, 70, 70, 0);
    assert_int_equal(omp_get_max_threads(), 7);
    be->ops->close(be);
}

// The expected values are those of torch.optim.AdamW after clip_grad_norm_.
static void adamw_matches_pytorch_and_refuses_infinity(void **state) {
    (void)state;
    float values[3] = {1, -2, 0.5F};
    float gradients[4][3] = {{3, -4, 0}, {0.1F, 0.2F, -0.3F}, {1, INFINITY, 1}, {-1, 2, 2}};
    gw_adamw adamw = {gw_default_adamw_def(), 3, values, NULL, (float[3]){0}, (float[3]){0}, 0, 0};
    adamw.def.weight_decay = 0.1;
    for (int step = 0; step < 4; step++) {
        gw_error err;
        adamw.gradients = gradients[step];
        assert_int_equal(gw_adamw_step(&adamw, 0.1, &err), step != 2);
    }
    const double expected[] = {0.77237344, -1.80808604, 0.52415454};
    for (int i = 0; i < 3; i++) CHECK_CLOSE(values[i], expected[i], 1e-6);
    CHECK_CLOSE(adamw.grad_norm, 3, 1e-12);
    CHECK_CLOSE(gradients[3][1], 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrix_products_are_exact_on_exact_numbers),
        cmocka_unit_test(a_row_is_the_same_in_a_whole_tile_and_in_a_short_one),
        cmocka_unit_test(dropout_drops_its_share_and_keeps_the_mean),
        cmocka_unit_test(decoding_attends_as_the_tiled_kernel_does),
        cmocka_unit_test(the_callers_thread_count_is_left_alone),
        cmocka_unit_test(adamw_matches_pytorch_and_refuses_infinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
