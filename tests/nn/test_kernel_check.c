// The comparison that guards a GPU must notice a fault in any kernel. Here the faults are put into the CPU's.
#include "nn/differences.h"
#include "support/support.h"

static const gw_backend_ops *sound;

// Each does a little less than it should, or something a little different.
static void bad_copy(gw_backend *be, void *to, const void *from, size_t bytes) {
    sound->copy(be, to, from, bytes - sizeof(float));
}

static void bad_matmul(gw_backend *be, const gw_matmul_args *products, int count) {
    sound->matmul(be, products, count - 1);
}

static void bad_pack(gw_backend *be, void *packed, gw_matrix b, int depth, int columns) {
    b.stride--;
    sound->pack(be, packed, b, depth, columns);
}

static void bad_gather(gw_backend *be, float *y, const float *table, const int32_t *index, int rows,
                       int width) {
    sound->gather(be, y, table, index, rows - 1, width);
}

static void bad_scatter_add(gw_backend *be, float *table, const float *x, const int32_t *index,
                            int32_t skipped, int rows, int width) {
    (void)skipped;
    sound->scatter_add(be, table, x, index, -1, rows, width);
}

static void bad_add_bias(gw_backend *be, float *y, const float *bias, int rows, int width) {
    sound->add_bias(be, y, bias, rows - 1, width);
}

static void bad_add_bias_backward(gw_backend *be, float *d_bias, const float *dy, int rows, int width) {
    sound->add_bias_backward(be, d_bias, dy, rows - 1, width);
}

static void bad_dropout(gw_backend *be, float *y, const float *x, int rows, int width, float rate,
                        uint64_t seed, const int32_t *row_numbers, bool add) {
    (void)add;
    sound->dropout(be, y, x, rows, width, rate, seed, row_numbers, false);
}

static void bad_swiglu(gw_backend *be, float *y, const float *gate_up, int rows, int width) {
    sound->swiglu(be, y, gate_up, rows, width);
    y[0] = NAN;
}

static void bad_swiglu_backward(gw_backend *be, float *d_gate_up, const float *dy, const float *gate_up,
                                int rows, int width) {
    sound->swiglu_backward(be, d_gate_up, dy, gate_up, rows - 1, width);
}

static double bad_sum_of_squares(gw_backend *be, const float *values, size_t count) {
    return 1.001 * sound->sum_of_squares(be, values, count);
}

static void bad_adamw(gw_backend *be, const gw_adamw *adamw, const gw_adamw_update *update) {
    gw_adamw_update undecayed = *update;
    undecayed.value_scale = 1;
    sound->adamw(be, adamw, &undecayed);
}

#define BAD(kernel, type, change)                                                                            \
    static void bad_##kernel(gw_backend *be, const type *given) {                                            \
        type args = *given;                                                                                  \
        change;                                                                                              \
        sound->kernel(be, &args);                                                                            \
    }

BAD(rms_norm, gw_norm_args, args.copy = NULL)
BAD(rms_norm_backward, gw_norm_args, args.epsilon = 0)
BAD(rope, gw_rope_args, args.inverse = false)
BAD(remember, gw_attention_args, args.rows--)
BAD(attention, gw_attention_args, args.block_count -= args.decoding)
BAD(attention_backward, gw_attention_args, args.memory.values = args.memory.keys)
BAD(log_probs, gw_pick_args, args.rows--)
BAD(log_probs_backward, gw_pick_args, args.rows--)
BAD(sample, gw_pick_args, args.top_k = 0)

static gw_backend *open_backend(void) {
    gw_error err;
    gw_backend *be = gw_backend_open(&(gw_compute_def){.thread_count = 1}, &err);
    CHECK_OK(be, err);
    sound = be->ops;
    return be;
}

static void check_caught(gw_backend *be, const gw_backend_ops *faulty, const char *kernel) {
    gw_error err;
    gw_differences differences = {0};
    be->ops = faulty;
    CHECK_OK(gw_kernels_compare(&differences, be, GW_QUICKLY, &err), err);
    be->ops = sound;
    CHECK_FAILS(gw_differences_check(&differences, "device", &err), err, kernel);
}

#define CHECK_CAUGHT(kernel, words)                                                                          \
    do {                                                                                                     \
        gw_backend_ops faulty = *sound;                                                                      \
        faulty.kernel = bad_##kernel;                                                                        \
        check_caught(be, &faulty, ": " words " differs");                                                    \
    } while (0)

static void the_quick_check_names_a_faulty_kernel(void **state) {
    (void)state;
    gw_backend *be = open_backend();
    CHECK_CAUGHT(copy, "copy, zero");
    CHECK_CAUGHT(matmul, "matmul");
    CHECK_CAUGHT(pack, "matmul, packed");
    CHECK_CAUGHT(gather, "gather");
    CHECK_CAUGHT(scatter_add, "scatter_add");
    CHECK_CAUGHT(add_bias, "add_bias");
    CHECK_CAUGHT(add_bias_backward, "add_bias_backward");
    CHECK_CAUGHT(dropout, "dropout");
    CHECK_CAUGHT(rms_norm, "rms_norm");
    CHECK_CAUGHT(rms_norm_backward, "rms_norm_backward");
    CHECK_CAUGHT(swiglu, "swiglu");
    CHECK_CAUGHT(swiglu_backward, "swiglu_backward");
    CHECK_CAUGHT(rope, "rope");
    CHECK_CAUGHT(sum_of_squares, "sum_of_squares");
    CHECK_CAUGHT(adamw, "adamw");
    CHECK_CAUGHT(remember, "remember");
    CHECK_CAUGHT(attention, "attention, decoding");
    CHECK_CAUGHT(attention_backward, "attention_backward");
    CHECK_CAUGHT(log_probs, "log_probs");
    CHECK_CAUGHT(log_probs_backward, "log_probs_backward");
    CHECK_CAUGHT(sample, "sample");
    be->ops->close(be);
}

static void sound_kernels_pass(void **state) {
    (void)state;
    gw_error err;
    gw_backend *be = open_backend();
    gw_differences differences = {0};
    CHECK_OK(gw_kernels_compare(&differences, be, GW_QUICKLY, &err) &&
                 gw_differences_check(&differences, "CPU", &err),
             err);
    be->ops->close(be);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_kernels_pass),
        cmocka_unit_test(the_quick_check_names_a_faulty_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
