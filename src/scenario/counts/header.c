#include "scenario/counts/header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scenario/counts/header_draft.h"
#include "scenario/counts/stamp.h"

enum { MAX_UPPER_ROWS = 3, PROBED_ROWS = 6 };

// A class beside unknown words is part of something else, as in "Bus Station Road".
static gw_caption read_heading(const char *text) {
    gw_caption caption = gw_caption_read(text);
    if ((caption.says & GW_SAYS_UNKNOWN) && caption.stream.veer < 0) caption.stream.user = GW_USER_UNSTATED;
    if (!gw_stream_is_stated(caption.stream)) caption.stream.series = 0;
    return caption;
}

// ---- The rows above ----

static void inherit(gw_header_draft *d, int row, int index, gw_caption above) {
    gw_draft_column *c = &d->columns[index];
    if (c->stream.bare && c->stream.leg == 4 && c->stream.veer < 0 && above.stream.leg >= 0 &&
        strlen(gw_book_cell(d->book, d->header->row, index)) == 1) {  // the S of L, S, R
        c->stream = GW_NO_STREAM;
        c->stream.veer = GW_VEER_AHEAD;
    }
    bool both_firm = c->stream.leg >= 0 && above.stream.leg >= 0 && !c->stream.bare && !above.stream.bare &&
                     !((above.says | c->says_above | c->own.says) & GW_SAYS_UNKNOWN);
    if (d->clash_row < 0 && both_firm && c->stream.leg == gw_opposite_point(above.stream.leg) &&
        c->stream.veer >= 0 && c->stream.veer != GW_VEER_CROSSING && c->stream.user != GW_USER_PEDESTRIAN) {
        d->clash_row = row;
        d->clash_column = index;
    }
    bool plain_above = above.stream.leg >= 0 && !above.stream.bare && !(above.says & GW_SAYS_UNKNOWN);
    if (c->leg_is_in_name && plain_above) c->stream.leg = -1;
    if (c->stream.leg < 0) c->leg_is_in_name = above.says & GW_SAYS_UNKNOWN;
    gw_stream_inherit(&c->stream, above.stream);
    c->says_above |= above.says;
}

// A heading spans the columns up to the next, as a merged cell does.
static void add_upper_row(gw_header_draft *d, int row, int first_count) {
    int width = d->header->width, first_stated = -1;
    for (int i = first_count; i < width && first_stated < 0; i++) {
        if (gw_stream_is_stated(read_heading(gw_book_cell(d->book, row, i)).stream)) first_stated = i;
    }
    if (first_stated < 0) return;
    unsigned row_says = 0;  // "Entry" or "Direction", to the left
    for (int i = 0; i < first_count; i++) {
        gw_caption label = gw_caption_read(gw_book_cell(d->book, row, i));
        row_says |= label.says;
        if (!gw_is_blank_cell(gw_book_cell(d->book, d->header->row, i)) || d->columns[i].own.says) continue;
        d->columns[i].own = label;
        if (label.stream.leg >= 0 && label.stream.veer >= 0) d->columns[i].stream = label.stream;
    }
    // Headings that are typed over the middle of their columns are all as far from the left.
    bool centred = first_stated - first_count <= 2 && !*gw_book_cell(d->book, row, first_count) &&
                   d->columns[first_count].stream.leg < 0 &&
                   read_heading(gw_book_cell(d->book, row, first_stated)).stream.leg >= 0;
    gw_caption above = {.stream = GW_NO_STREAM};
    for (int i = first_count; i < width; i++) {
        const char *text = gw_book_cell(d->book, row, i + (centred ? first_stated - first_count : 0));
        if (*text) {
            above = read_heading(text);
            above.stream = gw_stream_under(above.stream, row_says);
        }
        bool headed = *gw_book_cell(d->book, d->header->row, i);
        if (!headed && *text) d->columns[i].own.says = above.says;
        if (headed || *text) inherit(d, row, i, above);
    }
}

// ---- What each column is for ----

