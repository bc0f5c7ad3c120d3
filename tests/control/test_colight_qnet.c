// The Q-network against the paper's description, written plainly in double precision.
#include "control/colight/qnet.h"
#include "support/support.h"

// 11 rows fill a tile of the kernels and leave a remainder.
enum { ROWS = 11, WIDTH = GW_NARROW_WIDTH, HEADS = 3, SPAN = 5, PHASES = 4 };
enum { LAYERS = GW_QNET_HEADS + 3 * HEADS, FLOATS = LAYERS * GW_NARROW_LAYER_FLOATS };
static const gw_qnet_shape shape = {HEADS, SPAN, PHASES};

typedef struct fixture {
    gw_qnet_pass pass;
    gw_narrow_layer *weights;
    double exact[FLOATS];  // the same weights
} fixture;

static void plain_layer(double *y, const double *x, const fixture *f, int layer) {
    const double *weight = &f->exact[layer * GW_NARROW_LAYER_FLOATS], *bias = weight + WIDTH * WIDTH;
    for (int o = 0; o < WIDTH; o++) {
        y[o] = bias[o];
        for (int i = 0; i < WIDTH; i++) y[o] += x[i] * weight[i * WIDTH + o];
        if (layer != GW_QNET_OUTPUT) y[o] = fmax(y[o], 0);
    }
}

static void plain_head(double *mixed, double encoded[ROWS][WIDTH], const fixture *f, int row, int head) {
    double query[WIDTH], key[WIDTH], value[WIDTH], sum[WIDTH] = {0}, total = 0;
    plain_layer(query, encoded[row], f, GW_QNET_HEADS + 3 * head);
    for (int s = 0; s < SPAN && f->pass.seen[row * SPAN + s] >= 0; s++) {
        const double *other = encoded[f->pass.seen[row * SPAN + s]];
        plain_layer(key, other, f, GW_QNET_HEADS + 3 * head + 1);
        plain_layer(value, other, f, GW_QNET_HEADS + 3 * head + 2);
        double score = 0;
        for (int i = 0; i < WIDTH; i++) score += query[i] * key[i];
        total += exp(score);
        for (int i = 0; i < WIDTH; i++) sum[i] += exp(score) * value[i];
    }
    for (int i = 0; i < WIDTH; i++) mixed[i] += sum[i] / total / HEADS;
}

static void plain_forward(double q[ROWS][WIDTH], const fixture *f) {
    double encoded[ROWS][WIDTH];
    for (int r = 0; r < ROWS; r++) {
        double input[WIDTH], hidden[WIDTH];
        for (int i = 0; i < WIDTH; i++) input[i] = f->pass.input[r].at[i];
        plain_layer(hidden, input, f, GW_QNET_ENCODE1);
        plain_layer(encoded[r], hidden, f, GW_QNET_ENCODE2);
    }
    for (int r = 0; r < ROWS; r++) {
        double mixed[WIDTH] = {0}, merged[WIDTH];
        for (int h = 0; h < HEADS; h++) plain_head(mixed, encoded, f, r, h);
        plain_layer(merged, mixed, f, GW_QNET_MERGE);
        plain_layer(q[r], merged, f, GW_QNET_OUTPUT);
    }
}

// A loss whose gradient with respect to the Q-values is pass.dq.
static double plain_loss(const fixture *f) {
    double q[ROWS][WIDTH], loss = 0;
    plain_forward(q, f);
    for (int r = 0; r < ROWS; r++) {
        for (int p = 0; p < PHASES; p++) loss += q[r][p] * f->pass.dq[r].at[p];
    }
    return loss;
}

