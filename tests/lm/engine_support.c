#include "lm/engine_support.h"

#include <unistd.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"

static test_batch *empty_batch(void) {
    gw_error err;
    test_batch *batch = gw_alloc(1, sizeof *batch, &err);
    CHECK_OK(batch, err);
    for (int i = 0; i < MAX_PICKS; i++) batch->loss_weights[i] = (float)-cos(i);
    return batch;
}

static void add_example(test_batch *batch, int prompt_count, int answer_count) {
    const int32_t *tokens = batch->tokens[batch->count];
    batch->examples[batch->count++] =
        (gw_lm_example){tokens, prompt_count, tokens + prompt_count, answer_count};
    batch->pick_count += answer_count;
}

static int read_tokens(int32_t *tokens, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        tokens[i] = (int32_t)json_integer_value(json_array_get(list, i));
    }
    return (int)json_array_size(list);
}

test_batch *fixture_batch(void) {
    gw_error err;
    json_t *examples = gw_json_read(fixture_path("lm/examples.json").text, 1 << 20, &err);
    CHECK_OK(examples, err);
    test_batch *batch = empty_batch();
    for (size_t i = 0; i < json_array_size(examples); i++) {
        const json_t *example = json_array_get(examples, i);
        int prompt_count = read_tokens(batch->tokens[i], json_object_get(example, "prompt"));
        add_example(batch, prompt_count,
                    read_tokens(batch->tokens[i] + prompt_count, json_object_get(example, "answer")));
    }
    json_decref(examples);
    return batch;
}

test_batch *random_batch(uint64_t seed, int count, int max_length, int vocab_size) {
    gw_random random = gw_random_stream(seed, 0);
    test_batch *batch = empty_batch();
    for (int i = 0; i < count; i++) {
        int copied = i > 0 ? gw_random_below(&random, max_length) : 0;
        const int32_t *earlier = batch->tokens[gw_random_below(&random, i)];
        for (int j = 0; j < max_length; j++) {
            batch->tokens[i][j] = j < copied ? earlier[j] : gw_random_below(&random, vocab_size);
        }
        int prompt_count = 1 + gw_random_below(&random, max_length - 1);
        add_example(batch, prompt_count, 1 + gw_random_below(&random, max_length - prompt_count));
    }
    return batch;
}

gw_compute_def exact_compute(void) {
    return (gw_compute_def){.thread_count = 1, .precision = GW_PRECISION_F32};
}

gw_lm *open_fixture(const char *name, gw_compute_def compute) {
    assert_int_equal(chdir(fixture_path("lm").text), 0);
    gw_error err;
    gw_lm *model = gw_lm_open(name, &compute, &err);
    CHECK_OK(model, err);
    return model;
}

gw_lm *create_model(int vocab_size, int width, gw_compute_def compute) {
    gw_lm_shape shape = gw_default_lm_shape();
    shape.vocab_size = vocab_size;
    shape.width = width;
    shape.mlp_width = 3 * width;
    shape.kv_head_count = 2;
    shape.eos_count = 1;
    gw_error err;
    gw_lm *model = gw_lm_create(&shape, 7, &compute, &err);
    CHECK_OK(model, err);
    return model;
}

void forward_and_backward(gw_lm *model, test_batch *batch, uint64_t dropout_seed) {
    gw_error err;
    gw_lm_pass *pass = gw_lm_pass_create(model, &err);
    CHECK_OK(pass &&
                 gw_lm_forward(pass, batch->examples, batch->count, dropout_seed, batch->log_probs, &err) &&
                 gw_lm_backward(pass, batch->loss_weights, &err),
             err);
    gw_lm_pass_free(pass);
}

void train(gw_lm *model, gw_lm_optimizer *optimizer, test_batch *batch, int step_count) {
    for (int i = 0; i < step_count; i++) {
        gw_error err;
        forward_and_backward(model, batch, 1 + (uint64_t)gw_lm_optimizer_step_count(optimizer));
        CHECK_OK(gw_lm_optimizer_step(optimizer, 1e-2, NULL, &err), err);
    }
}

gw_path saved_gradients(gw_lm *model, const char *scratch_name) {
    gw_error err;
    gw_path path = scratch_path(scratch_name);
    CHECK_OK(gw_lm_save_gradients(model, path.text, &err), err);
    return path;
}

void check_floats(const char *what, const float *actual, const float *expected, size_t count,
                  double tolerance) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) largest = fmax(largest, fabsf(expected[i]));
    for (size_t i = 0; i < count; i++) {
        if (fabsf(actual[i] - expected[i]) <= tolerance * largest) continue;
        FAIL("%s[%zu] is %.9g, not %.9g (the largest is %g)", what, i, actual[i], expected[i], largest);
    }
}

static float *read_tensor(const char *path, const char *name, size_t *count) {
    gw_error err;
    gw_safetensors *file = gw_safetensors_open(path, &err);
    CHECK_OK(file, err);
    gw_shape shape;
    if (!gw_safetensors_find(file, name, &shape)) FAIL("%s lacks %s", path, name);
    *count = gw_shape_count(shape);
    float *values = gw_alloc(*count, sizeof *values, &err);
    CHECK_OK(values && gw_safetensors_read(file, name, shape, values, &err), err);
    gw_safetensors_close(file);
    return values;
}

void check_tensor(const char *expected_path, const char *name, const float *actual, size_t count,
                  double tolerance) {
    size_t expected_count;
    float *expected = read_tensor(expected_path, name, &expected_count);
    if (count != expected_count) FAIL("%s has %zu values, not %zu", name, count, expected_count);
    check_floats(name, actual, expected, count, tolerance);
    free(expected);
}

size_t check_tensors(const char *actual_path, const char *expected_path, double tolerance) {
    gw_error err;
    gw_safetensors *file = gw_safetensors_open(actual_path, &err);
    CHECK_OK(file, err);
    size_t tensor_count = gw_safetensors_count(file);
    for (size_t i = 0; i < tensor_count; i++) {
        size_t count;
        float *actual = read_tensor(actual_path, gw_safetensors_name(file, i), &count);
        check_tensor(expected_path, gw_safetensors_name(file, i), actual, count, tolerance);
        free(actual);
    }
    gw_safetensors_close(file);
    return tensor_count;
}
