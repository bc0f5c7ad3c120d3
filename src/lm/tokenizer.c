// Encoding and decoding.
#include "lm/tokenizer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "lm/tokenizer_internal.h"

bool gw_token_list_append(gw_token_list *list, const int32_t *ids, int count, gw_error *err) {
    if (count > list->capacity - list->count) {
        if (count > INT_MAX / 4 - list->count)
            return gw_fail(err, GW_NO_MEMORY, "too many tokens in one list");
        size_t capacity = (size_t)list->capacity;
        if (!gw_reserve((void *)&list->ids, &capacity, (size_t)list->count + (size_t)count, sizeof *ids, err))
            return false;
        list->capacity = (int)capacity;
    }
    for (int i = 0; i < count; i++) list->ids[list->count++] = ids[i];
    return true;
}

void gw_token_list_free(gw_token_list *list) {
    free(list->ids);
    *list = (gw_token_list){0};
}

int gw_tokenizer_vocab_size(const gw_tokenizer *tokenizer) {
    return tokenizer->vocab_size;
}

// The first of tokens[low, high) whose byte at `depth` is at least `byte`.
static int first_with_byte(const gw_added_token *tokens, int low, int high, size_t depth, int byte) {
    while (low < high) {
        int middle = low + (high - low) / 2;
        if ((uint8_t)tokens[middle].text.bytes[depth] < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Walks the sorted tokens as a trie: those in [low, high) agree with the text so far.
static const gw_added_token *longest_added(const gw_added_tokens *added, gw_span text) {
    const gw_added_token *longest = NULL;
    int low = 0, high = added->count;
    for (size_t depth = 0; depth < text.size && low < high; depth++) {
        int byte = (uint8_t)text.bytes[depth];
        low = first_with_byte(added->tokens, low, high, depth, byte);
        high = first_with_byte(added->tokens, low, high, depth, byte + 1);
        if (low < high && added->tokens[low].text.size == depth + 1) longest = &added->tokens[low++];
    }
    return longest;
}

int32_t gw_tokenizer_added_at(const gw_tokenizer *tokenizer, gw_span text) {
    const gw_added_token *raw = longest_added(&tokenizer->raw_added, text);
    const gw_added_token *normalized = longest_added(&tokenizer->normalized_added, text);
    if (normalized && (!raw || normalized->text.size > raw->text.size)) return normalized->id;
    return raw ? raw->id : -1;
}

int32_t gw_tokenizer_find_added(const gw_tokenizer *tokenizer, const char *content) {
    gw_span text = {content, strlen(content)};
    int32_t id = gw_tokenizer_added_at(tokenizer, text);
    return id >= 0 && tokenizer->vocab[id].text.size == text.size ? id : -1;
}

typedef struct encoder {
    const gw_tokenizer *tokenizer;
    gw_token_list *tokens;
    gw_bpe_scratch scratch;
} encoder;

// Emits the added tokens in `text` that are not special, and gives what lies between them to `encode_gap`.
static bool cut_added(encoder *e, const gw_added_tokens *added, gw_span text,
                      bool (*encode_gap)(encoder *, gw_span, gw_error *), gw_error *err) {
    size_t gap = 0;
    for (size_t at = 0; at < text.size;) {
        const gw_added_token *token = added->starts_one[(uint8_t)text.bytes[at]]
                                          ? longest_added(added, gw_span_part(text, at, text.size))
                                          : NULL;
        size_t end = at + (token ? token->text.size : 1);
        if (token && !e->tokenizer->vocab[token->id].special) {
            if (!encode_gap(e, gw_span_part(text, gap, at), err) ||
                !gw_token_list_append(e->tokens, &token->id, 1, err))
                return false;
            gap = end;
        }
        at = end;
    }
    return encode_gap(e, gw_span_part(text, gap, text.size), err);
}

static bool encode_piece(void *context, gw_span piece, gw_error *err) {
    encoder *e = context;
    return gw_bpe_encode(&e->tokenizer->bpe, piece, &e->scratch, e->tokens, err);
}

static bool split_and_encode(encoder *e, gw_span text, gw_error *err) {
    return gw_split(&e->tokenizer->splitter, text, encode_piece, e, err);
}

static bool normalize_and_encode(encoder *e, gw_span text, gw_error *err) {
    char *copy = NULL;
    bool ok = (!e->tokenizer->nfc || gw_utf8_compose(&text, &copy, err)) &&
              cut_added(e, &e->tokenizer->normalized_added, text, split_and_encode, err);
    free(copy);
    return ok;
}

bool gw_tokenizer_check_text(gw_span text, gw_error *err) {
    if (text.size > GW_MAX_TEXT_BYTES)
        return gw_fail(err, GW_BAD_INPUT, "a text of %zu bytes is over the limit of %d MiB", text.size,
                       GW_MAX_TEXT_BYTES >> 20);
    return gw_utf8_check(text, err);
}

bool gw_tokenizer_encode(const gw_tokenizer *tokenizer, const char *text, size_t size, gw_token_list *tokens,
                         gw_error *err) {
    if (size == 0) return true;
    gw_span span = {text, size};
    encoder e = {.tokenizer = tokenizer, .tokens = tokens};
    bool ok = gw_tokenizer_check_text(span, err) &&
              cut_added(&e, &tokenizer->raw_added, span, normalize_and_encode, err);
    gw_bpe_scratch_free(&e.scratch);
    return ok;
}

char *gw_tokenizer_decode(const gw_tokenizer *tokenizer, const int32_t *ids, int count, gw_error *err) {
    gw_text bytes = {0}, text = {0};
    for (int i = 0; i < count; i++) {
        if (ids[i] < 0 || ids[i] >= tokenizer->vocab_size) continue;
        const gw_vocab_entry *entry = &tokenizer->vocab[ids[i]];
        if (entry->text.bytes && !entry->special)
            gw_text_add_bytes(&bytes, entry->text.bytes, entry->text.size);
    }
    gw_utf8_add_repaired(&text, (gw_span){gw_text_string(&bytes), bytes.length});
    char *decoded = gw_text_check(&bytes, err) && gw_text_check(&text, err)
                        ? gw_strdup(gw_text_string(&text), err)
                        : NULL;
    gw_text_free(&bytes);
    gw_text_free(&text);
    return decoded;
}
