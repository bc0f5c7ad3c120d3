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
    uint16_t with_cars[GW_COMPASS_POINTS], with_totals[GW_COMPASS_POINTS];  // as survey->from_totals
    uint16_t with_heavy[GW_COMPASS_POINTS], with_others[GW_COMPASS_POINTS];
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
        (stream.user == GW_USER_HEAVY ? found->with_heavy : found->with_others)[stream.leg] |= 1U
                                                                                               << stream.veer;
        if (stream.user == GW_USER_CAR) found->with_cars[stream.leg] |= 1U << stream.veer;
        if (stream.user == GW_USER_ALL || stream.user == GW_USER_UNSTATED)
            found->with_totals[stream.leg] |= 1U << stream.veer;
        if (is_zero) continue;
        if (!found->first_of[stream.user]) found->first_of[stream.user] = row;
        found->legs |= 1U << stream.leg;
        if (stream.veer % 2 || stream.veer == GW_VEER_AHEAD) found->exits |= 1U << stream.exit;
        found->bare |= stream.bare;
    }
}

// A column with no count above 0 loses nothing.
static bool check_unread(gw_survey *survey, gw_error *err) {
    bool noted = false;
    for (const gw_count_row *row = survey->rows; row < survey->rows + survey->row_count; row++) {
        const gw_count_header *header = &survey->headers[row->header];
        for (int i = 0; i < header->unread_columns; i++) {
            gw_unread_column column = header->unread[i];
            int count;
            if ((noted && !column.loses_traffic) || row->stream.user >= GW_USER_BICYCLE ||
                gw_book_count(survey->book, gw_book_cell(survey->book, row->row, column.index), &count) ||
                !count)
                continue;
            char heading[40];
            gw_copy_name(heading, sizeof heading, gw_book_cell(survey->book, header->row, column.index));
            gw_book_place place = gw_book_place_of(survey->book, header->row, column.index);
            if (column.loses_traffic) {
                return gw_fail(
                    err, GW_BAD_INPUT,
                    "%s: there are counts under \"%s\", but the headings there do not say of which "
                    "movement or class; write one such as NBL or Trucks, or delete the column",
                    place.text, heading);
            }
            gw_intersection_note(&survey->counts->junction,
                                 "\"%s\" at %s names no movement, so its column is left out.", heading,
                                 place.text);
            noted = true;
        }
    }
    return true;
}

static void note_doubts(gw_survey *survey, const stock *found, bool by_class) {
    gw_intersection *junction = &survey->counts->junction;
    const gw_count_row *unstated = found->first_of[GW_USER_UNSTATED],
                       *unknown = found->first_of[GW_USER_UNKNOWN];
    if (found->bare)
        gw_intersection_note(junction,
                             "A compass point alone names the leg of entry, so north is southbound traffic.");
    if (survey->unstated_is_class) unknown = unstated, unstated = NULL;
    if (unstated && (by_class || found->first_of[GW_USER_HEAVY])) {
        gw_intersection_note(junction, "The counts at %s name no class, so they are taken as totals%s.",
                             gw_book_place_of(survey->book, unstated->row, -1).text,
                             by_class ? " and left out" : " that include the heavy vehicles");
    }
    if (unknown && by_class) {
        gw_intersection_note(junction, "The class at %s is unknown, and is counted as cars.",
                             gw_book_place_of(survey->book, unknown->row, -1).text);
    }
    if (survey->headers[survey->rows[0].header].has_initials)
        gw_intersection_note(junction,
                             "A heading such as NL names the direction of travel: northbound left.");
    if (survey->zoned)
        gw_intersection_note(junction, "Times are as written, in UTC, which may not be local time.");
}

// Where no cars are counted, heavy vehicles alone mean a lost total, and must not pass for all the traffic.
static uint16_t movements_from_totals(const stock *found, int leg) {
    if (found->first_of[GW_USER_CAR]) return found->with_totals[leg] & ~found->with_cars[leg];
    return found->with_totals[leg] | (found->with_heavy[leg] & ~found->with_others[leg]);
}

bool gw_survey_take_stock(gw_survey *survey, gw_error *err) {
    if (!check_unread(survey, err)) return false;
    stock found = {0};
    for (int i = 0; i < survey->row_count; i++) see_row(survey, &survey->rows[i], &found);
    bool by_class = true;
    for (int leg = 0; leg < GW_COMPASS_POINTS; leg++) {
        if (found.first_of[GW_USER_ALL] || found.first_of[GW_USER_UNSTATED])
            survey->from_totals[leg] = movements_from_totals(&found, leg);
        by_class &= !survey->from_totals[leg];
    }
    survey->unstated_is_class =
        found.first_of[GW_USER_UNSTATED] && 2 * found.vehicles[GW_USER_UNSTATED] * found.cells[GW_USER_CAR] <
                                                found.vehicles[GW_USER_CAR] * found.cells[GW_USER_UNSTATED];
    if (survey->unstated_is_class)
        memset(survey->from_totals, 0, sizeof survey->from_totals), by_class = true;
    survey->omits_zeros = found.has_one && !found.has_zero;
    note_doubts(survey, &found, by_class);
    // A leg that only takes traffic away shows in the turns towards it, but less surely.
    unsigned legs = found.legs | found.exits;
    if (__builtin_popcount(legs) > GW_BOUND_COUNT) legs = found.legs;
    return gw_compass_fit(&survey->compass, legs, &survey->counts->junction, err);
}
