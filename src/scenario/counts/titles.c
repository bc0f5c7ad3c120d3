#include "scenario/counts/titles.h"

#include <stdio.h>
#include <string.h>

// "Bus Station Road" names no class, but "Buses and RVs" does once another title has named one.
static gw_stream stream_of(gw_titles *titles, const char *text) {
    gw_caption caption = gw_caption_read(text);
    gw_stream stream = caption.stream;
    if (stream.veer == GW_VEER_CROSSING) {  // "Bicycles on Crosswalk"
        stream.veer = -1;
        stream.series++;
        if (!stream.user) stream.user = GW_USER_PEDESTRIAN;
    }
    bool clear =
        !(caption.says & GW_SAYS_UNKNOWN) || (titles->by_class && stream.user > GW_USER_ALL &&
                                              stream.leg < 0 && stream.veer < 0 && strlen(text) < 32);
    if (!clear || (caption.says & (GW_SAYS_MEASURE | GW_SAYS_SITE)) || !gw_stream_is_stated(stream))
        return GW_NO_STREAM;
    titles->by_class |= stream.user > GW_USER_ALL;
    return stream;
}

// What `stream` leaves unstated is as before, but a new class replaces the old.
static gw_stream over(gw_stream stream, gw_stream before) {
    if (stream.user) before.series = 0;
    gw_stream_inherit(&stream, before);
    return stream;
}

gw_stream gw_titles_stream(const gw_titles *titles) {
    return over(titles->block, titles->sheet);
}

void gw_titles_start_sheet(gw_titles *titles, const char *name) {
    titles->sheet = stream_of(titles, name);
    titles->block = GW_NO_STREAM;
    titles->odd_title = NULL;
}

static void read_bin_size(gw_survey *survey, gw_caption key, const char *value) {
    gw_caption size = key.number ? key : gw_caption_read(value);
    unsigned says = key.says | size.says;
    if (!(key.says & (GW_SAYS_PERIOD | GW_SAYS_COUNT)) || (says & (GW_SAYS_UNKNOWN | GW_SAYS_PEAK))) return;
    if ((says & GW_SAYS_MINUTE) && size.number <= GW_DAY_S / 60) survey->stated_bin_s = 60 * size.number;
}

static void set_date(gw_titles *titles, gw_survey *survey, gw_written_date date, int row) {
    gw_survey_see_date(survey, date, row);
    if (date.order_mark && survey->title_date_row < 0) survey->title_date_row = row;
    titles->date = date;
}

static void read_pair(gw_titles *titles, gw_survey *survey, int row, gw_caption key, const char *value) {
    read_bin_size(survey, key, value);
    if (!*value || (key.says & GW_SAYS_UNKNOWN)) return;
    gw_stamp stamp;
    if ((key.says & (GW_SAYS_DATE | GW_SAYS_TIME)) && gw_stamp_read(&stamp, value, survey->book, true) &&
        stamp.date.year) {
        if (key.says & GW_SAYS_END) {
            gw_survey_see_date(survey, stamp.date, row);
        } else {
            set_date(titles, survey, stamp.date, row);
        }
    }
    bool is_location = key.says == GW_SAYS_SITE;
    if (is_location || (key.says == GW_SAYS_STUDY && !titles->site_is_location)) {
        titles->site = value;
        titles->site_is_location = is_location;
    }
}

void gw_titles_read(gw_titles *titles, gw_survey *survey, int row) {
    enum { MERGED_COLUMNS = 3 };
    const gw_book *book = survey->book;
    int filled = 0, width = book->rows[row].width;
    const char *first = "", *class_name = NULL;
    for (int column = 0; column < width; column++) {
        const char *text = gw_book_cell(book, row, column), *colon = strchr(text, ':');
        if (!*text) continue;
        if (filled++ == 0) first = text;
        char key[64];
        (void)snprintf(key, sizeof key, "%.*s", colon ? (int)(colon - text) : (int)sizeof key - 1, text);
        const char *value = colon ? colon + 1 + strspn(colon + 1, " ") : "";
        for (int next = column + 1; !*value && next <= column + MERGED_COLUMNS; next++)
            value = gw_book_cell(book, row, next);
        gw_caption caption = gw_caption_read(key);
        read_pair(titles, survey, row, caption, value);
        if (filled == 1 && (caption.says & ~GW_SAYS_COUNT) == GW_SAYS_CLASS) class_name = value;
    }
    gw_stamp stamp;
    if (gw_stamp_read(&stamp, first, book, false) && stamp.date.year) {
        set_date(titles, survey, stamp.date, row);
        return;
    }
    bool has_remark = filled == 2 && !strpbrk(gw_book_cell(book, row, width - 1), "0123456789") &&
                      gw_caption_read(first).stream.user > GW_USER_ALL;
    if (filled > 1 && !class_name && !has_remark) return;
    gw_stream stream = stream_of(titles, class_name ? class_name : first);
    if (gw_stream_is_stated(stream)) {
        titles->block = over(stream, titles->block);
        titles->after_counts = false;
    } else if (gw_caption_read(first).says & (GW_SAYS_UNKNOWN | GW_SAYS_PEAK)) {
        titles->odd_title = first;
    }
}

// A table under a title of its own is not of the class before it. One under no title goes on from there.
void gw_titles_end(gw_titles *titles) {
    if (titles->after_counts && titles->odd_title) titles->block = GW_NO_STREAM;
    titles->odd_title = NULL;
}