static bool holds_counts(const gw_draft_column *c) {
    const gw_stream *own = &c->own.stream;
    if ((c->own.says | c->says_above) & GW_SAYS_MEASURE) return false;
    if (own->veer >= 0) return !(c->own.says & GW_SAYS_UNKNOWN) || c->stream.leg >= 0;
    if (c->own.says & (GW_SAYS_UNKNOWN | GW_NAMES_NO_COUNT)) return false;
    if (gw_stream_is_stated(*own) || (!c->own.says && gw_stream_is_stated(c->stream))) return true;
    return (c->own.says & GW_SAYS_COUNT) && !(c->own.says & GW_SAYS_CLASS);
}

static const char *probe(const gw_header_draft *d, int index, int nth) {
    int row = d->header->row + 1 + nth;
    bool within = row < d->book->row_count && d->book->rows[row].sheet == d->book->rows[d->header->row].sheet;
    return within ? gw_book_cell(d->book, row, index) : "";
}

static bool probe_stamp(const gw_header_draft *d, int index, bool expected, gw_stamp *stamp) {
    for (int nth = 0; nth < PROBED_ROWS; nth++) {
        if (gw_stamp_read(stamp, probe(d, index, nth), d->book, expected)) return true;
    }
    *stamp = (gw_stamp){.time_s = -1};
    return false;
}

// By their headings where those are known, and else by what the first rows hold.
static void find_times(gw_header_draft *d) {
    gw_count_header *h = d->header;
    int best_start = 0;
    for (int i = 0; i < h->width; i++) {
        unsigned says = d->columns[i].own.says;
        if (d->columns[i].is_count || (says & (GW_SAYS_SITE | GW_SAYS_ID))) continue;
        bool known = !(says & GW_SAYS_UNKNOWN), dated = known && (says & GW_SAYS_DATE);
        bool named = known && ((says & GW_SAYS_TIME) || (!dated && (says & (GW_SAYS_START | GW_SAYS_END))));
        gw_stamp stamp;
        bool vague = known && (says & (GW_SAYS_PERIOD | GW_SAYS_HOUR | GW_SAYS_FROM | GW_SAYS_TO));
        bool in_hundreds = vague && strlen(probe(d, i, 0)) >= 3;
        (void)probe_stamp(d, i, named || dated || in_hundreds, &stamp);
        bool timed = stamp.time_s >= 0 && (!dated || named), ends = says & (GW_SAYS_END | GW_SAYS_TO);
        bool misdated = dated && isdigit((unsigned char)*probe(d, i, 0)) && strlen(probe(d, i, 0)) >= 8;
        if ((stamp.date.year || misdated) && !named && !timed && !ends &&
            (h->date < 0 || (dated && !(d->columns[h->date].own.says & GW_SAYS_DATE))))
            h->date = i;
        if (!timed && !named) {
            if (says == GW_SAYS_HOUR) h->hour = i;
            if (says == GW_SAYS_MINUTE) h->minute = i;
            continue;
        }
        int score = 2 * timed + named + (timed && vague);
        if (ends && h->end < 0 && timed) h->end = i;
        if (!ends && score > best_start) h->start = i, best_start = score;
        d->columns[i].own.says = GW_SAYS_TIME;
    }
    gw_stamp stamp;
    if (h->start >= 0 || h->end >= 0) h->hour = h->minute = -1;
    if (h->start < 0 && h->end < 0 && h->hour < 0 && h->date >= 0 && probe_stamp(d, h->date, false, &stamp) &&
        stamp.time_s >= 0)
        h->start = h->date;
}

static void find_site(gw_header_draft *d) {
    gw_count_header *h = d->header;
    int best = 0;
    for (int i = 0; i < h->width; i++) {
        unsigned says = d->columns[i].own.says;
        if (d->columns[i].is_count || (says & (GW_NAMES_TIME | GW_SAYS_TOTAL | GW_SAYS_MEASURE))) continue;
        int number;
        bool is_id = (says & GW_SAYS_ID) || !gw_book_count(d->book, probe(d, i, 0), &number);
        if (strcmp(gw_book_cell(d->book, h->row, i), "_id") == 0) continue;  // a data portal's row number
        if ((says & (GW_SAYS_ID | GW_SAYS_SITE)) && h->id_columns < GW_MAX_ID_COLUMNS)
            h->ids[h->id_columns++] = i;
        int score = says & GW_SAYS_UNKNOWN ? 0
                    : says & GW_SAYS_SITE  ? 4 - 2 * is_id
                    : says & GW_SAYS_STUDY ? 3 - 2 * is_id
                                           : 0;
        if (score > best) h->site = i, best = score;
        h->is_utdf |= strcasecmp(gw_book_cell(d->book, h->row, i), "INTID") == 0;
    }
}

