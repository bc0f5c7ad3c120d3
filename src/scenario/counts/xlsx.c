// The cells of an xlsx workbook (ECMA-376), through minizip and Expat. FreeXL 2.0 will not do: it drops
// inline strings, which openpyxl writes, and reads a formula that was never calculated as 0.
// Dates and times stay the numbers that Excel stores.

#include <expat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "scenario/counts/book.h"
#include "scenario/counts/book_libraries.h"

enum {
    CHUNK_BYTES = 1 << 16,
    MAX_DEPTH = 64,
    MAX_TAG_BYTES = 16 << 20,   // from one element to the next, since Expat holds a whole tag in memory
    MAX_VALUE_BYTES = 1 << 17,  // Excel's longest; the rest is dropped
    MAX_STRINGS = 10000000,
};

typedef struct sheet_link {
    const char *name, *id, *part;
} sheet_link;

typedef struct reader {
    gw_book *book;
    const gw_unzip *unzip;
    unzFile archive;
    XML_Parser parser;
    gw_error *err;
    bool failed;
    size_t unpacked_bytes, bytes_since_element;
    gw_arena arena;

    sheet_link sheets[GW_MAX_BOOK_SHEETS + 1];  // the extra one is for the book to refuse
    int sheet_count;
    const char *strings_part;
    uint32_t *strings;  // [string_count] offsets in the book
    size_t string_count, string_capacity;

    int depth, line, column;
    bool shared, holds_string, has_formula, in_text, in_phonetic;
    gw_text value;
} reader;

static const char *local_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2) {
        if (strcmp(local_name(attributes[0]), name) == 0) return attributes[1];
    }
    return "";
}

static bool is(const char *name, const char *wanted) {
    return *name == *wanted && strcmp(name, wanted) == 0;
}

static void stop_unless(reader *r, bool ok) {
    if (ok) return;
    r->failed = true;
    (void)XML_StopParser(r->parser, XML_FALSE);
}

static const char *keep(reader *r, const char *text) {
    const char *copy = gw_arena_strdup(&r->arena, text, r->err);
    stop_unless(r, copy != NULL);
    return copy ? copy : "";
}

static void link_part(reader *r, const char **attributes) {
    const char *target = attribute(attributes, "Target");
    char part[256];
    (void)snprintf(part, sizeof part, "%s%s", *target == '/' ? "" : "xl/", target + (*target == '/'));
    if (strstr(attribute(attributes, "Type"), "/sharedStrings")) r->strings_part = keep(r, part);
    for (int i = 0; i < r->sheet_count; i++) {
        if (!r->sheets[i].part && is(r->sheets[i].id, attribute(attributes, "Id")))
            r->sheets[i].part = keep(r, part);
    }
}

static void open_cell(reader *r, const char **attributes) {
    int column = 0;
    for (const char *at = attribute(attributes, "r"); *at >= 'A' && *at <= 'Z' && column < 1 << 20; at++)
        column = 26 * column + (*at - 'A' + 1);
    r->column = column ? column - 1 : r->column + 1;
    r->shared = is(attribute(attributes, "t"), "s");
    r->holds_string = is(attribute(attributes, "t"), "str");
    r->has_formula = false;
    gw_text_clear(&r->value);
    if (is(attribute(attributes, "t"), "b")) gw_text_add(&r->value, "logical ");
}

static void open_element(void *context, const char *full_name, const char **attributes) {
    reader *r = context;
    const char *name = local_name(full_name);
    r->bytes_since_element = 0;
    if (++r->depth > MAX_DEPTH) {
        (void)XML_StopParser(r->parser, XML_FALSE);
    } else if (is(name, "c")) {
        open_cell(r, attributes);
    } else if (is(name, "v") || is(name, "t")) {
        r->in_text = !r->in_phonetic;
    } else if (is(name, "f")) {
        r->has_formula = !r->holds_string;
    } else if (is(name, "row")) {
        long line = strtol(attribute(attributes, "r"), NULL, 10);
        r->line = line > 0 && line <= GW_MAX_BOOK_ROWS ? (int)line : r->line + 1;
        r->column = -1;
    } else if (is(name, "si")) {
        gw_text_clear(&r->value);
    } else if (is(name, "rPh")) {
        r->in_phonetic = true;
    } else if (is(name, "workbookPr")) {
        const char *value = attribute(attributes, "date1904");
        r->book->counts_days_from_1904 |= is(value, "1") || is(value, "true");
    } else if (is(name, "sheet") && r->sheet_count <= GW_MAX_BOOK_SHEETS) {
        r->sheets[r->sheet_count++] =
            (sheet_link){keep(r, attribute(attributes, "name")), keep(r, attribute(attributes, "id")), NULL};
    } else if (is(name, "Relationship")) {
        link_part(r, attributes);
    }
}

static bool store_value(reader *r, uint32_t *offset) {
    return gw_text_check(&r->value, r->err) &&
           gw_book_store(r->book, gw_text_string(&r->value), r->value.length, offset, r->err);
}

