// The header of a table of counts, one to four rows deep. Every layout is the same to this code: a count's
// leg, turn and class may each be stated over its column, beside its row, or in the title of its block.
#ifndef GW_SCENARIO_COUNTS_HEADER_H
#define GW_SCENARIO_COUNTS_HEADER_H

#include "base/memory.h"
#include "scenario/counts/book.h"
#include "scenario/counts/caption.h"

enum { GW_MAX_LABEL_COLUMNS = 8, GW_MAX_ID_COLUMNS = 6 };

typedef struct gw_count_column {
    int index;
    gw_stream stream;
} gw_count_column;

typedef struct gw_label_column {
    int index;
    unsigned says;  // in its heading
} gw_label_column;

// Beside the counts, and may hold some, but its heading does not say of what.
typedef struct gw_unread_column {
    int index;
    bool loses_traffic;  // it stands among the movements, or one of them has no column
} gw_unread_column;

typedef struct gw_count_header {
    int row, width;           // `row` is its last
    gw_count_column *counts;  // [count_columns]
    int count_columns;
    gw_label_column labels[GW_MAX_LABEL_COLUMNS];  // that give each row's leg, turn or class
    int label_columns;
    int ids[GW_MAX_ID_COLUMNS];
    int id_columns;
    int site, date, start, end, hour, minute;  // columns, or -1
    gw_unread_column *unread;                  // [unread_columns]
    int unread_columns;
    bool is_utdf;
    bool has_initials;           // such as NL, which were taken for the direction of travel
    bool needs_leg, needs_veer;  // no column of motor vehicles states one, so each row must
} gw_count_header;

// Sets header->count_columns to 0 if no header ends at `row`. Its rows come no earlier than `first_row`.
// `block` is what the titles above it state.
bool gw_count_header_read(gw_count_header *header, const gw_book *book, int first_row, int row,
                          gw_stream block, gw_arena *arena, gw_error *err);

#endif
