// Which legs and classes a site's counts have.
#include <string.h>

#include "scenario/counts/survey.h"

gw_stream gw_survey_stream(const gw_count_row *row, const gw_count_column *column) {
    gw_stream stream = column->stream;
    gw_stream_inherit(&stream, row->stream);
    if (row->stream.user >= GW_USER_BICYCLE) stream.user = row->stream.user;
    if (stream.leg < 0 || stream.veer == GW_VEER_CROSSING) return stream;
    if (stream.veer < 0 && stream.exit >= 0)
        stream.veer = (int8_t)((stream.exit - stream.leg + GW_COMPASS_POINTS) % GW_COMPASS_POINTS);
    if (stream.exit < 0 && stream.veer >= 0)
        stream.exit = (int8_t)((stream.leg + stream.veer) % GW_COMPASS_POINTS);
    return stream;
}

typedef struct stock {
    unsigned legs, exits;
    const gw_count_row *first_of[GW_USER_PEDESTRIAN + 1];
    double vehicles[GW_USER_PEDESTRIAN + 1], cells[GW_USER_PEDESTRIAN + 1];
    bool bare, has_zero, has_one;
} stock;

static void see_row(gw_survey *survey, const gw_count_row *row, stock *found) {
    const gw_count_header *header = &survey->headers[row->header];
    for (int i = 0; i < header->count_columns; i++) {
        const char *text = gw_book_cell(survey->book, row->row, header->counts[i].index);
        gw_stream stream = gw_survey_stream(row, &header->counts[i]);
        if (stream.leg < 0 || gw_is_blank_cell(text)) continue;
        bool is_zero = !text[strspn(text, "0.,")];
        survey->has_pedestrian_class |= row->stream.user == GW_USER_PEDESTRIAN;
        if (stream.user >= GW_USER_BICYCLE || stream.veer < 0 || stream.veer == GW_VEER_CROSSING) continue;
        found->has_zero |= is_zero;
        found->has_one |= strcmp(text, "1") == 0;
        survey->has_heavy |= stream.user == GW_USER_HEAVY;
        int count;
        if (!gw_book_count(survey->book, text, &count)) found->vehicles[stream.user] += count;
        found->cells[stream.user]++;
        if (is_zero) continue;
        if (!found->first_of[stream.user]) found->first_of[stream.user] = row;
        found->legs |= 1U << stream.leg;
        if (stream.veer % 2 || stream.veer == GW_VEER_AHEAD) found->exits |= 1U << stream.exit;
        found->bare |= stream.bare;
    }
}

static void note_doubts(gw_survey *survey, const stock *found) {
    gw_intersection *junction = &survey->counts->junction;
    const gw_count_row *unstated = found->first_of[GW_USER_UNSTATED],
                       *unknown = found->first_of[GW_USER_UNKNOWN];
    if (found->bare)
        gw_intersection_note(junction,
                             "A compass point alone names the leg of entry, so north is southbound traffic.");
    if (survey->unstated_is_class) unknown = unstated, unstated = NULL;
    if (unstated && (survey->by_class || found->first_of[GW_USER_HEAVY])) {
        gw_intersection_note(junction, "The counts at %s name no class, so they are taken as totals%s.",
                             gw_book_place_of(survey->book, unstated->row, -1).text,
                             survey->by_class ? " and left out" : " that include the heavy vehicles");
    }
    if (unknown && survey->by_class) {
        gw_intersection_note(junction, "The class at %s is unknown, and is counted as cars.",
                             gw_book_place_of(survey->book, unknown->row, -1).text);
    }
    const gw_count_header *header = &survey->headers[survey->rows[0].header];
    if (header->unread >= 0) {
        char heading[40];
        gw_copy_name(heading, sizeof heading, gw_book_cell(survey->book, header->row, header->unread));
        gw_intersection_note(junction, "\"%s\" at %s lacks a direction or a turn, so its column is left out.",
                             heading, gw_book_place_of(survey->book, header->row, header->unread).text);
    }
    if (survey->zoned)
        gw_intersection_note(junction, "Times are as written, in UTC, which may not be local time.");
}

bool gw_survey_take_stock(gw_survey *survey, gw_error *err) {
    stock found = {0};
    for (int i = 0; i < survey->row_count; i++) see_row(survey, &survey->rows[i], &found);
    survey->by_class =
        found.first_of[GW_USER_CAR] || (!found.first_of[GW_USER_ALL] && !found.first_of[GW_USER_UNSTATED]);
    survey->unstated_is_class =
        found.first_of[GW_USER_UNSTATED] && 2 * found.vehicles[GW_USER_UNSTATED] * found.cells[GW_USER_CAR] <
                                                found.vehicles[GW_USER_CAR] * found.cells[GW_USER_UNSTATED];
    survey->omits_zeros = found.has_one && !found.has_zero;
    note_doubts(survey, &found);
    // A leg that only takes traffic away shows in the turns towards it, but less surely.
    unsigned legs = found.legs | found.exits;
    if (__builtin_popcount(legs) > GW_BOUND_COUNT) legs = found.legs;
    return gw_compass_fit(&survey->compass, legs, &survey->counts->junction, err);
}
