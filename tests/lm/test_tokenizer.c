#include "support/support.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "lm/tokenizer.h"
#include "lm/tokenizer_fixtures.h"

#define REPLACEMENT "\xef\xbf\xbd"

static gw_error err;

static gw_tokenizer *load(const char *family) {
    gw_tokenizer *tokenizer = gw_tokenizer_load(family_file(family, "tokenizer.json").text, &err);
    CHECK_OK(tokenizer, err);
    return tokenizer;
}

static gw_token_list encode(const gw_tokenizer *tokenizer, const char *text) {
    gw_token_list tokens = {0};
    CHECK_OK(gw_tokenizer_encode(tokenizer, text, strlen(text), &tokens, &err), err);
    return tokens;
}

static void check_decodes(const gw_tokenizer *tokenizer, const int32_t *ids, int count,
                          const char *expected) {
    char *text = gw_tokenizer_decode(tokenizer, ids, count, &err);
    CHECK_OK(text, err);
    assert_string_equal(text, expected);
    free(text);
}

// Returns the number of tokens.
static int check_round_trip(const gw_tokenizer *tokenizer, const char *text) {
    gw_token_list tokens = encode(tokenizer, text);
    int count = tokens.count;
    check_decodes(tokenizer, tokens.ids, count, text);
    gw_token_list_free(&tokens);
    return count;
}

static gw_tokenizer_def sample_def(void) {
    return (gw_tokenizer_def){
        .sample = "The northern queue is 12 long, caf\xc3\xa9.\nA queued=45+ 99 <signal>North</signal>"};
}

static gw_tokenizer *learn(gw_tokenizer_def def) {
    gw_tokenizer *tokenizer = gw_tokenizer_learn(&def, &err);
    CHECK_OK(tokenizer, err);
    return tokenizer;
}

static void ids_agree_with_transformers(void **state) {
    (void)state;
    for (int f = 0; f < FAMILY_COUNT; f++) {
        gw_tokenizer *tokenizer = load(FAMILIES[f]);
        json_t *expected = family_json(FAMILIES[f], "expected.json"),
               *texts = json_object_get(expected, "texts");
        assert_int_equal(gw_tokenizer_vocab_size(tokenizer),
                         json_integer_value(json_object_get(expected, "vocab_size")));
        assert_true(json_array_size(texts) > 10);
        for (size_t i = 0; i < json_array_size(texts); i++) {
            const json_t *item = json_array_get(texts, i);
            gw_token_list tokens = encode(tokenizer, string_in(item, "text"));
            check_ids(&tokens, json_object_get(item, "ids"), FAMILIES[f], i);
            check_decodes(tokenizer, tokens.ids, tokens.count, string_in(item, "decoded"));
            gw_token_list_free(&tokens);
        }
        json_decref(expected);
        gw_tokenizer_free(tokenizer);
    }
}

// Nothing here combines, so NFC leaves it as it is.
static void make_random_text(gw_text *text, gw_random *random) {
    static const char *const parts[] = {" ",
                                        "  ",
                                        "\n",
                                        "\r\n",
                                        "\t",
                                        "queue",
                                        "'s",
                                        "7",
                                        "123",
                                        "<",
                                        ">",
                                        "|",
                                        "a",
                                        ".",
                                        "<|im_end|>",
                                        "<|eot_id|>",
                                        "<think>",
                                        "<signal>",
                                        "\xc3\xa9",
                                        "\xe6\x9d\xad",
                                        "\xf0\x9f\x9a\xa6",
                                        "\xc2\xa0",
                                        "\x01"};
    gw_text_clear(text);
    for (int n = gw_random_below(random, 30); n > 0; n--)
        gw_text_add(text, parts[gw_random_below(random, GW_COUNT(parts))]);
}

// A special token decodes to nothing, so this also shows that no text becomes one.
static void random_text_round_trips(void **state) {
    (void)state;
    gw_random random = {1};
    gw_text text = {0};
    for (int f = 0; f <= FAMILY_COUNT; f++) {
        gw_tokenizer *tokenizer = f < FAMILY_COUNT ? load(FAMILIES[f]) : learn(sample_def());
        for (int i = 0; i < 1000; i++) {
            make_random_text(&text, &random);
            check_round_trip(tokenizer, gw_text_string(&text));
        }
        gw_tokenizer_free(tokenizer);
    }
    gw_text_free(&text);
}

