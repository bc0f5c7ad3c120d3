// Bytes on their way to another rank of the same program. Each call below packs its value if the parcel is
// being packed, and fills it in if the parcel has arrived, so one function describes a type for both ends.
#ifndef GW_BASE_PARCEL_H
#define GW_BASE_PARCEL_H

#include <jansson.h>

#include "base/memory.h"
#include "base/text.h"

// A zeroed struct is ready to be packed. A failure sticks, so a run of calls needs one gw_parcel_check.
typedef struct gw_parcel {
    gw_text packed;
    const char *next, *end;  // what is left to unpack; NULL while packing
} gw_parcel;

// It borrows the bytes.
static inline gw_parcel gw_parcel_of(const char *bytes, size_t size_bytes) {
    return (gw_parcel){.next = bytes, .end = bytes + size_bytes};
}

static inline bool gw_parcel_arrived(const gw_parcel *parcel) {
    return parcel->next != NULL;
}

void gw_parcel_bytes(gw_parcel *parcel, void *bytes, size_t size_bytes);
#define GW_PARCEL_VALUE(parcel, value) gw_parcel_bytes(parcel, &(value), sizeof(value))

// `array_address` points at an array's pointer. On arrival the array is made in `arena` or, if that is NULL,
// for free().
void gw_parcel_array(gw_parcel *parcel, void *array_address, size_t count, size_t item_bytes,
                     gw_arena *arena);

void gw_parcel_text(gw_parcel *parcel, gw_text *text);

// Numbers and the order of keys are kept exactly. The value may be NULL, and on arrival must be.
void gw_parcel_json(gw_parcel *parcel, json_t **value);

bool gw_parcel_check(const gw_parcel *parcel, gw_error *err);

#endif
