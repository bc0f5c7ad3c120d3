#include "report/counts.h"

#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/unicode.h"
#include "report/table.h"
#include "scenario/junction/file.h"

enum { FORMAT = 1, HOUR_S = 3600, QUARTER_S = 900 };

typedef struct totals {
    int vehicles, heavy, pedestrians, u_turns, bin_count;
    int bins[GW_MAX_COUNT_BINS];
    double peak_hour_factor;  // 0 unless the period is four quarter hours
} totals;

static totals add_up(const gw_intersection *junction) {
    totals sum = {.bin_count = gw_intersection_bin_count(junction)};
    int busiest = 0;
    for (int move = 0; move < GW_MOVE_COUNT; move++) {
        sum.vehicles += gw_intersection_volume(junction, move);
        sum.heavy += junction->heavy_counted ? gw_intersection_heavy(junction, move) : 0;
        if (move % GW_WAY_COUNT == GW_WAY_U_TURN) sum.u_turns += gw_intersection_volume(junction, move);
        for (int bin = 0; bin < sum.bin_count; bin++) {
            sum.bins[bin] += junction->volumes[move][bin];
            if (sum.bins[bin] > busiest) busiest = sum.bins[bin];
        }
    }
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) sum.pedestrians += junction->legs[bound].pedestrians;
    if (busiest && junction->period_s == HOUR_S && junction->bin_s == QUARTER_S)
        sum.peak_hour_factor = sum.vehicles / (4.0 * busiest);
    return sum;
}

// Whether the junction has the move, even if nobody took it.
static bool has_move(const gw_counts *counts, int move) {
    const gw_intersection *junction = &counts->junction;
    if (gw_intersection_volume(junction, move)) return true;
    return (counts->stated_moves >> move & 1) && move % GW_WAY_COUNT != GW_WAY_U_TURN &&
           junction->legs[move / GW_WAY_COUNT].lane_count &&
           gw_intersection_has_leg(junction, gw_move_exit(move));
}

// ---- JSON ----

static json_t *lines_json(const gw_text *lines) {
    json_t *array = json_array();
    for (const char *at = gw_text_string(lines), *end; array && (end = strchr(at, '\n')); at = end + 1) {
        if (json_array_append_new(array, gw_json_text(at, (size_t)(end - at))) == 0) continue;
        json_decref(array);
        return NULL;
    }
    return array;
}

static json_t *text_or_null(const char *text) {
    return *text ? gw_json_name(text) : json_null();
}

static bool add_members(json_t *json, const gw_counts *counts, const totals *sum, gw_error *err) {
    const gw_intersection *junction = &counts->junction;
    bool ok = true;
    for (int move = 0; ok && move < GW_MOVE_COUNT; move++) {
        if (!has_move(counts, move)) continue;
        const char *name = gw_move_name(move);
        ok = gw_json_set(json_object_get(json, "movements"), name,
                         json_integer(gw_intersection_volume(junction, move)), err) &&
             (!junction->heavy_counted ||
              gw_json_set(json_object_get(json, "heavy_movements"), name,
                          json_integer(gw_intersection_heavy(junction, move)), err));
    }
    for (int bound = 0; ok && bound < GW_BOUND_COUNT; bound++) {
        if (!gw_intersection_has_leg(junction, bound)) continue;
        const gw_leg *leg = &junction->legs[bound];
        ok = gw_json_set(
            json_object_get(json, "legs"), gw_leg_name(bound),
            json_pack("{s:i, s:i}", "entry_lanes", leg->lane_count, "pedestrians", leg->pedestrians), err);
    }
    for (int bin = 0; ok && bin < sum->bin_count; bin++)
        ok = json_array_append_new(json_object_get(json, "profile"), json_integer(sum->bins[bin])) == 0 ||
             gw_json_built(NULL, err);
    return ok;
}

json_t *gw_counts_json(const gw_counts *counts, const gw_counts_def *def, gw_error *err) {
    const gw_intersection *junction = &counts->junction;
    totals sum = add_up(junction);
    json_t *json = gw_json_built(
        json_pack("{s:i, s:o, s:o, s:o, s:o, s:o, s:i, s:b, s:i, s:f, s:{}, s:o, s:{}, s:i, s:i, s:{}, s:i, "
                  "s:[], s:o,"
                  " s:o, s:o, s:i, s:o, s:{s:o}}",
                  "format", FORMAT, "source", gw_json_name(junction->source), "site",
                  text_or_null(junction->site), "date", text_or_null(junction->date), "from",
                  text_or_null(junction->start), "to", text_or_null(counts->end), "period_s",
                  junction->period_s, "is_peak", counts->is_peak, "vehicles", sum.vehicles,
                  "vehicles_per_hour", (double)sum.vehicles * HOUR_S / junction->period_s, "movements",
                  "heavy_vehicles", junction->heavy_counted ? json_integer(sum.heavy) : json_null(),
                  "heavy_movements", "pedestrians", sum.pedestrians, "bicycles", counts->bicycles, "legs",
                  "bin_s", junction->bin_s, "profile", "peak_hour_factor",
                  sum.peak_hour_factor ? json_real(sum.peak_hour_factor) : json_null(), "read",
                  lines_json(&counts->read), "assumptions", gw_intersection_assumptions(junction),
                  "fault_count", counts->fault_count, "faults", lines_json(&counts->faults), "settings",
                  GW_COUNTS_SECTION, gw_settings_json(def, gw_counts_settings)),
        err);
    if (json && add_members(json, counts, &sum, err)) return json;
    json_decref(json);
    return NULL;
}

