// Separated text, as RFC 4180 and Excel write it.
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "scenario/counts/book.h"

// The commonest near the start of the file, outside quotes.
static char find_separator(const char *text) {
    enum { SAMPLE_BYTES = 1 << 16 };
    size_t counts[256] = {0};
    bool quoted = false;
    for (int i = 0; i < SAMPLE_BYTES && text[i]; i++) {
        quoted = text[i] != '\n' && quoted != (text[i] == '"');
        counts[(unsigned char)text[i]] += !quoted;
    }
    unsigned char best = ';';
    for (const char *other = "\t,|"; *other; other++) {
        if (counts[(unsigned char)*other] > counts[best]) best = (unsigned char)*other;
    }
    return (char)best;
}

// Adds what lies between the quote at *at and its partner.
static bool read_quoted(const char **at, int *line, gw_text *cell, gw_error *err) {
    int first_line = *line;
    for (const char *text = *at + 1;; text += 2) {
        size_t length = strcspn(text, "\"");
        for (size_t i = 0; i < length; i++) *line += text[i] == '\n';
        if (!text[length]) return gw_fail(err, GW_BAD_INPUT, "line %d: a quote is never closed", first_line);
        bool doubled = text[length + 1] == '"';
        gw_text_add_bytes(cell, text, length + doubled);
        text += length;
        *at = text + 1;
        if (!doubled) return true;
    }
}

static bool read_cell(gw_book *book, const char **at, int *line, gw_text *scratch, uint32_t *offset,
                      gw_error *err) {
    const char *start = *at;
    while (*start == ' ') start++;
    if (start[0] == '=' && start[1] == '"') start++;  // how a leading zero is kept from Excel
    bool quoted = *start == '"';
    if (quoted) gw_text_clear(scratch);
    if (quoted && !read_quoted(&start, line, scratch, err)) return false;
    const char *end = start;
    while (*end && *end != book->separator && *end != '\n' && *end != '\r') end++;
    *at = end;
    if (!quoted) return gw_book_store(book, start, (size_t)(end - start), offset, err);
    gw_text_add_bytes(scratch, start, (size_t)(end - start));
    const char *text = gw_text_string(scratch);
    bool formula =
        scratch->length > 2 && text[0] == '=' && text[1] == '"' && text[scratch->length - 1] == '"';
    return gw_text_check(scratch, err) &&
           gw_book_store(book, text + 2 * formula, scratch->length - 3 * (size_t)formula, offset, err);
}

static bool read_text(gw_book *book, const char *text, size_t size_bytes, gw_error *err) {
    if (memchr(text, '\0', size_bytes))
        return gw_fail(err, GW_BAD_INPUT, "is not text or a workbook; save it as CSV (UTF-8) or xlsx");
    text += gw_json_mark_bytes(text, size_bytes);
    book->separator = find_separator(text);
    gw_text scratch = {0};
    bool ok = true;
    for (int line = 1, row_line = 1, column = 0; ok && *text;) {
        uint32_t offset;
        ok = read_cell(book, &text, &line, &scratch, &offset, err) &&
             gw_book_put(book, row_line, column++, offset, err);
        if (*text == '\r' || *text == '\n') {
            text += text[0] == '\r' && text[1] == '\n';
            row_line = ++line;
            column = 0;
        }
        text += *text != '\0';
    }
    gw_text_free(&scratch);
    return ok;
}

bool gw_book_read_csv(gw_book *book, const char *bytes, size_t size_bytes, gw_error *err) {
    if (strncmp(bytes, "\xff\xfe", 2) != 0 && strncmp(bytes, "\xfe\xff", 2) != 0)
        return read_text(book, bytes, size_bytes, err);
    size_t room = size_bytes / 2 * 3;
    char *text = gw_alloc(room + 1, 1, err), *from = (char *)bytes, *to = text;
    if (!text) return false;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool opened = (intptr_t)converter != -1;
    bool ok = opened && iconv(converter, &from, &size_bytes, &to, &room) != (size_t)-1;
    if (opened) (void)iconv_close(converter);
    ok = ok ? read_text(book, text, (size_t)(to - text), err)
            : gw_fail(err, GW_BAD_INPUT, "is damaged UTF-16 text; save it again");
    free(text);
    return ok;
}
