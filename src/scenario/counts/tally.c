#include "scenario/counts/tally.h"

#include <math.h>
#include <stdio.h>

// An empty cell next to fewer vehicles than this is a 0 that nobody typed.
enum { FEW_VEHICLES = 5 };

typedef struct tallier {
    gw_tally *tally;
    gw_tally_sheet *sheet;
    const gw_survey *survey;
    const gw_count_bin *bin;
    gw_error *fault;
    bool sound;
} tallier;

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
    (void)snprintf(text, sizeof text, "%s, so it cannot be the count of %s at %s", what,
                   move < 0 ? "a crossing" : gw_move_name(move),
                   gw_clock_text_of(t->bin->clock_s, t->survey->dated).both);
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
        gw_fail(t->fault, GW_BAD_INPUT, "%s: the bin at %s is repeated; this count is also at %s%s",
                gw_book_place_of(book, row->row, column).text,
                gw_clock_text_of(t->bin->clock_s, t->survey->dated).both,
                gw_book_place_of(book, mark->row, mark->column).text,
                book->rows[mark->row].sheet != book->rows[row->row].sheet ? " (--site can name one sheet)"
                : early_on_sunday                                         ? " (the clocks may have gone back)"
                                                                          : "");
    return false;
}

// The larger of the counts above and below a cell, or -1 if neither is one.
static int count_beside(const gw_book *book, const gw_count_header *header, int row, int column) {
    int most = -1;
    for (int other = row - 1; other <= row + 1; other += 2) {
        int count;
        if (other <= header->row || other >= book->row_count ||
            book->rows[other].sheet != book->rows[row].sheet)
            continue;
        if (!gw_book_count(book, gw_book_cell(book, other, column), &count) && count > most) most = count;
    }
    return most;
}

static void see_blank(tallier *t, const gw_count_row *row, int column, int move) {
    const gw_count_header *header = &t->survey->headers[row->header];
    if (row->labelled && header->count_columns > 1) return;  // its neighbours are of other streams
    int beside = count_beside(t->survey->book, header, row->row, column);
    if (beside >= FEW_VEHICLES && (!row->labelled || !*gw_book_cell(t->survey->book, row->row, column))) {
        fault_in_count(t, row->row, column, move, "is a gap among counts");
    } else if (beside > 0 && !row->labelled && t->tally->blank_row < 0) {
        t->tally->blank_row = row->row;
        t->tally->blank_column = column;
    }
}

static bool is_left_out(const gw_survey *survey, const gw_count_row *row, gw_stream stream) {
    if (stream.user == GW_USER_BICYCLE) return false;
    if (stream.user == GW_USER_PEDESTRIAN || stream.veer == GW_VEER_CROSSING) {
        if (stream.user == GW_USER_OTHER_LIGHT) return true;
        return row->stream.user != GW_USER_PEDESTRIAN && survey->has_pedestrian_class;
    }
    if (stream.veer < 0) return true;  // an approach's total
    return stream.user <= GW_USER_ALL ? survey->by_class : stream.user != GW_USER_HEAVY && !survey->by_class;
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
    if (!wrong && count > (motor ? limit : 10 * limit)) wrong = "is more than any road can carry";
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
        if (stream.user != GW_USER_HEAVY || survey->by_class) tally->vehicles[move] += count;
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
        t.sound = gw_fail(
            fault, GW_BAD_INPUT, "%s: %s has %d heavy vehicles at %s, but only %d vehicles in all",
            gw_book_place_of(survey->book, survey->rows[bin->first_row].row, -1).text, gw_move_name(move),
            tally->heavy[move], gw_clock_text_of(bin->clock_s, survey->dated).both, tally->vehicles[move]);
    }
    return t.sound;
}
