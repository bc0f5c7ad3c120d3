// The tiny tokenizers that tests/fixtures/make_tokenizer_fixtures.py writes.
#ifndef GW_TESTS_TOKENIZER_FIXTURES_H
#define GW_TESTS_TOKENIZER_FIXTURES_H

#include <jansson.h>

#include "base/file.h"
#include "lm/tokenizer.h"

enum { FAMILY_COUNT = 5 };
extern const char *const FAMILIES[FAMILY_COUNT];

// With `name` "", the family's folder.
gw_path family_file(const char *family, const char *name);
json_t *family_json(const char *family, const char *name);

// Copies a family's file to "edited/<name>" in the scratch folder, with the first `old` replaced.
gw_path edited_copy(const char *family, const char *name, const char *old, const char *new);

const char *string_in(const json_t *object, const char *key);
void check_ids(const gw_token_list *tokens, const json_t *expected, const char *family, size_t case_index);

#endif
