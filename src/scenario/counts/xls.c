// Excel's binary workbooks, through FreeXL.
#include <stdio.h>
#include <string.h>

#include "scenario/counts/book.h"
#include "scenario/counts/book_libraries.h"

static bool check(int status, gw_error *err) {
    return status == FREEXL_OK || gw_fail(err, GW_BAD_INPUT,
                                          "is a workbook that FreeXL cannot read (error %d); open it in a "
                                          "spreadsheet program, and save it as xlsx with no password",
                                          status);
}

static bool read_cell(gw_book *book, const gw_freexl *freexl, const void *file, unsigned row,
                      unsigned short column, gw_error *err) {
    FreeXL_CellValue cell;
    if (!check(freexl->get_cell_value(file, row, column, &cell), err)) return false;
    if (cell.type == FREEXL_CELL_NULL) return true;
    char number[32];
    const char *text = number;
    if (cell.type == FREEXL_CELL_INT || cell.type == FREEXL_CELL_DOUBLE) {
        (void)snprintf(number, sizeof number, "%.15g",
                       cell.type == FREEXL_CELL_INT ? cell.value.int_value : cell.value.double_value);
    } else {
        text = cell.value.text_value ? cell.value.text_value : "";
    }
    uint32_t offset;
    return gw_book_store(book, text, strlen(text), &offset, err) &&
           gw_book_put(book, (int)row + 1, column, offset, err);
}

static bool read_sheet(gw_book *book, const gw_freexl *freexl, const void *file, unsigned short sheet,
                       gw_error *err) {
    const char *name = NULL;
    unsigned rows = 0;
    unsigned short columns = 0;
    bool ok = check(freexl->get_worksheet_name(file, sheet, &name), err) &&
              check(freexl->select_active_worksheet(file, sheet), err) &&
              check(freexl->worksheet_dimensions(file, &rows, &columns), err) &&
              gw_book_add_sheet(book, name ? name : "", err);
    for (unsigned row = 0; ok && columns && row < rows; row++) {
        for (unsigned short column = 0; ok && column < columns; column++)
            ok = read_cell(book, freexl, file, row, column, err);
    }
    return ok;
}

bool gw_book_read_xls(gw_book *book, const char *path, gw_error *err) {
    const gw_book_libraries *libraries = gw_book_libraries_load(err);
    if (!libraries) return false;
    const gw_freexl *freexl = &libraries->freexl;
    const void *file = NULL;
    unsigned sheets = 0, date_mode = 0;
    bool ok = check(freexl->open(path, &file), err) &&
              check(freexl->get_worksheets_count(file, &sheets), err) &&
              check(freexl->get_info(file, FREEXL_BIFF_DATEMODE, &date_mode), err);
    book->counts_days_from_1904 = date_mode == FREEXL_BIFF_DATEMODE_1904;
    for (unsigned sheet = 0; ok && sheet < sheets; sheet++)
        ok = read_sheet(book, freexl, file, (unsigned short)sheet, err);
    if (file) (void)freexl->close(file);
    return ok;
}
