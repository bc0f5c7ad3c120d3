// Learning a tokenizer. The result is a tokenizer.json, which is then read like any other.
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "lm/tokenizer_internal.h"

// Each merge passes over every distinct piece once, which suits the vocabulary of a small model.
enum { MAX_LEARNED_VOCAB_SIZE = 1 << 15 };

static const char PATTERN[] = "</?\\p{L}[\\p{L}\\p{N}_]*>"        // a tag
                              "| ?\\p{L}[\\p{L}\\p{M}]*"          // a word
                              "| ?\\p{N}+"                        // a whole number
                              "| ?[^\\s\\p{L}\\p{N}<]+[\\r\\n]*"  // punctuation, short of a tag
                              "|<|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";

// A distinct piece of the samples, as the tokens that it has been merged into so far.
typedef struct word {
    int32_t *ids;  // [size]
    int size;
    int64_t count;
} word;

// Two tokens side by side, and how often the samples have them.
typedef struct pair {
    int32_t left, right;
    int64_t count;
} pair;

typedef struct learner {
    gw_arena arena;
    gw_splitter splitter;
    gw_text spelling;
    json_t *root;                    // the tokenizer.json being made
    json_t *vocab, *merges, *added;  // its parts
    json_t *spellings;               // the vocabulary by id
    json_t *piece_counts;            // the bytes of a piece -> its count, in order of first sight
    json_t *pair_counts;             // the bytes of two ids -> their count
    int32_t first_byte_id;
    word *words;  // [word_count]
    size_t word_count;
} learner;

gw_tokenizer_def gw_default_tokenizer_def(void) {
    return (gw_tokenizer_def){.max_vocab_size = 1024, .min_pair_count = 2};
}

static bool append(json_t *array, json_t *value, gw_error *err) {
    return json_array_append_new(array, value) == 0 ||
           gw_fail(err, GW_NO_MEMORY, "out of memory for the vocabulary");
}

// Jansson's objects serve as the hash tables: their keys may be any bytes, and they keep their order.
static bool add_count(json_t *counts, const void *key, size_t key_bytes, int64_t change, gw_error *err) {
    json_t *count = json_object_getn(counts, key, key_bytes);
    json_int_t sum = json_integer_value(count) + change;
    int result;
    if (!count)
        result = json_object_setn_new_nocheck(counts, key, key_bytes, json_integer(sum));
    else
        result = sum == 0 ? json_object_deln(counts, key, key_bytes) : json_integer_set(count, sum);
    return result == 0 || gw_fail(err, GW_NO_MEMORY, "out of memory while counting the samples");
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
    l->spellings = gw_json_built(json_array(), err);
    l->piece_counts = gw_json_built(json_object(), err);
    l->pair_counts = gw_json_built(json_object(), err);
    l->added = json_object_get(l->root, "added_tokens");
    l->vocab = json_object_get(json_object_get(l->root, "model"), "vocab");
    l->merges = json_object_get(json_object_get(l->root, "model"), "merges");
    return l->root && l->spellings && l->piece_counts && l->pair_counts &&
           gw_splitter_read(&l->splitter, json_object_get(l->root, "pre_tokenizer"), err);
}

