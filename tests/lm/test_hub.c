// Tests lm/hub, and base/http through it.
#include "support/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/memory.h"
#include "control/language/speaker.h"
#include "lm/hub.h"
#include "lm/mock_hub.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"
#define NEXT_COMMIT "fedcba9876543210fedcba9876543210fedcba98"
#define MODEL "home/hub/models--acme--tiny"
#define SNAPSHOT MODEL "/snapshots/" COMMIT
#define WEIGHTS "0123456789abcdefghijklmnopqrstuv"
// clang-format off
#define SMALL_FILES {"config.json", "{}", "c1"}, {"tokenizer.json", "[1]", "t1"}, {"tokenizer_config.json", "[2]", "t2"}
// clang-format on

static const mock_file FILES[] = {
    SMALL_FILES, {"model.safetensors", WEIGHTS, "w1"}, {"pytorch_model.bin", "old", "b1"}, {0}};

static gw_error err;
static gw_hub_model model;
static mock_hub hub;

static int set_up(void **state) {
    (void)state;
    hub = (mock_hub){.files = FILES, .commit = COMMIT};
    mock_hub_start(&hub);
    CHECK_OK(gw_folder_remove(scratch_path("home").text, &err), err);
    const char *const unset[] = {"HF_HUB_CACHE",
                                 "HUGGINGFACE_HUB_CACHE",
                                 "XDG_CACHE_HOME",
                                 "HF_TOKEN",
                                 "HF_TOKEN_PATH",
                                 "HUGGING_FACE_HUB_TOKEN",
                                 "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                                 "HF_HUB_OFFLINE",
                                 "TRANSFORMERS_OFFLINE",
                                 "HF_HUB_DOWNLOAD_TIMEOUT"};
    for (size_t i = 0; i < GW_COUNT(unset); i++) unsetenv(unset[i]);
    setenv("HOME", scratch_path("home").text, 1);
    setenv("HF_HOME", scratch_path("home").text, 1);
    setenv("HF_ENDPOINT", hub.url, 1);
    setenv("HF_HUB_ETAG_TIMEOUT", "1500000000", 1);
    setenv("no_proxy", "*", 1);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    mock_hub_stop(&hub);
    return 0;
}

static bool resolve(const char *name) {
    return gw_hub_resolve(&model, name, NULL, NULL, &err);
}

static bool exists(const char *name) {
    return gw_is_file(scratch_path(name).text);
}

static void check_file(const char *name, const char *expected) {
    char *text = gw_file_read(scratch_path(name).text, 1024, NULL, &err);
    CHECK_OK(text, err);
    assert_string_equal(text, expected);
    free(text);
}

static void check_link(const char *name, const char *expected) {
    char target[256] = "";
    assert_true(readlink(scratch_path(name).text, target, sizeof target - 1) > 0);
    assert_string_equal(target, expected);
}

static void downloads_into_the_standard_layout(void **state) {
    (void)state;
    CHECK_OK(resolve("acme/tiny"), err);
    assert_string_equal(model.folder, scratch_path(SNAPSHOT).text);
    assert_string_equal(model.commit, COMMIT);
    check_file(MODEL "/refs/main", COMMIT);
    check_file(SNAPSHOT "/model.safetensors", WEIGHTS);
    check_link(SNAPSHOT "/model.safetensors", "../../blobs/w1");
    check_link(SNAPSHOT "/config.json", "../../blobs/c1");
    check_file(MODEL "/.no_exist/" COMMIT "/chat_template.jinja", "");
    assert_true(exists("home/hub/.locks/models--acme--tiny/w1.lock"));
    assert_int_equal(hub.downloads, 4);

    hub.requests = 0;
    CHECK_OK(resolve("acme/tiny@" COMMIT), err);
    assert_int_equal(hub.requests, 0);
    CHECK_OK(resolve("acme/tiny"), err);
    assert_int_equal(hub.requests, 2);  // for the commit, and its redirect
    CHECK_OK(resolve("acme/tiny@refs/pr/1"), err);
    check_file(MODEL "/refs/refs/pr/1", COMMIT);
}

