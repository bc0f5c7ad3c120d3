#include "lm/tokenizer_unicode.h"

#include <utf8proc.h>

// Putting a run of combining marks in order takes quadratic time. Real text has a handful in a row.
enum { MAX_MARKS_IN_A_ROW = 256 };

// The size of the character at `at`, or a negative number if it is broken.
static int read_character(gw_span text, size_t at, int32_t *code) {
    return (int)utf8proc_iterate((const uint8_t *)text.bytes + at, (utf8proc_ssize_t)(text.size - at), code);
}

bool gw_utf8_check(gw_span text, gw_error *err) {
    for (size_t at = 0; at < text.size;) {
        int32_t code;
        int size = (uint8_t)text.bytes[at] < 0x80 ? 1 : read_character(text, at, &code);
        if (size < 0) return gw_fail(err, GW_BAD_INPUT, "the text is not valid UTF-8 at byte %zu", at);
        at += (size_t)size;
    }
    return true;
}

// How many bytes one U+FFFD stands for: the longest start of a valid sequence (Unicode, section 3.9).
static size_t broken_size(gw_span text, size_t at) {
    uint8_t lead = (uint8_t)text.bytes[at];
    if (lead < 0xe0 || lead > 0xf4) return 1;
    uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    size_t size = 1;
    for (; at + size < text.size; size++, low = 0x80, high = 0xbf) {
        uint8_t next = (uint8_t)text.bytes[at + size];
        if (next < low || next > high) break;
    }
    return size;
}

void gw_utf8_add_repaired(gw_text *text, gw_span bytes) {
    size_t start = 0;
    for (size_t at = 0; at < bytes.size;) {
        int32_t code;
        int size = read_character(bytes, at, &code);
        if (size > 0 && code != 0) {
            at += (size_t)size;
            continue;
        }
        gw_text_add_bytes(text, bytes.bytes + start, at - start);
        gw_text_add(text, "\xef\xbf\xbd");
        start = at += broken_size(bytes, at);
    }
    gw_text_add_bytes(text, bytes.bytes + start, bytes.size - start);
}

static bool is_space(int32_t code) {
    const utf8proc_property_t *property = utf8proc_get_property(code);
    return property->category == UTF8PROC_CATEGORY_ZS || property->bidi_class == UTF8PROC_BIDI_CLASS_WS ||
           property->bidi_class == UTF8PROC_BIDI_CLASS_B || property->bidi_class == UTF8PROC_BIDI_CLASS_S;
}

gw_span gw_utf8_trim(gw_span text) {
    size_t start = 0, end = 0;
    for (size_t at = 0; at < text.size;) {
        int32_t code;
        size_t next = at + (size_t)read_character(text, at, &code);
        if (!is_space(code)) {
            if (end == 0) start = at;
            end = next;
        }
        at = next;
    }
    return gw_span_part(text, start, end);
}

// Below U+0300, whose first byte is 0xcc, all text is in NFC already.
static bool may_compose(gw_span text) {
    for (size_t i = 0; i < text.size; i++)
        if ((uint8_t)text.bytes[i] >= 0xcc) return true;
    return false;
}

static bool check_marks(gw_span text, gw_error *err) {
    int run = 0;
    for (size_t at = 0; at < text.size;) {
        int32_t code;
        at += (size_t)read_character(text, at, &code);
        utf8proc_category_t category = utf8proc_category(code);
        run = category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ? run + 1 : 0;
        if (run > MAX_MARKS_IN_A_ROW)
            return gw_fail(err, GW_BAD_INPUT, "the text has over %d combining marks in a row",
                           MAX_MARKS_IN_A_ROW);
    }
    return true;
}

bool gw_utf8_compose(gw_span *text, char **copy, gw_error *err) {
    if (!may_compose(*text)) return true;
    if (!check_marks(*text, err)) return false;
    uint8_t *composed = NULL;
    utf8proc_ssize_t size = utf8proc_map((const uint8_t *)text->bytes, (utf8proc_ssize_t)text->size,
                                         &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (size < 0) return gw_fail(err, GW_NO_MEMORY, "cannot normalise the text: %s", utf8proc_errmsg(size));
    *copy = (char *)composed;
    *text = (gw_span){*copy, (size_t)size};
    return true;
}

// Printable Latin-1 spells itself. The other 68 bytes are numbered in order from U+0100.
static int32_t spelling_of(uint8_t byte) {
    if (byte <= 0x20) return 0x100 + byte;
    if (byte >= 0x7f && byte <= 0xa0) return 0x121 + (byte - 0x7f);
    return byte == 0xad ? 0x143 : byte;
}

void gw_add_spelling(gw_text *spelling, gw_span bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t encoded[4];
        utf8proc_ssize_t size = utf8proc_encode_char(spelling_of((uint8_t)bytes.bytes[i]), encoded);
        gw_text_add_bytes(spelling, encoded, (size_t)size);
    }
}

int gw_read_spelling(char *bytes, gw_span spelling) {
    int count = 0;
    for (size_t at = 0; at < spelling.size;) {
        int32_t code;
        int size = read_character(spelling, at, &code);
        uint8_t byte = (uint8_t)(code == 0x143 ? 0xad : code > 0x120 ? code - 0x121 + 0x7f : code);
        if (size < 0 || spelling_of(byte) != code) return -1;
        bytes[count++] = (char)byte;
        at += (size_t)size;
    }
    return count;
}
