#include "base/memory.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Under AddressSanitizer each allocation has a block of its own, so that overruns are caught.
#ifdef __SANITIZE_ADDRESS__
enum { ARENA_BLOCK_BYTES = 0 };
#else
enum { ARENA_BLOCK_BYTES = 64 * 1024 };
#endif

struct gw_arena_block {
    struct gw_arena_block *older;
    size_t used_bytes, size_bytes;
    alignas(max_align_t) unsigned char bytes[];
};

static bool too_large(size_t count, size_t item_bytes) {
    return item_bytes > 0 && count > (size_t)PTRDIFF_MAX / 4 / item_bytes;
}

static void *out_of_memory(size_t count, size_t item_bytes, gw_error *err) {
    gw_error_set(err, GW_NO_MEMORY, "out of memory: could not allocate %.1f MiB",
                 (double)count * (double)item_bytes / (1024.0 * 1024.0));
    return NULL;
}

void *gw_alloc(size_t count, size_t item_bytes, gw_error *err) {
    if (too_large(count, item_bytes)) return out_of_memory(count, item_bytes, err);
    size_t size_bytes = count * item_bytes;
    void *memory = calloc(1, size_bytes > 0 ? size_bytes : 1);
    return memory ? memory : out_of_memory(count, item_bytes, err);
}

char *gw_strdup(const char *text, gw_error *err) {
    char *copy = strdup(text);
    return copy ? copy : out_of_memory(strlen(text), 1, err);
}

bool gw_reserve(void *array_address, size_t *capacity, size_t needed, size_t item_bytes, gw_error *err) {
    if (needed <= *capacity) return true;
    size_t count = needed > 2 * *capacity ? needed : 2 * *capacity;
    void *array;
    memcpy((void *)&array, array_address, sizeof array);
    array = too_large(count, item_bytes) ? NULL : realloc(array, count * item_bytes);
    if (!array) {
        out_of_memory(count, item_bytes, err);
        return false;
    }
    memcpy(array_address, (void *)&array, sizeof array);
    *capacity = count;
    return true;
}

void *gw_arena_alloc(gw_arena *arena, size_t count, size_t item_bytes, gw_error *err) {
    if (too_large(count, item_bytes)) {
        arena->failed = true;
        return out_of_memory(count, item_bytes, err);
    }
    size_t size_bytes = count * item_bytes;
    struct gw_arena_block *block = arena->newest;
    if (!block || block->used_bytes + size_bytes > block->size_bytes) {
        size_t block_bytes = size_bytes > ARENA_BLOCK_BYTES ? size_bytes : ARENA_BLOCK_BYTES;
        block = gw_alloc(1, sizeof *block + block_bytes, err);
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        block->older = arena->newest;
        block->size_bytes = block_bytes;
        arena->newest = block;
    }
    void *memory = block->bytes + block->used_bytes;
    size_t alignment = alignof(max_align_t);
    block->used_bytes += (size_bytes + alignment - 1) / alignment * alignment;
    return memory;
}

void *gw_arena_copy(gw_arena *arena, const void *items, size_t count, size_t item_bytes, gw_error *err) {
    void *copy = gw_arena_alloc(arena, count, item_bytes, err);
    return copy && count > 0 ? memcpy(copy, items, count * item_bytes) : copy;
}

char *gw_arena_strdup(gw_arena *arena, const char *text, gw_error *err) {
    size_t size_bytes = strlen(text) + 1;
    char *copy = gw_arena_alloc(arena, size_bytes, 1, err);
    return copy ? memcpy(copy, text, size_bytes) : NULL;
}

void gw_arena_free(gw_arena *arena) {
    while (arena->newest) {
        struct gw_arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->failed = false;
}
