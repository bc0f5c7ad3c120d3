#include "scenario/counts/book.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/unicode.h"

static bool starts_with(const char *bytes, const char *mark) {
    return strncmp(bytes, mark, strlen(mark)) == 0;
}

bool gw_book_read(gw_book *book, const char *path, gw_error *err) {
    size_t size_bytes;
    char *bytes = gw_file_read(path, GW_MAX_BOOK_BYTES, &size_bytes, err);
    if (!bytes) return false;
    gw_text_add_bytes(&book->text, "", 1);
    bool ok = gw_text_check(&book->text, err) &&
              (starts_with(bytes, "PK\3\4")             ? gw_book_read_xlsx(book, path, err)
               : starts_with(bytes, "\xd0\xcf\x11\xe0") ? gw_book_read_xls(book, path, err)
                                                        : gw_book_read_csv(book, bytes, size_bytes, err));
    free(bytes);
    return ok || gw_fail_within(err, "%s", path);
}

void gw_book_free(gw_book *book) {
    gw_text_free(&book->text);
    free(book->cells);
    free(book->rows);
}

bool gw_book_add_sheet(gw_book *book, const char *name, gw_error *err) {
    if (book->sheet_count == GW_MAX_BOOK_SHEETS)
        return gw_fail(err, GW_BAD_INPUT, "has more than %d sheets, which is the limit", GW_MAX_BOOK_SHEETS);
    return gw_book_store(book, name, strlen(name), &book->sheet_names[book->sheet_count++], err);
}

static bool store_trimmed(gw_book *book, const char *bytes, size_t length, uint32_t *offset, gw_error *err) {
    size_t start = book->text.length;
    if (start + length > GW_MAX_BOOK_BYTES)
        return gw_fail(err, GW_BAD_INPUT, "holds more than %d MB, the limit", GW_MAX_BOOK_BYTES >> 20);
    if (!gw_reserve(&book->text.bytes, &book->text.capacity, start + length + 2, 1, err)) return false;
    char *first = book->text.bytes + start, *end = first;
    for (size_t i = 0; i < length && end - first < GW_MAX_CELL_BYTES; i++) {
        bool no_break_space = bytes[i] == '\xc2' && i + 1 < length && bytes[i + 1] == '\xa0';
        i += no_break_space;
        if (!no_break_space && (unsigned char)bytes[i] > ' ') {
            *end++ = bytes[i];
        } else if (end > first && end[-1] != ' ') {
            *end++ = ' ';
        }
    }
    if (end > first && end[-1] == ' ') end--;
    *end = '\0';
    *offset = 0;
    if (end == first) return true;
    uint32_t *recent = &book->recent[gw_hash(GW_HASH_START, first, (size_t)(end - first)) % GW_RECENT_TEXTS];
    if (strcmp(book->text.bytes + *recent, first) != 0) {
        *recent = (uint32_t)start;
        book->text.length += (size_t)(end - first) + 1;
    }
    *offset = *recent;
    return true;
}

// Latin letters, which begin with lower bytes, are in their normal form already.
static bool is_latin(const char *bytes, size_t length) {
    enum { FIRST_COMBINING_BYTE = 0xcc };
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)bytes[i] >= FIRST_COMBINING_BYTE) return false;
    }
    return true;
}

bool gw_book_store(gw_book *book, const char *bytes, size_t length, uint32_t *offset, gw_error *err) {
    bool as_it_is = length > GW_MAX_CELL_BYTES || is_latin(bytes, length);
    char *normal = as_it_is ? NULL : gw_normal_text(bytes, length, false);
    bool ok = store_trimmed(book, normal ? normal : bytes, normal ? strlen(normal) : length, offset, err);
    free(normal);
    return ok;
}

static bool start_row(gw_book *book, int line, int sheet, gw_error *err) {
    if (book->row_count == GW_MAX_BOOK_ROWS)
        return gw_fail(err, GW_BAD_INPUT, "has more than %d rows, the limit; split it", GW_MAX_BOOK_ROWS);
    if (!gw_reserve(&book->rows, &book->row_capacity, (size_t)book->row_count + 1, sizeof *book->rows, err))
        return false;
    book->rows[book->row_count++] = (gw_book_row){(uint32_t)book->cell_count, line, 0, (uint16_t)sheet};
    return true;
}

