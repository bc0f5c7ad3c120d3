// Log-probabilities and gradients: against transformers and PEFT, and against other ways of computing them.
#include "base/memory.h"
#include "lm/engine_support.h"

static const char *const FIXTURES[] = {"llama", "llama/lora", "llama-biased", "llama-biased/lora",
                                       "qwen2", "qwen2/lora", "qwen3",        "qwen3/lora"};

static void check_fixture(const char *name, gw_compute_def compute, double tolerance) {
    gw_error err;
    gw_lm *model = open_fixture(name, compute);
    gw_lm_pass *pass = gw_lm_pass_create(model, &err);
    test_batch *batch = fixture_batch();
    gw_path expected;
    float logits[45];
    CHECK_OK(pass && gw_path_join(&expected, name, "expected.safetensors", &err) &&
                 gw_lm_next_logits(pass, batch->tokens[0], batch->examples[0].prompt_count, logits, &err) &&
                 gw_lm_score(pass, GW_LM_CURRENT, batch->examples, batch->count, batch->log_probs, &err),
             err);
    check_tensor(expected.text, "logits", logits, GW_COUNT(logits), tolerance);
    check_tensor(expected.text, "log_probs", batch->log_probs, (size_t)batch->pick_count, tolerance);

    forward_and_backward(model, batch, 0);
    double loss = 0;
    for (int i = 0; i < batch->pick_count; i++) loss += (double)batch->loss_weights[i] * batch->log_probs[i];
    check_tensor(expected.text, "loss", &(float){(float)loss}, 1, 10 * tolerance);  // its terms mostly cancel
    size_t gradient_count = check_tensors(saved_gradients(model, "gradients").text, expected.text, tolerance);
    gw_safetensors *file = gw_safetensors_open(expected.text, &err);
    assert_int_equal(gradient_count + 3, gw_safetensors_count(file));
    gw_safetensors_close(file);
    free(batch);
    gw_lm_pass_free(pass);
    gw_lm_free(model);
}

static void agrees_with_transformers_and_peft_on_every_instruction_set(void **state) {
    (void)state;
    gw_compute_def compute = exact_compute();
    for (compute.vectors = GW_VECTORS_BEST; compute.vectors <= GW_VECTORS_PORTABLE; compute.vectors++) {
        for (size_t i = 0; i < GW_COUNT(FIXTURES); i++) check_fixture(FIXTURES[i], compute, 5e-5);
    }
}

static void stays_close_to_them_in_the_default_precision(void **state) {
    (void)state;
    for (size_t i = 0; i < GW_COUNT(FIXTURES); i++)
        check_fixture(FIXTURES[i], (gw_compute_def){.thread_count = 1}, 0.1);
}

// Takes over two equal models.
static void check_sharing(gw_lm *together, gw_lm *apart, test_batch *batch) {
    forward_and_backward(together, batch, 0);
    gw_error err;
    gw_lm_pass *pass = gw_lm_pass_create(apart, &err);
    for (int i = 0, pick = 0; i < batch->count; pick += batch->examples[i++].answer_count) {
        float log_probs[MAX_TOKENS];
        CHECK_OK(gw_lm_forward(pass, &batch->examples[i], 1, 0, log_probs, &err) &&
                     gw_lm_backward(pass, batch->loss_weights + pick, &err),
                 err);
        check_floats("log_probs", batch->log_probs + pick, log_probs, (size_t)batch->examples[i].answer_count,
                     1e-5);
    }
    check_tensors(saved_gradients(together, "together").text, saved_gradients(apart, "apart").text, 5e-5);
    gw_lm_pass_free(pass);
    gw_lm_free(together);
    gw_lm_free(apart);
    free(batch);
}

static void a_tree_agrees_with_its_examples_one_by_one(void **state) {
    (void)state;
    for (int seed = 0; seed < 16; seed++) {
        const char *name = FIXTURES[seed % GW_COUNT(FIXTURES)];
        test_batch *batch =
            seed < 8 ? random_batch((uint64_t)seed, 16, 8, 3) : random_batch((uint64_t)seed, 9, 150, 45);
        check_sharing(open_fixture(name, exact_compute()), open_fixture(name, exact_compute()), batch);
    }
}

