// Reading and writing tokenizer.json.
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "lm/tokenizer_internal.h"

enum { MAX_FILE_BYTES = 256 << 20 };

#define ONLY_BYTE_LEVEL "is not supported, only byte-level BPE as in Llama 3, SmolLM2 and Qwen"

static gw_span span_of(const json_t *string) {
    return (gw_span){json_string_value(string), json_string_length(string)};
}

static bool is_set(const json_t *value) {
    return json_is_true(value) || json_string_length(value) > 0 || json_number_value(value) != 0;
}

static bool refuse_options(const json_t *object, const char *const *names, size_t count, gw_error *err) {
    for (size_t i = 0; i < count; i++)
        if (is_set(json_object_get(object, names[i])))
            return gw_fail(err, GW_UNSUPPORTED, "the option %s is not supported", names[i]);
    return true;
}

static bool check_model(const json_t *model, gw_error *err) {
    static const char *const options[] = {"dropout", "continuing_subword_prefix", "end_of_word_suffix"};
    const char *type = gw_tokenizer_part_type(model);
    if (!json_is_object(model)) return gw_fail(err, GW_BAD_INPUT, "this object is missing");
    if (json_object_get(model, "type") && strcmp(type, "BPE") != 0)
        return gw_fail(err, GW_UNSUPPORTED, "%s " ONLY_BYTE_LEVEL, type);
    if (is_set(json_object_get(model, "byte_fallback")))
        return gw_fail(err, GW_UNSUPPORTED, "SentencePiece-style byte_fallback " ONLY_BYTE_LEVEL);
    if (json_object_size(json_object_get(model, "vocab")) == 0 ||
        !json_is_array(json_object_get(model, "merges")))
        return gw_fail(err, GW_BAD_INPUT, "byte-level BPE needs a \"vocab\" object and a \"merges\" array");
    return refuse_options(model, options, GW_COUNT(options), err);
}

static bool read_normalizer(gw_tokenizer *tokenizer, const json_t *normalizer, gw_error *err) {
    if (!normalizer || json_is_null(normalizer)) return true;
    const char *type = gw_tokenizer_part_type(normalizer);
    if (strcmp(type, "Sequence") == 0) {
        const json_t *steps = json_object_get(normalizer, "normalizers");
        for (size_t i = 0; i < json_array_size(steps); i++)
            if (!read_normalizer(tokenizer, json_array_get(steps, i), err)) return false;
        return true;
    }
    if (strcmp(type, "NFC") != 0)
        return gw_fail(err, GW_UNSUPPORTED, "normalizer: \"%s\" is not supported, only NFC", type);
    tokenizer->nfc = true;
    return true;
}

static bool check_decoder(const json_t *decoder, gw_error *err) {
    const char *type = gw_tokenizer_part_type(decoder);
    return !decoder || json_is_null(decoder) || strcmp(type, "ByteLevel") == 0 ||
           gw_fail(err, GW_UNSUPPORTED, "decoder: \"%s\" is not supported, only ByteLevel", type);
}

static bool count_id(gw_tokenizer *tokenizer, const json_t *id, gw_error *err) {
    json_int_t value = json_integer_value(id);
    if (!json_is_integer(id) || value < 0 || value >= GW_MAX_VOCAB_SIZE)
        return gw_fail(err, GW_BAD_INPUT, "the id must be a whole number from 0 to %d",
                       GW_MAX_VOCAB_SIZE - 1);
    if (value >= tokenizer->vocab_size) tokenizer->vocab_size = (int)value + 1;
    return true;
}

