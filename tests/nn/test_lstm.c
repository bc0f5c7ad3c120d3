// The LSTM against PyTorch's, from tests/fixtures/make_lstm_fixture.py.
#include "nn/lstm.h"
#include "nn/tensors.h"
#include "support/support.h"

enum { WIDTH = GW_NARROW_WIDTH, STEPS = 7, ROWS = 3, ALL = STEPS * ROWS, LAYERS = 2 * GW_LSTM_GATES };

typedef struct figures {
    gw_lstm weights, grad;
    gw_narrow_row x[ALL], dx[ALL], y[ALL], dy[ALL];
} figures;

static void read_fixture(figures *f) {
    gw_shape layers = {3, {LAYERS, WIDTH + 1, WIDTH}}, rows = {3, {STEPS, ROWS, WIDTH}};
    gw_tensor tensors[] = {{"weights", layers, (float *)&f->weights},
                           {"grad", layers, (float *)&f->grad},
                           {"x", rows, (float *)f->x},
                           {"dx", rows, (float *)f->dx},
                           {"y", rows, (float *)f->y},
                           {"dy", rows, (float *)f->dy}};
    gw_error err;
    CHECK_OK(gw_tensors_read(fixture_path("lstm/expected.safetensors").text, tensors, 6, &err), err);
}

// Within a share of the largest expected value.
static void check_floats(const void *actual, const void *expected, size_t size_bytes, double times) {
    const float *a = actual, *e = expected;
    double largest = 0;
    for (size_t i = 0; i < size_bytes / sizeof *e; i++) largest = fmax(largest, fabs(times * e[i]));
    assert_true(largest > 0.1);
    for (size_t i = 0; i < size_bytes / sizeof *e; i++) CHECK_CLOSE(a[i], times * e[i], 1e-5 * largest);
}

static void outputs_and_gradients_agree_with_pytorch(void **state) {
    (void)state;
    static figures expected, own;
    static gw_lstm transposed;
    read_fixture(&expected);
    for (int g = 0; g < GW_LSTM_GATES; g++) {
        gw_narrow_transpose(&transposed.from_input[g], &expected.weights.from_input[g]);
        gw_narrow_transpose(&transposed.from_hidden[g], &expected.weights.from_hidden[g]);
    }
    gw_error err;
    gw_lstm_tape tape;
    CHECK_OK(gw_lstm_tape_init(&tape, STEPS + 1, ROWS + 2, &err), err);
    tape.steps = STEPS;
    tape.rows = ROWS;
    // The second time shows that a used tape leaves no trace, and that gradients are added.
    for (int times = 1; times <= 2; times++) {
        gw_lstm_forward(own.y, &tape, expected.x, &expected.weights);
        check_floats(own.y, expected.y, sizeof own.y, 1);
        memcpy(own.dy, expected.dy, sizeof own.dy);
        gw_lstm_backward(own.dx, &own.grad, own.dy, &tape, own.y, expected.x, &transposed);
        check_floats(own.dx, expected.dx, sizeof own.dx, times);
        for (int g = 0; g < GW_LSTM_GATES; g++) {
            check_floats(&own.grad.from_input[g], &expected.grad.from_input[g], sizeof(gw_narrow_layer),
                         times);
            check_floats(&own.grad.from_hidden[g], &expected.grad.from_hidden[g], sizeof(gw_narrow_layer),
                         times);
        }
    }
    gw_lstm_tape_free(&tape);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(outputs_and_gradients_agree_with_pytorch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
