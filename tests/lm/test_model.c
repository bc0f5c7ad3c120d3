// Opening, saving and resuming.
#include <unistd.h>

#include "base/folder.h"
#include "base/json.h"
#include "base/memory.h"
#include "lm/engine_support.h"

static void score(gw_lm *model, gw_lm_weights weights, test_batch *batch, float *log_probs) {
    gw_error err;
    gw_lm_pass *pass = gw_lm_pass_create(model, &err);
    CHECK_OK(pass && gw_lm_score(pass, weights, batch->examples, batch->count, log_probs, &err), err);
    gw_lm_pass_free(pass);
}

static void check_scores(gw_lm *model, gw_lm_weights weights, test_batch *batch, const float *expected) {
    score(model, weights, batch, batch->log_probs);
    check_floats("log_probs", batch->log_probs, expected, (size_t)batch->pick_count, 0);
}

static gw_lm_optimizer *optimizer_for(gw_lm *model) {
    gw_error err;
    gw_adamw_def def = gw_default_adamw_def();
    gw_lm_optimizer *optimizer = gw_lm_optimizer_create(model, &def, &err);
    CHECK_OK(optimizer, err);
    return optimizer;
}

// A new model, an opened one, a new adapter and an opened one.
enum { KIND_COUNT = 4 };

static gw_lm *model_of_kind(int kind) {
    if (kind == 0) return create_model(45, 32, exact_compute());
    gw_lm *model = open_fixture(kind == 3 ? "llama-biased/lora" : "llama", exact_compute());
    gw_error err;
    gw_lora_def def = gw_default_lora_def();
    def.query_value_only = true;
    CHECK_OK(kind != 2 || gw_lm_add_lora(model, &def, &err), err);
    return model;
}

static void training_leaves_the_reference_alone_and_survives_saving(void **state) {
    (void)state;
    static float before[MAX_PICKS];
    static float after[MAX_PICKS];
    test_batch *batch = fixture_batch();
    for (int i = 0; i < batch->pick_count; i++) batch->loss_weights[i] = -1;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        gw_error err;
        gw_lm *model = model_of_kind(kind);
        score(model, GW_LM_CURRENT, batch, before);
        gw_lm_optimizer *optimizer = optimizer_for(model);
        CHECK_OK(gw_lm_snapshot(model, &err), err);
        train(model, optimizer, batch, 10);
        score(model, GW_LM_CURRENT, batch, after);
        double gain = 0;
        for (int i = 0; i < batch->pick_count; i++) gain += (after[i] - before[i]) / batch->pick_count;
        assert_true(gain > 0.2);
        check_scores(model, GW_LM_REFERENCE, batch, before);

        gw_path folder = scratch_path("saved");
        CHECK_OK(gw_folder_remove(folder.text, &err) && gw_lm_save(model, folder.text, &err), err);
        gw_lm *reopened = open_fixture(folder.text, exact_compute());
        check_scores(reopened, GW_LM_CURRENT, batch, after);
        assert_int_equal(gw_lm_trainable_count(reopened), gw_lm_trainable_count(model));
        assert_int_equal(gw_lm_get_shape(reopened)->eos_count, kind == 0 ? 1 : 2);
        gw_lm_free(reopened);
        gw_lm_optimizer_free(optimizer);
        gw_lm_free(model);
    }
    free(batch);
}

static void a_new_adapter_changes_nothing(void **state) {
    (void)state;
    static float bare[MAX_PICKS];
    test_batch *batch = fixture_batch();
    gw_lm *base = model_of_kind(1);
    gw_lm *adapted = model_of_kind(2);
    score(base, GW_LM_CURRENT, batch, bare);
    check_scores(adapted, GW_LM_CURRENT, batch, bare);
    assert_int_equal(gw_lm_trainable_count(adapted), 2 * 8 * (24 + 24 + 24 + 12));
    gw_lm_free(adapted);
    gw_lm_free(base);
    free(batch);
}

static gw_path checkpoint(gw_lm_optimizer *optimizer, const char *name) {
    gw_error err;
    gw_path path = scratch_path(name);
    CHECK_OK(gw_lm_optimizer_save(optimizer, path.text, &(gw_metadata){"round", "3"}, 1, &err), err);
    return path;
}