// ---- Text ----

static void add_approach(gw_table *table, const gw_counts *counts, const totals *sum, int bound) {
    const gw_intersection *junction = &counts->junction;
    const gw_leg *leg = &junction->legs[bound];
    int vehicles = 0, heavy = 0;
    gw_table_add(table, gw_bound_name(bound));
    gw_table_add(table, gw_leg_name(bound));
    for (int way = !sum->u_turns; way < GW_WAY_COUNT; way++) {
        int move = gw_move(bound, way);
        vehicles += gw_intersection_volume(junction, move);
        heavy += gw_intersection_heavy(junction, move);
        if (has_move(counts, move))
            gw_table_add_number(table, gw_intersection_volume(junction, move), 0);
        else
            gw_table_add(table, "-");
    }
    gw_table_add_number(table, vehicles, 0);
    if (junction->period_s != HOUR_S)
        gw_table_add_number(table, (double)vehicles * HOUR_S / junction->period_s, 0);
    if (junction->heavy_counted) gw_table_add_number(table, heavy, 0);
    if (sum->pedestrians) gw_table_add_number(table, leg->pedestrians, 0);
    gw_table_add_number(table, leg->lane_count, 0);
    gw_table_end_row(table);
}

static void add_table(gw_text *text, const gw_counts *counts, const totals *sum) {
    static const char *const ways[GW_WAY_COUNT] = {"U-turn", "left", "through", "right"};
    const gw_intersection *junction = &counts->junction;
    gw_table table = {.text_columns = 3};
    gw_table_add(&table, "");
    gw_table_add(&table, "from");
    for (int way = !sum->u_turns; way < GW_WAY_COUNT; way++) gw_table_add(&table, ways[way]);
    gw_table_add(&table, "total");
    if (junction->period_s != HOUR_S) gw_table_add(&table, "per hour");
    if (junction->heavy_counted) gw_table_add(&table, "heavy");
    if (sum->pedestrians) gw_table_add(&table, "on foot");
    gw_table_add(&table, "lanes");
    gw_table_end_row(&table);
    for (int bound = 0; bound < GW_BOUND_COUNT; bound++) {
        if (gw_intersection_has_leg(junction, bound)) add_approach(&table, counts, sum, bound);
    }
    gw_table_finish(&table, "  ", text);
}

static void add_lines(gw_text *text, const gw_text *lines, const char *before, const char *between) {
    for (const char *at = gw_text_string(lines), *end; (end = strchr(at, '\n')); at = end + 1)
        gw_text_addf(text, "%s%s%.*s\n", before, between, (int)(end - at), at);
}

static void add_facts(gw_text *text, const gw_counts *counts, const totals *sum) {
    enum { MAX_SHOWN_BINS = 12 };
    const gw_intersection *junction = &counts->junction;
    gw_text_addf(text, "\nRead from %s:\n", junction->source);
    add_lines(text, &counts->read, "  ", "- ");
    gw_text_addf(text, "  - %d motor vehicles", sum->vehicles);
    if (junction->heavy_counted) gw_text_addf(text, ", %d of them trucks and buses", sum->heavy);
    if (counts->bicycles)
        gw_text_addf(text, "; also %d bicycle%s, left out", counts->bicycles,
                     counts->bicycles == 1 ? "" : "s");
    gw_text_add(text, "\n");
    if (sum->bin_count < 2 || sum->bin_count > MAX_SHOWN_BINS) return;
    gw_text_addf(text, "  - in each %g min:", junction->bin_s / 60.0);
    for (int bin = 0; bin < sum->bin_count; bin++)
        gw_text_addf(text, "%s %d", bin ? "," : "", sum->bins[bin]);
    if (sum->peak_hour_factor) gw_text_addf(text, " (peak hour factor %.2f)", sum->peak_hour_factor);
    gw_text_add(text, "\n");
}

void gw_counts_text(gw_text *text, const gw_counts *counts) {
    const gw_intersection *junction = &counts->junction;
    totals sum = add_up(junction);
    bool has_id_only = *junction->site && !junction->site[strspn(junction->site, "0123456789")];
    gw_text_addf(text, "%s%s", has_id_only ? "Site " : "",
                 *junction->site ? junction->site : junction->source);
    if (*junction->date) gw_text_addf(text, ", %s", junction->date);
    if (*junction->start) gw_text_addf(text, ", %s to %s", junction->start, counts->end);
    gw_text_add(text, counts->is_peak ? " (the peak hour)\n\n" : "\n\n");
    add_table(text, counts, &sum);
    add_facts(text, counts, &sum);
    json_t *assumptions = gw_intersection_assumptions(junction);
    text->failed |= !assumptions;
    if (json_array_size(assumptions)) gw_text_add(text, "\nAssumed:\n");
    for (size_t i = 0; i < json_array_size(assumptions); i++)
        gw_text_addf(text, "  - %s\n", json_string_value(json_array_get(assumptions, i)));
    json_decref(assumptions);
}

void gw_counts_warnings(gw_text *text, const gw_counts *counts) {
    add_lines(text, &counts->faults, "warning: ", "outside the period, ");
    if (counts->fault_count > GW_MAX_LISTED_FAULTS)
        gw_text_addf(text, "warning: and %d more, further from the period\n",
                     counts->fault_count - GW_MAX_LISTED_FAULTS);
}
