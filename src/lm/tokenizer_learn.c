// Learning a tokenizer. The result is a tokenizer.json, which is then read like any other.
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "lm/tokenizer_internal.h"

static const char PATTERN[] = " ?</?\\p{L}[\\p{L}\\p{N}_]*>"           // a tag
                              "| ?\\p{L}[\\p{L}\\p{N}]*=\\p{N}+\\+?"   // a named number
                              "|,? ?\\p{Ll}+(?:,? \\p{Ll}+)*[.:\\n]?"  // a phrase in lower case
                              "| ?\\p{L}[\\p{L}\\p{M}]*"               // another word
                              "| ?\\p{N}+\\+?"                         // a whole number
                              "| ?[^\\s\\p{L}\\p{N}<]+[\\r\\n]*"       // punctuation, short of a tag
                              "|<|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";

typedef struct learner {
    gw_splitter splitter;
    gw_text spelling;
    json_t *root;           // the tokenizer.json being made
    json_t *vocab, *added;  // its parts
} learner;

static bool append(json_t *array, json_t *value, gw_error *err) {
    return json_array_append_new(array, value) == 0 ||
           gw_fail(err, GW_NO_MEMORY, "out of memory for the vocabulary");
}

static bool start(learner *l, gw_error *err) {
    l->root = gw_json_built(
        json_pack(
            "{s:s, s:[], s:n, s:{s:s, s:[{s:s, s:{s:s}, s:s, s:b}, {s:s, s:b, s:b, s:b}]}, s:{s:s, s:b, s:b},"
            " s:{s:s, s:b, s:{}, s:[]}}",
            "version", "1.0", "added_tokens", "normalizer",                                     //
            "pre_tokenizer", "type", "Sequence", "pretokenizers",                               //
            "type", "Split", "pattern", "Regex", PATTERN, "behavior", "Isolated", "invert", 0,  //
            "type", "ByteLevel", "add_prefix_space", 0, "trim_offsets", 0, "use_regex", 0,      //
            "decoder", "type", "ByteLevel", "add_prefix_space", 0, "trim_offsets", 0,           //
            "model", "type", "BPE", "ignore_merges", 1, "vocab", "merges"),
        err);
    l->added = json_object_get(l->root, "added_tokens");
    l->vocab = json_object_get(json_object_get(l->root, "model"), "vocab");
    return l->root && gw_splitter_read(&l->splitter, json_object_get(l->root, "pre_tokenizer"), err);
}

// The id of l->spelling, which joins the vocabulary if it is new; -1 on failure.
static int32_t intern_spelling(learner *l, gw_error *err) {
    if (!gw_text_check(&l->spelling, err)) return -1;
    const char *spelling = gw_text_string(&l->spelling);
    const json_t *known = json_object_get(l->vocab, spelling);
    if (known) return (int32_t)json_integer_value(known);
    int32_t id = (int32_t)json_object_size(l->vocab);
    return gw_json_set(l->vocab, spelling, json_integer(id), err) ? id : -1;
}

static bool add_token(learner *l, gw_span bytes, gw_error *err) {
    gw_text_clear(&l->spelling);
    gw_add_spelling(&l->spelling, bytes);
    return intern_spelling(l, err) >= 0;
}

static bool add_special_token(learner *l, const char *content, gw_error *err) {
    gw_span text = {content, strlen(content)};
    if (!gw_tokenizer_check_text(text, err)) return false;
    gw_text_clear(&l->spelling);
    gw_text_add(&l->spelling, content);
    int32_t id = intern_spelling(l, err);
    return id >= 0 &&
           append(l->added,
                  json_pack("{s:i, s:s, s:b, s:b, s:b, s:b, s:b}", "id", id, "content", content,
                            "single_word", 0, "lstrip", 0, "rstrip", 0, "normalized", 0, "special", 1),
                  err);
}

// With "ignore_merges", a piece that is in the vocabulary needs no merges to lead to it.
static bool add_piece(void *context, gw_span piece, gw_error *err) {
    return add_token(context, piece, err);
}

static bool add_tokens(learner *l, const gw_tokenizer_def *def, gw_error *err) {
    for (int i = 0; i < def->special_token_count; i++)
        if (!add_special_token(l, def->special_tokens[i], err)) return false;
    size_t special_count = json_object_size(l->vocab);
    for (int byte = 0; byte < 256; byte++)
        if (!add_token(l, (gw_span){&(char){(char)byte}, 1}, err)) return false;
    if (json_object_size(l->vocab) != special_count + 256)
        return gw_fail(err, GW_BAD_USAGE, "a special token must be longer than one character");
    gw_span text = {def->sample, strlen(def->sample)};
    return (gw_tokenizer_check_text(text, err) && gw_split(&l->splitter, text, add_piece, l, err)) ||
           gw_fail_within(err, "the sample");
}

static gw_tokenizer *finish(const learner *l, gw_error *err) {
    char *source = json_dumps(l->root, JSON_COMPACT);
    if (source) return gw_tokenizer_parse(source, strlen(source), "the new tokenizer", err);
    gw_error_set(err, GW_NO_MEMORY, "out of memory for the new tokenizer");
    return NULL;
}

gw_tokenizer *gw_tokenizer_learn(const gw_tokenizer_def *def, gw_error *err) {
    learner l = {0};
    bool ok = start(&l, err) && add_tokens(&l, def, err);
    gw_tokenizer *tokenizer = ok ? finish(&l, err) : NULL;
    json_decref(l.root);
    gw_text_free(&l.spelling);
    gw_splitter_free(&l.splitter);
    return tokenizer;
}