static void a_resumed_run_repeats_the_unbroken_one(void **state) {
    (void)state;
    test_batch *batch = fixture_batch();
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        gw_error err;
        gw_lm *unbroken = model_of_kind(kind);
        gw_lm *resumed = model_of_kind(kind);
        gw_lm_optimizer *first = optimizer_for(unbroken);
        gw_lm_optimizer *second = optimizer_for(resumed);
        if (kind > 0)
            CHECK_FAILS(gw_lm_optimizer_load(second, scratch_path("middle").text, &err), err,
                        "another shape");
        CHECK_FAILS(gw_lm_optimizer_load(second, fixture_path("lm/qwen2/model.safetensors").text, &err), err,
                    "not a checkpoint");
        train(unbroken, first, batch, 1);
        CHECK_OK(gw_lm_snapshot(unbroken, &err), err);
        train(unbroken, first, batch, 1);
        CHECK_OK(gw_lm_optimizer_load(second, checkpoint(first, "middle").text, &err), err);
        train(unbroken, first, batch, 2);
        train(resumed, second, batch, 2);
        assert_int_equal(
            check_tensors(checkpoint(second, "resumed").text, checkpoint(first, "unbroken").text, 0), 4);
        gw_lm_optimizer_free(first);
        gw_lm_optimizer_free(second);
        gw_lm_free(unbroken);
        gw_lm_free(resumed);
    }
    free(batch);
}

static void a_step_that_is_not_finite_changes_nothing(void **state) {
    (void)state;
    gw_error err;
    gw_lm *model = model_of_kind(0);
    gw_lm_optimizer *optimizer = optimizer_for(model);
    test_batch *batch = fixture_batch();
    train(model, optimizer, batch, 1);
    gw_path before = checkpoint(optimizer, "before");
    batch->loss_weights[3] = NAN;
    forward_and_backward(model, batch, 0);
    CHECK_FAILS(gw_lm_optimizer_step(optimizer, 1e-2, NULL, &err), err, "not finite");
    check_tensors(checkpoint(optimizer, "after").text, before.text, 0);
    batch->loss_weights[3] = 1;
    train(model, optimizer, batch, 1);
    assert_int_equal(gw_lm_optimizer_step_count(optimizer), 2);
    free(batch);
    gw_lm_optimizer_free(optimizer);
    gw_lm_free(model);
}

static void embeddings_that_were_set_are_saved(void **state) {
    (void)state;
    gw_error err;
    gw_lm *model = model_of_kind(1);
    const float row[24] = {0.1F, [23] = -3};
    float read[24];
    CHECK_FAILS(gw_lm_set_embeddings(model, 44, 2, row, &err), err, "vocabulary of 45");
    CHECK_OK(gw_lm_set_embeddings(model, 44, 1, row, &err) &&
                 gw_lm_save(model, scratch_path("set").text, &err),
             err);
    gw_lora_def def = gw_default_lora_def();
    CHECK_OK(gw_lm_add_lora(model, &def, &err), err);
    CHECK_FAILS(gw_lm_save(model, scratch_path("set").text, &err), err, "another model");
    CHECK_FAILS(gw_lm_save(model, scratch_path("orphan").text, &err), err, "never saved");
    gw_lm_free(model);
    model = open_fixture(scratch_path("set").text, exact_compute());
    CHECK_OK(gw_lm_get_embeddings(model, 44, 1, read, &err), err);
    assert_memory_equal(read, row, sizeof row);
    gw_lm_free(model);
}

// Saves a fixture to the scratch folder "broken", and returns the path of one of its files.
static gw_path copy_to_break(const char *fixture, const char *file) {
    gw_error err;
    gw_path folder = scratch_path("broken");
    gw_path path;
    gw_lm *model = open_fixture(fixture, exact_compute());
    CHECK_OK(gw_folder_remove(folder.text, &err) && gw_lm_save(model, folder.text, &err) &&
                 gw_path_join(&path, folder.text, file, &err),
             err);
    gw_lm_free(model);
    return path;
}

static void check_refused(const char *words) {
    gw_error err;
    gw_compute_def compute = exact_compute();
    CHECK_FAILS(gw_lm_open(scratch_path("broken").text, &compute, &err), err, words);
    assert_non_null(strstr(err.message, "broken"));
}

