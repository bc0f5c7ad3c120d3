#include "lm/tokenizer_bpe.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

typedef struct gw_bpe_merge {
    uint64_t pair;  // 0 in an empty slot
    int32_t merged, rank;
} merge;

typedef struct gw_bpe_word {
    const char *bytes;  // NULL in an empty slot
    uint32_t size;
    int32_t id;
} word;

// One token of the piece being merged, linked to its neighbours by index; -1 is none.
typedef struct gw_bpe_symbol {
    int32_t id, previous, next;
} symbol;

static size_t mask_for(size_t count) {
    size_t slots = 2;
    while (slots < 2 * count) slots *= 2;
    return slots - 1;
}

bool gw_bpe_init(gw_bpe *bpe, size_t merge_count, size_t word_count, gw_arena *arena, gw_error *err) {
    for (int byte = 0; byte < 256; byte++) bpe->byte_ids[byte] = -1;
    bpe->merge_mask = mask_for(merge_count);
    bpe->word_mask = mask_for(word_count);
    bpe->merges = gw_arena_alloc(arena, bpe->merge_mask + 1, sizeof(merge), err);
    bpe->words = gw_arena_alloc(arena, bpe->word_mask + 1, sizeof(word), err);
    return bpe->merges && bpe->words;
}

static uint64_t pair_of(int32_t left, int32_t right) {
    return (uint64_t)(left + 1) << 32 | (uint32_t)right;
}

static merge *merge_slot(const gw_bpe *bpe, uint64_t pair) {
    for (size_t i = pair * 0x9e3779b97f4a7c15U >> 32;; i++) {
        merge *slot = &bpe->merges[i & bpe->merge_mask];
        if (slot->pair == pair || slot->pair == 0) return slot;
    }
}

static word *word_slot(const gw_bpe *bpe, gw_span piece) {
    for (size_t i = gw_hash(GW_HASH_START, piece.bytes, piece.size);; i++) {
        word *slot = &bpe->words[i & bpe->word_mask];
        if (!slot->bytes || (slot->size == piece.size && memcmp(slot->bytes, piece.bytes, piece.size) == 0))
            return slot;
    }
}

void gw_bpe_add_merge(gw_bpe *bpe, int32_t left, int32_t right, int32_t merged, int32_t rank) {
    uint64_t pair = pair_of(left, right);
    *merge_slot(bpe, pair) = (merge){pair, merged, rank};
}

void gw_bpe_add_word(gw_bpe *bpe, gw_span piece, int32_t id) {
    *word_slot(bpe, piece) = (word){piece.bytes, (uint32_t)piece.size, id};
}

// The heap holds rank << 32 | index, so its least entry is the leftmost merge of the lowest rank.
static void heap_push(gw_bpe_scratch *scratch, uint64_t entry) {
    size_t at = scratch->heap_size++;
    for (; at > 0 && scratch->heap[(at - 1) / 2] > entry; at = (at - 1) / 2)
        scratch->heap[at] = scratch->heap[(at - 1) / 2];
    scratch->heap[at] = entry;
}

static uint64_t heap_pop(gw_bpe_scratch *scratch) {
    uint64_t *heap = scratch->heap;
    uint64_t least = heap[0], last = heap[--scratch->heap_size];
    size_t at = 0;
    for (size_t child = 1; child < scratch->heap_size; at = child, child = 2 * at + 1) {
        if (child + 1 < scratch->heap_size && heap[child + 1] < heap[child]) child++;
        if (heap[child] >= last) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

// The merge of a symbol with the next, or NULL.
static const merge *merge_at(const gw_bpe *bpe, const symbol *symbols, int32_t index) {
    if (index < 0 || symbols[index].next < 0) return NULL;
    const merge *slot = merge_slot(bpe, pair_of(symbols[index].id, symbols[symbols[index].next].id));
    return slot->pair ? slot : NULL;
}

static void offer_merge(const gw_bpe *bpe, gw_bpe_scratch *scratch, int32_t index) {
    const merge *found = merge_at(bpe, scratch->symbols, index);
    if (found) heap_push(scratch, (uint64_t)found->rank << 32 | (uint32_t)index);
}

static void merge_symbols(const gw_bpe *bpe, gw_bpe_scratch *scratch, int32_t count) {
    symbol *symbols = scratch->symbols;
    for (int32_t i = 0; i < count; i++) offer_merge(bpe, scratch, i);
    while (scratch->heap_size > 0) {
        uint64_t entry = heap_pop(scratch);
        int32_t index = (int32_t)(entry & UINT32_MAX);
        const merge *found = merge_at(bpe, symbols, index);
        if (!found || found->rank != (int32_t)(entry >> 32)) continue;  // a neighbour has merged since
        symbol *left = &symbols[index], *right = &symbols[left->next];
        left->id = found->merged;
        left->next = right->next;
        if (right->next >= 0) symbols[right->next].previous = index;
        right->next = -1;
        offer_merge(bpe, scratch, left->previous);
        offer_merge(bpe, scratch, index);
    }
}

bool gw_bpe_encode(const gw_bpe *bpe, gw_span piece, gw_bpe_scratch *scratch, gw_token_list *tokens,
                   gw_error *err) {
    const word *known = word_slot(bpe, piece);
    if (known->bytes) return gw_token_list_append(tokens, &known->id, 1, err);

    // Each merge takes one entry from the heap and offers two.
    if (!gw_reserve((void *)&scratch->symbols, &scratch->symbol_capacity, piece.size, sizeof(symbol), err) ||
        !gw_reserve((void *)&scratch->heap, &scratch->heap_capacity, 2 * piece.size, sizeof(uint64_t), err))
        return false;
    int32_t count = 0;
    for (size_t i = 0; i < piece.size; i++) {
        int32_t id = bpe->byte_ids[(uint8_t)piece.bytes[i]];
        if (id < 0) continue;
        scratch->symbols[count] = (symbol){id, count - 1, count + 1};
        count++;
    }
    if (count == 0) return true;
    scratch->symbols[count - 1].next = -1;
    merge_symbols(bpe, scratch, count);
    for (int32_t i = 0; i >= 0; i = scratch->symbols[i].next)
        if (!gw_token_list_append(tokens, &scratch->symbols[i].id, 1, err)) return false;
    return true;
}

void gw_bpe_scratch_free(gw_bpe_scratch *scratch) {
    free(scratch->symbols);
    free(scratch->heap);
    *scratch = (gw_bpe_scratch){0};
}