// The id of l->spelling, which joins the vocabulary if it is new; -1 on failure.
static int32_t intern_spelling(learner *l, gw_error *err) {
    if (!gw_text_check(&l->spelling, err)) return -1;
    const char *spelling = gw_text_string(&l->spelling);
    const json_t *known = json_object_get(l->vocab, spelling);
    if (known) return (int32_t)json_integer_value(known);
    int32_t id = (int32_t)json_object_size(l->vocab);
    return gw_json_set(l->vocab, spelling, json_integer(id), err) &&
                   append(l->spellings, json_string(spelling), err)
               ? id
               : -1;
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

static bool count_calls(void *context, gw_span piece, gw_error *err) {
    (void)piece, (void)err;
    ++*(int *)context;
    return true;
}

// With "ignore_merges", a piece that is in the vocabulary needs no merges to lead to it.
static bool add_whole_piece(learner *l, const char *piece, gw_error *err) {
    gw_span text = {piece, strlen(piece)};
    int piece_count = 0;
    if (!gw_tokenizer_check_text(text, err) || !gw_split(&l->splitter, text, count_calls, &piece_count, err))
        return false;
    if (piece_count != 1)
        return gw_fail(err, GW_BAD_USAGE,
                       "\"%s\" cannot be one token: it is not one word, number, tag or run of punctuation",
                       piece);
    json_object_deln(l->piece_counts, text.bytes, text.size);
    return add_token(l, text, err);
}

static bool add_given_tokens(learner *l, const gw_tokenizer_def *def, gw_error *err) {
    for (int i = 0; i < def->special_token_count; i++)
        if (!add_special_token(l, def->special_tokens[i], err)) return false;
    l->first_byte_id = (int32_t)json_object_size(l->vocab);
    for (int byte = 0; byte < 256; byte++)
        if (!add_token(l, (gw_span){&(char){(char)byte}, 1}, err)) return false;
    if (json_object_size(l->vocab) != (size_t)l->first_byte_id + 256)
        return gw_fail(err, GW_BAD_USAGE, "a special token must be longer than one character");
    for (int i = 0; i < def->whole_piece_count; i++)
        if (!add_whole_piece(l, def->whole_pieces[i], err)) return false;
    int needed = (int)json_object_size(l->vocab);
    if (def->max_vocab_size < needed || def->max_vocab_size > MAX_LEARNED_VOCAB_SIZE)
        return gw_fail(err, GW_BAD_USAGE, "a vocabulary of %d tokens cannot be learned; use %d to %d",
                       def->max_vocab_size, needed, MAX_LEARNED_VOCAB_SIZE);
    return true;
}

static bool count_piece(void *context, gw_span piece, gw_error *err) {
    return piece.size == 1 || add_count(context, piece.bytes, piece.size, 1, err);
}

static bool count_pieces(learner *l, const gw_tokenizer_def *def, gw_error *err) {
    for (int i = 0; i < def->text_count; i++) {
        gw_span text = {def->texts[i], strlen(def->texts[i])};
        if (!gw_tokenizer_check_text(text, err) ||
            !gw_split(&l->splitter, text, count_piece, l->piece_counts, err))
            return gw_fail_within(err, "sample %d", i);
    }
    return true;
}

// `sign` is 1 to count the word's pairs, -1 to take them back.
static bool count_pairs(learner *l, const word *w, int sign, gw_error *err) {
    for (int i = 0; i + 1 < w->size; i++)
        if (!add_count(l->pair_counts, &w->ids[i], 2 * sizeof *w->ids, sign * w->count, err)) return false;
    return true;
}

static bool make_words(learner *l, gw_error *err) {
    l->words = gw_arena_alloc(&l->arena, json_object_size(l->piece_counts), sizeof(word), err);
    if (!l->words) return false;
    for (void *at = json_object_iter(l->piece_counts); at; at = json_object_iter_next(l->piece_counts, at)) {
        const char *bytes = json_object_iter_key(at);
        word *w = &l->words[l->word_count++];
        w->size = (int)json_object_iter_key_len(at);
        w->count = json_integer_value(json_object_iter_value(at));
        w->ids = gw_arena_alloc(&l->arena, (size_t)w->size, sizeof *w->ids, err);
        if (!w->ids) return false;
        for (int i = 0; i < w->size; i++) w->ids[i] = l->first_byte_id + (uint8_t)bytes[i];
        if (!count_pairs(l, w, 1, err)) return false;
    }
    return true;
}

// Ties go to the lowest ids, so that the order of the samples does not matter.
static pair commonest_pair(const learner *l) {
    pair best = {0};
    for (void *at = json_object_iter(l->pair_counts); at; at = json_object_iter_next(l->pair_counts, at)) {
        int64_t count = json_integer_value(json_object_iter_value(at));
        if (count < best.count) continue;
        int32_t ids[2];
        memcpy(ids, json_object_iter_key(at), sizeof ids);
        if (count > best.count || ids[0] < best.left || (ids[0] == best.left && ids[1] < best.right))
            best = (pair){ids[0], ids[1], count};
    }
    return best;
}

static bool has_pair_at(const word *w, int index, pair p) {
    return index + 1 < w->size && w->ids[index] == p.left && w->ids[index + 1] == p.right;
}

static bool merge_in_word(learner *l, word *w, pair p, int32_t merged, gw_error *err) {
    int kept = 0;
    while (kept < w->size && !has_pair_at(w, kept, p)) kept++;
    if (kept == w->size) return true;
    if (!count_pairs(l, w, -1, err)) return false;
    for (int i = kept; i < w->size; i++) {
        bool merges = has_pair_at(w, i, p);
        w->ids[kept++] = merges ? merged : w->ids[i];
        i += merges;
    }
    w->size = kept;
    return count_pairs(l, w, 1, err);
}

static bool add_merge(learner *l, pair p, gw_error *err) {
    json_t *left = json_array_get(l->spellings, (size_t)p.left),
           *right = json_array_get(l->spellings, (size_t)p.right);
    gw_text_clear(&l->spelling);
    gw_text_addf(&l->spelling, "%s%s", json_string_value(left), json_string_value(right));
    int32_t merged = intern_spelling(l, err);
    if (merged < 0 || !append(l->merges, json_pack("[OO]", left, right), err)) return false;
    for (size_t i = 0; i < l->word_count; i++)
        if (!merge_in_word(l, &l->words[i], p, merged, err)) return false;
    return true;
}

static bool learn_merges(learner *l, const gw_tokenizer_def *def, gw_error *err) {
    while (json_object_size(l->vocab) < (size_t)def->max_vocab_size) {
        pair best = commonest_pair(l);
        if (best.count == 0 || best.count < def->min_pair_count) break;
        if (!add_merge(l, best, err)) return false;
    }
    return true;
}

static gw_tokenizer *finish(const learner *l, gw_error *err) {
    char *source = json_dumps(l->root, JSON_COMPACT);
    if (source) return gw_tokenizer_parse(source, strlen(source), "the new tokenizer", err);
    gw_error_set(err, GW_NO_MEMORY, "out of memory for the new tokenizer");
    return NULL;
}

gw_tokenizer *gw_tokenizer_learn(const gw_tokenizer_def *def, gw_error *err) {
    learner l = {0};
    bool ok = start(&l, err) && count_pieces(&l, def, err) && add_given_tokens(&l, def, err) &&
              make_words(&l, err) && learn_merges(&l, def, err);
    gw_tokenizer *tokenizer = ok ? finish(&l, err) : NULL;
    json_decref(l.root);
    json_decref(l.spellings);
    json_decref(l.piece_counts);
    json_decref(l.pair_counts);
    gw_text_free(&l.spelling);
    gw_splitter_free(&l.splitter);
    gw_arena_free(&l.arena);
    return tokenizer;
}
