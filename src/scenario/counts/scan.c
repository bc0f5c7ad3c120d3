// Walks a book's rows, telling titles, headers, totals and counts apart.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "scenario/counts/survey.h"
#include "scenario/counts/titles.h"
#include "scenario/names.h"

enum {
    MAX_TITLE_ROWS = 1000,
    MAX_HEADERS = 10000,
    MAX_UNDATED_DAYS = 1000,
    HALF_DAY_S = GW_DAY_S / 2,
    NO_TIME = -1
};

typedef struct scanner {
    gw_survey *survey;
    const gw_book *book;
    gw_names site_names, label_texts;
    gw_arena site_keys;
    gw_caption *labels;  // [label_count] the meanings of label_texts
    size_t label_count, label_capacity;

    gw_titles titles;
    int header;     // in force, or -1
    int first_row;  // that may be part of the next header
    int block;
    bool block_has_rows;

    // Carried down the rows of a block.
    gw_count_row last;
    const char *last_site, *last_labels[GW_MAX_LABEL_COLUMNS];
    int clock_shift_s, left_out_row;
    bool said_pm;
} scanner;

static void start_block(scanner *s) {
    if (!s->block_has_rows) return;
    s->block++;
    s->block_has_rows = false;
    s->clock_shift_s = 0;
    s->said_pm = false;
    s->last_site = NULL;
    memset((void *)s->last_labels, 0, sizeof s->last_labels);
}

static bool read_header(scanner *s, int row, bool *found, gw_error *err) {
    gw_survey *survey = s->survey;
    gw_stream block = gw_titles_stream(&s->titles);
    gw_count_header header;
    if (!gw_count_header_read(&header, s->book, s->first_row, row, block, &survey->arena, err)) return false;
    *found = header.count_columns > 0;
    if (!*found) return true;
    if (survey->header_count == MAX_HEADERS)
        return gw_fail(err, GW_BAD_INPUT, "has more than %d tables, the limit; split it", MAX_HEADERS);
    if (!gw_reserve(&survey->headers, &survey->header_capacity, (size_t)survey->header_count + 1,
                    sizeof header, err))
        return false;
    s->header = survey->header_count++;
    survey->headers[s->header] = header;
    return true;
}

// ---- Rows of counts ----

static bool label_of(scanner *s, const char *text, gw_caption *caption, gw_error *err) {
    int index = gw_names_find(&s->label_texts, text);
    if (index < 0) {
        index = (int)s->label_count;
        if (!gw_reserve(&s->labels, &s->label_capacity, s->label_count + 1, sizeof *s->labels, err) ||
            !gw_names_add(&s->label_texts, text, index, err))
            return false;
        s->labels[s->label_count++] = gw_caption_read(text);
    }
    *caption = s->labels[index];
    return true;
}

// The one whose heading says so, or else the first.
static int label_column(const gw_count_header *header, unsigned says) {
    for (int i = 0; i < header->label_columns && i < GW_MAX_LABEL_COLUMNS; i++) {
        if (header->labels[i].says & says) return header->labels[i].index;
    }
    return header->labels[0].index;
}

// An empty label repeats the one above, as under a merged cell. Sets *is_total for a row of sums or shares.
static bool read_labels(scanner *s, const gw_count_header *header, gw_count_row *row, bool *is_total,
                        gw_error *err) {
    for (int i = 0; i < header->label_columns; i++) {
        const gw_label_column *column = &header->labels[i];
        const char *text = gw_book_cell(s->book, row->row, column->index);
        row->labelled |= *text != '\0';
        if (*text) s->last_labels[i] = text;
        gw_caption label;
        if (!s->last_labels[i]) continue;
        if (!label_of(s, s->last_labels[i], &label, err)) return false;
        bool is_class = column->says & GW_SAYS_CLASS;
        *is_total |= (label.says & GW_SAYS_MEASURE) || (!is_class && (label.says & GW_SAYS_TOTAL));
        gw_stream stream = gw_stream_under(label.stream, column->says);
        if (is_class && !stream.user && (label.says & ~GW_SAYS_COUNT || label.number)) {
            stream.user = GW_USER_UNKNOWN;
            stream.series = (uint32_t)gw_names_find(&s->label_texts, s->last_labels[i]) + 1;
        }
        if (is_class && stream.user == GW_USER_BICYCLE) stream.series += stream.veer >= 0;
        if (is_class) stream.leg = stream.exit = stream.veer = -1;
        if (!is_class && !gw_stream_is_stated(stream)) row->bad_column = column->index;
        gw_stream_inherit(&row->stream, stream);
    }
    gw_stream_inherit(&row->stream, gw_titles_stream(&s->titles));
    if (row->bad_column < 0 && row->labelled && row->stream.user < GW_USER_BICYCLE) {
        if (header->needs_leg && row->stream.leg < 0)
            row->bad_column = label_column(header, GW_SAYS_DIRECTION | GW_SAYS_LEG);
        if (header->needs_veer && row->stream.veer < 0 && row->stream.exit < 0)
            row->bad_column = label_column(header, GW_SAYS_MOVEMENT | GW_SAYS_TO);
    }
    return true;
}

