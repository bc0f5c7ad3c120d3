#include "base/unicode.h"

#include <string.h>
#include <utf8proc.h>

enum { REPLACEMENT = 0xfffd };

static int32_t take_character(const char *bytes, size_t length, size_t *at) {
    int32_t character;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)bytes + *at, (utf8proc_ssize_t)(length - *at), &character);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? character : REPLACEMENT;
}

static void add_character(gw_text *text, int32_t character) {
    uint8_t bytes[4];
    gw_text_add_bytes(text, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

json_t *gw_json_text(const char *bytes, size_t length) {
    json_t *string = json_stringn(length ? bytes : "", length);
    if (string) return string;
    gw_text mended = {0};
    for (size_t at = 0; at < length;) add_character(&mended, take_character(bytes, length, &at));
    if (!mended.failed) string = json_stringn(gw_text_string(&mended), mended.length);
    gw_text_free(&mended);
    return string;
}

json_t *gw_json_name(const char *name) {
    return gw_json_text(name, strlen(name));
}

void gw_text_add_printable(gw_text *text, const char *bytes, size_t length) {
    for (size_t at = 0; at < length;) {
        int32_t character = take_character(bytes, length, &at);
        if (character == '\t') character = ' ';
        utf8proc_category_t category = utf8proc_category(character);
        bool is_control = category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF;
        if (character == '\n' || !is_control) add_character(text, character);
    }
}

void gw_text_add_line(gw_text *text, const char *words, size_t max_bytes) {
    words += strspn(words, " \n");
    size_t whole = strlen(words), length = whole < max_bytes ? whole : max_bytes, start = text->length;
    while (length > 0 && (words[length] & 0xc0) == 0x80) length--;  // the middle of a character
    gw_text_add_printable(text, words, length);
    for (size_t i = start; i < text->length; i++) {
        if (text->bytes[i] == '\n') text->bytes[i] = ' ';
    }
    gw_text_add(text, length < whole ? "..." : "");
}

// Not all of Unicode's compatibility forms: they would make 124 of a 12 with a raised 4 for a footnote.
static utf8proc_int32_t plain_form(utf8proc_int32_t character, void *unused) {
    enum { FIRST_WIDE = 0xff01, LAST_WIDE = 0xff5e };
    (void)unused;
    if (character >= FIRST_WIDE && character <= LAST_WIDE) return character - FIRST_WIDE + '!';
    return utf8proc_category(character) == UTF8PROC_CATEGORY_ZS ? ' ' : character;
}

char *gw_normal_text(const char *bytes, size_t length, bool folded) {
    utf8proc_uint8_t *normal = NULL;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
    utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_IGNORE;
    if (folded) options |= UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK;
    (void)utf8proc_map_custom((const utf8proc_uint8_t *)bytes, (utf8proc_ssize_t)length, &normal, options,
                              plain_form, NULL);
    return (char *)normal;
}

int gw_display_width(const char *bytes, size_t length) {
    int width = 0;
    for (size_t at = 0; at < length;) width += utf8proc_charwidth(take_character(bytes, length, &at));
    return width;
}

bool gw_text_make_printable(gw_text *text, gw_error *err) {
    gw_text printable = {.failed = text->failed};
    gw_text_add_printable(&printable, text->bytes, text->length);
    gw_text_free(text);
    *text = printable;
    return gw_text_check(text, err);
}
