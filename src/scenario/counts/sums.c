// Rows that give an hour's total under the time of one of its bins, as a summary of the peak does.
#include "scenario/counts/survey.h"

enum { MOST_ROWS_IN_BIN = 32, MOST_ROWS_IN_HOUR = 512, DROPPED = -1 };

static int64_t vehicles_in(const gw_survey *survey, const gw_count_row *row) {
    const gw_count_header *header = &survey->headers[row->header];
    int64_t vehicles = 0;
    for (int i = 0; i < header->count_columns; i++) {
        gw_stream stream = gw_survey_stream(row, &header->counts[i]);
        int count;
        if (stream.leg >= 0 && stream.veer >= 0 && stream.veer != GW_VEER_CROSSING &&
            !gw_book_count(survey->book, gw_book_cell(survey->book, row->row, header->counts[i].index),
                           &count))
            vehicles += count;
    }
    return vehicles;
}

// Whether `sum` adds up the rows of `part`'s block in the hour that starts with it, or with step -1 ends.
static bool adds_up(const gw_survey *survey, const gw_count_row *sum, int part, int step) {
    const gw_count_row *first = &survey->rows[part];
    int64_t vehicles = 0, total = vehicles_in(survey, sum), counted_s = first->instant_s - step;
    for (int i = part, seen = 0;
         i >= 0 && i < survey->row_count && seen < MOST_ROWS_IN_HOUR && vehicles <= total;
         i += step, seen++) {
        const gw_count_row *row = &survey->rows[i];
        if ((row->instant_s - first->instant_s) * step >= GW_HOUR_S) break;
        if (row->block != first->block || row->instant_s == counted_s || !gw_rows_count_alike(row, first))
            continue;
        vehicles += vehicles_in(survey, row);
        counted_s = row->instant_s;
    }
    return vehicles == total && total > vehicles_in(survey, first);
}

static bool is_sum_of(const gw_survey *survey, int sum, int part) {
    return adds_up(survey, &survey->rows[sum], part, 1) || adds_up(survey, &survey->rows[sum], part, -1);
}

void gw_survey_drop_hourly_sums(gw_survey *survey) {
    gw_count_row *rows = survey->rows;
    for (int i = 1; i < survey->row_count; i++) {
        if (survey->headers[rows[i].header].count_columns < 2) continue;  // one figure may match by chance
        for (int j = i - 1; j >= 0 && i - j < MOST_ROWS_IN_BIN && rows[j].instant_s == rows[i].instant_s;
             j--) {
            if (rows[j].block == DROPPED || !gw_rows_count_alike(&rows[i], &rows[j])) continue;
            if (is_sum_of(survey, i, j)) {
                rows[i].block = DROPPED;
            } else if (is_sum_of(survey, j, i)) {
                rows[j].block = DROPPED;
            }
            break;
        }
    }
    int kept = 0;
    for (int i = 0; i < survey->row_count; i++) {
        if (rows[i].block != DROPPED) rows[kept++] = rows[i];
    }
    survey->row_count = kept;
}
