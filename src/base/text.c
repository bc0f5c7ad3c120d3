#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool make_room(gw_text *text, size_t extra) {
    if (text->length + extra < text->capacity) return !text->failed;
    gw_error ignored;
    if (!gw_reserve((void *)&text->bytes, &text->capacity, text->length + extra + 1, 1, &ignored)) {
        text->failed = true;
    }
    return !text->failed;
}

void gw_text_add_bytes(gw_text *text, const void *bytes, size_t length) {
    if (!make_room(text, length)) return;
    if (length > 0) memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void gw_text_add(gw_text *text, const char *string) {
    gw_text_add_bytes(text, string, strlen(string));
}

void gw_text_addf(gw_text *text, const char *format, ...) {
    size_t length = 0;
    while (make_room(text, length)) {
        size_t room = text->capacity - text->length;
        va_list args;
        va_start(args, format);
        int written = vsnprintf(text->bytes + text->length, room, format, args);
        va_end(args);
        length = (size_t)written;
        if (written >= 0 && length < room) {
            text->length += length;
            return;
        }
        text->bytes[text->length] = '\0';
        text->failed = written < 0;
    }
}

bool gw_text_check(const gw_text *text, gw_error *err) {
    return !text->failed || gw_fail(err, GW_NO_MEMORY, "out of memory while building a text");
}

const char *gw_text_string(const gw_text *text) {
    return text->length > 0 ? text->bytes : "";
}

void gw_text_clear(gw_text *text) {
    text->length = 0;
    if (text->bytes) text->bytes[0] = '\0';
}

void gw_text_free(gw_text *text) {
    free(text->bytes);
    *text = (gw_text){0};
}

char *gw_format(gw_error *err, const char *format, ...) {
    char *string = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&string, format, args);
    va_end(args);
    if (length >= 0) return string;
    gw_error_set(err, GW_NO_MEMORY, "out of memory while building a text");
    return NULL;
}