static void threads_share_a_tokenizer(void **state) {
    (void)state;
    gw_tokenizer *tokenizer = load("qwen2");
    const char *text = "The queue's 123 <think>cafe\xcc\x81 ababab";
    gw_token_list expected = encode(tokenizer, text);
    int wrong = 0;
#pragma omp parallel for num_threads(4) reduction(+ : wrong)
    for (int i = 0; i < 4000; i++) {
        gw_error own;
        gw_token_list tokens = {0};
        wrong += !gw_tokenizer_encode(tokenizer, text, strlen(text), &tokens, &own) ||
                 tokens.count != expected.count ||
                 memcmp(tokens.ids, expected.ids, (size_t)tokens.count * sizeof *tokens.ids) != 0;
        gw_token_list_free(&tokens);
    }
    assert_int_equal(wrong, 0);
    gw_token_list_free(&expected);
    gw_tokenizer_free(tokenizer);
}

static void any_ids_decode_to_utf8(void **state) {
    (void)state;
    gw_tokenizer *tokenizer = learn(sample_def());  // with no special tokens, the first 256 ids are the bytes
    check_decodes(tokenizer, (int32_t[]){'a', 0xf0, 0x9f, 0x9a, 'b'}, 5, "a" REPLACEMENT "b");
    check_decodes(tokenizer, (int32_t[]){0xed, 0xa0, 0x80}, 3, REPLACEMENT REPLACEMENT REPLACEMENT);
    check_decodes(tokenizer, (int32_t[]){0, -1, 'c', INT32_MAX, 0xc3}, 5, REPLACEMENT "c" REPLACEMENT);
    check_decodes(tokenizer, NULL, 0, "");
    gw_random random = {2};
    for (int i = 0; i < 5000; i++) {
        int32_t ids[8];
        for (size_t j = 0; j < GW_COUNT(ids); j++) ids[j] = gw_random_below(&random, 300);
        char *text = gw_tokenizer_decode(tokenizer, ids, GW_COUNT(ids), &err);
        json_t *valid = json_string(text);
        assert_non_null(valid);
        json_decref(valid);
        free(text);
    }
    gw_tokenizer_free(tokenizer);
}

// Quadratic work on these would take hours.
static void long_runs_are_encoded(void **state) {
    (void)state;
    const char *const units[] = {"ab", "  ", "12", "==", " \n", "<a"};
    gw_tokenizer *tokenizers[] = {load("smollm2"), load("llama3"), learn(sample_def())};
    gw_text text = {0};
    for (size_t u = 0; u < GW_COUNT(units); u++) {
        gw_text_clear(&text);
        for (int i = 0; i < 150000; i++) gw_text_add(&text, units[u]);
        for (size_t t = 0; t < GW_COUNT(tokenizers); t++) check_round_trip(tokenizers[t], text.bytes);
    }
    for (size_t t = 0; t < GW_COUNT(tokenizers); t++) gw_tokenizer_free(tokenizers[t]);
    gw_text_free(&text);
}

static void bad_text_is_refused(void **state) {
    (void)state;
    gw_tokenizer *tokenizer = load("qwen3");
    gw_token_list tokens = {0};
    CHECK_FAILS(gw_tokenizer_encode(tokenizer, "caf\xe9", 4, &tokens, &err), err,
                "not valid UTF-8 at byte 3");
    gw_text marks = {0};
    for (int i = 0; i < 1000; i++) gw_text_add(&marks, "\xcc\x87\xcc\xa3");
    CHECK_FAILS(gw_tokenizer_encode(tokenizer, marks.bytes, marks.length, &tokens, &err), err,
                "combining marks");
    gw_text_free(&marks);
    gw_token_list_free(&tokens);
    gw_tokenizer_free(tokenizer);
}

