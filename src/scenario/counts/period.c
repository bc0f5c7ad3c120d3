#include "scenario/counts/period.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/least.h"

enum { QUARTER_S = 900 };

static const double LEAST_COUNTED_SHARE = 0.75;  // a longer gap is a break between two counts

static bool read_time(const char *option, const char *text, int *time_s, gw_error *err) {
    gw_stamp stamp = {.time_s = -1};
    bool ok = !text || (gw_stamp_read(&stamp, text, NULL, strlen(text) >= 3 && !strchr(text, '.')) &&
                        !stamp.date.year && stamp.end_s < 0 && !stamp.zone_s);
    *time_s = stamp.time_s;
    return ok || gw_fail(err, GW_BAD_USAGE, "--%s must be a time such as 16:00, not \"%s\"", option, text);
}

bool gw_period_request_read(gw_period_request *request, const gw_counts_def *def, gw_error *err) {
    gw_stamp stamp;
    request->day = -1;
    if (def->date && (!gw_stamp_read(&stamp, def->date, NULL, false) || stamp.time_s >= 0 ||
                      stamp.date.order_mark || !gw_date_days(stamp.date, false, &request->day)))
        return gw_fail(err, GW_BAD_USAGE, "--date must be a date such as 2026-03-04, not \"%s\"", def->date);
    int from_s, to_s;
    if (!read_time("from", def->from, &from_s, err) || !read_time("to", def->to, &to_s, err)) return false;
    if (def->from && from_s == to_s) return gw_fail(err, GW_BAD_USAGE, "--from and --to are the same time");
    request->length_s = def->from && def->to ? (to_s - from_s + GW_DAY_S - 1) % GW_DAY_S + 1 : GW_HOUR_S;
    if (request->length_s <= 0) request->length_s = GW_DAY_S;
    request->from_s = def->from ? from_s % GW_DAY_S : def->to ? (to_s - GW_HOUR_S + GW_DAY_S) % GW_DAY_S : -1;
    return true;
}

// ---- Choosing ----

typedef struct chooser {
    const gw_count_bins *bins;
    gw_period_request request;
    gw_bin_span within;  // where the period may start
    double *vehicles;    // [count + 1] before each bin
    double *counted_s;   // likewise
    int *gaps, *faults;
} chooser;

static gw_clock_text clock_of(const chooser *c, int64_t clock_s) {
    return gw_clock_text_of(clock_s, c->bins->survey->dated);
}

static int64_t clock_end_s(const gw_count_bin *bin) {
    return bin->clock_s + bin->length_s;
}

// A faulty bin is taken to be as busy as its neighbours, so that a fault cannot hide the peak. One count that
// is too high is a slip, but a run of them may be the peak.
static void add_up(chooser *c) {
    const gw_count_bin *bins = c->bins->bins;
    for (int i = 0; i < c->bins->count; i++) {
        double vehicles = bins[i].vehicles;
        for (int other = i - 1; bins[i].faulty && other <= i + 1; other += 2) {
            if (other < 0 || other == c->bins->count) continue;
            vehicles =
                fmax(vehicles, bins[other].vehicles + (double)gw_least(bins[i].excess, bins[other].excess));
        }
        c->vehicles[i + 1] = c->vehicles[i] + vehicles;
        c->counted_s[i + 1] = c->counted_s[i] + bins[i].length_s;
        c->gaps[i + 1] = c->gaps[i] + !gw_count_bins_follow(c->bins, i, NULL);
        c->faults[i + 1] = c->faults[i] + bins[i].faulty;
    }
}

static bool fail_outside(const chooser *c, const char *what, gw_error *err) {
    const gw_count_bins *bins = c->bins;
    return gw_fail(err, GW_BAD_INPUT, "%s; the counts run from %s to %s", what,
                   clock_of(c, bins->bins[0].clock_s).both,
                   clock_of(c, clock_end_s(&bins->bins[bins->count - 1])).both);
}

static bool keep_to_day(chooser *c, gw_error *err) {
    c->within = (gw_bin_span){0, c->bins->count};
    if (c->request.day < 0) return true;
    int64_t midnight_s = (int64_t)c->request.day * GW_DAY_S;
    const gw_count_bin *bins = c->bins->bins;
    while (c->within.first < c->within.end && bins[c->within.first].clock_s < midnight_s) c->within.first++;
    while (c->within.first < c->within.end && bins[c->within.end - 1].clock_s >= midnight_s + GW_DAY_S)
        c->within.end--;
    char what[64];
    (void)snprintf(what, sizeof what, "has no counts on %s", clock_of(c, midnight_s).date);
    return c->within.first < c->within.end || fail_outside(c, what, err);
}