static void a_large_vocabulary_is_scored_in_lots(void **state) {
    (void)state;
    test_batch *batch = random_batch(3, 12, 70, 90000);
    assert_true(batch->pick_count > 150);
    check_sharing(create_model(90000, 16, exact_compute()), create_model(90000, 16, exact_compute()), batch);
}

static gw_path train_with(gw_compute_def compute, bool lora, const char *name) {
    gw_error err;
    gw_lm *model = create_model(700, 96, compute);
    gw_lora_def def = gw_default_lora_def();
    CHECK_OK(!lora || gw_lm_add_lora(model, &def, &err), err);
    gw_adamw_def adamw = gw_default_adamw_def();
    gw_lm_optimizer *optimizer = gw_lm_optimizer_create(model, &adamw, &err);
    test_batch *batch = random_batch(5, 16, 200, 700);
    train(model, optimizer, batch, 2);
    gw_path path = scratch_path(name);
    CHECK_OK(gw_lm_optimizer_save(optimizer, path.text, NULL, 0, &err), err);
    free(batch);
    gw_lm_optimizer_free(optimizer);
    gw_lm_free(model);
    return path;
}

static void any_thread_count_gives_the_same_bits(void **state) {
    (void)state;
    for (int lora = 0; lora <= 1; lora++) {
        for (gw_precision precision = GW_PRECISION_AUTO; precision <= GW_PRECISION_F32; precision++) {
            gw_path one =
                train_with((gw_compute_def){.thread_count = 1, .precision = precision}, lora, "one");
            check_tensors(
                train_with((gw_compute_def){.thread_count = 5, .precision = precision}, lora, "five").text,
                one.text, 0);
        }
    }
}

static void recomputing_layers_to_save_memory_changes_no_bit(void **state) {
    (void)state;
    for (int lora = 0; lora <= 1; lora++) {
        gw_path kept = train_with((gw_compute_def){.thread_count = 1}, lora, "kept");
        for (int mib = 1; mib < 30; mib += 14) {
            gw_compute_def compute = {.thread_count = 1, .activation_mib = mib};
            check_tensors(train_with(compute, lora, "recomputed").text, kept.text, 0);
        }
    }
}

static double loss_of(gw_lm_pass *pass, test_batch *batch, uint64_t dropout_seed) {
    gw_error err;
    CHECK_OK(gw_lm_forward(pass, batch->examples, batch->count, dropout_seed, batch->log_probs, &err), err);
    double loss = 0;
    for (int i = 0; i < batch->pick_count; i++) loss += (double)batch->loss_weights[i] * batch->log_probs[i];
    return loss;
}

// With a huge epsilon, Adam's first step is the gradient times a constant. The loss must fall by that
// constant times the gradient's squared norm, which it does only if both passes use the same masks.
static void gradients_under_dropout_predict_the_loss(void **state) {
    (void)state;
    gw_error err;
    gw_lm *model = open_fixture("llama/lora", exact_compute());
    gw_lm_pass *pass = gw_lm_pass_create(model, &err);
    gw_adamw_def def = {.beta1 = 0.9, .beta2 = 0.999, .epsilon = 1e6};
    gw_lm_optimizer *optimizer = gw_lm_optimizer_create(model, &def, &err);
    test_batch *batch = fixture_batch();
    double before = loss_of(pass, batch, 9);
    assert_true(before != loss_of(pass, batch, 0) && before != loss_of(pass, batch, 10));
    forward_and_backward(model, batch, 9);
    double norm;
    CHECK_OK(gw_lm_optimizer_step(optimizer, 1, &norm, &err), err);
    CHECK_CLOSE((before - loss_of(pass, batch, 9)) / (1e-6 * norm * norm), 1, 0.01);
    free(batch);
    gw_lm_optimizer_free(optimizer);
    gw_lm_pass_free(pass);
    gw_lm_free(model);
}