// Returns all that the labels of the first rows state. `stated` is what the count columns do.
static gw_stream find_labels(gw_header_draft *d, gw_stream stated) {
    gw_count_header *h = d->header;
    gw_stream found = GW_NO_STREAM;
    bool after_counts = false;
    for (int i = 0; i < h->width && h->label_columns < GW_MAX_LABEL_COLUMNS; i++) {
        unsigned says = d->columns[i].own.says;
        after_counts |= d->columns[i].is_count;
        if (after_counts && !says) continue;  // under a merged heading, with more headings below
        if (d->columns[i].is_count || i == h->start || i == h->date ||
            (says & GW_NAMES_NO_COUNT & ~GW_SAYS_ID))
            continue;
        gw_stream held = GW_NO_STREAM;
        for (int nth = 0; nth < PROBED_ROWS; nth++) {
            gw_caption cell = gw_caption_read(probe(d, i, nth));
            if (!(cell.says & GW_SAYS_UNKNOWN) || (says & (GW_NAMES_LEG | GW_SAYS_MOVEMENT)))
                gw_stream_inherit(&held, gw_stream_under(cell.stream, says));
        }
        bool gives_leg = stated.leg < 0 && held.leg >= 0 && (!held.bare || found.leg < 0);
        bool gives_veer = stated.veer < 0 && (held.veer >= 0 || held.exit >= 0);
        bool gives_class = (says & GW_SAYS_CLASS)
                               ? !(says & GW_SAYS_ID) || held.user
                               : !(says & GW_SAYS_UNKNOWN) && held.user > GW_USER_ALL && held.veer < 0;
        if (!gives_leg && !gives_veer && !gives_class) continue;
        h->labels[h->label_columns++] = (gw_label_column){i, says | (gives_class ? GW_SAYS_CLASS : 0)};
        gw_stream_inherit(&found, held);
    }
    return found;
}

// Such as "Peds Combined" or "Total Heavy", beside the columns that it adds up.
static bool sums_others(const gw_header_draft *d, const gw_draft_column *c) {
    if (!(c->own.says & GW_SAYS_TOTAL) || c->stream.user <= GW_USER_ALL) return false;
    for (const gw_draft_column *other = d->columns; other < d->columns + d->header->width; other++) {
        bool same_turn = other->stream.veer == c->stream.veer || c->stream.user == GW_USER_PEDESTRIAN;
        if (other->is_count && !(other->own.says & GW_SAYS_TOTAL) && other->stream.user == c->stream.user &&
            other->stream.leg == c->stream.leg && same_turn)
            return true;
    }
    return false;
}

static bool keep_counts(gw_header_draft *d, gw_arena *arena, gw_error *err) {
    gw_count_header *h = d->header;
    h->counts = gw_arena_alloc(arena, (size_t)h->width, sizeof *h->counts, err);
    for (int i = 0; h->counts && i < h->width; i++) {
        const gw_draft_column *c = &d->columns[i];
        if (c->is_count && !sums_others(d, c))
            h->counts[h->count_columns++] = (gw_count_column){i, c->stream};
    }
    return h->counts && gw_find_unread_columns(d, arena, err);
}

// Count sheets write NL for northbound left.
static void read_initials(gw_header_draft *d, int index) {
    gw_stream *stream = &d->columns[index].stream;
    if (!stream->bare || !d->columns[index].own.stream.bare || !gw_is_movement_column(&d->columns[index]) ||
        stream->veer < 0 || strlen(gw_book_cell(d->book, d->header->row, index)) != 2)
        return;
    *stream = gw_stream_under(*stream, GW_SAYS_DIRECTION);
    d->header->has_initials = true;
}

