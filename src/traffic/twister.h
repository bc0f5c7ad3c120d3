// MT19937 (Matsumoto and Nishimura, 1998). CityFlow draws first lanes from it, so equal runs need it too.
#ifndef GW_TRAFFIC_TWISTER_H
#define GW_TRAFFIC_TWISTER_H

#include <stdint.h>

enum { GW_TWISTER_WORDS = 624, GW_TWISTER_SHIFT = 397 };

typedef struct gw_twister {
    uint32_t words[GW_TWISTER_WORDS];
    int at;
} gw_twister;

static inline void gw_twister_seed(gw_twister *twister, uint32_t seed) {
    for (uint32_t i = 0; i < GW_TWISTER_WORDS; i++) {
        twister->words[i] = seed;
        seed = 1812433253U * (seed ^ (seed >> 30)) + i + 1;
    }
    twister->at = 0;
}

static inline uint32_t gw_twister_next(gw_twister *twister) {
    uint32_t *words = twister->words;
    int at = twister->at, next = (at + 1) % GW_TWISTER_WORDS;
    uint32_t joined = (words[at] & 0x80000000U) | (words[next] & 0x7fffffffU);
    uint32_t word =
        words[(at + GW_TWISTER_SHIFT) % GW_TWISTER_WORDS] ^ (joined >> 1) ^ (joined & 1) * 0x9908b0dfU;
    words[at] = word;
    twister->at = next;
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c5680U;
    word ^= (word << 15) & 0xefc60000U;
    return word ^ (word >> 18);
}

#endif
