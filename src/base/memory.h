// Checked allocation. Every function that takes `err` fills it when it returns NULL or false.
#ifndef GW_BASE_MEMORY_H
#define GW_BASE_MEMORY_H

#include <stddef.h>

#include "base/error.h"

#define GW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Zeroed memory for `count` items, released with free(). A count of 0 is valid.
void *gw_alloc(size_t count, size_t item_bytes, gw_error *err);

char *gw_strdup(const char *text, gw_error *err);

// Makes room for `needed` items in a growing array. `array_address` points at the array's pointer,
// which is left as it was on failure. New items are not zeroed.
bool gw_reserve(void *array_address, size_t *capacity, size_t needed, size_t item_bytes, gw_error *err);

// Many allocations with one lifetime. A zeroed struct is an empty arena.
typedef struct gw_arena {
    struct gw_arena_block *newest;
    bool failed;  // stays set once an allocation fails, so a run of them needs one check
} gw_arena;

// Zeroed, and aligned for any standard type.
void *gw_arena_alloc(gw_arena *arena, size_t count, size_t item_bytes, gw_error *err);
void *gw_arena_copy(gw_arena *arena, const void *items, size_t count, size_t item_bytes, gw_error *err);
char *gw_arena_strdup(gw_arena *arena, const char *text, gw_error *err);
void gw_arena_free(gw_arena *arena);

#endif
