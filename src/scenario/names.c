#include "scenario/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

struct gw_name_slot {
    const char *name;  // NULL if free
    int index;
};

// The slot that holds the name, or the free one where it belongs.
static struct gw_name_slot *slot_for(const gw_names *names, const char *name) {
    uint64_t hash = gw_hash(GW_HASH_START, name, strlen(name));
    for (size_t at = hash ^ (hash >> 32);; at++) {
        struct gw_name_slot *slot = &names->slots[at & (names->capacity - 1)];
        if (!slot->name || strcmp(slot->name, name) == 0) return slot;
    }
}

static bool grow(gw_names *names, gw_error *err) {
    gw_names larger = {.count = names->count, .capacity = names->capacity ? 2 * names->capacity : 256};
    larger.slots = gw_alloc(larger.capacity, sizeof *larger.slots, err);
    if (!larger.slots) return false;
    for (size_t i = 0; i < names->capacity; i++) {
        if (names->slots[i].name) *slot_for(&larger, names->slots[i].name) = names->slots[i];
    }
    free(names->slots);
    *names = larger;
    return true;
}

bool gw_names_add(gw_names *names, const char *name, int index, gw_error *err) {
    if (2 * names->count >= names->capacity && !grow(names, err)) return false;
    *slot_for(names, name) = (struct gw_name_slot){name, index};
    names->count++;
    return true;
}

int gw_names_find(const gw_names *names, const char *name) {
    if (names->count == 0) return -1;
    const struct gw_name_slot *slot = slot_for(names, name);
    return slot->name ? slot->index : -1;
}

void gw_names_free(gw_names *names) {
    free(names->slots);
    *names = (gw_names){0};
}