static bool close_cell(reader *r) {
    uint32_t offset;
    if (r->shared && r->value.length) {
        size_t index = strtoul(r->value.bytes, NULL, 10);
        if (index >= r->string_count)
            return gw_fail(r->err, GW_BAD_INPUT, "row %d: refers to text that the workbook lacks", r->line);
        offset = r->strings[index];
    } else {
        if (r->has_formula && !r->value.length) gw_text_add(&r->value, "=formula with no saved result");
        if (!store_value(r, &offset)) return false;
    }
    return gw_book_put(r->book, r->line, r->column, offset, r->err);
}

static bool close_string(reader *r) {
    if (r->string_count == MAX_STRINGS)
        return gw_fail(r->err, GW_BAD_INPUT, "has more than %d different texts, the limit", MAX_STRINGS);
    if (!gw_reserve(&r->strings, &r->string_capacity, r->string_count + 1, sizeof *r->strings, r->err))
        return false;
    return store_value(r, &r->strings[r->string_count++]);
}

static void close_element(void *context, const char *full_name) {
    reader *r = context;
    const char *name = local_name(full_name);
    r->in_text = false;
    r->depth--;
    if (r->failed) return;
    if (is(name, "c")) {
        stop_unless(r, close_cell(r));
    } else if (is(name, "rPh")) {
        r->in_phonetic = false;
    } else if (is(name, "si")) {
        stop_unless(r, close_string(r));
    }
}

static void add_text(void *context, const char *bytes, int length) {
    reader *r = context;
    if (r->in_text && r->value.length < MAX_VALUE_BYTES) gw_text_add_bytes(&r->value, bytes, (size_t)length);
}

// A workbook has no document type, whose entities could swell its text.
static void refuse_doctype(void *context, const char *name, const char *system_id, const char *public_id,
                           int has_subset) {
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    (void)XML_StopParser(((reader *)context)->parser, XML_FALSE);
}

// Stops at the size that the archive states.
static bool parse(reader *r, uint64_t size_bytes) {
    if (r->unzip->open_file(r->archive) != UNZ_OK) return false;
    bool ok = true;
    for (int length = 1; ok && length > 0; size_bytes -= (uint64_t)length) {
        void *chunk = XML_GetBuffer(r->parser, CHUNK_BYTES);
        length = chunk ? r->unzip->read_file(r->archive, chunk, CHUNK_BYTES) : -1;
        r->bytes_since_element += CHUNK_BYTES;
        ok = length >= 0 && (uint64_t)length <= size_bytes && r->bytes_since_element <= MAX_TAG_BYTES &&
             XML_ParseBuffer(r->parser, length, length == 0) == XML_STATUS_OK;
    }
    return r->unzip->close_file(r->archive) == UNZ_OK && ok;  // closing compares the checksum
}

static bool read_part(reader *r, const char *part) {
    unz_file_info64 member;
    if (!r->archive || r->unzip->locate_file(r->archive, part, 0) != UNZ_OK ||
        r->unzip->get_file_info(r->archive, &member, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK)
        return gw_fail(r->err, GW_BAD_INPUT,
                       "is damaged, or not an xlsx workbook: it lacks %s; save it as xlsx or CSV", part);
    if (member.uncompressed_size > GW_MAX_BOOK_BYTES - r->unpacked_bytes)
        return gw_fail(r->err, GW_BAD_INPUT, "unpacks to more than %d MB, the limit",
                       GW_MAX_BOOK_BYTES >> 20);
    r->unpacked_bytes += member.uncompressed_size;
    r->line = 0;
    r->parser = XML_ParserCreate(NULL);
    if (!r->parser) return gw_fail(r->err, GW_NO_MEMORY, "out of memory");
    XML_SetUserData(r->parser, r);
    XML_SetElementHandler(r->parser, open_element, close_element);
    XML_SetCharacterDataHandler(r->parser, add_text);
    XML_SetStartDoctypeDeclHandler(r->parser, refuse_doctype);
    bool ok = parse(r, member.uncompressed_size);
    XML_ParserFree(r->parser);
    return !r->failed && (ok || gw_fail(r->err, GW_BAD_INPUT, "is a damaged workbook: cannot read %s", part));
}

bool gw_book_read_xlsx(gw_book *book, const char *path, gw_error *err) {
    const gw_book_libraries *libraries = gw_book_libraries_load(err);
    if (!libraries) return false;
    reader r = {.book = book, .unzip = &libraries->unzip, .archive = libraries->unzip.open(path), .err = err};
    bool ok = read_part(&r, "xl/workbook.xml") && read_part(&r, "xl/_rels/workbook.xml.rels") &&
              (!r.strings_part || read_part(&r, r.strings_part));
    for (int i = 0; ok && i < r.sheet_count; i++) {
        ok = gw_book_add_sheet(book, r.sheets[i].name, err) &&
             read_part(&r, r.sheets[i].part ? r.sheets[i].part : "a sheet");
    }
    if (r.archive) (void)r.unzip->close(r.archive);
    gw_arena_free(&r.arena);
    gw_text_free(&r.value);
    free(r.strings);
    return ok;
}