// Checks every id, so that the rest of this file can index by them.
static bool make_vocab(gw_tokenizer *tokenizer, json_t *vocab, const json_t *added, gw_error *err) {
    const char *spelling;
    json_t *id;
    json_object_foreach(vocab, spelling, id) {
        if (!count_id(tokenizer, id, err)) return gw_fail_within(err, "model.vocab[\"%s\"]", spelling);
    }
    if (added && !json_is_array(added)) return gw_fail(err, GW_BAD_INPUT, "added_tokens must be an array");
    for (size_t i = 0; i < json_array_size(added); i++)
        if (!count_id(tokenizer, json_object_get(json_array_get(added, i), "id"), err))
            return gw_fail_within(err, "added_tokens[%zu]", i);
    tokenizer->vocab =
        gw_arena_alloc(&tokenizer->arena, (size_t)tokenizer->vocab_size, sizeof(gw_vocab_entry), err);
    return tokenizer->vocab != NULL;
}

static bool read_added_token(gw_tokenizer *tokenizer, const json_t *token, const json_t *vocab,
                             gw_error *err) {
    static const char *const options[] = {"lstrip", "rstrip", "single_word"};
    gw_span content = span_of(json_object_get(token, "content"));
    int32_t id = (int32_t)json_integer_value(json_object_get(token, "id"));
    if (content.size == 0 || strlen(content.bytes) != content.size)
        return gw_fail(err, GW_BAD_INPUT, "\"content\" must be a string, not empty and without NUL");
    if (!refuse_options(token, options, GW_COUNT(options), err)) return false;
    if (tokenizer->vocab[id].added) return gw_fail(err, GW_BAD_INPUT, "id %d is used twice", id);
    const json_t *vocab_id = json_object_get(vocab, content.bytes);
    if (vocab_id && json_integer_value(vocab_id) != id)
        return gw_fail(err, GW_BAD_INPUT, "\"%s\" has another id in model.vocab", content.bytes);

    content.bytes = gw_arena_strdup(&tokenizer->arena, content.bytes, err);
    if (!content.bytes) return false;
    tokenizer->vocab[id] = (gw_vocab_entry){content, true, is_set(json_object_get(token, "special"))};
    gw_added_tokens *set =
        is_set(json_object_get(token, "normalized")) ? &tokenizer->normalized_added : &tokenizer->raw_added;
    set->tokens[set->count++] = (gw_added_token){content, id};
    set->starts_one[(uint8_t)content.bytes[0]] = true;
    return true;
}

static int compare_added(const void *a, const void *b) {
    return strcmp(((const gw_added_token *)a)->text.bytes, ((const gw_added_token *)b)->text.bytes);
}

static bool sort_added(gw_added_tokens *set, gw_error *err) {
    qsort(set->tokens, (size_t)set->count, sizeof *set->tokens, compare_added);
    for (int i = 1; i < set->count; i++)
        if (compare_added(&set->tokens[i - 1], &set->tokens[i]) == 0)
            return gw_fail(err, GW_BAD_INPUT, "added_tokens: \"%s\" is listed twice",
                           set->tokens[i].text.bytes);
    return true;
}

static bool read_added(gw_tokenizer *tokenizer, const json_t *added, const json_t *vocab, gw_error *err) {
    size_t count = json_array_size(added);
    tokenizer->raw_added.tokens = gw_arena_alloc(&tokenizer->arena, count, sizeof(gw_added_token), err);
    tokenizer->normalized_added.tokens =
        gw_arena_alloc(&tokenizer->arena, count, sizeof(gw_added_token), err);
    if (tokenizer->arena.failed) return false;
    for (size_t i = 0; i < count; i++)
        if (!read_added_token(tokenizer, json_array_get(added, i), vocab, err))
            return gw_fail_within(err, "added_tokens[%zu]", i);
    return sort_added(&tokenizer->raw_added, err) && sort_added(&tokenizer->normalized_added, err);
}

