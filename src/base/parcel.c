#include "base/parcel.h"

#include <string.h>

#include "base/json.h"

// NULL if the parcel is too short.
static const char *take(gw_parcel *parcel, size_t size_bytes) {
    parcel->packed.failed |= size_bytes > (size_t)(parcel->end - parcel->next);
    if (parcel->packed.failed) return NULL;
    parcel->next += size_bytes;
    return parcel->next - size_bytes;
}

void gw_parcel_bytes(gw_parcel *parcel, void *bytes, size_t size_bytes) {
    if (size_bytes == 0) return;
    if (!gw_parcel_arrived(parcel)) {
        gw_text_add_bytes(&parcel->packed, bytes, size_bytes);
        return;
    }
    const char *source = take(parcel, size_bytes);
    if (source) memcpy(bytes, source, size_bytes);
}

void gw_parcel_array(gw_parcel *parcel, void *array_address, size_t count, size_t item_bytes,
                     gw_arena *arena) {
    void *items;
    if (gw_parcel_arrived(parcel)) {
        gw_error unused;
        items =
            arena ? gw_arena_alloc(arena, count, item_bytes, &unused) : gw_alloc(count, item_bytes, &unused);
        parcel->packed.failed |= !items;
        memcpy(array_address, (const void *)&items, sizeof items);
    } else {
        memcpy((void *)&items, array_address, sizeof items);
    }
    if (items) gw_parcel_bytes(parcel, items, count * item_bytes);
}

void gw_parcel_text(gw_parcel *parcel, gw_text *text) {
    size_t length = text->length;
    GW_PARCEL_VALUE(parcel, length);
    if (gw_parcel_arrived(parcel)) {
        const char *source = take(parcel, length);
        gw_text_clear(text);
        if (source) gw_text_add_bytes(text, source, length);
    } else {
        gw_parcel_bytes(parcel, text->bytes, length);
    }
    parcel->packed.failed |= text->failed;
}

void gw_parcel_json(gw_parcel *parcel, json_t **value) {
    gw_text text = {0};
    if (*value) gw_json_dump_to(&text, *value, JSON_COMPACT | JSON_ENCODE_ANY);
    gw_parcel_text(parcel, &text);
    if (gw_parcel_arrived(parcel) && text.length > 0) {
        *value = json_loadb(text.bytes, text.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        parcel->packed.failed |= !*value;
    }
    gw_text_free(&text);
}

bool gw_parcel_check(const gw_parcel *parcel, gw_error *err) {
    return gw_text_check(&parcel->packed, err);
}