static int time_column(const gw_count_header *header) {
    return header->start >= 0 ? header->start : header->end >= 0 ? header->end : header->hour;
}

static bool read_stamp(const scanner *s, const gw_count_header *header, int row, gw_stamp *stamp) {
    const char *text = gw_book_cell(s->book, row, time_column(header));
    int hour, minute = 0;
    if (*text == ':' && s->block_has_rows && !gw_book_count(s->book, text + 1, &minute)) {  // 7:00, :15, :30
        int last_s = s->last.time_s - s->clock_shift_s;
        *stamp = (gw_stamp){.time_s = last_s - last_s % GW_HOUR_S + minute % 60 * 60, .end_s = -1};
        return minute < 60;
    }
    if (header->hour < 0 || gw_book_count(s->book, text, &hour)) {
        if (!gw_stamp_read(stamp, text, s->book, true)) return false;
        if (stamp->time_s < 0 && header->date != time_column(header) && header->date >= 0) return false;
        if (stamp->time_s < 0) stamp->time_s = 0;  // midnight, as Excel shows it
        return true;
    }
    if (header->minute >= 0 && gw_book_count(s->book, gw_book_cell(s->book, row, header->minute), &minute))
        return false;
    *stamp = (gw_stamp){.time_s = hour % 24 * GW_HOUR_S + minute % 60 * 60, .end_s = -1};
    return hour < 24 && minute < 60;
}

// Where rows have no dates of their own, they may run past midnight, or past noon on a 12-hour clock.
static int running_time_s(scanner *s, const gw_stamp *stamp, bool labelled) {
    int time_s = stamp->time_s, last_s = s->last.time_s - s->clock_shift_s;
    bool past_noon = !stamp->has_am_or_pm && last_s / GW_HOUR_S == 12 && time_s / GW_HOUR_S == 1;
    bool past_midnight = last_s >= 22 * GW_HOUR_S && time_s < 2 * GW_HOUR_S;
    bool starts_again = time_s < last_s && !past_noon && !past_midnight && labelled;
    if (stamp->date.year || !s->block_has_rows || starts_again)
        s->clock_shift_s = 0;
    else if ((past_noon || past_midnight) && s->clock_shift_s < MAX_UNDATED_DAYS * GW_DAY_S)
        s->clock_shift_s += past_noon ? HALF_DAY_S : GW_DAY_S;
    return time_s + s->clock_shift_s;
}

// A PM holds for the times below it that have none.
static void carry_half_of_day(scanner *s, gw_stamp *stamp) {
    int hour = stamp->time_s / GW_HOUR_S;
    s->survey->tells_half_of_day |= stamp->has_am_or_pm || stamp->has_zone || hour == 0 || hour > 12;
    if (stamp->has_am_or_pm) s->said_pm = hour >= 12;
    if (stamp->has_am_or_pm || !s->said_pm || hour == 0 || hour >= 12) return;
    stamp->time_s += HALF_DAY_S;
    if (stamp->end_s >= 0) stamp->end_s += HALF_DAY_S;
}

static void place_in_time(scanner *s, const gw_count_header *header, gw_stamp stamp, gw_count_row *row) {
    gw_stamp other;
    const char *date = gw_book_cell(s->book, row->row, header->date);
    if (!stamp.date.year && *date) {
        if (gw_stamp_read(&other, date, s->book, true) && other.date.year)
            stamp.date = other.date;
        else
            row->bad_column = header->date;
    }
    const char *end = header->start < 0 ? "" : gw_book_cell(s->book, row->row, header->end);
    if (*end && gw_stamp_read(&other, end, s->book, true)) {
        stamp.end_s = (other.time_s < 0 ? 0 : other.time_s) + stamp.zone_s - other.zone_s;
    } else if (*end) {
        row->bad_column = header->end;
    }
    carry_half_of_day(s, &stamp);
    if (stamp.end_s < 0 && stamp.time_s % 60 == 59) stamp.time_s++;  // a spreadsheet's rounding
    if (stamp.end_s >= 0) row->length_s = ((stamp.end_s - stamp.time_s) % GW_DAY_S + GW_DAY_S) % GW_DAY_S;
    if (!stamp.has_am_or_pm && stamp.time_s / GW_HOUR_S == 12) row->length_s %= HALF_DAY_S;
    row->time_s = running_time_s(s, &stamp, row->labelled);
    row->zone_s = stamp.zone_s;
    row->date = stamp.date.year ? stamp.date : s->block_has_rows ? s->last.date : s->titles.date;
    if (stamp.date.year) gw_survey_see_date(s->survey, stamp.date, row->row);
    s->survey->zoned |= stamp.has_zone && stamp.zone_s == 0;
}