static void refuses_bad_batches(void **state) {
    (void)state;
    gw_error err;
    gw_lm *model = open_fixture("qwen2", exact_compute());
    gw_lm_pass *pass = gw_lm_pass_create(model, &err);
    int32_t tokens[300] = {[299] = 45};
    float out[300] = {0};
    CHECK_FAILS(gw_lm_forward(pass, &(gw_lm_example){tokens, 250, tokens, 7}, 1, 0, out, &err), err,
                "context of 256");
    CHECK_FAILS(gw_lm_forward(pass, &(gw_lm_example){tokens, 2, tokens + 299, 1}, 1, 0, out, &err), err,
                "token 45");
    CHECK_FAILS(gw_lm_forward(pass, &(gw_lm_example){tokens, 0, tokens, 1}, 1, 0, out, &err), err,
                "no tokens");
    CHECK_FAILS(gw_lm_backward(pass, out, &err), err, "must follow");
    gw_lm_example longest = {tokens, 250, tokens, 6};
    CHECK_FAILS(gw_lm_score(pass, GW_LM_REFERENCE, &longest, 1, out, &err), err, "no reference");
    CHECK_OK(gw_lm_forward(pass, &longest, 1, 0, out, &err) && gw_lm_backward(pass, out, &err), err);
    CHECK_FAILS(gw_lm_backward(pass, out, &err), err, "must follow");
    CHECK_OK(gw_lm_set_embeddings(model, 0, 1, (float[24]){NAN}, &err), err);
    CHECK_FAILS(gw_lm_forward(pass, &longest, 1, 0, out, &err), err, "not finite");
    gw_lm_pass_free(pass);
    gw_lm_free(model);
}

// With one layer, the states that enter the last are the embeddings.
static void a_prompts_states_depend_on_that_prompt_alone(void **state) {
    (void)state;
    enum { VOCAB = 50, WIDTH = 32, COUNT = 12 };
    gw_error err;
    gw_lm_shape shape = gw_default_lm_shape();
    shape.vocab_size = VOCAB;
    shape.width = WIDTH;
    shape.head_width = 0;
    shape.layer_count = 1;
    gw_compute_def compute = exact_compute();
    gw_lm *model = gw_lm_create(&shape, 1, &compute, &err);
    gw_lm_pass *pass = model ? gw_lm_pass_create(model, &err) : NULL;
    test_batch *batch = random_batch(5, COUNT, 40, VOCAB);
    float states[COUNT][2][WIDTH], table[VOCAB][WIDTH];
    CHECK_OK(pass && gw_lm_get_embeddings(model, 0, VOCAB, table[0], &err) &&
                 gw_lm_score_with_states(pass, GW_LM_CURRENT, batch->examples, COUNT, batch->log_probs,
                                         states[0][0], &err),
             err);
    for (int i = 0; i < COUNT; i++) {
        const gw_lm_example *example = &batch->examples[i];
        float logits[VOCAB], from_state[VOCAB] = {0}, sum[WIDTH] = {0};
        CHECK_OK(gw_lm_next_logits(pass, example->prompt, example->prompt_count, logits, &err), err);
        for (int k = 0; k < WIDTH; k++) {
            for (int token = 0; token < VOCAB; token++)
                from_state[token] += table[token][k] * states[i][0][k];
            for (int t = 0; t < example->prompt_count; t++) sum[k] += table[example->prompt[t]][k];
        }
        check_floats("logits", from_state, logits, VOCAB, 1e-5);
        check_floats("sum", states[i][1], sum, WIDTH, 1e-5);
    }
    free(batch);
    gw_lm_pass_free(pass);
    gw_lm_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_transformers_and_peft_on_every_instruction_set),
        cmocka_unit_test(stays_close_to_them_in_the_default_precision),
        cmocka_unit_test(a_tree_agrees_with_its_examples_one_by_one),
        cmocka_unit_test(a_prompts_states_depend_on_that_prompt_alone),
        cmocka_unit_test(a_large_vocabulary_is_scored_in_lots),
        cmocka_unit_test(any_thread_count_gives_the_same_bits),
        cmocka_unit_test(recomputing_layers_to_save_memory_changes_no_bit),
        cmocka_unit_test(gradients_under_dropout_predict_the_loss),
        cmocka_unit_test(refuses_bad_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