// The bins of the period that starts at `first`, or none if they do not fill it.
static gw_bin_span span_from(const chooser *c, int first, int *end_hint) {
    const gw_count_bin *bins = c->bins->bins;
    bool told = c->request.from_s >= 0;
    int limit = told ? c->bins->count : c->within.end, end = *end_hint > first ? *end_hint : first + 1;
    int64_t end_s = (told ? bins[first].clock_s : bins[first].instant_s) + c->request.length_s;
    while (end < limit && (told ? bins[end].clock_s : bins[end].instant_s) < end_s) end++;
    *end_hint = end;
    int64_t reached_s = told ? clock_end_s(&bins[end - 1]) : gw_bin_end_s(&bins[end - 1]);
    bool filled =
        reached_s >= end_s || (end < c->bins->count && end < limit && c->gaps[end + 1] == c->gaps[end]);
    return (gw_bin_span){first, filled && (!told || reached_s <= end_s) ? end : first};
}

static int length_s(const gw_count_bins *bins, gw_bin_span span, int least_s) {
    int64_t counted_s = gw_bin_end_s(&bins->bins[span.end - 1]) - bins->bins[span.first].instant_s;
    return counted_s > least_s ? (int)counted_s : least_s;
}

// The earliest of the busiest spans. Sets *choices to the number of those without a gap. A short gap is taken
// to be as busy as the rest of its span, so that it cannot hide the peak.
static gw_bin_span busiest(const chooser *c, bool sound_only, int *choices) {
    gw_bin_span best = {0};
    double most = -1;
    *choices = 0;
    for (int first = c->within.first, end = 0; first < c->within.end; first++) {
        if (c->request.from_s >= 0 && c->bins->bins[first].clock_s % GW_DAY_S != c->request.from_s) continue;
        gw_bin_span span = span_from(c, first, &end);
        if (span.end == first) continue;
        bool gapped = c->gaps[span.end] > c->gaps[first + 1];
        if (sound_only && (gapped || c->faults[span.end] > c->faults[first])) continue;
        *choices += !gapped;
        double span_s = length_s(c->bins, span, c->request.length_s);
        if (gapped) span_s = fmax(c->counted_s[span.end] - c->counted_s[first], LEAST_COUNTED_SHARE * span_s);
        double rate = (c->vehicles[span.end] - c->vehicles[first]) / span_s;
        if (rate > most) most = rate, best = span;
    }
    return best;
}

static bool check_span(const chooser *c, gw_bin_span span, gw_error *err) {
    gw_tally tally;
    for (int i = span.first; i < span.end; i++) {
        if (c->bins->bins[i].faulty && !gw_count_bins_tally(c->bins, i, &tally, err)) return false;
    }
    for (int i = span.first + 1; i < span.end; i++) {
        if (!gw_count_bins_follow(c->bins, i, err)) return false;
    }
    return true;
}

// Says why no bins fill the period that was asked for.
static bool fail_period(const chooser *c, gw_error *err) {
    const gw_count_bin *bins = c->bins->bins;
    int count = c->bins->count, first = 0;
    int64_t from_s = bins[c->within.first].clock_s / GW_DAY_S * GW_DAY_S + c->request.from_s;
    int64_t to_s = from_s + c->request.length_s;
    while (first < count && clock_end_s(&bins[first]) <= from_s) first++;
    int end = first;
    while (end < count && bins[end].clock_s < to_s) end++;
    char what[160];
    (void)snprintf(what, sizeof what, "does not cover the period from %s to %s", clock_of(c, from_s).both,
                   clock_of(c, to_s).both);
    if (!check_span(c, (gw_bin_span){first, end}, err)) return false;
    if (first == count || end == 0) return fail_outside(c, what, err);
    if (bins[first].clock_s > from_s && !gw_count_bins_follow(c->bins, first, err)) return false;
    if (clock_end_s(&bins[end - 1]) < to_s && end < count && !gw_count_bins_follow(c->bins, end, err))
        return false;
    const gw_count_bin *cut = bins[first].clock_s < from_s         ? &bins[first]
                              : clock_end_s(&bins[end - 1]) > to_s ? &bins[end - 1]
                                                                   : NULL;
    if (!cut) return fail_outside(c, what, err);
    return gw_fail(err, GW_BAD_INPUT,
                   "the period cuts the bin from %s to %s; give --from and --to on the bins' edges",
                   clock_of(c, cut->clock_s).both, clock_of(c, clock_end_s(cut)).time);
}

static bool fail_with_advice(const chooser *c, gw_error *err) {
    if (c->bins->count == 1) return false;
    int choices;
    gw_bin_span sound = busiest(c, true, &choices);
    if (!choices)
        return gw_fail(err, GW_BAD_INPUT, "%s; correct it, or choose other times with --from and --to",
                       err->message);
    gw_clock_text start = clock_of(c, c->bins->bins[sound.first].clock_s);
    return gw_fail(err, GW_BAD_INPUT,
                   "%s; correct it, or take the busiest period without a fault:%s%s --from %s", err->message,
                   *start.date ? " --date " : "", start.date, start.time);
}

