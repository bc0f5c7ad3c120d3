#include "scenario/counts/tally.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// An empty cell next to fewer vehicles than this is a 0 that nobody typed.
enum { FEW_VEHICLES = 5, FEW_IF_ZEROS_ARE_OMITTED = 25 };

enum { MOST_ROWS_IN_BIN = 256 };  // that are searched

typedef struct tallier {
    gw_tally *tally;
    gw_tally_sheet *sheet;
    const gw_survey *survey;
    const gw_count_bin *bin;
    gw_error *fault;
    bool sound;
} tallier;

// " at 07:15", or nothing in a table without times.
static gw_book_place when(const tallier *t) {
    gw_book_place text = {""};
    if (t->survey->timed)
        (void)snprintf(text.text, sizeof text.text, " at %s",
                       gw_clock_text_of(t->bin->clock_s, t->survey->dated).both);
    return text;
}

static void fault_at(tallier *t, int row, int column, const char *what) {
    if (!t->sound) return;
    char text[48];
    gw_copy_name(text, sizeof text, gw_book_cell(t->survey->book, row, column));
    t->sound = gw_fail(t->fault, GW_BAD_INPUT, "%s: \"%s\" %s",
                       gw_book_place_of(t->survey->book, row, column).text, text, what);
}

static void fault_in_count(tallier *t, int row, int column, int move, const char *what) {
    if (!t->sound) return;
    char text[200];
    (void)snprintf(text, sizeof text, "%s, so it cannot be the count of %s%s", what,
                   move < 0 ? "a crossing" : gw_move_name(move), when(t).text);
    fault_at(t, row, column, text);
}

static int series_index(gw_tally_sheet *sheet, uint32_t series) {
    for (int i = 0; i < sheet->series_count; i++) {
        if (sheet->series[i] == series) return i;
    }
    if (sheet->series_count == GW_MAX_SERIES) return -1;
    sheet->series[sheet->series_count] = series;
    return sheet->series_count++;
}

// A later table may give the same count again, as a summary of the peak hour does.
static bool is_new(tallier *t, struct gw_tally_mark *mark, const gw_count_row *row, int column, int count) {
    if (mark->serial != t->sheet->serial) {
        *mark = (struct gw_tally_mark){t->sheet->serial, count, row->row, column, row->block};
        return true;
    }
    if (!t->sound || (mark->block != row->block && mark->count == count)) return false;
    const gw_book *book = t->survey->book;
    int64_t day = t->bin->clock_s / GW_DAY_S, hour = t->bin->clock_s % GW_DAY_S / GW_HOUR_S;
    bool early_on_sunday = t->survey->dated && day % 7 == 3 && (hour == 1 || hour == 2);
    t->sound =
        gw_fail(t->fault, GW_BAD_INPUT, "%s: the bin%s is repeated; this count is also at %s%s",
                gw_book_place_of(book, row->row, column).text, when(t).text,
                gw_book_place_of(book, mark->row, mark->column).text,
                book->rows[mark->row].sheet != book->rows[row->row].sheet ? " (--site can name one sheet)"
                : !t->survey->timed                                       ? " (no column of times was found)"
                : early_on_sunday                                         ? " (the clocks may have gone back)"
                                                                          : "");
    return false;
}

static bool is_same_stream(const gw_survey *survey, const gw_count_row *a, const gw_count_row *b) {
    return gw_rows_count_alike(a, b) && survey->headers[a->header].width == survey->headers[b->header].width;
}

// What the next bin, or with step -1 the one before, has in place of this cell. 0 if it has no count.
static int count_beside(const tallier *t, const gw_count_row *row, int column, int step) {
    const gw_survey *survey = t->survey;
    int first = step < 0 ? t->bin->first_row - 1 : t->bin->end_row, count;
    for (int i = first; i >= 0 && i < survey->row_count && abs(i - first) < MOST_ROWS_IN_BIN; i += step) {
        const gw_count_row *other = &survey->rows[i];
        if (other->instant_s != survey->rows[first].instant_s) break;
        if (!is_same_stream(survey, row, other)) continue;
        return gw_book_count(survey->book, gw_book_cell(survey->book, other->row, column), &count) ? 0
                                                                                                   : count;
    }
    return 0;
}

static void see_blank(tallier *t, const gw_count_row *row, int column, int move) {
    int before = count_beside(t, row, column, -1), after = count_beside(t, row, column, 1);
    int few = t->survey->omits_zeros ? FEW_IF_ZEROS_ARE_OMITTED : FEW_VEHICLES;
    if (before >= few || after >= few) {
        fault_in_count(t, row->row, column, move, "is a gap among counts");
    } else if ((before || after) && t->tally->blank_row < 0) {
        t->tally->blank_row = row->row;
        t->tally->blank_column = column;
    }
}

static bool is_from_totals(const gw_survey *survey, gw_stream stream) {
    return survey->from_totals[stream.leg] >> stream.veer & 1;
}

