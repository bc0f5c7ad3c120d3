#include "scenario/counts/counts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/least.h"
#include "scenario/counts/period.h"
#include "scenario/counts/synchro.h"
#include "scenario/counts/video_lanes.h"

static const double IMPLAUSIBLE_VPH = 10000;

static const char *const date_orders[] = {"as-found", "month-first", "day-first", NULL};

const gw_setting gw_counts_settings[] = {
    GW_CHOICE_SETTING(gw_counts_def, date_order, date_orders),
    GW_REAL_SETTING(gw_counts_def, max_movement_vph, 100, 20000),
    {0},
};

gw_counts_def gw_default_counts_def(void) {
    return (gw_counts_def){.max_movement_vph = 7200};  // four lanes that never see red
}

// Such as 999 for "not counted", or a digit typed twice.
static void note_spike(gw_intersection *junction, int move) {
    enum { LEAST_BIN_S = 300, LANE_VPH = 1900, TIMES = 5 };
    int bins = gw_intersection_bin_count(junction), most = 0, next = 0;
    for (int bin = 0; bin < bins; bin++) {
        int count = junction->volumes[move][bin];
        if (gw_least(most, count) > next) next = gw_least(most, count);
        if (count > most) most = count;
    }
    if (bins < 3 || junction->bin_s < LEAST_BIN_S || most <= TIMES * next ||
        (double)most * GW_HOUR_S / junction->bin_s < LANE_VPH)
        return;
    gw_intersection_note(junction,
                         "%s has %d vehicles in one bin and at most %d in the others, which is implausible, "
                         "but is taken as written; check it.",
                         gw_move_name(move), most, next);
}

static void describe(gw_counts *counts, const gw_count_bins *bins) {
    const gw_survey *survey = bins->survey;
    gw_intersection *junction = &counts->junction;
    const gw_count_bin *last = &bins->bins[bins->count - 1];
    if (survey->timed) {
        gw_text_addf(&counts->read, "%d bin%s of %.3g min, from %s to %s\n", bins->count,
                     bins->count == 1 ? "" : "s", bins->bins[0].length_s / 60.0,
                     gw_clock_text_of(bins->bins[0].clock_s, survey->dated).both,
                     gw_clock_text_of(last->clock_s + last->length_s, survey->dated).both);
    } else if (!survey->stated_bin_s) {
        gw_intersection_note(junction, "The file has no times, so its counts are taken as one hour's.");
    }
    if (survey->site_count > 1) gw_text_addf(&counts->read, "one of %d sites\n", survey->site_count);
    int vehicles = 0;
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        vehicles += gw_intersection_volume(junction, move);
        note_spike(junction, move);
        if (survey->omits_zeros || !((bins->used_moves & ~counts->stated_moves) >> move & 1)) continue;
        gw_intersection_note(junction,
                             "%s has traffic at other times but no counts in the period, so it is left out.",
                             gw_move_name(move));
    }
    double vph = (double)vehicles * GW_HOUR_S / fmax(junction->period_s, GW_HOUR_S / 4.0);
    if (vph > IMPLAUSIBLE_VPH)
        gw_intersection_note(junction,
                             "%.0f vehicles an hour is implausible for one junction, but is taken as "
                             "written; check the counts.",
                             vph);
    if (junction->period_s < GW_HOUR_S / 4) {
        gw_intersection_note(junction,
                             "Only %.3g min were counted, and a run lasts no longer: too few cycles to rank "
                             "controllers, which takes 15 min or more. Hourly rates are scaled by %.3g.",
                             junction->period_s / 60.0, (double)GW_HOUR_S / junction->period_s);
    } else if (junction->period_s < GW_HOUR_S) {
        gw_intersection_note(junction,
                             "Only %.3g min were counted; hourly rates are scaled from them, by %.3g.",
                             junction->period_s / 60.0, (double)GW_HOUR_S / junction->period_s);
    }
}

static bool check_traffic(const gw_intersection *junction, gw_error *err) {
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        if (gw_intersection_volume(junction, move)) return true;
    }
    return gw_fail(err, GW_BAD_INPUT, "no motor vehicle was counted in the period");
}

static bool read_tables(gw_counts *counts, const gw_book *book, const gw_counts_def *def,
                        gw_period_request request, gw_error *err) {
    gw_survey survey = {.def = def, .book = book, .counts = counts};
    gw_count_bins bins = {0};
    bool ok = gw_survey_scan(&survey, err) && gw_survey_choose_site(&survey, err) &&
              (survey.timed || request.from_s < 0 ||
               gw_fail(err, GW_BAD_INPUT, "has no times; leave out --from and --to")) &&
              gw_survey_settle_dates(&survey, request.day, err);
    if (ok) gw_survey_drop_hourly_sums(&survey);
    ok = ok && gw_survey_take_stock(&survey, err) && gw_count_bins_make(&bins, &survey, err) &&
         gw_period_take(counts, &bins, request, err);
    if (ok) describe(counts, &bins);
    gw_count_bins_free(&bins);
    gw_survey_free(&survey);
    return ok && check_traffic(&counts->junction, err);
}

// `count` leaves its lanes beside its counts.
static bool find_files(const char *path, gw_path *table, gw_path *summary, gw_error *err) {
    *summary->text = '\0';
    if (!gw_is_folder(path)) return gw_path_format(table, err, "%s", path);
    if (!gw_is_file_in(path, "counts.csv"))
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: has no counts.csv; name a file of counts, or a folder made by count", path);
    return gw_path_join(table, path, "counts.csv", err) &&
           (!gw_is_file_in(path, "summary.json") || gw_path_join(summary, path, "summary.json", err));
}

static bool read_video_lanes(gw_counts *counts, const char *path, gw_error *err) {
    json_t *summary = gw_video_summary_read(path, err);
    bool ok = summary && (gw_add_video_lanes(counts, summary, err) || gw_fail_within(err, "%s", path));
    json_decref(summary);
    return ok;
}

static bool read_counts(gw_counts *counts, const gw_counts_def *def, gw_book *book, gw_error *err) {
    gw_period_request request;
    gw_path table, summary;
    if (!gw_period_request_read(&request, def, err) || !find_files(def->path, &table, &summary, err) ||
        !gw_book_read(book, table.text, err) ||
        (*summary.text && !read_video_lanes(counts, summary.text, err)))
        return false;
    gw_intersection *junction = &counts->junction;
    const char *slash = strrchr(table.text, '/');
    gw_copy_name(junction->source, sizeof junction->source, slash ? slash + 1 : table.text);
    bool ok = gw_is_synchro_network(book)
                  ? gw_synchro_read(counts, book, def, err)
                  : read_tables(counts, book, def, request, err) && gw_intersection_complete(junction, err);
    return (ok || gw_fail_within(err, "%s", table.text)) && gw_text_check(&counts->read, err) &&
           gw_text_check(&counts->faults, err);
}

gw_counts *gw_counts_read(const gw_counts_def *def, gw_error *err) {
    gw_counts *counts = gw_alloc(1, sizeof *counts, err);
    gw_book book = {0};
    bool ok = counts && read_counts(counts, def, &book, err);
    gw_book_free(&book);
    if (!ok) gw_counts_destroy(counts);
    return ok ? counts : NULL;
}

void gw_counts_destroy(gw_counts *counts) {
    if (!counts) return;
    gw_text_free(&counts->read);
    gw_text_free(&counts->faults);
    free(counts);
}
