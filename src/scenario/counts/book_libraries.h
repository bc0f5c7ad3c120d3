// The functions of FreeXL and minizip. They are slow to load, so they are linked to a module, which only
// reading a workbook loads.
#ifndef GW_SCENARIO_COUNTS_BOOK_LIBRARIES_H
#define GW_SCENARIO_COUNTS_BOOK_LIBRARIES_H

#include <freexl.h>
#include <minizip/unzip.h>

#include "base/module.h"

typedef struct gw_freexl {
    __typeof__(freexl_open) *open;
    __typeof__(freexl_close) *close;
    __typeof__(freexl_get_info) *get_info;
    __typeof__(freexl_get_worksheets_count) *get_worksheets_count;
    __typeof__(freexl_get_worksheet_name) *get_worksheet_name;
    __typeof__(freexl_select_active_worksheet) *select_active_worksheet;
    __typeof__(freexl_worksheet_dimensions) *worksheet_dimensions;
    __typeof__(freexl_get_cell_value) *get_cell_value;
} gw_freexl;

typedef struct gw_unzip {
    __typeof__(unzOpen64) *open;
    __typeof__(unzClose) *close;
    __typeof__(unzLocateFile) *locate_file;
    __typeof__(unzGetCurrentFileInfo64) *get_file_info;
    __typeof__(unzOpenCurrentFile) *open_file;
    __typeof__(unzReadCurrentFile) *read_file;
    __typeof__(unzCloseCurrentFile) *close_file;
} gw_unzip;

typedef struct gw_book_libraries {
    const char *version;
    gw_freexl freexl;
    gw_unzip unzip;
} gw_book_libraries;

static inline const gw_book_libraries *gw_book_libraries_load(gw_error *err) {
    return gw_module_load(&(gw_module_def){"greenwise-workbooks.so", "gw_workbooks_module", GW_BUILT_ALWAYS},
                          err);
}

#endif