// Weeks of detector counts always have faults, and one day's should not stop the import.
static bool take_sound_day(const chooser *c, gw_counts *counts, gw_bin_span *span, int *choices) {
    const gw_count_bin *bins = c->bins->bins;
    if (!*choices || bins[c->within.end - 1].instant_s - bins[c->within.first].instant_s < GW_DAY_S)
        return false;
    gw_clock_text passed_over = clock_of(c, bins[span->first].clock_s);
    *span = busiest(c, true, choices);
    if (*choices)
        gw_intersection_note(&counts->junction, "The period from %s may be busier, but has a fault.",
                             passed_over.both);
    return *choices > 0;
}

static bool choose(chooser *c, gw_counts *counts, gw_bin_span *span, gw_error *err) {
    add_up(c);
    if (!keep_to_day(c, err)) return false;
    int choices;
    *span = busiest(c, false, &choices);
    bool told = c->request.from_s >= 0;
    if (!choices && told) return fail_period(c, err);
    if (!choices) *span = c->within;  // less than an hour, unless it has a gap
    bool doubtful = !check_span(c, *span, err);
    if (doubtful && !take_sound_day(c, counts, span, &choices)) return fail_with_advice(c, err);
    counts->is_peak = !told && choices > 1;
    counts->junction.period_s = length_s(c->bins, *span, choices ? c->request.length_s : 0);
    if (told && choices > 1)
        gw_intersection_note(&counts->junction,
                             "No --date was given, so this is the busiest of %d days at that time.", choices);
    return true;
}

// ---- Filling ----

// Quarter hours if the bins make them up, or else the bins as they are, or else one for the whole period.
static int profile_bin_s(const gw_count_bins *bins, gw_bin_span span, int period_s) {
    const int sizes_s[] = {QUARTER_S, bins->bins[span.first].length_s, GW_HOUR_S};
    for (size_t size = 0; size < GW_COUNT(sizes_s); size++) {
        int bin_s = sizes_s[size];
        bool fits = bin_s <= period_s && (period_s - 1) / bin_s < GW_MAX_COUNT_BINS;
        for (int i = span.first; fits && i < span.end; i++)
            fits = (bins->bins[i].instant_s - bins->bins[span.first].instant_s) % bin_s +
                       bins->bins[i].length_s <=
                   bin_s;
        if (fits && period_s > QUARTER_S) return bin_s;
    }
    return period_s;
}

static bool fill(gw_counts *counts, const gw_count_bins *bins, gw_bin_span span, gw_error *err) {
    gw_intersection *junction = &counts->junction;
    const gw_count_bin *first = &bins->bins[span.first];
    if (junction->period_s < 1 || junction->period_s > GW_DAY_S)
        return gw_fail(err, GW_BAD_INPUT, "the period must last from 1 s to 24 hours");
    junction->bin_s = profile_bin_s(bins, span, junction->period_s);
    junction->heavy_counted = bins->survey->has_heavy;
    bool blank_noted = false;
    for (int i = span.first; i < span.end; i++) {
        gw_tally tally;
        if (!gw_count_bins_tally(bins, i, &tally, err)) return false;
        int at = (int)((bins->bins[i].instant_s - first->instant_s) / junction->bin_s);
        for (int move = 0; move < GW_MOVE_COUNT; move++) {
            junction->volumes[move][at] += tally.vehicles[move];
            junction->heavy[move][at] += tally.heavy[move];
        }
        for (int leg = 0; leg < GW_BOUND_COUNT; leg++)
            junction->legs[leg].pedestrians += tally.pedestrians[leg];
        counts->bicycles += tally.bicycles;
        counts->stated_moves |= tally.stated_moves;
        if (tally.blank_row < 0 || blank_noted) continue;
        blank_noted = true;
        gw_intersection_note(junction, "Empty cells among small counts are 0, the first at %s.",
                             gw_book_place_of(bins->survey->book, tally.blank_row, tally.blank_column).text);
    }
    gw_clock_text start = gw_clock_text_of(first->clock_s, bins->survey->dated);
    memcpy(junction->date, start.date, sizeof start.date);
    if (!bins->survey->timed) return true;
    const gw_count_bin *last = &bins->bins[span.end - 1];
    memcpy(junction->start, start.time, sizeof start.time);
    memcpy(
        counts->end,
        gw_clock_text_of(first->instant_s + junction->period_s + last->clock_s - last->instant_s, false).time,
        sizeof counts->end);
    return true;
}

bool gw_period_take(gw_counts *counts, const gw_count_bins *bins, gw_period_request request, gw_error *err) {
    size_t size = (size_t)bins->count + 1;
    chooser c = {bins,
                 request,
                 .vehicles = gw_alloc(size, sizeof(double), err),
                 .counted_s = gw_alloc(size, sizeof(double), err),
                 .gaps = gw_alloc(size, sizeof(int), err),
                 .faults = gw_alloc(size, sizeof(int), err)};
    gw_bin_span span;
    bool ok = c.vehicles && c.counted_s && c.gaps && c.faults && choose(&c, counts, &span, err) &&
              fill(counts, bins, span, err);
    if (ok) gw_count_bins_list_faults(bins, span, counts);
    free(c.vehicles);
    free(c.counted_s);
    free(c.gaps);
    free(c.faults);
    return ok;
}
