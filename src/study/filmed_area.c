#include "study/filmed_area.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/json_members.h"
#include "base/least.h"
#include "scenario/counts/book.h"
#include "scenario/counts/video_lanes.h"
#include "vision/count/count.h"

#define SUMMARY_FILE "summary.json"
#define LANES_FILE "lanes.csv"

enum { MAX_IN_LANE = 10000, MAX_DURATION_S = 366 * 86400 };

static bool says(const json_t *object, const char *key, const char *text) {
    const char *value = json_string_value(json_object_get(object, key));
    return value && strcmp(value, text) == 0;
}

static bool is_entry(const json_t *lane) {
    return says(lane, "role", "entry");
}

static bool check_summary(const json_t *summary, gw_error *err) {
    static const gw_json_member members[] = {{"format", .kind = GW_JSON_NUMBER},
                                             {"duration_s", .kind = GW_JSON_NUMBER},
                                             {"lanes", .kind = GW_JSON_LIST},
                                             {0}};
    if (!gw_json_has_members(summary, members, err))
        return gw_fail_within(err, "it was not written by count");
    const json_t *lanes = json_object_get(summary, "lanes");
    double format = json_number_value(json_object_get(summary, "format"));
    if (format != GW_COUNT_FORMAT)
        return gw_fail(err, GW_UNSUPPORTED, "it has format %g and this version reads %d; count again", format,
                       GW_COUNT_FORMAT);
    double duration_s = json_number_value(json_object_get(summary, "duration_s"));
    if (duration_s < 0 || duration_s > MAX_DURATION_S)
        return gw_fail(err, GW_BAD_INPUT, "\"duration_s\" must be from 0 to %d", MAX_DURATION_S);
    bool has_entry = false;
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        const json_t *lane = json_array_get(lanes, i);
        has_entry |= is_entry(lane);
        if (!is_entry(lane) && !says(lane, "role", "exit") && !says(lane, "role", "zone"))
            return gw_fail(err, GW_BAD_INPUT, "lane %zu: \"role\" must be entry, exit or zone", i + 1);
    }
    if (has_entry) return true;
    return gw_fail(err, GW_BAD_INPUT,
                   "it has no entry lanes, so the junction's capacity and phases are unknown; "
                   "outline them, and count again with --lanes");
}

json_t *gw_film_summary_read(const char *folder, gw_error *err) {
    gw_path path;
    if (!gw_is_file_in(folder, SUMMARY_FILE)) {
        gw_error_set(err, GW_BAD_INPUT, "%s: %s; an area is the --out folder of count or import", folder,
                     gw_is_folder(folder) ? "it has no " SUMMARY_FILE " or junction.json" : "no such folder");
        return NULL;
    }
    json_t *summary =
        gw_path_join(&path, folder, SUMMARY_FILE, err) ? gw_video_summary_read(path.text, err) : NULL;
    if (!summary || check_summary(summary, err)) return summary;
    gw_error_prefix(err, "%s", path.text);
    json_decref(summary);
    return NULL;
}

// ---- The junction ----

static bool saw_turns(const json_t *summary) {
    const char *name;
    const json_t *lane, *vehicles;
    size_t i;
    json_array_foreach(json_object_get(summary, "lanes"), i, lane) {
        json_object_foreach(json_object_get(lane, "turns"), name, vehicles) {
            if (json_number_value(vehicles) > 0) return true;
        }
    }
    return false;
}

static bool read_lanes_alone(gw_counts *counts, const char *folder, const json_t *summary, gw_error *err) {
    counts->junction.period_s = counts->junction.bin_s = 60;
    return (gw_add_video_lanes(counts, summary, err) && gw_intersection_complete(&counts->junction, err)) ||
           gw_fail_within(err, "%s/" SUMMARY_FILE, folder);
}

gw_scenario *gw_film_scenario(const char *folder, const json_t *summary, const json_t *config,
                              gw_error *err) {
    gw_counts_def def = gw_default_counts_def();
    def.path = folder;
    if (!gw_settings_read(&def, gw_counts_settings, config, GW_COUNTS_SECTION, err)) return NULL;
    bool counted = saw_turns(summary);
    gw_counts *counts = counted ? gw_counts_read(&def, err) : gw_alloc(1, sizeof *counts, err);
    bool ok = counts && (counted || read_lanes_alone(counts, folder, summary, err));
    gw_scenario *scenario = ok ? gw_scenario_from_intersection(&counts->junction, 0, err) : NULL;
    gw_counts_destroy(counts);
    return scenario;
}

