#include "scenario/counts/utdf.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

gw_utdf_section gw_utdf_section_find(const gw_book *book, const char *name) {
    gw_utdf_section section = {.book = book};
    int row = 0;
    while (row < book->row_count && strcasecmp(gw_book_cell(book, row, 0), name) != 0) row++;
    for (row++; row < book->row_count && *gw_book_cell(book, row, 0) != '['; row++) {
        const char *first = gw_book_cell(book, row, 0);
        if (!section.header && (strcasecmp(first, "RECORDNAME") == 0 || strcasecmp(first, "INTID") == 0))
            section.header = row;
        if (section.header) section.end = row + 1;
    }
    return section;
}

int gw_utdf_record(const gw_utdf_section *section, const char *name, const char *node) {
    for (int row = section->header + 1; row < section->end; row++) {
        if ((!node || strcmp(gw_book_cell(section->book, row, 1), node) == 0) &&
            strcasecmp(gw_book_cell(section->book, row, 0), name) == 0)
            return row;
    }
    return -1;
}

const char *gw_utdf_text(const gw_utdf_section *section, int row, int column) {
    return row < 0 ? "" : gw_book_cell(section->book, row, column);
}

bool gw_utdf_number(const gw_utdf_section *section, int row, int column, double min, double max,
                    double *value, gw_error *err) {
    const char *text = gw_utdf_text(section, row, column);
    if (gw_is_blank_cell(text)) return true;
    char plain[32], *end;
    gw_copy_name(plain, sizeof plain,
                 text + (*text == '*'));  // the star marks a value that overrides Synchro's
    char *comma = strchr(plain, ',');
    if (comma && section->book->separator != ',') *comma = '.';
    if (comma && *comma == ',') memmove(comma, comma + 1, strlen(comma));
    double number = strtod(plain, &end);
    if (*end || !(number >= min && number <= max)) {
        return gw_fail(err, GW_BAD_INPUT, "%s: %.30s must be a number from %g to %g, not \"%s\"",
                       gw_book_place_of(section->book, row, column).text, gw_book_cell(section->book, row, 0),
                       min, max, plain);
    }
    *value = number;
    return true;
}
