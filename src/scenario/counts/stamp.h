// Dates and times of day as people and spreadsheets write them. Clock time is seconds from 1970, with no
// zone.
#ifndef GW_SCENARIO_COUNTS_STAMP_H
#define GW_SCENARIO_COUNTS_STAMP_H

#include "scenario/counts/book.h"

enum { GW_HOUR_S = 3600, GW_DAY_S = 86400 };

typedef struct gw_written_date {
    int16_t year;        // 0 if there is no date
    uint8_t month, day;  // as if the month came first
    char order_mark;     // what parts them if either might come first, such as '/'; else 0
} gw_written_date;

typedef struct gw_stamp {
    gw_written_date date;
    int time_s, end_s;  // of the day; -1 if absent. "7:00-7:15" has both.
    int zone_s;         // east of UTC
    bool has_zone, has_am_or_pm;
} gw_stamp;

// Reads a date, a time, both or a range. A number such as 715 or 46085.25 is taken only if `expected`.
// `book` may be NULL.
bool gw_stamp_read(gw_stamp *stamp, const char *text, const gw_book *book, bool expected);

// Days from 1970. False if there is no such date.
bool gw_date_days(gw_written_date date, bool day_first, int *days);

typedef struct gw_clock_text {
    char date[16], time[16], both[32];  // "2026-03-04" or ""; "07:15", with the seconds unless they are 0
} gw_clock_text;

gw_clock_text gw_clock_text_of(int64_t clock_s, bool dated);

#endif
