// A growing string. A zeroed struct is empty.
#ifndef GW_BASE_TEXT_H
#define GW_BASE_TEXT_H

#include <stddef.h>

#include "base/error.h"

typedef struct gw_text {
    char *bytes;  // ends in NUL; NULL until something is added
    size_t length, capacity;
    bool failed;  // stays set once memory runs out, so a run of additions needs one gw_text_check
} gw_text;

void gw_text_add(gw_text *text, const char *string);
void gw_text_add_bytes(gw_text *text, const void *bytes, size_t length);
void gw_text_addf(gw_text *text, const char *format, ...) GW_PRINTF(2);
bool gw_text_check(const gw_text *text, gw_error *err);

// The contents, never NULL. Valid until the text next changes.
const char *gw_text_string(const gw_text *text);

// Empties the text and keeps its memory.
void gw_text_clear(gw_text *text);
void gw_text_free(gw_text *text);

// A formatted string, released with free().
char *gw_format(gw_error *err, const char *format, ...) GW_PRINTF(2);

#endif
