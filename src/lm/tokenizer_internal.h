// The inside of a gw_tokenizer, shared by the files that read, learn and use one.
#ifndef GW_LM_TOKENIZER_INTERNAL_H
#define GW_LM_TOKENIZER_INTERNAL_H

#include "lm/tokenizer_bpe.h"
#include "lm/tokenizer_split.h"

enum { GW_MAX_VOCAB_SIZE = 1 << 22, GW_MAX_TEXT_BYTES = 64 << 20 };

typedef struct gw_vocab_entry {
    gw_span text;  // what the token decodes to; its bytes are NULL for an id that is not used
    bool added, special;
} gw_vocab_entry;

typedef struct gw_added_token {
    gw_span text;
    int32_t id;
} gw_added_token;

// Tokens that are cut out of the text before it is split.
typedef struct gw_added_tokens {
    gw_added_token *tokens;  // [count], sorted by text
    int count;
    bool starts_one[256];  // by first byte
} gw_added_tokens;

struct gw_tokenizer {
    gw_arena arena;
    char *source;  // the tokenizer.json that all else was made from
    size_t source_bytes;
    gw_vocab_entry *vocab;  // [vocab_size]
    int vocab_size;
    gw_added_tokens raw_added, normalized_added;  // sought before and after normalising
    bool nfc;
    gw_splitter splitter;
    gw_bpe bpe;
};

// Takes over `source`, the text of a tokenizer.json, even on failure. `name` stands for it in messages.
gw_tokenizer *gw_tokenizer_parse(char *source, size_t source_bytes, const char *name, gw_error *err);

// Whether `text` is valid UTF-8 of a size that can be encoded.
bool gw_tokenizer_check_text(gw_span text, gw_error *err);

// The id of the longest added token that `text` starts with, or -1.
int32_t gw_tokenizer_added_at(const gw_tokenizer *tokenizer, gw_span text);

#endif