static bool read_vocab_entry(gw_tokenizer *tokenizer, const char *spelling, int32_t id, gw_error *err) {
    gw_vocab_entry *entry = &tokenizer->vocab[id];
    if (entry->added && strcmp(entry->text.bytes, spelling) == 0) return true;
    if (entry->text.bytes) return gw_fail(err, GW_BAD_INPUT, "id %d is used twice", id);
    size_t spelling_bytes = strlen(spelling);
    char *bytes = gw_arena_alloc(&tokenizer->arena, spelling_bytes, 1, err);
    if (!bytes) return false;
    int size = gw_read_spelling(bytes, (gw_span){spelling, spelling_bytes});
    if (size <= 0) return gw_fail(err, GW_BAD_INPUT, "this is not a byte-level token");
    entry->text = (gw_span){bytes, (size_t)size};
    if (size == 1) tokenizer->bpe.byte_ids[(uint8_t)bytes[0]] = id;
    return true;
}

static bool read_vocab(gw_tokenizer *tokenizer, json_t *vocab, gw_error *err) {
    const char *spelling;
    json_t *id;
    json_object_foreach(vocab, spelling, id) {
        if (!read_vocab_entry(tokenizer, spelling, (int32_t)json_integer_value(id), err))
            return gw_fail_within(err, "model.vocab[\"%s\"]", spelling);
    }
    return true;
}

// SmolLM2 lacks bytes that its training text never held. A vocabulary that lacks common ones is broken.
static bool check_bytes(const gw_bpe *bpe, gw_error *err) {
    for (int byte = ' '; byte <= '~'; byte++)
        if (bpe->byte_ids[byte] < 0)
            return gw_fail(err, GW_BAD_INPUT, "model.vocab has no token for \"%c\"", byte);
    return true;
}

// Older files have "left right", newer ones ["left", "right"].
static bool read_pair(gw_span pair[2], const json_t *merge) {
    if (json_is_array(merge)) {
        pair[0] = span_of(json_array_get(merge, 0));
        pair[1] = span_of(json_array_get(merge, 1));
        return json_array_size(merge) == 2 && pair[0].bytes && pair[1].bytes;
    }
    gw_span both = span_of(merge);
    const char *space = both.bytes ? strchr(both.bytes, ' ') : NULL;
    if (!space) return false;
    pair[0] = gw_span_part(both, 0, (size_t)(space - both.bytes));
    pair[1] = gw_span_part(both, pair[0].size + 1, both.size);
    return true;
}

static bool read_merge(gw_tokenizer *tokenizer, const json_t *merge, int32_t rank, const json_t *vocab,
                       gw_text *joined, gw_error *err) {
    gw_span parts[3];  // left, right, and the two joined
    if (!read_pair(parts, merge)) return gw_fail(err, GW_BAD_INPUT, "a merge must be two tokens");
    gw_text_clear(joined);
    gw_text_add_bytes(joined, parts[0].bytes, parts[0].size);
    gw_text_add_bytes(joined, parts[1].bytes, parts[1].size);
    if (!gw_text_check(joined, err)) return false;
    parts[2] = (gw_span){gw_text_string(joined), joined->length};
    int32_t ids[3];
    for (int i = 0; i < 3; i++) {
        const json_t *id = json_object_getn(vocab, parts[i].bytes, parts[i].size);
        if (!id)
            return gw_fail(err, GW_BAD_INPUT, "\"%.*s\" is not in model.vocab", (int)parts[i].size,
                           parts[i].bytes);
        ids[i] = (int32_t)json_integer_value(id);
    }
    // Not even merges may turn text into a special token.
    if (!tokenizer->vocab[ids[2]].special) gw_bpe_add_merge(&tokenizer->bpe, ids[0], ids[1], ids[2], rank);
    return true;
}

static bool read_merges(gw_tokenizer *tokenizer, const json_t *merges, const json_t *vocab, gw_error *err) {
    gw_text joined = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(merges); i++)
        ok = read_merge(tokenizer, json_array_get(merges, i), (int32_t)i, vocab, &joined, err) ||
             gw_fail_within(err, "model.merges[%zu]", i);
    gw_text_free(&joined);
    return ok;
}

