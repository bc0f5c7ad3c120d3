#include "scenario/counts/book_libraries.h"

__attribute__((visibility("default"))) const gw_book_libraries gw_workbooks_module = {
    .version = GW_VERSION,
    .freexl = {.open = freexl_open,
               .close = freexl_close,
               .get_info = freexl_get_info,
               .get_worksheets_count = freexl_get_worksheets_count,
               .get_worksheet_name = freexl_get_worksheet_name,
               .select_active_worksheet = freexl_select_active_worksheet,
               .worksheet_dimensions = freexl_worksheet_dimensions,
               .get_cell_value = freexl_get_cell_value},
    .unzip = {.open = unzOpen64,
              .close = unzClose,
              .locate_file = unzLocateFile,
              .get_file_info = unzGetCurrentFileInfo64,
              .open_file = unzOpenCurrentFile,
              .read_file = unzReadCurrentFile,
              .close_file = unzCloseCurrentFile},
};