static void unsupported_and_inconsistent_configs_are_refused_by_name(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"qwen2", "{\"model_type\": \"gemma2\"}", "\"gemma2\" is not supported"},
        {"qwen2", "{\"architectures\": [\"Qwen2ForTokenClassification\"]}", "Qwen2ForTokenClassification"},
        {"qwen2", "{\"use_sliding_window\": true, \"max_window_layers\": 1}", "use_sliding_window"},
        {"qwen3", "{\"layer_types\": [\"full_attention\", \"sliding_attention\"]}", "sliding_attention"},
        {"qwen3", "{\"hidden_act\": \"gelu\"}", "\"gelu\""},
        {"qwen3", "{\"quantization_config\": {\"quant_method\": \"awq\"}}", "awq"},
        {"qwen3", "{\"rope_scaling\": {\"type\": \"longrope\"}}", "longrope"},
        {"qwen3", "{\"rope_scaling\": {\"type\": \"linear\"}}", "needs a factor"},
        {"qwen3", "{\"partial_rotary_factor\": 0.5}", "partial_rotary_factor"},
        {"qwen3", "{\"head_dim\": 17}", "even"},
        {"llama", "{\"hidden_size\": null}", "hidden_size is missing"},
        {"llama", "{\"hidden_size\": \"24\"}", "hidden_size must be"},
        {"llama", "{\"num_hidden_layers\": 1000000}", "num_hidden_layers is 1000000"},
        {"llama", "{\"num_key_value_heads\": 3}", "multiple"},
        {"llama", "{\"eos_token_id\": [45]}", "eos_token_id"},
        {"llama", "{\"vocab_size\": 4000000}", "has shape [45, 24], and the model needs [4000000, 24]"},
        {"llama", "{\"num_hidden_layers\": 3}", "model.layers.2.input_layernorm.weight is missing"},
        {"llama", "{\"num_hidden_layers\": 1}", "has no place"},
        {"llama-biased", "{\"mlp_bias\": false}", "bias has no place"},
        {"qwen2/lora", "{\"peft_type\": \"IA3\"}", "IA3"},
        {"qwen2/lora", "{\"use_dora\": true}", "use_dora"},
        {"qwen2/lora", "{\"init_lora_weights\": \"pissa\"}", "pissa"},
        {"qwen2/lora", "{\"r\": 4}", "has shape [3, 24]"},
        {"qwen2/lora", "{\"base_model_name_or_path\": \"llama\"}", "has shape [32, 3]"},
        {"qwen2/lora", "{\"base_model_name_or_path\": \"qwen2/lora\"}", "its base model"},
    };
    for (size_t i = 0; i < GW_COUNT(CASES); i++) {
        gw_error err;
        gw_path path =
            copy_to_break(CASES[i][0], strchr(CASES[i][0], '/') ? "adapter_config.json" : "config.json");
        json_t *config = gw_json_read(path.text, 1 << 20, &err);
        assert_int_equal(json_object_update_new(config, json_loads(CASES[i][1], 0, NULL)), 0);
        CHECK_OK(gw_json_write(path.text, config, &err), err);
        json_decref(config);
        check_refused(CASES[i][2]);
    }
}

static void broken_weight_files_are_refused(void **state) {
    (void)state;
    gw_error err;
    gw_path path = copy_to_break("qwen3", "model.safetensors");
    size_t size;
    char *bytes = gw_file_read(path.text, 1 << 20, &size, &err);
    CHECK_OK(bytes, err);
    memcpy(bytes + size - sizeof(float), &(float){NAN}, sizeof(float));
    CHECK_OK(gw_file_write(path.text, bytes, size, &err), err);
    check_refused("lm_head.weight holds a NaN");
    CHECK_OK(gw_file_write(path.text, bytes, size - 100, &err), err);
    check_refused("truncated");
    free(bytes);
    assert_int_equal(unlink(path.text), 0);
    check_refused("model.safetensors is missing");
    scratch_file("broken/model.safetensors.index.json", "{\"weight_map\": {\"a\": \"part-2.safetensors\"}}");
    check_refused("part-2.safetensors");
    scratch_file("broken/model.safetensors.index.json",
                 "{\"weight_map\": {\"a\": \"../other.safetensors\"}}");
    check_refused("same folder");
    assert_int_equal(unlink(scratch_path("broken/config.json").text), 0);
    check_refused("config.json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(training_leaves_the_reference_alone_and_survives_saving),
        cmocka_unit_test(a_new_adapter_changes_nothing),
        cmocka_unit_test(a_resumed_run_repeats_the_unbroken_one),
        cmocka_unit_test(a_step_that_is_not_finite_changes_nothing),
        cmocka_unit_test(embeddings_that_were_set_are_saved),
        cmocka_unit_test(unsupported_and_inconsistent_configs_are_refused_by_name),
        cmocka_unit_test(broken_weight_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
