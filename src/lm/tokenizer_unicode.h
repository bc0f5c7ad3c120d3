// The little that tokenizers need of Unicode.
#ifndef GW_LM_TOKENIZER_UNICODE_H
#define GW_LM_TOKENIZER_UNICODE_H

#include <stdint.h>

#include "base/text.h"

// Bytes that belong to someone else, with no NUL needed after them.
typedef struct gw_span {
    const char *bytes;
    size_t size;
} gw_span;

static inline gw_span gw_span_part(gw_span span, size_t start, size_t end) {
    return (gw_span){span.bytes + start, end - start};
}

bool gw_utf8_check(gw_span text, gw_error *err);

// Adds `bytes` with U+FFFD for each NUL and each broken sequence.
void gw_utf8_add_repaired(gw_text *text, gw_span bytes);

// Valid UTF-8 without the white space at its ends, as Python's str.strip() has it.
gw_span gw_utf8_trim(gw_span text);

// Puts valid UTF-8 in NFC. If that took a copy, *copy is set to it, for the caller to free.
bool gw_utf8_compose(gw_span *text, char **copy, gw_error *err);

// tokenizer.json spells each byte as one printable character: a space is "Ġ".
void gw_add_spelling(gw_text *spelling, gw_span bytes);

// The reverse, into bytes[spelling.size]. Returns their count, or -1 if a character spells no byte.
int gw_read_spelling(char *bytes, gw_span spelling);

#endif
