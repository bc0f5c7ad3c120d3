// The records of a combined UTDF file: in each section, a header and then rows of a name, a node and values.
#ifndef GW_SCENARIO_COUNTS_UTDF_H
#define GW_SCENARIO_COUNTS_UTDF_H

#include "scenario/counts/book.h"

enum { GW_UTDF_FIRST_VALUE = 2 };  // the column after the name and the node

typedef struct gw_utdf_section {
    const gw_book *book;
    int header, end;  // its records lie between these rows; both are 0 if the file lacks the section
} gw_utdf_section;

gw_utdf_section gw_utdf_section_find(const gw_book *book, const char *name);

// The row of a node's record, or -1. `node` is NULL in a section without nodes.
int gw_utdf_record(const gw_utdf_section *section, const char *name, const char *node);

// "" if `row` is -1.
const char *gw_utdf_text(const gw_utdf_section *section, int row, int column);

// Leaves *value as it is if the cell is blank.
bool gw_utdf_number(const gw_utdf_section *section, int row, int column, double min, double max,
                    double *value, gw_error *err);

#endif
