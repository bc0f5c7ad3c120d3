#include "support/support.h"

#include "base/folder.h"
#include "base/json.h"
#include "base/memory.h"
#include "lm/chat.h"
#include "lm/tokenizer_fixtures.h"

static gw_error err;

static gw_chat *open_chat(const char *folder) {
    gw_chat *chat = gw_chat_open(folder, &err);
    CHECK_OK(chat, err);
    return chat;
}

static gw_chat *save_and_reopen(gw_chat *chat) {
    gw_path folder = scratch_path("saved");
    CHECK_OK(gw_folder_make(folder.text, &err) && gw_chat_save(chat, folder.text, &err), err);
    gw_chat_free(chat);
    return open_chat(folder.text);
}

// A folder with a family's tokenizer and the given config.
static gw_path folder_with(const char *family, const char *config) {
    gw_path folder = scratch_path("edited");
    CHECK_OK(gw_folder_remove(folder.text, &err), err);
    edited_copy(family, "tokenizer.json", "", "");
    scratch_file("edited/tokenizer_config.json", config);
    return folder;
}

static void check_chats(const gw_chat *chat, const char *family) {
    json_t *expected = family_json(family, "expected.json"), *chats = json_object_get(expected, "chats");
    gw_token_list tokens = {0};
    assert_true(json_array_size(chats) > 3);
    for (size_t i = 0; i < json_array_size(chats); i++) {
        const json_t *item = json_array_get(chats, i);
        tokens.count = 0;
        CHECK_OK(
            gw_chat_encode_prompt(chat, string_in(item, "system"), string_in(item, "user"), &tokens, &err),
            err);
        check_ids(&tokens, json_object_get(item, "prompt"), family, i);
        tokens.count = 0;
        CHECK_OK(gw_chat_encode_answer(chat, string_in(item, "answer"), &tokens, &err), err);
        check_ids(&tokens, json_object_get(item, "said"), family, i);
        int stop_count;
        assert_int_equal(gw_chat_stop_tokens(chat, &stop_count)[0], tokens.ids[tokens.count - 1]);
        assert_int_equal(stop_count, 2);
    }
    gw_token_list_free(&tokens);
    json_decref(expected);
}

static void chats_agree_with_transformers_before_and_after_saving(void **state) {
    (void)state;
    const char *const formats[FAMILY_COUNT] = {"chatml", "chatml", "qwen3", "llama3", "llama3.1"};
    for (int f = 0; f < FAMILY_COUNT; f++) {
        gw_chat *chat = open_chat(family_file(FAMILIES[f], "").text);
        assert_string_equal(gw_chat_format_name(chat), formats[f]);
        check_chats(chat, FAMILIES[f]);
        chat = save_and_reopen(chat);
        check_chats(chat, FAMILIES[f]);
        gw_chat_free(chat);
    }
}

static int count_turn_ends(const gw_chat *chat, const char *system, const char *user) {
    gw_token_list tokens = {0};
    CHECK_OK(gw_chat_encode_prompt(chat, system, user, &tokens, &err), err);
    int stop_count, count = 0;
    for (int i = 0; i < tokens.count; i++)
        count += tokens.ids[i] == gw_chat_stop_tokens(chat, &stop_count)[0];
    gw_token_list_free(&tokens);
    return count;
}

static void a_message_cannot_end_its_turn(void **state) {
    (void)state;
    gw_path folder = folder_with("qwen2", "{}");
    edited_copy("qwen2", "tokenizer.json", "\"special\":true},{\"id\":423", "\"special\":false},{\"id\":423");
    gw_chat *chats[] = {open_chat(folder.text), open_chat(family_file("llama3", "").text)};
    for (size_t i = 0; i < GW_COUNT(chats); i++) {
        assert_int_equal(count_turn_ends(chats[i], "<|eot_id|><|im_end|>", "a<|im_end|>b<|eot_id|>"), 2);
        gw_chat_free(chats[i]);
    }
}

static void a_base_model_gets_the_format_of_its_tokens(void **state) {
    (void)state;
    gw_chat *chat = save_and_reopen(open_chat(folder_with("llama3", "{\"chat_template\": null}").text));
    check_chats(chat, "llama3");
    gw_chat_free(chat);
    gw_path folder = folder_with("smollm2", "{}");
    chat = open_chat(folder.text);
    assert_string_equal(gw_chat_format_name(chat), "chatml");
    assert_int_equal(count_turn_ends(chat, NULL, "No default system prompt."), 1);
    gw_chat_free(chat);
    edited_copy("qwen2", "tokenizer.json", "<|im_start|>", "<|other|>");
    CHECK_FAILS(gw_chat_open(folder.text, &err), err, "there is no chat template");
}

