#include "scenario/counts/bins.h"

#include <stdlib.h>
#include <string.h>

static bool group_rows(gw_count_bins *bins, gw_error *err) {
    const gw_survey *survey = bins->survey;
    size_t capacity = 0;
    for (int i = 0; i < survey->row_count; i++) {
        const gw_count_row *row = &survey->rows[i];
        if (i == 0 || row->instant_s != row[-1].instant_s) {
            if (!gw_reserve(&bins->bins, &capacity, (size_t)bins->count + 1, sizeof *bins->bins, err))
                return false;
            bins->bins[bins->count++] =
                (gw_count_bin){row->instant_s, row->instant_s + row->zone_s, .first_row = i};
        }
        gw_count_bin *bin = &bins->bins[bins->count - 1];
        if (!bin->length_s) bin->length_s = row->length_s;
        bin->end_row = i + 1;
    }
    return true;
}

// The commonest time from one bin to the next; the shortest of equals. 0 if there is none under a day.
static int usual_step_s(const gw_count_bins *bins, int *tallies) {
    int best = 0;
    for (int i = 1; i < bins->count; i++) {
        int64_t step_s = bins->bins[i].instant_s - bins->bins[i - 1].instant_s;
        if (step_s >= GW_DAY_S) continue;
        tallies[step_s]++;
        if (tallies[step_s] > tallies[best] || (tallies[step_s] == tallies[best] && step_s < best))
            best = (int)step_s;
    }
    // Times that are all a multiple of a shorter step have gaps between them.
    for (int step_s = 1; step_s < best; step_s++) {
        if (best % step_s == 0 && 4 * tallies[step_s] >= tallies[best]) return step_s;
    }
    return best;
}

static bool set_lengths(gw_count_bins *bins, gw_error *err) {
    const gw_survey *survey = bins->survey;
    int *tallies = gw_alloc(GW_DAY_S, sizeof *tallies, err);
    if (!tallies) return false;
    int step_s = usual_step_s(bins, tallies);
    free(tallies);
    int usual_s = survey->stated_bin_s ? survey->stated_bin_s : survey->timed ? step_s : GW_HOUR_S;
    if (usual_s > GW_HOUR_S && !survey->stated_bin_s) usual_s = 0;  // they may be two separate peaks
    for (int i = 0; i < bins->count; i++) {
        gw_count_bin *bin = &bins->bins[i];
        int short_s = (bin->length_s / 300 + 1) * 300 - bin->length_s;
        bool ends_inclusive =
            bin->length_s + short_s == step_s && (short_s == 1 || short_s == 60);  // 7:00-7:14
        if (!bin->length_s || ends_inclusive) bin->length_s = ends_inclusive ? step_s : usual_s;
        const gw_count_row *row = &survey->rows[bin->first_row];
        if (!bin->length_s) {
            return gw_fail(
                err, GW_BAD_INPUT,
                "%s: nothing says how long this count lasted; write its time as 07:00-08:00, or add a "
                "title such as \"60 Minute Counts\"",
                gw_book_place_of(survey->book, row->row, -1).text);
        }
        const gw_count_header *header = &survey->headers[row->header];
        if (header->start >= 0 || header->end < 0 || row->length_s) continue;
        bin->instant_s -= bin->length_s;  // its time was its end
        bin->clock_s -= bin->length_s;
    }

    return true;
}

static void sum_approaches(gw_count_bin *bin, const gw_tally *tally) {
    enum { BUSY_VEHICLES = 50, LONGEST_RED_S = 300 };
    bin->busy_bounds = bin->idle_bounds = 0;
    for (int bound = 0; bound < GW_BOUND_COUNT && bin->length_s >= LONGEST_RED_S; bound++) {
        int vehicles = 0;
        for (int way = 0; way < GW_WAY_COUNT; way++) vehicles += tally->vehicles[gw_move(bound, way)];
        bin->busy_bounds |= (vehicles >= BUSY_VEHICLES) << bound;
        bin->idle_bounds |= (vehicles == 0) << bound;
    }
}

// The approaches that have nothing in this bin but are busy just before and after, as when a camera fails.
static unsigned outages(const gw_count_bins *bins, int index) {
    const gw_count_bin *bin = &bins->bins[index];
    if (index == 0 || index + 1 == bins->count || gw_bin_end_s(bin - 1) != bin->instant_s ||
        gw_bin_end_s(bin) != bin[1].instant_s)
        return 0;
    return bin->idle_bounds & bin[-1].busy_bounds & bin[1].busy_bounds;
}

