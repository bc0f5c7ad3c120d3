// What the tests of the language-model engine share.
#ifndef GW_TESTS_ENGINE_SUPPORT_H
#define GW_TESTS_ENGINE_SUPPORT_H

#include "lm/optimizer.h"
#include "lm/pass.h"
#include "support/support.h"

enum { MAX_EXAMPLES = 16, MAX_TOKENS = 256, MAX_PICKS = MAX_EXAMPLES * MAX_TOKENS };

typedef struct test_batch {
    int count, pick_count;
    gw_lm_example examples[MAX_EXAMPLES];
    int32_t tokens[MAX_EXAMPLES][MAX_TOKENS];
    float log_probs[MAX_PICKS];
    float loss_weights[MAX_PICKS];  // -cos(i), as in the fixtures
} test_batch;

// Both are released with free().
test_batch *fixture_batch(void);
// Each example copies a random start of an earlier one.
test_batch *random_batch(uint64_t seed, int count, int max_length, int vocab_size);

gw_compute_def exact_compute(void);  // one thread, f32
// Makes tests/fixtures/lm the working folder, where the fixtures' adapters look for their bases.
gw_lm *open_fixture(const char *name, gw_compute_def compute);
gw_lm *create_model(int vocab_size, int width, gw_compute_def compute);

// Fills batch->log_probs, and adds the gradients of the weighted loss.
void forward_and_backward(gw_lm *model, test_batch *batch, uint64_t dropout_seed);
void train(gw_lm *model, gw_lm_optimizer *optimizer, test_batch *batch, int step_count);
gw_path saved_gradients(gw_lm *model, const char *scratch_name);

// Every difference is within `tolerance` times the largest expected magnitude.
void check_floats(const char *what, const float *actual, const float *expected, size_t count,
                  double tolerance);
void check_tensor(const char *expected_path, const char *name, const float *actual, size_t count,
                  double tolerance);
// Checks each tensor of the first file against the second's, and returns how many there are.
size_t check_tensors(const char *actual_path, const char *expected_path, double tolerance);

#endif
