// The rows of counts in a book, each with its site and time. The steps below run in this order.
#ifndef GW_SCENARIO_COUNTS_SURVEY_H
#define GW_SCENARIO_COUNTS_SURVEY_H

#include "scenario/counts/compass.h"
#include "scenario/counts/counts.h"
#include "scenario/counts/header.h"
#include "scenario/counts/stamp.h"

typedef struct gw_count_row {
    int64_t instant_s;  // the clock less zone_s; set with the dates
    int row, header, site;
    int block;     // rows with no title or header between them share one
    int time_s;    // from the midnight of `date`
    int length_s;  // 0 if the row does not say
    int zone_s;
    int bad_column;    // whose date, time or label cannot be read, or -1
    gw_stream stream;  // what its labels and its block's title state
    gw_written_date date;
    bool labelled;  // its labels name a stream, so it may be left out when that has no traffic
} gw_count_row;

// Start with a zeroed struct, and set the first three.
typedef struct gw_survey {
    const gw_counts_def *def;
    const gw_book *book;
    gw_counts *counts;
    gw_arena arena;

    gw_count_header *headers;
    gw_count_row *rows;
    const char **sites;  // "" if the file names none
    int header_count, row_count, site_count;
    size_t header_capacity, row_capacity, site_capacity;

    int stated_bin_s;                    // in a title, or 0
    int day_first_row, month_first_row;  // a row whose date has only that reading, or -1
    int title_date_row;                  // the first title with a date that has two readings, or -1
    bool dated, timed, zoned;
    bool tells_half_of_day;  // by AM or PM, or an hour of 0 or over 12

    // Which counts are added up, so that no total is added to its parts.
    uint16_t from_totals[GW_COMPASS_POINTS];  // by leg, bit v if veer v has a total and no count of cars
    bool has_pedestrian_class, has_heavy;
    bool unstated_is_class;  // counts that name no class are too few to be totals
    bool omits_zeros;        // it has counts of 1, but never writes a 0
    gw_compass compass;
} gw_survey;

bool gw_survey_scan(gw_survey *survey, gw_error *err);

// Drops the rows of other sites.
bool gw_survey_choose_site(gw_survey *survey, gw_error *err);

// Settles whether the day or the month comes first, and sorts the rows by time. `day` is from 1970, or -1.
bool gw_survey_settle_dates(gw_survey *survey, int day, gw_error *err);

// Drops each row that adds up an hour of other rows, whatever it is called.
void gw_survey_drop_hourly_sums(gw_survey *survey);

// Finds the legs and the classes. Fails if a column that was not understood holds traffic.
bool gw_survey_take_stock(gw_survey *survey, gw_error *err);

void gw_survey_free(gw_survey *survey);

// All that is stated of one count. Its veer is set if its exit is.
gw_stream gw_survey_stream(const gw_count_row *row, const gw_count_column *column);

static inline bool gw_rows_count_alike(const gw_count_row *a, const gw_count_row *b) {
    return a->stream.series == b->stream.series && a->stream.leg == b->stream.leg &&
           a->stream.exit == b->stream.exit && a->stream.veer == b->stream.veer;
}

// Notes what a date's order can be.
void gw_survey_see_date(gw_survey *survey, gw_written_date date, int row);

#endif
