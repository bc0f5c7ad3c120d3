// A 64-bit hash (FNV-1a) for tables and for noticing that an input has changed. It is not cryptographic.
#ifndef GW_BASE_HASH_H
#define GW_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define GW_HASH_START 0xcbf29ce484222325U

// Continues `hash`, which begins as GW_HASH_START, over more bytes.
static inline uint64_t gw_hash(uint64_t hash, const void *bytes, size_t size_bytes) {
    const unsigned char *byte = bytes;
    for (size_t i = 0; i < size_bytes; i++) hash = (hash ^ byte[i]) * 0x100000001b3U;
    return hash;
}

#endif