static bool is_left_out(const gw_survey *survey, const gw_count_row *row, gw_stream stream) {
    if (stream.user == GW_USER_BICYCLE) return false;
    if (stream.user == GW_USER_PEDESTRIAN || stream.veer == GW_VEER_CROSSING) {
        if (stream.user == GW_USER_OTHER_LIGHT) return true;
        return row->stream.user != GW_USER_PEDESTRIAN && survey->has_pedestrian_class;
    }
    if (stream.veer < 0) return true;  // an approach's total
    if (stream.user == GW_USER_UNSTATED && survey->unstated_is_class) return false;
    return stream.user != GW_USER_HEAVY && (stream.user <= GW_USER_ALL) != is_from_totals(survey, stream);
}

static void add_count(tallier *t, const gw_count_row *row, const gw_count_column *column) {
    const gw_survey *survey = t->survey;
    gw_tally *tally = t->tally;
    gw_stream stream = gw_survey_stream(row, column);
    if (stream.leg < 0 || survey->compass.bounds[stream.leg] < 0 || is_left_out(survey, row, stream)) return;
    bool motor = stream.user < GW_USER_BICYCLE && stream.veer != GW_VEER_CROSSING;
    int move = motor ? gw_compass_move(&survey->compass, stream.leg, stream.exit, stream.veer) : -1;
    int series = series_index(t->sheet, stream.series), count;
    if (series < 0) return fault_at(t, row->row, column->index, "is of one class too many; the limit is 64");
    if (motor && !row->labelled) tally->series[stream.leg] |= (uint64_t)1 << series;

    const char *text = gw_book_cell(survey->book, row->row, column->index);
    const char *wrong = gw_book_count(survey->book, text, &count);
    if (wrong && gw_is_blank_cell(text)) {
        if (motor) see_blank(t, row, column->index, move);
        return;
    }
    double limit = survey->def->max_movement_vph * fmax(t->bin->length_s, 60) / GW_HOUR_S;
    if (!wrong && count > (motor ? limit : 10 * limit)) {
        wrong = "is more than any road can carry";
        if (motor && count > tally->excess) tally->excess = count;
    }
    if (wrong) {
        fault_in_count(t, row->row, column->index, move, wrong);
        return;
    }
    if (motor) tally->stated_moves |= 1U << move;
    if (!motor && count == 0) return;
    if (!is_new(t, &t->sheet->marks[series][stream.leg][stream.veer + 1], row, column->index, count)) return;
    if (stream.user == GW_USER_BICYCLE) {
        tally->bicycles += count;
    } else if (!motor) {
        tally->pedestrians[survey->compass.bounds[stream.leg]] += count;
    } else {
        if (stream.user == GW_USER_HEAVY) tally->heavy[move] += count;
        if (stream.user != GW_USER_HEAVY || !is_from_totals(survey, stream)) tally->vehicles[move] += count;
    }
}

static void add_row(tallier *t, const gw_count_row *row) {
    const gw_book *book = t->survey->book;
    const gw_count_header *header = &t->survey->headers[row->header];
    if (row->bad_column >= 0) {
        bool is_label = false;
        for (int i = 0; i < header->label_columns; i++)
            is_label |= header->labels[i].index == row->bad_column;
        fault_at(t, row->row, row->bad_column,
                 is_label                          ? "names no direction or turn"
                 : row->bad_column == header->date ? "is not a date"
                                                   : "is not a time");
        return;
    }
    int width = book->rows[row->row].width, count;
    bool sticks_out = width > header->width && !book->sheet_count && book->rows[row->row - 1].width < width &&
                      (row->row + 1 == book->row_count || book->rows[row->row + 1].width < width);
    if (sticks_out && !gw_book_count(book, gw_book_cell(book, row->row, header->width), &count))
        fault_at(t, row->row, header->width,
                 "is beyond the last heading, so the row's cells may have shifted");
    for (int i = 0; i < header->count_columns; i++) add_count(t, row, &header->counts[i]);
}

bool gw_tally_bin(gw_tally *tally, gw_tally_sheet *sheet, const gw_survey *survey, const gw_count_bin *bin,
                  gw_error *fault) {
    *tally = (gw_tally){.blank_row = -1};
    sheet->serial++;
    tallier t = {tally, sheet, survey, bin, fault, true};
    for (int i = bin->first_row; i < bin->end_row; i++) add_row(&t, &survey->rows[i]);
    for (int move = 0; move < GW_MOVE_COUNT && t.sound; move++) {
        if (tally->heavy[move] <= tally->vehicles[move]) continue;
        t.sound = gw_fail(fault, GW_BAD_INPUT, "%s: %s has %d heavy vehicles%s, but only %d vehicles in all",
                          gw_book_place_of(survey->book, survey->rows[bin->first_row].row, -1).text,
                          gw_move_name(move), tally->heavy[move], when(&t).text, tally->vehicles[move]);
    }
    return t.sound;
}