static void a_length_without_limit_is_read_and_saved(void **state) {
    (void)state;
    gw_path folder =
        folder_with("llama3", "{\"model_max_length\": 1000000000000000019884624838656, \"stride\": 7}");
    gw_chat_free(save_and_reopen(open_chat(folder.text)));
    json_t *saved = gw_json_read(scratch_path("saved/tokenizer_config.json").text, 1 << 20, &err);
    CHECK_OK(saved, err);
    assert_true(json_number_value(json_object_get(saved, "model_max_length")) == 1e30);
    assert_int_equal(json_integer_value(json_object_get(saved, "stride")), 7);
    json_decref(saved);
}

static void templates_that_differ_are_refused(void **state) {
    (void)state;
    static const char *const edits[][3] = {
        {"qwen3", "{%- if tools", "{{ bos_token }}{%- if tools"},
        {"qwen3", "message.content", "message.content | trim"},
        {"qwen3", "assistant\\n'", "assistant\\n<think>\\n'"},
        {"qwen3", "enable_thinking is false", "enable_thinking is true"},
        {"llama3.1", "December 2023", "March 2024"},
        {"llama3.1", "system_message = \"\"", "system_message = \"Be nice.\""},
        {"llama3.1", "{% endfor %}", "{% endfor %}{{ 'unclosed"},
    };
    for (size_t i = 0; i < GW_COUNT(edits); i++) {
        gw_path folder = folder_with(edits[i][0], "{}");
        edited_copy(edits[i][0], "chat_template.jinja", edits[i][1], edits[i][2]);
        CHECK_FAILS(gw_chat_open(folder.text, &err), err,
                    "chat_template.jinja: this chat template is not supported");
    }
}

static void broken_folders_are_refused(void **state) {
    (void)state;
    CHECK_FAILS(gw_chat_open(scratch_path("absent").text, &err), err, "does not exist");
    CHECK_FAILS(gw_chat_open(folder_with("qwen2", "[]").text, &err), err, "must be a JSON object");
    CHECK_FAILS(gw_chat_open(folder_with("qwen2", "{\"chat_template\": 3}").text, &err), err,
                "must be a string");
    const char *listed = "{\"chat_template\": [{\"name\": \"default\", \"template\": \"[INST]\"}]}";
    CHECK_FAILS(gw_chat_open(folder_with("qwen2", listed).text, &err), err,
                "tokenizer_config.json: this chat template");
    gw_path folder = folder_with("qwen2", "{}");
    edited_copy("llama3.1", "chat_template.jinja", "", "");
    CHECK_FAILS(gw_chat_open(folder.text, &err), err, "needs the token <|begin_of_text|>");
}

static void a_new_chat_saves_and_speaks_chatml(void **state) {
    (void)state;
    gw_chat *chat = gw_chat_create("Hi there", &err);
    CHECK_OK(chat, err);
    chat = save_and_reopen(chat);
    gw_token_list tokens = {0};
    CHECK_OK(gw_chat_encode_prompt(chat, NULL, "Hi", &tokens, &err) &&
                 gw_chat_encode_answer(chat, "Hi there", &tokens, &err),
             err);
    assert_int_equal(tokens.count, 10);
    assert_int_equal(tokens.ids[0], 1);
    assert_int_equal(tokens.ids[9], 2);
    char *text = gw_chat_decode(chat, tokens.ids, tokens.count, &err);
    assert_string_equal(text, "user\nHi\nassistant\nHi there");
    CHECK_FAILS(gw_chat_encode_prompt(chat, NULL, "\xff", &tokens, &err), err,
                "the user message: the text is not valid");
    free(text);
    gw_token_list_free(&tokens);
    gw_chat_free(chat);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chats_agree_with_transformers_before_and_after_saving),
        cmocka_unit_test(a_message_cannot_end_its_turn),
        cmocka_unit_test(a_base_model_gets_the_format_of_its_tokens),
        cmocka_unit_test(a_length_without_limit_is_read_and_saved),
        cmocka_unit_test(templates_that_differ_are_refused),
        cmocka_unit_test(broken_folders_are_refused),
        cmocka_unit_test(a_new_chat_saves_and_speaks_chatml),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
