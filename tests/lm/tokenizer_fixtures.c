#include "lm/tokenizer_fixtures.h"

#include "base/json.h"
#include "base/text.h"
#include "support/support.h"

enum { MAX_FIXTURE_BYTES = 1 << 20 };

const char *const FAMILIES[FAMILY_COUNT] = {"smollm2", "qwen2", "qwen3", "llama3", "llama3.1"};

gw_path family_file(const char *family, const char *name) {
    gw_error err;
    gw_path relative;
    CHECK_OK(gw_path_format(&relative, &err, "tokenizers/%s/%s", family, name), err);
    return fixture_path(relative.text);
}

json_t *family_json(const char *family, const char *name) {
    gw_error err;
    json_t *value = gw_json_read(family_file(family, name).text, MAX_FIXTURE_BYTES, &err);
    CHECK_OK(value, err);
    return value;
}

gw_path edited_copy(const char *family, const char *name, const char *old, const char *new) {
    gw_error err;
    char *text = gw_file_read(family_file(family, name).text, MAX_FIXTURE_BYTES, NULL, &err);
    CHECK_OK(text, err);
    const char *found = strstr(text, old);
    if (!found) FAIL("%s of %s has no %s", name, family, old);
    char *edited = gw_format(&err, "%.*s%s%s", (int)(found - text), text, new, found + strlen(old));
    gw_path relative;
    CHECK_OK(edited && gw_path_join(&relative, "edited", name, &err), err);
    gw_path path = scratch_file(relative.text, edited);
    free(edited);
    free(text);
    return path;
}

const char *string_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

void check_ids(const gw_token_list *tokens, const json_t *expected, const char *family, size_t case_index) {
    for (int i = 0; i < tokens->count; i++)
        if (tokens->ids[i] != json_integer_value(json_array_get(expected, (size_t)i)))
            FAIL("%s, case %zu: token %d differs", family, case_index, i);
    assert_int_equal(tokens->count, json_array_size(expected));
}