// Most pieces of real text are one token, and a table of those spares nearly all merging. With
// `ignore_merges` every token is in it; otherwise those that merging would arrive at.
static bool list_words(gw_tokenizer *tokenizer, bool ignore_merges, gw_error *err) {
    gw_bpe_scratch scratch = {0};
    gw_token_list merged = {0};
    bool ok = true;
    for (int32_t id = 0; ok && id < tokenizer->vocab_size; id++) {
        const gw_vocab_entry *entry = &tokenizer->vocab[id];
        if (entry->added || !entry->text.bytes) continue;
        merged.count = 0;
        ok = ignore_merges || gw_bpe_encode(&tokenizer->bpe, entry->text, &scratch, &merged, err);
        if (ignore_merges || (merged.count == 1 && merged.ids[0] == id))
            gw_bpe_add_word(&tokenizer->bpe, entry->text, id);
    }
    gw_token_list_free(&merged);
    gw_bpe_scratch_free(&scratch);
    return ok;
}

// The post-processor, padding and truncation are not read: the chat format places all special tokens.
static bool read_tokenizer(gw_tokenizer *tokenizer, const json_t *root, gw_error *err) {
    const json_t *model = json_object_get(root, "model"), *added = json_object_get(root, "added_tokens");
    const json_t *merges = json_object_get(model, "merges");
    json_t *vocab = json_object_get(model, "vocab");
    if (!check_model(model, err)) return gw_fail_within(err, "model");
    return read_normalizer(tokenizer, json_object_get(root, "normalizer"), err) &&
           gw_splitter_read(&tokenizer->splitter, json_object_get(root, "pre_tokenizer"), err) &&
           check_decoder(json_object_get(root, "decoder"), err) && make_vocab(tokenizer, vocab, added, err) &&
           gw_bpe_init(&tokenizer->bpe, json_array_size(merges), json_object_size(vocab), &tokenizer->arena,
                       err) &&
           read_added(tokenizer, added, vocab, err) && read_vocab(tokenizer, vocab, err) &&
           check_bytes(&tokenizer->bpe, err) && read_merges(tokenizer, merges, vocab, err) &&
           list_words(tokenizer, is_set(json_object_get(model, "ignore_merges")), err);
}

gw_tokenizer *gw_tokenizer_parse(char *source, size_t source_bytes, const char *name, gw_error *err) {
    gw_tokenizer *tokenizer = gw_alloc(1, sizeof *tokenizer, err);
    if (!tokenizer) {
        free(source);
        return NULL;
    }
    tokenizer->source = source;
    tokenizer->source_bytes = source_bytes;
    json_t *root = gw_json_parse(source, source_bytes, name, err);
    bool ok = root && (read_tokenizer(tokenizer, root, err) || gw_fail_within(err, "%s", name));
    json_decref(root);
    if (ok) return tokenizer;
    gw_tokenizer_free(tokenizer);
    return NULL;
}

gw_tokenizer *gw_tokenizer_load(const char *path, gw_error *err) {
    size_t source_bytes;
    char *source = gw_file_read(path, MAX_FILE_BYTES, &source_bytes, err);
    return source ? gw_tokenizer_parse(source, source_bytes, path, err) : NULL;
}

bool gw_tokenizer_save(const gw_tokenizer *tokenizer, const char *path, gw_error *err) {
    size_t mark_bytes =
        gw_json_mark_bytes(tokenizer->source, tokenizer->source_bytes);  // transformers refuses one
    return gw_file_write(path, tokenizer->source + mark_bytes, tokenizer->source_bytes - mark_bytes, err);
}

void gw_tokenizer_free(gw_tokenizer *tokenizer) {
    if (!tokenizer) return;
    gw_splitter_free(&tokenizer->splitter);
    gw_arena_free(&tokenizer->arena);
    free(tokenizer->source);
    free(tokenizer);
}