// Names that differ only in case are one site. -1 if memory runs out.
static int site_index(scanner *s, const char *site, gw_error *err) {
    gw_survey *survey = s->survey;
    char key[GW_MAX_CELL_BYTES + 1];
    size_t length = strnlen(site, GW_MAX_CELL_BYTES);
    for (size_t i = 0; i < length; i++) key[i] = (char)tolower((unsigned char)site[i]);
    key[length] = '\0';
    int index = gw_names_find(&s->site_names, key);
    if (index >= 0) return index;
    index = survey->site_count;
    const char *kept = gw_arena_strdup(&s->site_keys, key, err);
    if (!kept || !gw_reserve(&survey->sites, &survey->site_capacity, (size_t)index + 1, sizeof site, err) ||
        !gw_names_add(&s->site_names, kept, index, err))
        return -1;
    survey->sites[survey->site_count++] = site;
    return index;
}

static bool add_row(scanner *s, const gw_count_header *header, gw_count_row row, gw_error *err) {
    gw_survey *survey = s->survey;
    const char *site = gw_book_cell(s->book, row.row, header->site);
    if (!*site) site = s->last_site ? s->last_site : s->titles.site ? s->titles.site : "";
    row.site = s->last_site && strcmp(site, s->last_site) == 0 ? s->last.site : site_index(s, site, err);
    if (row.site < 0) return false;
    if (!gw_reserve(&survey->rows, &survey->row_capacity, (size_t)survey->row_count + 1, sizeof row, err))
        return false;
    s->last = survey->rows[survey->row_count++] = row;
    s->last_site = site;
    s->block_has_rows = true;
    s->titles.after_counts = true;
    s->first_row = row.row + 1;
    return true;
}

// Whether the row's label, where a time might be, calls it a total, a share or a class's sum.
static bool is_summary(const scanner *s, const gw_count_header *header, int row) {
    for (int column = 0; column < header->counts[0].index; column++) {
        const char *text = gw_book_cell(s->book, row, column);
        if (!*text || column == header->site) continue;
        gw_caption caption = gw_caption_read(text);
        if (caption.says & (GW_SAYS_TOTAL | GW_SAYS_MEASURE)) return true;
        if (time_column(header) >= 0 && !header->label_columns &&
            (caption.stream.user || (caption.says & GW_SAYS_PEAK)))
            return true;
    }
    return false;
}

static bool read_counts(scanner *s, int index, bool *found, gw_error *err) {
    const gw_count_header *header = &s->survey->headers[s->header];
    bool has_number = false, has_value = false, is_total = false;
    for (int i = 0; i < header->count_columns && !has_number; i++) {
        const char *text = gw_book_cell(s->book, index, header->counts[i].index);
        int count;
        has_value |= !gw_is_blank_cell(text);
        has_number = *text && !gw_book_count(s->book, text, &count);
    }
    gw_stamp stamp = {.end_s = -1};
    int column = time_column(header);
    bool timed = column >= 0 && read_stamp(s, header, index, &stamp);
    const char *time = gw_book_cell(s->book, index, column);
    *found =
        has_number || (timed && (has_value || header->label_columns || !stamp.date.year || stamp.time_s));
    if (!*found || (!has_value && !header->label_columns)) return true;
    bool stands_alone = column < 0 && !header->label_columns && index == header->row + 1;
    if (!timed && !stands_alone && is_summary(s, header, index)) {
        s->first_row = index + 1;
        return true;
    }

    gw_count_row row = {
        .row = index, .header = s->header, .block = s->block, .bad_column = -1, .stream = GW_NO_STREAM};
    if (!read_labels(s, header, &row, &is_total, err)) return false;
    if (is_total) return true;
    if (timed || column < 0) {
        place_in_time(s, header, stamp, &row);
    } else if (isdigit((unsigned char)*time) || (row.labelled && (*time || s->block_has_rows))) {
        // It belongs with the row above, or has a fault that is named there.
        row.time_s = s->block_has_rows ? s->last.time_s : NO_TIME;
        row.date = s->last.date, row.zone_s = s->last.zone_s, row.length_s = s->last.length_s;
        if (*time) row.bad_column = column;
    } else {
        if (s->left_out_row < 0 && s->block_has_rows) s->left_out_row = index;
        *found = false;
        return true;
    }
    s->survey->timed |= column >= 0;
    return add_row(s, header, row, err);
}

