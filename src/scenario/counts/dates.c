// Whether 3/4/2026 is in March or April, and 4:00 in the morning or the afternoon.
#include <stdlib.h>

#include "scenario/counts/survey.h"

void gw_survey_see_date(gw_survey *survey, gw_written_date date, int row) {
    if (!date.order_mark) return;
    if (date.month > 12 && survey->day_first_row < 0) survey->day_first_row = row;
    if (date.day > 12 && survey->month_first_row < 0) survey->month_first_row = row;
}

static int day_of(const gw_count_row *row, bool day_first) {
    int day = -1;
    (void)gw_date_days(row->date, day_first, &day);
    return day;
}

// Whether, so read, the counts run from one day's last hour into the next day's first.
static bool runs_through_midnight(const gw_survey *survey, bool day_first) {
    for (int i = 1; i < survey->row_count; i++) {
        const gw_count_row *row = &survey->rows[i];
        if (row->time_s < GW_HOUR_S && row[-1].time_s >= GW_DAY_S - GW_HOUR_S && row->date.order_mark &&
            day_of(row, day_first) == day_of(row - 1, day_first) + 1)
            return true;
    }
    return false;
}

static bool has_day(const gw_survey *survey, bool day_first, int day) {
    for (int i = 0; day >= 0 && i < survey->row_count; i++) {
        const gw_count_row *row = &survey->rows[i];
        if (day_of(row, day_first) + row->time_s / GW_DAY_S == day) return true;
    }
    return false;
}

static bool fail_ambiguous(const gw_survey *survey, const gw_count_row *row, int day, gw_error *err) {
    const gw_count_header *header = &survey->headers[row->header];
    int column = header->date >= 0 ? header->date : header->start;
    gw_stamp own;
    bool in_title = survey->title_date_row >= 0 &&
                    !(gw_stamp_read(&own, gw_book_cell(survey->book, row->row, column), survey->book, true) &&
                      own.date.year);
    gw_book_place place =
        gw_book_place_of(survey->book, in_title ? survey->title_date_row : row->row, in_title ? -1 : column);
    gw_written_date date = row->date;
    gw_clock_text month_first = gw_clock_text_of((int64_t)day_of(row, false) * GW_DAY_S, true);
    gw_clock_text day_first = gw_clock_text_of((int64_t)day_of(row, true) * GW_DAY_S, true);
    return gw_fail(err, GW_BAD_INPUT,
                   "%s: the date %d%c%d%c%d is ambiguous: it could be %s or %s%s set import.date_order to "
                   "month-first or day-first in --config",
                   place.text, date.month, date.order_mark, date.day, date.order_mark, date.year,
                   month_first.date, day_first.date,
                   day < 0 ? "; give the one that is meant as --date, or"
                           : ", and --date does not settle it;");
}

static bool find_order(gw_survey *survey, int day, bool *day_first, gw_error *err) {
    const gw_count_row *doubtful = NULL;
    for (int i = 0; !doubtful && i < survey->row_count; i++) {
        gw_written_date date = survey->rows[i].date;
        if (date.order_mark && date.month != date.day) doubtful = &survey->rows[i];
    }
    *day_first =
        survey->def->date_order ? survey->def->date_order == GW_DAY_FIRST : survey->day_first_row >= 0;
    if (!doubtful || survey->def->date_order) return true;
    if (survey->day_first_row >= 0 && survey->month_first_row >= 0) {
        return gw_fail(err, GW_BAD_INPUT,
                       "the date at %s has its day first, and that at %s its month; write them alike",
                       gw_book_place_of(survey->book, survey->day_first_row, -1).text,
                       gw_book_place_of(survey->book, survey->month_first_row, -1).text);
    }
    int witness = *day_first ? survey->day_first_row : survey->month_first_row;
    gw_book_place place = gw_book_place_of(survey->book, witness < 0 ? 0 : witness, -1);
    const char *reason;
    if (witness >= 0) {
        reason = place.text;
    } else if (runs_through_midnight(survey, true) != runs_through_midnight(survey, false)) {
        *day_first = runs_through_midnight(survey, true);
        reason = "the change of date at midnight";
    } else if (survey->headers[doubtful->header].is_utdf && doubtful->date.order_mark == '/') {
        reason = "the UTDF format";
    } else if (has_day(survey, true, day) != has_day(survey, false, day)) {
        *day_first = has_day(survey, true, day);
        reason = "--date";
    } else {
        return fail_ambiguous(survey, doubtful, day, err);
    }
    gw_text_addf(&survey->counts->read, "dates have the %s first, as %s shows\n",
                 *day_first ? "day" : "month", reason);
    return true;
}

// In a count that runs 7:00 to 9:00 and then 4:00 to 6:00, the times before the first are of the afternoon.
static void find_afternoons(gw_survey *survey) {
    gw_count_row *rows = survey->rows;
    int first_s = rows[0].time_s, forward = 0, back = 0;
    if (survey->tells_half_of_day || first_s < 5 * GW_HOUR_S) return;
    for (int i = 1; i < survey->row_count; i++) {
        forward += rows[i].time_s > rows[i - 1].time_s;
        back += rows[i].time_s < rows[i - 1].time_s;
        // Another day may simply start earlier, and a bin may be out of order.
        bool drops = rows[i].time_s < first_s && rows[i - 1].time_s >= first_s;
        if (drops &&
            (rows[i].date.day != rows[i - 1].date.day || rows[i].date.month != rows[i - 1].date.month ||
             rows[i].time_s > first_s - 2 * GW_HOUR_S))
            return;
    }
    for (int i = 1; 3 * back <= forward && i < survey->row_count; i++) {
        if (rows[i].time_s >= first_s) continue;
        rows[i].time_s += GW_DAY_S / 2;
        gw_intersection_note(&survey->counts->junction,
                             "The times have no AM or PM; those that follow the morning's are taken as PM.");
    }
}

static int compare_rows(const void *left, const void *right) {
    const gw_count_row *a = left, *b = right;
    if (a->instant_s != b->instant_s) return a->instant_s < b->instant_s ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

bool gw_survey_settle_dates(gw_survey *survey, int day, gw_error *err) {
    bool day_first, sorted = true;
    if (!find_order(survey, day, &day_first, err)) return false;
    find_afternoons(survey);
    int last_day = day < 0 ? 0 : day;  // stands for a row without one
    for (int i = survey->row_count - 1; i >= 0; i--) {
        if (day_of(&survey->rows[i], day_first) >= 0)
            last_day = day_of(&survey->rows[i], day_first), survey->dated = true;
    }
    for (int i = 0; i < survey->row_count; i++) {
        gw_count_row *row = &survey->rows[i];
        if (row->date.year) last_day = day_of(row, day_first);
        if (last_day < 0) {
            return gw_fail(err, GW_BAD_INPUT,
                           "%s: the date cannot have its %s first, as import.date_order says",
                           gw_book_place_of(survey->book, row->row, -1).text, day_first ? "day" : "month");
        }
        row->instant_s = (int64_t)last_day * GW_DAY_S + row->time_s - row->zone_s;
        sorted &= i == 0 || row[-1].instant_s <= row->instant_s;
    }
    if (!sorted) qsort(survey->rows, (size_t)survey->row_count, sizeof *survey->rows, compare_rows);
    if (!survey->dated && day >= 0)
        gw_intersection_note(&survey->counts->junction, "The file has no date, so --date gives it.");
    survey->dated |= day >= 0;
    return true;
}