static bool has_times_across(const gw_header_draft *d) {
    int times = 0;
    for (int i = 0; i < d->header->width; i++) {
        gw_stamp stamp;
        times += gw_stamp_read(&stamp, gw_book_cell(d->book, d->header->row, i), d->book, false) &&
                 stamp.time_s >= 0;
    }
    return times > 2;
}

static bool understand(gw_header_draft *d, int first_row, gw_stream block, gw_arena *arena, gw_error *err) {
    gw_count_header *h = d->header;
    int first_count = -1;
    for (int i = 0; i < h->width; i++) {
        gw_draft_column *c = &d->columns[i];
        const char *text = gw_book_cell(d->book, h->row, i);
        int number;
        if (*text && !gw_book_count(d->book, text, &number)) return true;
        c->own = read_heading(text);
        c->stream = c->own.stream;
        if (first_count < 0 && (c->stream.veer >= 0 || holds_counts(c))) first_count = i;
    }
    if (first_count < 0) return true;
    for (int row = h->row - 1; row >= first_row && row >= h->row - MAX_UPPER_ROWS; row--)
        add_upper_row(d, row, first_count);
    gw_stream stated = GW_NO_STREAM;
    int moves = 0;
    bool has_crossings = false;
    for (int i = 0; i < h->width; i++) {
        gw_draft_column *c = &d->columns[i];
        gw_caption below = gw_caption_read(probe(d, i, 0));
        bool holds_labels = !isdigit((unsigned char)*probe(d, i, 0)) && c->stream.leg < 0 &&
                            c->stream.veer < 0 && !(below.says & GW_SAYS_UNKNOWN) &&
                            gw_stream_is_stated(below.stream);
        c->is_count = holds_counts(c) && !holds_labels;
        read_initials(d, i);
        bool on_foot = c->stream.user >= GW_USER_BICYCLE || c->stream.veer == GW_VEER_CROSSING;
        if (c->is_count && !on_foot) gw_stream_inherit(&stated, c->stream);
        has_crossings |= c->is_count && on_foot && c->stream.leg >= 0;
        moves += c->is_count;
    }
    d->columns[h->width].stream = GW_NO_STREAM;
    h->needs_leg = stated.leg < 0;
    h->needs_veer = stated.veer < 0 && stated.exit < 0;
    find_times(d);
    find_site(d);
    gw_stream_inherit(&stated, find_labels(d, stated));
    gw_stream_inherit(&stated, block);
    bool complete =
        stated.leg >= 0 && (stated.veer >= 0 || stated.exit >= 0 || block.user == GW_USER_PEDESTRIAN);
    if (!(complete || has_crossings) || moves < (h->label_columns ? 1 : 2)) return true;
    if (has_times_across(d)) {
        return gw_fail(err, GW_UNSUPPORTED,
                       "%s: times run across this table; transpose it, to a row for each time",
                       gw_book_place_of(d->book, h->row, -1).text);
    }
    if (d->clash_row < 0) return keep_counts(d, arena, err);
    return gw_fail(err, GW_BAD_INPUT,
                   "%s: the leg and the direction over this column disagree; traffic that enters by the "
                   "north leg is southbound",
                   gw_book_place_of(d->book, d->clash_row, d->clash_column).text);
}

bool gw_count_header_read(gw_count_header *header, const gw_book *book, int first_row, int row,
                          gw_stream block, gw_arena *arena, gw_error *err) {
    *header = (gw_count_header){.row = row,
                                .width = book->rows[row].width,
                                .site = -1,
                                .date = -1,
                                .start = -1,
                                .end = -1,
                                .hour = -1,
                                .minute = -1};
    if (header->width < 2) return true;
    if (row > first_row && book->rows[row - 1].width > header->width)
        header->width = book->rows[row - 1].width;
    gw_header_draft d = {header, book, gw_alloc((size_t)header->width + 1, sizeof *d.columns, err), -1, -1};
    bool ok = d.columns && understand(&d, first_row, block, arena, err);
    free(d.columns);
    return ok;
}