bool gw_book_put(gw_book *book, int line, int column, uint32_t offset, gw_error *err) {
    if (!offset) return true;
    if (column >= GW_MAX_BOOK_COLUMNS)
        return gw_fail(err, GW_BAD_INPUT, "line %d: has more than %d columns, the limit", line,
                       GW_MAX_BOOK_COLUMNS);
    int sheet = book->sheet_count ? book->sheet_count - 1 : 0, last = book->row_count - 1;
    bool same_row = last >= 0 && book->rows[last].line == line && book->rows[last].sheet == sheet;
    if (!same_row && !start_row(book, line, sheet, err)) return false;
    gw_book_row *row = &book->rows[book->row_count - 1];
    if (column < row->width) return gw_fail(err, GW_BAD_INPUT, "line %d: its cells are out of order", line);
    size_t needed = (size_t)row->first_cell + (size_t)column + 1;
    if (needed > GW_MAX_BOOK_CELLS)
        return gw_fail(err, GW_BAD_INPUT, "has more than %d cells, the limit; split it", GW_MAX_BOOK_CELLS);
    book->filled_count++;
    if (needed - book->filled_count > GW_SPARE_EMPTY_CELLS + GW_EMPTY_CELLS_PER_FILLED * book->filled_count) {
        return gw_fail(err, GW_BAD_INPUT,
                       "line %d: has over %d empty cells for each that is filled, the limit; delete the "
                       "empty columns, or what lies beyond them",
                       line, GW_EMPTY_CELLS_PER_FILLED);
    }
    if (!gw_reserve(&book->cells, &book->cell_capacity, needed, sizeof *book->cells, err)) return false;
    while (book->cell_count < needed - 1) book->cells[book->cell_count++] = 0;
    book->cells[book->cell_count++] = offset;
    row->width = (uint16_t)(column + 1);
    return true;
}

gw_book_place gw_book_place_of(const gw_book *book, int row, int column) {
    gw_book_place place;
    int line = book->rows[row].line;
    if (!book->sheet_count) {
        (void)snprintf(place.text, sizeof place.text, column < 0 ? "line %d" : "line %d, column %d", line,
                       column + 1);
        return place;
    }
    char sheet[64], letters[8] = "", *letter = letters + sizeof letters - 1;
    gw_copy_name(sheet, sizeof sheet, gw_book_sheet_name(book, row));
    for (int rest = column; rest >= 0; rest = rest / 26 - 1) *--letter = (char)('A' + rest % 26);
    (void)snprintf(place.text, sizeof place.text, "sheet \"%s\", %s %s%d", sheet, column < 0 ? "row" : "cell",
                   letter, line);
    return place;
}

bool gw_is_blank_cell(const char *text) {
    static const char *const marks[] = {"n/a", "na", "nan", "null", "\u2013", "\u2014"};
    if (isdigit((unsigned char)*text)) return false;
    if (!text[strspn(text, "*-")]) return true;
    for (size_t i = 0; i < GW_COUNT(marks); i++) {
        if (strcasecmp(text, marks[i]) == 0) return true;
    }
    return false;
}

const char *gw_book_count(const gw_book *book, const char *text, int *count) {
    enum { MOST = 100000000 };
    const char *rest = text;
    int whole = 0;
    while (*rest >= '0' && *rest <= '9' && whole < MOST) whole = 10 * whole + (*rest++ - '0');
    *count = whole;
    if (!*rest && rest > text) return NULL;

    char plain[40] = "";
    if (strlen(text) >= sizeof plain) return "is not a number";
    bool may_be_grouped = whole > 0 && rest - text <= 3 && strspn(rest + 1, "0123456789") == 3;
    bool grouped =
        may_be_grouped && (*rest == ' ' || *rest == '\'' || (*rest == ',' && book->separator != ';'));
    if (may_be_grouped && !grouped && !book->sheet_count && (*rest == '.' || *rest == ',') && !rest[4])
        return "may be a fraction or in thousands; write it without the mark";
    for (size_t length = 0; *text; text++) {
        if (!grouped || *text != *rest) plain[length++] = *text == ',' ? '.' : *text;
    }
    char *end;
    double number = strtod(plain, &end);
    if (*end || end == plain || plain[strspn(plain, "0123456789+-.eE")]) return "is not a number";
    if (number < 0) return "is negative";
    if (number < MOST && fabs(number - round(number)) > 1e-6) return "is not a whole number";
    *count = (int)round(fmin(number, MOST));
    return NULL;
}

void gw_copy_name(char *name, size_t size_bytes, const char *text) {
    size_t length = 0;
    while (*text) {
        utf8proc_int32_t code;
        utf8proc_ssize_t used = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
        if (used < 0) code = (unsigned char)*text;  // as Latin-1
        text += used < 0 ? 1 : used;
        utf8proc_uint8_t bytes[4];
        if (utf8proc_category(code) == UTF8PROC_CATEGORY_CC) code = ' ';
        size_t count = (size_t)utf8proc_encode_char(code, bytes);
        if (length + count >= size_bytes) break;
        memcpy(name + length, bytes, count);
        length += count;
    }
    name[length] = '\0';
}