// ---- Its traffic ----

typedef struct film {
    gw_counted_area *area;
    const gw_ranking_def *def;
    const json_t *lanes;
    double duration_s;
    bool shows_trend;  // in less than two cycles, a queue that grows may only be waiting at a red
    gw_book minutes;   // lanes.csv, if so
    int header_row, lane_column, queue_column;
} film;

static int find_column(const gw_book *minutes, int row, const char *heading) {
    for (int column = 0; column < minutes->rows[row].width; column++) {
        if (strcasecmp(gw_book_cell(minutes, row, column), heading) == 0) return column;
    }
    return GW_NONE;
}

// By their headings, since the file may have been through a spreadsheet.
static bool read_minutes(film *self, gw_error *err) {
    gw_path path;
    if (!gw_path_join(&path, self->area->path, LANES_FILE, err) ||
        !gw_book_read(&self->minutes, path.text, err))
        return false;
    for (self->header_row = 0; self->header_row < self->minutes.row_count; self->header_row++) {
        self->lane_column = find_column(&self->minutes, self->header_row, "lane");
        self->queue_column = find_column(&self->minutes, self->header_row, "queue");
        if (self->lane_column != GW_NONE && self->queue_column != GW_NONE) return true;
    }
    return gw_fail(err, GW_BAD_INPUT, "%s: no row has the headings \"lane\" and \"queue\"; count again",
                   path.text);
}

// With a decimal point or comma.
static bool read_queue(double *queue, const film *self, int row, gw_error *err) {
    char number[32], *end;
    const char *cell = gw_book_cell(&self->minutes, row, self->queue_column);
    bool fits = (size_t)snprintf(number, sizeof number, "%s", cell) < sizeof number;
    char *comma = strchr(number, ',');
    if (comma) *comma = '.';
    *queue = strtod(number, &end);
    return (fits && end > number && !*end && *queue >= 0 && *queue <= MAX_IN_LANE) ||
           gw_fail(err, GW_BAD_INPUT, LANES_FILE ", %s: a queue must be a number from 0 to %d",
                   gw_book_place_of(&self->minutes, row, self->queue_column).text, MAX_IN_LANE);
}

// count writes an apostrophe before a name that a spreadsheet would run.
static bool is_row_of(const film *self, int row, uint32_t name_offset) {
    const char *cell = gw_book_cell(&self->minutes, row, self->lane_column);
    const char *name = self->minutes.text.bytes + name_offset;
    return strcmp(cell + strspn(cell, "' "), name + strspn(name, "' ")) == 0;
}

// How far a queue grew over the video, from its means in the two halves of the whole minutes.
static bool read_queue_growth(double *growth, film *self, const char *label, gw_error *err) {
    *growth = 0;
    if (!self->shows_trend) return true;
    uint32_t name;  // spelt as a cell would be
    if (!gw_book_store(&self->minutes, label, strlen(label), &name, err)) return false;
    int rows = 0, bins = (int)(self->duration_s / 60), half = bins / 2;
    for (int row = self->header_row + 1; row < self->minutes.row_count; row++)
        rows += is_row_of(self, row, name);
    if (rows < bins) {
        return gw_fail(err, GW_BAD_INPUT, LANES_FILE " has rows for %d of its %d minutes; count again", rows,
                       bins);
    }
    double gain = 0;
    for (int row = self->header_row + 1, bin = 0; bin < bins; row++) {
        if (!is_row_of(self, row, name)) continue;
        double queue;
        if (!read_queue(&queue, self, row, err)) return false;
        gain += queue * ((bin >= bins - half) - (bin < half));
        bin++;
    }
    if (half > 0) *growth = gain / half * bins / (bins - half);
    return true;
}

static bool read_amount(double *amount, const json_t *object, const char *key, gw_error *err) {
    const json_t *value = json_object_get(object, key);
    *amount = json_number_value(value);
    return (json_is_number(value) && *amount >= 0 && *amount <= MAX_IN_LANE) ||
           gw_fail(err, GW_BAD_INPUT, "\"%s\" must be a number from 0 to %d", key, MAX_IN_LANE);
}

