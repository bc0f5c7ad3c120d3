// A CSV file or a workbook, as rows of trimmed text. Empty rows are left out.
#ifndef GW_SCENARIO_COUNTS_BOOK_H
#define GW_SCENARIO_COUNTS_BOOK_H

#include <stdint.h>

#include "base/text.h"

enum {
    GW_MAX_BOOK_BYTES = 512 << 20,  // of a file, and of a workbook once unpacked
    GW_MAX_BOOK_CELLS = 100000000,
    // Empty cells before a row's last take memory, but no room in a workbook. There may be this many, and
    // that many more for each that is filled.
    GW_SPARE_EMPTY_CELLS = 2000000,
    GW_EMPTY_CELLS_PER_FILLED = 20,
    GW_MAX_BOOK_ROWS = 10000000,
    GW_MAX_BOOK_COLUMNS = 1000,
    GW_MAX_BOOK_SHEETS = 250,
    GW_MAX_CELL_BYTES = 1000,  // the rest of a longer text is dropped
    GW_RECENT_TEXTS = 4096,
};

typedef struct gw_book_row {
    uint32_t first_cell;
    int line;  // from 1, in its sheet
    uint16_t width, sheet;
} gw_book_row;

// A zeroed struct is empty.
typedef struct gw_book {
    gw_text text;     // holds every cell; offset 0 is ""
    uint32_t *cells;  // [cell_count] offsets into `text`
    gw_book_row *rows;
    size_t cell_count, filled_count, cell_capacity, row_capacity;
    int row_count;
    uint32_t recent[GW_RECENT_TEXTS];  // offsets by hash, so that a text that repeats is kept once
    uint32_t sheet_names[GW_MAX_BOOK_SHEETS];
    int sheet_count;  // 0 for a CSV file
    char separator;   // of a CSV file
    bool counts_days_from_1904;
} gw_book;

// Tells the kind of file by its contents. Free the book whether or not it succeeds.
bool gw_book_read(gw_book *book, const char *path, gw_error *err);
void gw_book_free(gw_book *book);

// "" beyond the row's end, and for column -1.
static inline const char *gw_book_cell(const gw_book *book, int row, int column) {
    const gw_book_row *at = &book->rows[row];
    return column < 0 || column >= at->width ? "" : book->text.bytes + book->cells[at->first_cell + column];
}

static inline const char *gw_book_sheet_name(const gw_book *book, int row) {
    return book->text.bytes + book->sheet_names[book->rows[row].sheet];
}

typedef struct gw_book_place {
    char text[112];
} gw_book_place;

// `line 9, column 4`, or `sheet "Lights", cell D9`. With column -1, the row alone.
gw_book_place gw_book_place_of(const gw_book *book, int row, int column);

// Sets *count and returns NULL, or says what is wrong with the text: "is negative".
const char *gw_book_count(const gw_book *book, const char *text, int *count);

// Whether the text stands for no value: "", "*", "-", "n/a".
bool gw_is_blank_cell(const char *text);

// Copies a name as UTF-8 on one line, cut at a whole character.
void gw_copy_name(char *name, size_t size_bytes, const char *text);

// ---- For the readers of each kind of file. Their errors leave out the path. ----

bool gw_book_add_sheet(gw_book *book, const char *name, gw_error *err);

// Keeps the bytes trimmed, with single spaces, and in one spelling of each character.
bool gw_book_store(gw_book *book, const char *bytes, size_t length, uint32_t *offset, gw_error *err);

// In the newest sheet. Cells come in reading order.
bool gw_book_put(gw_book *book, int line, int column, uint32_t offset, gw_error *err);

bool gw_book_read_csv(gw_book *book, const char *bytes, size_t size_bytes, gw_error *err);
bool gw_book_read_xlsx(gw_book *book, const char *path, gw_error *err);
bool gw_book_read_xls(gw_book *book, const char *path, gw_error *err);

#endif