static void broken_files_are_refused(void **state) {
    (void)state;
    static const struct {
        const char *old, *new, *words;
    } cases[] = {
        {"\"type\":\"BPE\"", "\"type\":\"Unigram\"", "model: Unigram is not supported"},
        {"\"type\":\"BPE\"", "\"type\":\"WordPiece\"", "WordPiece"},
        {"\"byte_fallback\":false", "\"byte_fallback\":true", "SentencePiece"},
        {"\"dropout\":null", "\"dropout\":0.1", "dropout"},
        {"\"model\":", "\"other\":", "model: this object is missing"},
        {"\"merges\":", "\"other\":", "\"merges\" array"},
        {"\"type\":\"NFC\"", "\"type\":\"NFKC\"", "normalizer: \"NFKC\""},
        {"\"type\":\"Split\"", "\"type\":\"Metaspace\"", "pre_tokenizer: \"Metaspace\""},
        {"\"type\":\"ByteLevel\"", "\"type\":\"Digits\"", "no ByteLevel step"},
        {"\"Isolated\"", "\"Removed\"", "\"Removed\""},
        {"\"add_prefix_space\":false", "\"add_prefix_space\":true", "add_prefix_space"},
        {"(?i:", "((?i:", "not a valid regular expression"},
        {"\"decoder\":{\"type\":\"ByteLevel\"", "\"decoder\":{\"type\":\"CTC\"", "decoder: \"CTC\""},
        {"\"lstrip\":false", "\"lstrip\":true", "added_tokens[0]: the option lstrip"},
        {"\"content\":\"<think>\"", "\"content\":\"\"", "added_tokens[3]: \"content\""},
        {"\"content\":\"<think>\"", "\"content\":\"a\\u0000b\"", "added_tokens[3]: \"content\""},
        {"\"content\":\"<think>\"", "\"content\":\"</think>\"", "listed twice"},
        {"\"content\":\"<think>\"", "\"content\":\"a\"", "another id"},
        {"\"id\":420", "\"id\":3", "id 3 is used twice"},
        {"\"!\":0", "\"!\":1", "id 1 is used twice"},
        {"\"!\":0", "\"!\":-1", "model.vocab[\"!\"]: the id"},
        {"\"!\":0", "\"!\":4000000000", "model.vocab[\"!\"]: the id"},
        {"\"!\":0", "\"\\u2581\":0", "not a byte-level token"},
        {"\"!\":0,", "", "no token for \"!\""},
        {"\"merges\":[", "\"merges\":[[\"a\"],", "model.merges[0]: a merge must be two"},
        {"\"merges\":[", "\"merges\":[\"z z\",", "model.merges[0]: \"zz\" is not in model.vocab"},
        {"]]}}", "", "cut short"},
    };
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        gw_path path = edited_copy("qwen3", "tokenizer.json", cases[i].old, cases[i].new);
        CHECK_FAILS(gw_tokenizer_load(path.text, &err), err, cases[i].words);
        assert_non_null(strstr(err.message, path.text));
    }
    CHECK_FAILS(gw_tokenizer_load(scratch_path("absent.json").text, &err), err, "absent.json");
}

static void learned_pieces_are_single_tokens(void **state) {
    (void)state;
    gw_tokenizer *tokenizer = learn(sample_def());
    assert_int_equal(check_round_trip(tokenizer, "The northern queue is 99 long, caf\xc3\xa9."), 4);
    assert_int_equal(check_round_trip(tokenizer, "North queued=45+ <signal> 12</signal>"), 5);
    assert_int_equal(check_round_trip(tokenizer, " 998"), 4);  // one piece, so " 99" is not found inside it
    gw_tokenizer_free(tokenizer);
    CHECK_FAILS(gw_tokenizer_learn(&(gw_tokenizer_def){.sample = "\xff"}, &err), err, "the sample");
}

static void a_piece_never_becomes_a_special_token(void **state) {
    (void)state;
    gw_tokenizer_def def = {"<s><s>", (const char *[]){"<s>"}, 1};
    gw_tokenizer *tokenizer = learn(def);
    assert_int_equal(gw_tokenizer_find_added(tokenizer, "<s>"), 0);
    assert_int_equal(gw_tokenizer_find_added(tokenizer, "<s>>"), -1);
    assert_int_equal(check_round_trip(tokenizer, "<s>"), 3);
    gw_tokenizer_free(tokenizer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_agree_with_transformers),
        cmocka_unit_test(random_text_round_trips),
        cmocka_unit_test(threads_share_a_tokenizer),
        cmocka_unit_test(any_ids_decode_to_utf8),
        cmocka_unit_test(long_runs_are_encoded),
        cmocka_unit_test(bad_text_is_refused),
        cmocka_unit_test(broken_files_are_refused),
        cmocka_unit_test(learned_pieces_are_single_tokens),
        cmocka_unit_test(a_piece_never_becomes_a_special_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
