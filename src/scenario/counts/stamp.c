#include "scenario/counts/stamp.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/memory.h"

enum { FIRST_YEAR = 1971, LAST_YEAR = 2199, NOON_S = 12 * GW_HOUR_S };

bool gw_date_days(gw_written_date date, bool day_first, int *days) {
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    bool swap = day_first && date.order_mark;
    int month = swap ? date.day : date.month, day = swap ? date.month : date.day, year = date.year;
    if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > 12 || day < 1) return false;
    bool leap = year % 4 == 0 && year != 2100;
    if (day > days_before[month] - days_before[month - 1] + (leap && month == 2)) return false;
    int leap_days = (year - 1969) / 4 - (year > 2100) + (leap && month > 2);
    *days = 365 * (year - 1970) + leap_days + days_before[month - 1] + day - 1;
    return true;
}

static struct tm calendar(int64_t clock_s) {
    struct tm parts = {0};
    (void)gmtime_r(&(time_t){clock_s}, &parts);
    return parts;
}

gw_clock_text gw_clock_text_of(int64_t clock_s, bool dated) {
    struct tm parts = calendar(clock_s);
    gw_clock_text text = {0};
    if (dated) (void)strftime(text.date, sizeof text.date, "%Y-%m-%d", &parts);
    (void)strftime(text.time, sizeof text.time, parts.tm_sec ? "%H:%M:%S" : "%H:%M", &parts);
    (void)snprintf(text.both, sizeof text.both, "%s%s%s", text.date, dated ? " " : "", text.time);
    return text;
}

// ---- Pieces. Each moves *at past what it reads. ----

static void skip(const char **at, const char *marks) {
    while (**at && strchr(marks, **at)) ++*at;
}