static int set_up(void **state) {
    gw_error err;
    fixture *f = *state = calloc(1, sizeof *f);
    if (!f) FAIL("out of memory");
    CHECK_OK(gw_qnet_pass_init(&f->pass, shape, ROWS, &err), err);
    f->weights = gw_qnet_alloc(shape, &err);
    CHECK_OK(f->weights, err);
    gw_random random = {7};
    for (int i = 0; i < FLOATS; i++)
        f->exact[i] = ((float *)f->weights)[i] = 0.22 * gw_random_normal(&random);
    f->pass.rows = ROWS;
    for (int r = 0; r < ROWS; r++) {
        for (int i = 0; i < WIDTH; i++) f->pass.input[r].at[i] = gw_random_normal(&random);
        for (int p = 0; p < PHASES; p++) f->pass.dq[r].at[p] = gw_random_normal(&random);
        // Lists of every length, as in networks of fewer than five signals.
        for (int s = 0; s < SPAN; s++) f->pass.seen[r * SPAN + s] = s <= r % 7 ? (r + 3 * s) % ROWS : -1;
    }
    return 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    gw_qnet_pass_free(&f->pass);
    free(f->weights);
    free(f);
    return 0;
}

static void check_forward(fixture *f, double tolerance) {
    double q[ROWS][WIDTH];
    plain_forward(q, f);
    gw_qnet_forward(&f->pass, f->weights);
    for (int r = 0; r < ROWS; r++) {
        for (int p = 0; p < PHASES; p++) CHECK_CLOSE(f->pass.q[r].at[p], q[r][p], tolerance);
    }
}

static void values_match_the_plain_network(void **state) {
    check_forward(*state, 1e-5);
}

// Scores then differ by more than a float's exponential can hold.
static void heavy_traffic_does_not_overflow_the_attention(void **state) {
    fixture *f = *state;
    for (int r = 0; r < ROWS; r++) {
        for (int i = 0; i < WIDTH; i++) f->pass.input[r].at[i] *= 4;
    }
    check_forward(f, 2e-4);
}

static void gradients_match_finite_differences(void **state) {
    fixture *f = *state;
    gw_error err;
    gw_narrow_layer *grad = gw_qnet_alloc(shape, &err), *transposed = gw_qnet_alloc(shape, &err);
    CHECK_OK(grad && transposed, err);
    for (int l = 0; l < LAYERS; l++) gw_narrow_transpose(&transposed[l], &f->weights[l]);
    gw_qnet_forward(&f->pass, f->weights);
    gw_qnet_backward(grad, &f->pass, transposed);
    for (int l = 0; l < LAYERS; l++) {
        double largest = 0;
        // Some of the weights, then every third bias.
        for (int k = 0; k < GW_NARROW_LAYER_FLOATS; k += k < WIDTH * WIDTH - WIDTH ? 33 : 3) {
            const double step = 1e-6;
            int i = l * GW_NARROW_LAYER_FLOATS + k;
            double was = f->exact[i];
            f->exact[i] = was + step;
            double above = plain_loss(f);
            f->exact[i] = was - step;
            double slope = (above - plain_loss(f)) / (2 * step);
            f->exact[i] = was;
            CHECK_CLOSE(((float *)grad)[i], slope, 2e-5 * (1 + fabs(slope)));
            largest = fmax(largest, fabs(slope));
        }
        assert_true(largest > 0.01);
    }
    free(grad);
    free(transposed);
}

static void weights_start_as_the_paper_says(void **state) {
    fixture *f = *state;
    gw_qnet_randomise(f->weights, shape, 0.05, &(gw_random){1});
    double squares = 0;
    for (int i = 0; i < WIDTH; i++) {
        for (int o = 0; o < WIDTH; o++) squares += pow(f->weights[GW_QNET_MERGE].weight[i].at[o], 2);
        assert_true(f->weights[GW_QNET_MERGE].bias.at[i] == 0);
        assert_true(f->weights[GW_QNET_OUTPUT].weight[i].at[PHASES] == 0);
    }
    CHECK_CLOSE(sqrt(squares) / WIDTH, 0.05, 0.004);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(values_match_the_plain_network, set_up, tear_down),
        cmocka_unit_test_setup_teardown(heavy_traffic_does_not_overflow_the_attention, set_up, tear_down),
        cmocka_unit_test_setup_teardown(gradients_match_finite_differences, set_up, tear_down),
        cmocka_unit_test_setup_teardown(weights_start_as_the_paper_says, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