typedef struct queue_range {
    double least, most;
} queue_range;

// A still cannot tell what moves, so all its vehicles count as queued.
static bool read_samples(gw_counted_area *area, int lane, const json_t *recent, queue_range *queues,
                         gw_error *err) {
    int size = (int)json_array_size(recent), count = gw_least(size, GW_MAX_LANE_SAMPLES);
    if (count == 0 || (area->sample_count && count != area->sample_count))
        return gw_fail(err, GW_BAD_INPUT,
                       "\"recent\" must have a sample or more, as many as every other lane");
    area->sample_count = count;
    for (int i = 0; i < count; i++) {
        const json_t *sample = json_array_get(recent, size - count + i);
        double present, queue;
        if (!read_amount(&present, sample, "present", err) ||
            !read_amount(&queue, sample, area->source == GW_AREA_STILL ? "present" : "queue", err)) {
            return false;
        }
        area->samples[i][lane].present += (int)fmax(present, queue);
        area->samples[i][lane].queue += (int)queue;
        *queues = (queue_range){fmin(queues->least, queue), fmax(queues->most, queue)};
    }
    return true;
}

static int find_lane(const gw_counted_area *area, const json_t *outline) {
    const json_t *index = json_object_get(outline, "index");
    for (int bound = 0; json_is_integer(index) && bound < GW_BOUND_COUNT; bound++) {
        if (says(outline, "direction", gw_bound_name(bound)))
            return gw_counted_area_lane(area, bound, (int)json_integer_value(index));
    }
    return GW_NONE;
}

static bool measure_lane(film *self, int place, gw_error *err) {
    gw_counted_area *area = self->area;
    const json_t *outline = json_array_get(self->lanes, place);
    const char *name = json_string_value(json_object_get(outline, "name"));
    int lane = find_lane(area, outline);
    if (lane == GW_NONE || !name)
        return gw_fail(err, GW_BAD_INPUT,
                       "an entry needs a name, a direction (NB, SB, EB or WB) and an index");
    gw_copy_name(area->outlines[lane], sizeof area->outlines[lane], name);
    area->site.layout->signals->lanes[lane].name = area->outlines[lane];  // so that reasons use it
    queue_range queues = {INFINITY, 0};
    if (!read_samples(area, lane, json_object_get(outline, "recent"), &queues, err)) return false;
    double demand = gw_queue_demand_per_minute(queues.most, self->def), flow_per_minute, mean_queue, growth;
    if (area->source == GW_AREA_VIDEO) {
        if (!read_amount(&flow_per_minute, outline, "flow_per_minute", err) ||
            !read_amount(&mean_queue, outline, "queue", err) ||
            !read_queue_growth(&growth, self, name, err)) {
            return false;
        }
        demand = fmax(
            demand, gw_demand_per_minute(flow_per_minute * self->duration_s / 60, growth, self->duration_s));
        double assumed =
            gw_blocked_demand_per_minute(fmin(queues.least, mean_queue), flow_per_minute, self->def);
        if (self->duration_s >= self->def->cycle_s && assumed > demand) {
            area->blocked |= gw_set_of(lane);
            demand = assumed;
        }
    }
    area->lane_per_minute[lane] += demand;
    return true;
}

bool gw_film_measure(gw_counted_area *area, const json_t *summary, const gw_ranking_def *def, gw_error *err) {
    film self = {.area = area,
                 .def = def,
                 .lanes = json_object_get(summary, "lanes"),
                 .duration_s = json_number_value(json_object_get(summary, "duration_s"))};
    area->source = self.duration_s > 0 ? GW_AREA_VIDEO : GW_AREA_STILL;
    area->cut_short = json_is_false(json_object_get(summary, "complete"));
    self.shows_trend = self.duration_s >= 2 * def->cycle_s;
    bool ok = !self.shows_trend || read_minutes(&self, err);
    for (int i = 0; ok && i < (int)json_array_size(self.lanes); i++) {
        ok = !is_entry(json_array_get(self.lanes, i)) || measure_lane(&self, i, err) ||
             gw_fail_within(err, "%s/" SUMMARY_FILE ", lane %d", area->path, i + 1);
    }
    gw_book_free(&self.minutes);
    return ok;
}