static bool take(const char **at, const char *word) {
    if (tolower((unsigned char)**at) != (unsigned char)*word || strncasecmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

// Returns the number of digits.
static int take_digits(const char **at, int *number) {
    int count = 0;
    for (*number = 0; **at >= '0' && **at <= '9' && count < 9; count++)
        *number = 10 * *number + (*(*at)++ - '0');
    return count;
}

// From 1, or 0. Three letters or more of a name will do.
static int take_name(const char **at, const char *const *names, int count) {
    size_t length = 0;
    while (isalpha((unsigned char)(*at)[length])) length++;
    for (int i = 0; length >= 3 && i < count; i++) {
        if (strncasecmp(*at, names[i], length) != 0) continue;
        *at += length;
        return i + 1;
    }
    return 0;
}

static int take_month(const char **at) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    return take_name(at, names, GW_COUNT(names));
}

static void skip_weekday(const char **at) {
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    if (take_name(at, names, GW_COUNT(names))) skip(at, " ,.)");
}

static bool take_date(const char **at, gw_written_date *date) {
    const char *text = *at;
    int parts[3], digits[3], named = -1, days;
    char mark = 0;
    skip_weekday(&text);
    for (int i = 0; i < 3; i++) {
        if (i == 1) mark = *text;
        if (i > 0) skip(&text, "/-., ");
        digits[i] = take_digits(&text, &parts[i]);
        if (i == 0 && digits[0] == 8) {
            parts[2] = parts[0] % 100, parts[1] = parts[0] / 100 % 100, parts[0] /= 10000, digits[0] = 4;
            break;
        }
        if (digits[i] && i < 2)
            (void)(take(&text, "st") || take(&text, "nd") || take(&text, "rd") || take(&text, "th"));
        if (digits[i]) continue;
        parts[i] = take_month(&text);
        if (named >= 0 || i == 2 || !parts[i]) return false;
        named = i;
    }
    bool year_first = digits[0] == 4, day_first = !year_first && named == 1;
    if (!year_first && ((digits[2] != 2 && digits[2] != 4) || (named < 0 && mark == ' '))) return false;
    int year = year_first ? parts[0] : parts[2], month = parts[year_first || day_first];
    int day = year_first ? parts[2] : parts[!day_first];
    if (year < 100) year += year > 70 ? 1900 : 2000;
    if (month > 31 || day > 31) return false;
    gw_written_date found = {(int16_t)year, (uint8_t)month, (uint8_t)day,
                             year_first || named >= 0 ? 0 : mark};
    if (!gw_date_days(found, false, &days) && !gw_date_days(found, true, &days)) return false;
    *date = found;
    *at = text;
    return true;
}

// *half is 'a', 'p' or 0.
static bool take_time(const char **at, int *time_s, char *half, bool expected) {
    int hour, minute = 0, second = 0, digits = take_digits(at, &hour);
    if (digits == 0 || digits > 4) return false;
    bool marked = digits <= 2 && (take(at, ":") || take(at, "h") || (expected && take(at, ".")));
    if (marked && take_digits(at, &minute) != 2) return false;
    if (marked && take(at, ":") && take_digits(at, &second) != 2) return false;
    if (minute > 59 || second > 59) return false;
    if (marked && (take(at, ".") || take(at, ","))) {
        second += **at >= '5' && **at <= '9';
        skip(at, "0123456789");
    }
    skip(at, " ");
    (void)take(at, "\u202f");
    *half = take(at, "am") || take(at, "a.m.") || take(at, "a")   ? 'a'
            : take(at, "pm") || take(at, "p.m.") || take(at, "p") ? 'p'
                                                                  : 0;
    if (!marked && !*half && !expected) return false;
    if (!marked && (digits > 2 || !*half)) minute = hour % 100, hour /= 100;
    if (*half && hour <= 12) hour = hour % 12 + (*half == 'p' ? 12 : 0);
    *time_s = hour * GW_HOUR_S + minute * 60 + second;
    return minute < 60 && *time_s <= GW_DAY_S;
}

static bool take_zone(const char **at, gw_stamp *stamp) {
    static const char *const local[] = {"est", "edt", "cst", "cdt", "mst", "mdt", "pst", "pdt"};
    if (take_name(at, local, GW_COUNT(local))) return true;
    stamp->has_zone = take(at, "z") || take(at, "utc") || take(at, "gmt");
    if (**at != '+' && **at != '-') return true;
    int sign = *(*at)++ == '-' ? -1 : 1, hours, minutes = 0, digits = take_digits(at, &hours);
    if (digits == 4) minutes = hours % 100, hours /= 100;
    if (take(at, ":") && take_digits(at, &minutes) != 2) return false;
    if (digits == 0 || hours > 14) return false;
    stamp->zone_s = sign * (hours * GW_HOUR_S + minutes * 60);
    return stamp->has_zone = true;
}

// What follows the first time of "7:00 - 7:15 AM".
static bool read_range_end(gw_stamp *stamp, const char *text, char first_half, bool expected) {
    int end_s, start_s = stamp->time_s;
    char half;
    if (!take(&text, "-") && !take(&text, "to") && !take(&text, "\u2013") && !take(&text, "\u2014"))
        return false;
    skip(&text, " ");
    if (!take_time(&text, &end_s, &half, expected) || *text) return false;
    if (half && !first_half) start_s = (end_s - (end_s - start_s + GW_DAY_S) % NOON_S + GW_DAY_S) % GW_DAY_S;
    stamp->has_am_or_pm |= half != 0;
    stamp->time_s = start_s;
    stamp->end_s = end_s;
    return true;
}

// Excel's days from 1900, with the time as their fraction.
static bool read_serial(gw_stamp *stamp, const char *text, const gw_book *book, bool expected) {
    enum { DAYS_TO_1970 = 25569, DAYS_TO_1904 = 1462, FIRST_SERIAL = 26000, LAST_SERIAL = 99999 };
    char plain[32], *end;
    if (strlen(text) >= sizeof plain || text[strspn(text, "0123456789.,eE+-")]) return false;
    for (size_t i = 0; i == 0 || text[i - 1]; i++) plain[i] = text[i] == ',' ? '.' : text[i];
    const char *point = strchr(plain, '.');
    double serial = strtod(plain, &end);
    bool dated = serial >= FIRST_SERIAL && serial <= LAST_SERIAL, workbook = book && book->sheet_count;
    size_t decimals = point ? strlen(point + 1) : 0;
    bool timed =
        serial >= 0 && serial < 2 && (decimals > 2 || (workbook && (point || strcmp(text, "1") == 0)));
    if (*end || !(dated || timed) || (!expected && !(workbook && decimals > 6))) return false;
    int64_t seconds = llround(serial * GW_DAY_S);
    stamp->time_s = (int)(seconds % GW_DAY_S);
    if (!dated) return true;
    int epoch_days = DAYS_TO_1970 - (book && book->counts_days_from_1904 ? DAYS_TO_1904 : 0);
    struct tm parts = calendar(seconds - (int64_t)epoch_days * GW_DAY_S);
    stamp->date = (gw_written_date){(int16_t)(parts.tm_year + 1900), (uint8_t)(parts.tm_mon + 1),
                                    (uint8_t)parts.tm_mday, 0};
    return true;
}

bool gw_stamp_read(gw_stamp *stamp, const char *text, const gw_book *book, bool expected) {
    *stamp = (gw_stamp){.time_s = -1, .end_s = -1};
    skip(&text, "'");
    if (read_serial(stamp, text, book, expected)) return true;
    if (take(&text, "1899-12-3") || take(&text, "1900-01-0")) {  // Excel's day 0, before a time alone
        skip(&text, "01");
        skip(&text, " T");
    } else if (take_date(&text, &stamp->date)) {
        skip(&text, " ,(");
        skip_weekday(&text);
        if (!*text) return true;
        skip(&text, "Tt_");
        expected = true;
    }
    char half;
    const char *time = text;
    if (!take_time(&text, &stamp->time_s, &half, expected)) return false;
    stamp->has_am_or_pm = half != 0;
    skip(&text, " ");
    if (!*text) return true;
    // In "2026-03-04 07:15:00-05:00", the seconds show that a zone follows.
    bool zone_follows = stamp->date.year && text - time >= 8 && !half && text[1] != ' ';
    if (!zone_follows) {
        gw_stamp range = *stamp;
        bool is_range = read_range_end(&range, text, half, expected);
        int length_s = (range.end_s - range.time_s + GW_DAY_S) % GW_DAY_S;
        if (is_range && (!stamp->date.year || (length_s > 0 && length_s <= GW_HOUR_S))) {
            *stamp = range;
            return true;
        }
    }
    return take_zone(&text, stamp) && !*text;
}
