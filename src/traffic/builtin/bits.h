// Sets of small integers, 64 to a word. Going through one costs next to nothing where it is empty.
#ifndef GW_TRAFFIC_BUILTIN_BITS_H
#define GW_TRAFFIC_BUILTIN_BITS_H

#include <stdbool.h>
#include <stdint.h>

static inline int gw_bits_words(int count) {
    return (count + 63) / 64;
}

static inline bool gw_bits_has(const uint64_t *bits, unsigned index) {
    return (bits[index / 64] >> (index % 64)) & 1;
}

static inline bool gw_bits_in_both(const uint64_t *a, const uint64_t *b, unsigned index) {
    return ((a[index / 64] & b[index / 64]) >> (index % 64)) & 1;
}

static inline void gw_bits_put(uint64_t *bits, unsigned index, bool member) {
    uint64_t *word = &bits[index / 64];
    *word = (*word & ~((uint64_t)1 << (index % 64))) | ((uint64_t)member << (index % 64));
}

static inline void gw_bits_add_if(uint64_t *bits, unsigned index, bool condition) {
    bits[index / 64] |= (uint64_t)condition << (index % 64);
}

// Removes the lowest member of a word that is not empty, and returns it.
static inline int gw_bits_take(uint64_t *word) {
    int lowest = __builtin_ctzll(*word);
    *word &= *word - 1;
    return lowest;
}

// Writes `base` plus each member of a word to members[], and returns how many they are. Up to three more
// places are overwritten, since a loop of whole fours ends more predictably.
static inline int gw_bits_list(uint64_t word, int base, int *members) {
    int count = __builtin_popcountll(word);
    do {
        for (int i = 0; i < 4; i++, word &= word - 1)
            *members++ = base + __builtin_ctzll(word | (uint64_t)1 << 63);
    } while (word);
    return count;
}

// Empties a set into members[], in rising order, and returns how many they are.
static inline int gw_bits_drain(uint64_t *bits, int words, int *members) {
    int count = 0;
    for (int start = 0; start < words; start += 64) {
        uint64_t *block = &bits[start], in_use = 0;
        for (int i = 0; i < 64 && start + i < words; i++) in_use |= (uint64_t)(block[i] != 0) << i;
        while (in_use) {
            int word = __builtin_ctzll(in_use);
            members[count++] = 64 * (start + word) + gw_bits_take(&block[word]);
            in_use &= in_use - (block[word] == 0);
        }
    }
    return count;
}

#endif