bool gw_count_bins_make(gw_count_bins *bins, const gw_survey *survey, gw_error *err) {
    *bins = (gw_count_bins){.survey = survey, .sheet = gw_alloc(1, sizeof *bins->sheet, err)};
    if (!bins->sheet || !group_rows(bins, err) || !set_lengths(bins, err)) return false;
    // Which series there are is known only after a first round. A second is needed if some came late.
    for (bool grew = true; grew;) {
        grew = false;
        for (int i = 0; i < bins->count; i++) {
            gw_count_bin *bin = &bins->bins[i];
            gw_tally tally;
            gw_error fault;
            bin->faulty = !gw_count_bins_tally(bins, i, &tally, &fault);
            bin->vehicles = 0;
            bin->excess = tally.excess;
            sum_approaches(bin, &tally);
            for (int move = 0; move < GW_MOVE_COUNT; move++) {
                bin->vehicles += tally.vehicles[move];
                if (tally.vehicles[move]) bins->used_moves |= 1U << move;
            }
            for (int leg = 0; leg < GW_COMPASS_POINTS; leg++) {
                grew |= i > 0 && (tally.series[leg] & ~bins->series[leg]);
                bins->series[leg] |= tally.series[leg];
            }
        }
    }
    for (int i = 0; i < bins->count; i++) bins->bins[i].faulty |= outages(bins, i) != 0;
    return true;
}

void gw_count_bins_free(gw_count_bins *bins) {
    free(bins->bins);
    free(bins->sheet);
}

static gw_book_place place_of(const gw_count_bins *bins, int index) {
    return gw_book_place_of(bins->survey->book, bins->survey->rows[bins->bins[index].first_row].row, -1);
}

static gw_clock_text clock_of(const gw_count_bins *bins, int64_t clock_s) {
    return gw_clock_text_of(clock_s, bins->survey->dated);
}

bool gw_count_bins_tally(const gw_count_bins *bins, int index, gw_tally *tally, gw_error *fault) {
    const gw_count_bin *bin = &bins->bins[index];
    if (!gw_tally_bin(tally, bins->sheet, bins->survey, bin, fault)) return false;
    if (index > 0 && bin->instant_s < gw_bin_end_s(bin - 1)) {
        return gw_fail(fault, GW_BAD_INPUT, "%s: the bin at %s overlaps that at %s, which lasts %g minutes",
                       place_of(bins, index).text, clock_of(bins, bin->clock_s).both,
                       place_of(bins, index - 1).text, bin[-1].length_s / 60.0);
    }
    for (int leg = 0; leg < GW_COMPASS_POINTS; leg++) {
        if (!(bins->series[leg] & ~tally->series[leg])) continue;
        return gw_fail(fault, GW_BAD_INPUT,
                       "%s: another class or approach has a gap at %s: its table has no such row",
                       place_of(bins, index).text, clock_of(bins, bin->clock_s).both);
    }
    unsigned idle = outages(bins, index);
    return !idle ||
           gw_fail(fault, GW_BAD_INPUT,
                   "%s: a gap in the counts: %s has no traffic at %s, but is busy just before and after",
                   place_of(bins, index).text, gw_bound_name(__builtin_ctz(idle)),
                   clock_of(bins, bin->clock_s).both);
}

bool gw_count_bins_follow(const gw_count_bins *bins, int index, gw_error *gap) {
    enum { QUIET_GAP_S = 300, FEW_VEHICLES = 5 };
    if (index == 0) return true;
    const gw_count_bin *bin = &bins->bins[index], *before = bin - 1;
    int64_t missing_s = bin->instant_s - gw_bin_end_s(before);
    // A table that has no row for a count of 0 has none for a quiet minute.
    bool quiet = bins->survey->omits_zeros && missing_s <= QUIET_GAP_S &&
                 (before->vehicles + bin->vehicles) * missing_s <= 2 * FEW_VEHICLES * bin->length_s;
    if (missing_s <= 0 || quiet) return true;
    if (!gap) return false;
    return gw_fail(gap, GW_BAD_INPUT, "%s: a gap in the bins: nothing is counted from %s to %s",
                   place_of(bins, index).text, clock_of(bins, before->clock_s + before->length_s).both,
                   clock_of(bins, bin->clock_s).both);
}

static void list_faults_of(const gw_count_bins *bins, int index, int after_gap, gw_counts *counts) {
    gw_error fault;
    gw_tally tally;
    if (!gw_count_bins_follow(bins, after_gap, NULL) && counts->fault_count++ < GW_MAX_LISTED_FAULTS &&
        !gw_count_bins_follow(bins, after_gap, &fault))
        gw_text_addf(&counts->faults, "%s\n", fault.message);
    if (bins->bins[index].faulty && counts->fault_count++ < GW_MAX_LISTED_FAULTS &&
        !gw_count_bins_tally(bins, index, &tally, &fault))
        gw_text_addf(&counts->faults, "%s\n", fault.message);
}

void gw_count_bins_list_faults(const gw_count_bins *bins, gw_bin_span span, gw_counts *counts) {
    for (int before = span.first - 1, after = span.end; before >= 0 || after < bins->count;
         before--, after++) {
        if (before >= 0) list_faults_of(bins, before, before + 1, counts);
        if (after < bins->count) list_faults_of(bins, after, after, counts);
    }
}
