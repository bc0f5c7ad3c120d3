// A hash table from names to indices. A zeroed struct is empty.
#ifndef GW_SCENARIO_NAMES_H
#define GW_SCENARIO_NAMES_H

#include <stddef.h>

#include "base/error.h"

typedef struct gw_names {
    struct gw_name_slot *slots;  // [capacity], a power of two
    size_t count, capacity;
} gw_names;

// `name` is not in the table yet, and must outlive it.
bool gw_names_add(gw_names *names, const char *name, int index, gw_error *err);

// The index, or -1.
int gw_names_find(const gw_names *names, const char *name);

void gw_names_free(gw_names *names);

#endif
