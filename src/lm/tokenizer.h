// Byte-level BPE, as the tokenizer.json of Llama 3, SmolLM2, Qwen2 and Qwen3 describes it.
// A tokenizer never changes once made, so threads may share one. Most callers want lm/chat.h.
#ifndef GW_LM_TOKENIZER_H
#define GW_LM_TOKENIZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// A growing list of token ids. Start from {0}; set `count` to 0 to reuse its memory.
typedef struct gw_token_list {
    int32_t *ids;  // [count]
    int count;
    int capacity;
} gw_token_list;

bool gw_token_list_append(gw_token_list *list, const int32_t *ids, int count, gw_error *err);
void gw_token_list_free(gw_token_list *list);

typedef struct gw_tokenizer gw_tokenizer;

// What to learn a new tokenizer from. Its ids are the special tokens, the 256 bytes, then each distinct piece
// of the sample; any other piece is spelled in bytes. With its leading space, a piece is a tag such as
// <signal>, a named number such as queued=12, a phrase in lower case, another word, a whole number, or a run
// of punctuation or white space.
typedef struct gw_tokenizer_def {
    const char *sample;                 // UTF-8
    const char *const *special_tokens;  // [special_token_count]
    int special_token_count;
} gw_tokenizer_def;

// The same def always gives the same tokenizer.
gw_tokenizer *gw_tokenizer_learn(const gw_tokenizer_def *def, gw_error *err);

// `path` is a tokenizer.json. Any other kind of tokenizer than byte-level BPE is refused by name.
gw_tokenizer *gw_tokenizer_load(const char *path, gw_error *err);
bool gw_tokenizer_save(const gw_tokenizer *tokenizer, const char *path, gw_error *err);
void gw_tokenizer_free(gw_tokenizer *tokenizer);

// One more than the highest id. A model's embedding table may have more rows than this.
int gw_tokenizer_vocab_size(const gw_tokenizer *tokenizer);

// The id of an added token such as "<|im_end|>", special or not; -1 if there is none.
int32_t gw_tokenizer_find_added(const gw_tokenizer *tokenizer, const char *content);

// Appends the tokens of `size` bytes of UTF-8. Text that spells a special token stays ordinary text.
bool gw_tokenizer_encode(const gw_tokenizer *tokenizer, const char *text, size_t size, gw_token_list *tokens,
                         gw_error *err);

// The text of any ids, for the caller to free. It is always valid UTF-8: broken sequences and NUL
// become U+FFFD. Special tokens, and ids that the tokenizer does not have, give no text.
char *gw_tokenizer_decode(const gw_tokenizer *tokenizer, const int32_t *ids, int count, gw_error *err);

#endif
