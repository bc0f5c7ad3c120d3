// The columns of a header, while it is read.
#ifndef GW_SCENARIO_COUNTS_HEADER_DRAFT_H
#define GW_SCENARIO_COUNTS_HEADER_DRAFT_H

#include "scenario/counts/header.h"

enum {
    GW_NAMES_TIME =
        GW_SAYS_DATE | GW_SAYS_TIME | GW_SAYS_PERIOD | GW_SAYS_START | GW_SAYS_END | GW_SAYS_MINUTE,
    GW_NAMES_LEG = GW_SAYS_DIRECTION | GW_SAYS_LEG | GW_SAYS_FROM | GW_SAYS_TO,
    GW_NAMES_NO_COUNT = GW_NAMES_TIME | GW_SAYS_SITE | GW_SAYS_STUDY | GW_SAYS_ID | GW_SAYS_MEASURE,
};

typedef struct gw_draft_column {
    gw_caption own;    // its lowest heading
    gw_stream stream;  // with what the rows above add
    unsigned says_above;
    bool is_count;
    bool leg_is_in_name;  // of a street above it, such as "I-75 NB Ramp"
} gw_draft_column;

typedef struct gw_header_draft {
    gw_count_header *header;
    const gw_book *book;
    gw_draft_column *columns;     // [header->width + 1]; the last has no heading
    int clash_row, clash_column;  // where a leg and a direction disagree, or -1
} gw_header_draft;

static inline bool gw_is_movement_column(const gw_draft_column *c) {
    return c->is_count && c->stream.user < GW_USER_BICYCLE &&
           (c->stream.exit >= 0 || (c->stream.veer >= 0 && c->stream.veer != GW_VEER_CROSSING));
}

// Sets the header's `unread`, once every other column has its use.
bool gw_find_unread_columns(const gw_header_draft *d, gw_arena *arena, gw_error *err);

#endif
