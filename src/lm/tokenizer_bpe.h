// Byte-pair encoding of one piece of text.
#ifndef GW_LM_TOKENIZER_BPE_H
#define GW_LM_TOKENIZER_BPE_H

#include "base/memory.h"
#include "lm/tokenizer.h"
#include "lm/tokenizer_unicode.h"

// Both tables use open addressing, and are at most half full.
typedef struct gw_bpe {
    int32_t byte_ids[256];  // -1 for a byte with no token, which is left out
    struct gw_bpe_merge *merges;
    struct gw_bpe_word *words;  // pieces known to be one token, which need no merging
    size_t merge_mask, word_mask;
} gw_bpe;

// Working memory, kept from piece to piece. A zeroed struct is ready for use.
typedef struct gw_bpe_scratch {
    struct gw_bpe_symbol *symbols;
    uint64_t *heap;
    size_t symbol_capacity, heap_capacity, heap_size;
} gw_bpe_scratch;

// Makes empty tables in `arena`, with room for that many merges and words.
bool gw_bpe_init(gw_bpe *bpe, size_t merge_count, size_t word_count, gw_arena *arena, gw_error *err);

// Merges of lower rank are made first.
void gw_bpe_add_merge(gw_bpe *bpe, int32_t left, int32_t right, int32_t merged, int32_t rank);

// The bytes of `piece` must last as long as the tables.
void gw_bpe_add_word(gw_bpe *bpe, gw_span piece, int32_t id);

// Appends the tokens of a piece that is not empty, in O(n log n) time.
bool gw_bpe_encode(const gw_bpe *bpe, gw_span piece, gw_bpe_scratch *scratch, gw_token_list *tokens,
                   gw_error *err);
void gw_bpe_scratch_free(gw_bpe_scratch *scratch);

#endif