// ---- The walk ----

static void start_sheet(scanner *s, int row) {
    start_block(s);
    s->header = -1;
    s->first_row = row;
    gw_titles_start_sheet(&s->titles, gw_book_sheet_name(s->book, row));
}

// Were such a row passed over, the first class under each turn would be taken for all its traffic.
static bool is_stray_row_of_classes(const scanner *s, int row) {
    if (s->header < 0 || s->first_row > s->survey->headers[s->header].row) return false;
    const gw_count_header *header = &s->survey->headers[s->header];
    int classes = 0;
    for (int i = 0; i < header->count_columns; i++) {
        const gw_count_column *column = &header->counts[i];
        gw_caption caption = gw_caption_read(gw_book_cell(s->book, row, column->index));
        classes +=
            !(caption.says & GW_SAYS_UNKNOWN) && caption.stream.user > GW_USER_ALL && !column->stream.user;
    }
    return classes > 2;
}

static bool read_row(scanner *s, int row, gw_error *err) {
    bool found = false;
    if (s->header >= 0 && !read_counts(s, row, &found, err)) return false;
    if (found) return true;
    if (!read_header(s, row, &found, err)) return false;
    if (!found && is_stray_row_of_classes(s, row)) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: these classes are too far below their directions; a header has up to four rows, "
                       "so delete any others",
                       gw_book_place_of(s->book, row, -1).text);
    }
    if (found) gw_titles_end(&s->titles);
    if (!found) gw_titles_read(&s->titles, s->survey, row);
    start_block(s);
    return true;
}

// Beside tables with times, one without is a summary.
static void drop_untimed_rows(gw_survey *survey) {
    int kept = 0;
    for (int i = 0; i < survey->row_count; i++) {
        if (time_column(&survey->headers[survey->rows[i].header]) >= 0)
            survey->rows[kept++] = survey->rows[i];
    }
    survey->row_count = kept;
}

static bool walk(scanner *s, gw_error *err) {
    gw_survey *survey = s->survey;
    for (int row = 0; row < s->book->row_count; row++) {
        if (row == 0 || s->book->rows[row].sheet != s->book->rows[row - 1].sheet) start_sheet(s, row);
        if (row - s->first_row < MAX_TITLE_ROWS && !read_row(s, row, err)) return false;
    }
    if (!survey->row_count) {
        return gw_fail(err, GW_BAD_INPUT, "%s",
                       survey->header_count || s->book->row_count == 1
                           ? "has a header but no counts under it"
                           : "has no header that names turning movements, such as NBL, "
                             "\"Northbound Left\", or columns for direction, movement and count, with any "
                             "times running down the rows");
    }
    if (survey->timed) drop_untimed_rows(survey);
    for (int i = survey->row_count - 1; i >= 0; i--) {
        gw_count_row *row = &survey->rows[i];
        if (row->time_s != NO_TIME) continue;
        if (i + 1 == survey->row_count)
            row->time_s = 0;
        else
            row->time_s = row[1].time_s, row->date = row[1].date, row->zone_s = row[1].zone_s;
    }
    if (s->left_out_row >= 0) {
        gw_intersection_note(&survey->counts->junction,
                             "The figures at %s have no time, so they are left out.",
                             gw_book_place_of(s->book, s->left_out_row, -1).text);
    }
    return true;
}

bool gw_survey_scan(gw_survey *survey, gw_error *err) {
    survey->day_first_row = survey->month_first_row = survey->title_date_row = -1;
    scanner s = {.survey = survey, .book = survey->book, .left_out_row = -1};
    bool ok = walk(&s, err);
    gw_names_free(&s.site_names);
    gw_arena_free(&s.site_keys);
    gw_names_free(&s.label_texts);
    free(s.labels);
    return ok;
}

void gw_survey_free(gw_survey *survey) {
    gw_arena_free(&survey->arena);
    free(survey->headers);
    free(survey->rows);
    free((void *)survey->sites);
}
