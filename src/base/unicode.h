// Text from files and language models may be any bytes at all. These make it safe to pass on.
#ifndef GW_BASE_UNICODE_H
#define GW_BASE_UNICODE_H

#include <jansson.h>

#include "base/text.h"

// A JSON string, with U+FFFD for each byte that is not UTF-8. NULL if out of memory.
json_t *gw_json_text(const char *bytes, size_t length);
json_t *gw_json_name(const char *name);

// Adds the bytes without anything that a terminal would act on, apart from newlines.
void gw_text_add_printable(gw_text *text, const char *bytes, size_t length);

// The same in place. Fails if building the text did.
bool gw_text_make_printable(gw_text *text, gw_error *err);

// Adds a string as one printable line, with "..." for what lies past `max_bytes`.
void gw_text_add_line(gw_text *text, const char *words, size_t max_bytes);

// The text in Unicode's form NFC, where "e" and an accent are one letter, and wide digits and odd spaces are
// plain. With `folded`, also without case or accents. Released with free(); NULL if it is not UTF-8 or memory
// runs out.
char *gw_normal_text(const char *bytes, size_t length, bool folded);

// The columns that the bytes take on a terminal.
int gw_display_width(const char *bytes, size_t length);

#endif
