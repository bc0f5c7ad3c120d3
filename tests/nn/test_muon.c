#include "support/support.h"

#include "nn/muon.h"

enum { SHORT = 5, LONG = 12, COUNT = SHORT * LONG };

// Orthonormal cosine waves, to serve as singular vectors.
static double wave(int k, int i, int length) {
    return sqrt((k ? 2.0 : 1.0) / length) * cos(M_PI * k * (i + 0.5) / length);
}

static double iterated(double s) {
    for (int i = 0; i < 5; i++) s = 3.4445 * s - 4.7750 * pow(s, 3) + 2.0315 * pow(s, 5);
    return s;
}

// A momentum whose singular values span a factor of 81 gives a step whose own all lie near 1.
static void check_step(gw_muon *muon, gw_backend *be, int rows, int columns) {
    const double singular[SHORT] = {8.1, 2.7, 0.9, 0.3, 0.1}, learning_rate = 0.5;
    double norm = 0;
    for (int k = 0; k < SHORT; k++) norm = hypot(norm, singular[k]);
    float arrays[2][COUNT] = {0};  // the momentum and the weights
    double expected[COUNT];
    for (int i = 0; i < COUNT; i++) {
        expected[i] = arrays[1][i] = (float)i / COUNT;
        for (int k = 0; k < SHORT; k++) {
            double direction = wave(k, i / columns, rows) * wave(k, i % columns, columns);
            CHECK_CLOSE(iterated(singular[k] / norm), 1, 0.35);
            arrays[0][i] += (float)(singular[k] * direction);
            expected[i] -= learning_rate * 0.2 * sqrt(LONG) * iterated(singular[k] / norm) * direction;
        }
    }
    gw_error err;
    gw_buffer device = {0};
    CHECK_OK(gw_buffer_upload(be, &device, arrays, sizeof arrays, &err), err);
    float *momentum = device.data;
    CHECK_OK(gw_muon_step(muon, be, momentum + COUNT, momentum, rows, columns, learning_rate, &err), err);
    be->ops->download(be, arrays, device.data, sizeof arrays);
    for (int i = 0; i < COUNT; i++) CHECK_CLOSE(arrays[1][i], expected[i], 1e-4);
    gw_buffer_free(be, &device);
}

static void a_step_evens_out_the_singular_values(void **state) {
    (void)state;
    gw_compute_def compute = gw_default_compute_def();
    compute.precision = GW_PRECISION_F32;
    gw_error err;
    gw_backend *be = gw_backend_open(&compute, &err);
    CHECK_OK(be, err);
    gw_muon muon = {0};
    check_step(&muon, be, SHORT, LONG);
    check_step(&muon, be, LONG, SHORT);
    gw_muon_free(&muon, be);
    be->ops->close(be);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_step_evens_out_the_singular_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