static void a_new_commit_reuses_blobs(void **state) {
    (void)state;
    static const mock_file next[] = {SMALL_FILES, {"model.safetensors", "new", "w2"}, {0}};
    CHECK_OK(resolve("acme/tiny"), err);
    hub.files = next;
    hub.commit = NEXT_COMMIT;
    CHECK_OK(resolve("acme/tiny"), err);
    assert_string_equal(model.commit, NEXT_COMMIT);
    assert_int_equal(hub.downloads, 5);
    check_file(MODEL "/refs/main", NEXT_COMMIT);
    check_file(SNAPSHOT "/model.safetensors", WEIGHTS);
}

static void fetches_shards_and_adapters(void **state) {
    (void)state;
    static const mock_file sharded[] = {SMALL_FILES,
                                        {"model.safetensors.index.json",
                                         "{\"weight_map\": {\"a\": \"1.safetensors\", \"b\": "
                                         "\"more/2.safetensors\", \"c\": \"1.safetensors\"}}",
                                         "i1"},
                                        {"1.safetensors", "one", "s1"},
                                        {"more/2.safetensors", "two", "s2"},
                                        {0}};
    static const mock_file adapter[] = {
        {"adapter_config.json", "{}", "a1"}, {"adapter_model.safetensors", "lora", "a2"}, {0}};
    hub.files = sharded;
    CHECK_OK(resolve("acme/tiny"), err);
    check_file(SNAPSHOT "/1.safetensors", "one");
    check_file(SNAPSHOT "/more/2.safetensors", "two");
    assert_int_equal(hub.downloads, 6);
    hub.files = adapter;
    hub.commit = NEXT_COMMIT;
    CHECK_OK(resolve("acme/tiny"), err);
    check_file(MODEL "/snapshots/" NEXT_COMMIT "/adapter_model.safetensors", "lora");
}

static void names_from_the_server_stay_inside_the_cache(void **state) {
    (void)state;
    static const mock_file bad_shard[] = {
        SMALL_FILES,
        {"model.safetensors.index.json", "{\"weight_map\": {\"a\": \"../../x.safetensors\"}}", "i1"},
        {0}};
    static const mock_file bad_etag[] = {SMALL_FILES, {"model.safetensors", WEIGHTS, "../x"}, {0}};
    hub.files = bad_etag;
    CHECK_FAILS(resolve("acme/tiny"), err, "no usable ETag");
    hub.files = bad_shard;
    CHECK_FAILS(resolve("acme/tiny"), err, "inside the model's folder");
    hub.commit = "../x";
    CHECK_FAILS(resolve("acme/tiny"), err, "does not answer as a Hugging Face Hub does");
    CHECK_FAILS(resolve("acme/tiny@../x"), err, "not a branch, tag or commit");
}

static void the_token_goes_to_the_hub_alone(void **state) {
    (void)state;
    hub.token = "Authorization: Bearer hf_mock\r\n";
    CHECK_FAILS(resolve("acme/tiny"), err, "gated");
    scratch_file("home/token", "hf_mock\r\n");
    setenv("HF_TOKEN", "hf_other", 1);
    CHECK_FAILS(resolve("acme/tiny"), err, "gated");
    setenv("HF_TOKEN", "two\nlines", 1);
    CHECK_FAILS(resolve("acme/tiny"), err, "access token");
    unsetenv("HF_TOKEN");
    CHECK_OK(resolve("acme/tiny"), err);
    assert_int_equal(hub.storage_bytes, strlen(WEIGHTS));
    assert_int_equal(hub.tokens_at_storage, 0);
}

static void the_cache_answers_without_the_hub(void **state) {
    (void)state;
    setenv("HF_HUB_OFFLINE", "True", 1);
    CHECK_FAILS(resolve("acme/tiny"), err, "unset HF_HUB_OFFLINE");
    assert_int_equal(hub.requests, 0);
    setenv("HF_HUB_OFFLINE", "0", 1);
    CHECK_OK(resolve("acme/tiny"), err);
    hub.refusals = 1;  // silence
    setenv("HF_HUB_ETAG_TIMEOUT", "1", 1);
    CHECK_OK(resolve("acme/tiny"), err);
    mock_hub_stop(&hub);
    CHECK_OK(resolve("acme/tiny"), err);
    assert_string_equal(model.commit, COMMIT);
    assert_int_equal(unlink(scratch_path(MODEL "/blobs/w1").text), 0);
    CHECK_FAILS(resolve("acme/tiny"), err, "cannot be downloaded");
}

static void failures_are_retried_and_downloads_resume(void **state) {
    (void)state;
    hub.refusals = 1;
    hub.refusal_status = 503;
    hub.cuts = 2;
    CHECK_OK(resolve("acme/tiny"), err);
    check_file(SNAPSHOT "/model.safetensors", WEIGHTS);
    assert_int_equal(hub.storage_bytes, strlen(WEIGHTS));

    assert_int_equal(unlink(scratch_path(MODEL "/blobs/w1").text), 0);
    hub.cuts = 1;
    hub.ignores_ranges = true;
    CHECK_OK(resolve("acme/tiny"), err);
    check_file(SNAPSHOT "/model.safetensors", WEIGHTS);
}

// The digests are from `git hash-object` and FIPS 180.
static void checksums_are_verified(void **state) {
    (void)state;
    static mock_file files[] = {
        {"config.json", "[]", "9e26dfeeb6e641a33dae4961196235bdb965b21b"},
        {"model.safetensors", "abd", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
        SMALL_FILES,
        {0}};
    for (int i = 0; i < 2; i++) {
        hub.files = files;
        CHECK_FAILS(resolve("acme/tiny"), err, "wrong checksum");
        assert_non_null(strstr(err.message, files[i].name));
        files[i].body = i == 0 ? "{}" : "abc";
    }
    CHECK_OK(resolve("acme/tiny"), err);
    check_file(SNAPSHOT "/model.safetensors", "abc");
}

static void die_during_weights(void *context, const gw_progress_update *update) {
    (void)context;
    if (strcmp(update->stage, "model.safetensors") == 0 && update->done < update->total) (void)raise(SIGKILL);
}

static void a_kill_leaves_no_half_file(void **state) {
    (void)state;
    hub.cuts = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(gw_hub_resolve(&model, "acme/tiny", NULL, &(gw_progress){.report = die_during_weights}, &err));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_false(exists(MODEL "/blobs/w1") || exists(SNAPSHOT "/model.safetensors") ||
                 exists(MODEL "/refs/main"));
    CHECK_OK(resolve("acme/tiny"), err);
    check_file(SNAPSHOT "/model.safetensors", WEIGHTS);
    assert_int_equal(hub.storage_bytes, strlen(WEIGHTS));
}

static void note_weights(void *seen, const gw_progress_update *update) {
    *(bool *)seen |= strcmp(update->stage, "model.safetensors") == 0 && update->done > 0;
}

static bool before_weights(void *seen) {
    return !*(bool *)seen;
}

static void a_cancelled_download_stops_at_once(void **state) {
    (void)state;
    hub.cuts = 1;
    bool seen = false;
    assert_false(
        gw_hub_resolve(&model, "acme/tiny", NULL, &(gw_progress){note_weights, &seen, before_weights}, &err));
    assert_int_equal(err.status, GW_CANCELLED);
    assert_true((size_t)hub.storage_bytes < strlen(WEIGHTS));
    CHECK_OK(resolve("acme/tiny"), err);
    check_file(SNAPSHOT "/model.safetensors", WEIGHTS);
}

static void errors_say_what_to_do(void **state) {
    (void)state;
    static const mock_file no_weights[] = {SMALL_FILES, {0}},
                           no_tokenizer[] = {{"config.json", "{}", "c1"}, {0}};
    CHECK_FAILS(resolve("runs/mistyped"), err, "runs/mistyped: no such folder exists");
    assert_non_null(strstr(err.message, "status 401"));
    CHECK_FAILS(resolve("acme/tiny@v9"), err, "no branch, tag or commit \"v9\"");
    hub.files = no_tokenizer + 1;
    CHECK_FAILS(resolve("acme/tiny"), err, "neither config.json nor adapter_config.json");
    hub.commit = NEXT_COMMIT;
    hub.files = no_tokenizer;
    CHECK_FAILS(resolve("acme/tiny"), err, "has no tokenizer_config.json");
    hub.commit = COMMIT;
    hub.files = no_weights;
    CHECK_FAILS(resolve("acme/tiny"), err, "no safetensors weights");
    hub.refusals = 3;
    hub.refusal_status = 403;
    CHECK_FAILS(resolve("acme/tiny"), err, "refuses access");
    hub.refusal_status = 404;
    CHECK_FAILS(resolve("acme/tiny"), err, "shows no model of this name (status 404)");
    setenv("HF_HUB_ETAG_TIMEOUT", "soon", 1);
    CHECK_FAILS(resolve("acme/tiny"), err, "HF_HUB_ETAG_TIMEOUT is \"soon\"");
}

static void an_unsupported_model_is_refused_before_its_weights_come(void **state) {
    (void)state;
    static const mock_file other_family[] = {
        {"config.json", "{\"model_type\": \"gemma\"}", "c2"}, {"model.safetensors", WEIGHTS, "w1"}, {0}};
    static const mock_file other_tokenizer[] = {
        {"config.json",
         "{\"model_type\": \"llama\", \"vocab_size\": 8, \"num_hidden_layers\": 1, \"hidden_size\": 8, "
         "\"intermediate_size\": 8, \"num_attention_heads\": 1}",
         "c3"},
        {"tokenizer.json", "{\"model\": {\"type\": \"Unigram\"}}", "t3"},
        {"tokenizer_config.json", "{}", "t4"},
        {"model.safetensors", WEIGHTS, "w1"},
        {0}};
    hub.files = other_family;
    CHECK_FAILS(gw_hub_resolve(&model, "acme/tiny", gw_speaker_check_folder, NULL, &err), err,
                "model type \"gemma\" is not supported");
    scratch_file("home/adapter/adapter_config.json",
                 "{\"peft_type\": \"LORA\", \"base_model_name_or_path\": \"acme/tiny\"}");
    gw_speaker_def def = gw_default_speaker_def();
    CHECK_FAILS(gw_speaker_open(scratch_path("home/adapter").text, &def, 1, &err), err, "\"gemma\"");
    hub.files = other_tokenizer;
    hub.commit = NEXT_COMMIT;
    CHECK_FAILS(gw_hub_resolve(&model, "acme/tiny", gw_speaker_check_folder, NULL, &err), err,
                "Unigram is not supported");
    assert_int_equal(hub.storage_bytes, 0);
    CHECK_OK(gw_hub_resolve(&model, "acme/tiny", gw_lm_check_config, NULL, &err), err);
    assert_int_equal(hub.storage_bytes, strlen(WEIGHTS));
}

static void folders_need_no_network(void **state) {
    (void)state;
    gw_path file = scratch_file("home/local/config.json", "{}");
    CHECK_OK(resolve(scratch_path("home/local").text), err);
    assert_string_equal(model.folder, scratch_path("home/local").text);
    assert_string_equal(model.commit, "");
    CHECK_FAILS(resolve(file.text), err, "this is a file");
    const char *const mistyped[] = {"",          "model",        "./runs/a", "../a",
                                    "/no/where", "runs/a/model", "runs/a/",  "~/a"};
    for (size_t i = 0; i < GW_COUNT(mistyped); i++)
        CHECK_FAILS(resolve(mistyped[i]), err, "no such folder exists");
    assert_int_equal(hub.requests, 0);
}

static void each_cache_variable_overrides_the_last(void **state) {
    (void)state;
    static const char *const steps[][3] = {{"HF_HOME", "", "home/.cache/huggingface/hub/"},
                                           {"XDG_CACHE_HOME", "~/a", "home/a/huggingface/hub/"},
                                           {"HF_HOME", "~/b", "home/b/hub/"},
                                           {"HUGGINGFACE_HUB_CACHE", "~/c", "home/c/models--"},
                                           {"HF_HUB_CACHE", "~/d", "home/d/models--"}};
    for (size_t i = 0; i < GW_COUNT(steps); i++) {
        setenv(steps[i][0], steps[i][1], 1);
        CHECK_OK(resolve("acme/tiny"), err);
        assert_non_null(strstr(model.folder, scratch_path(steps[i][2]).text));
    }
}

#define HUB_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        HUB_TEST(downloads_into_the_standard_layout),
        HUB_TEST(a_new_commit_reuses_blobs),
        HUB_TEST(fetches_shards_and_adapters),
        HUB_TEST(names_from_the_server_stay_inside_the_cache),
        HUB_TEST(the_token_goes_to_the_hub_alone),
        HUB_TEST(the_cache_answers_without_the_hub),
        HUB_TEST(failures_are_retried_and_downloads_resume),
        HUB_TEST(checksums_are_verified),
        HUB_TEST(a_kill_leaves_no_half_file),
        HUB_TEST(a_cancelled_download_stops_at_once),
        HUB_TEST(errors_say_what_to_do),
        HUB_TEST(an_unsupported_model_is_refused_before_its_weights_come),
        HUB_TEST(folders_need_no_network),
        HUB_TEST(each_cache_variable_overrides_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
