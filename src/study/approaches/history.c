#include "study/approaches/history.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/statistics.h"
#include "signal/cabinet.h"

enum { MAX_BINS = 192, PERCENTILE = 95 };  // full bins are merged in pairs
static const double FIRST_BIN_S = 15;
// A vehicle further than this, plus this long at its speed, behind the one ahead is no part of its queue.
static const double QUEUE_GAP_M = 15, QUEUE_GAP_S = 3;

typedef struct lane_queue {
    double vehicles, length_m;
} lane_queue;

typedef struct approach_queue {
    double now;
    lane_queue worst_now;
    double bin_sums[MAX_BINS];  // in vehicle-steps
} approach_queue;

struct gw_queue_history {
    const gw_approach_index *index;
    const gw_demand *demand;
    int steps, period_steps, bin_steps;
    approach_queue *approaches;
    lane_queue *longest;  // [period][approach]
    size_t longest_capacity;
};

gw_queue_history *gw_queue_history_create(const gw_approach_index *index, const gw_demand *demand,
                                          double period_s, gw_error *err) {
    gw_queue_history *history = gw_alloc(1, sizeof *history, err);
    if (!history) return NULL;
    *history = (gw_queue_history){.index = index,
                                  .demand = demand,
                                  .period_steps = gw_steps_covering(period_s, index->layout->step_s),
                                  .bin_steps = gw_steps_covering(FIRST_BIN_S, index->layout->step_s),
                                  .approaches = gw_alloc(index->count, sizeof(approach_queue), err)};
    if (history->approaches) return history;
    free(history);
    return NULL;
}

void gw_queue_history_destroy(gw_queue_history *history) {
    if (!history) return;
    free(history->approaches);
    free(history->longest);
    free(history);
}

static lane_queue stopped_among(gw_vehicles vehicles, const gw_demand *demand) {
    lane_queue queue = {0};
    for (int i = 0; !vehicles.none_stopped && i < vehicles.count; i++) {
        if (vehicles.at[i].stop_step == GW_NONE) continue;
        const gw_vehicle_type *type = &demand->types[vehicles.at[i].type];
        queue.vehicles++;
        queue.length_m += type->length_m + type->min_gap_m;
    }
    return queue;
}

static void raise_to(lane_queue *longest, lane_queue queue) {
    if (queue.vehicles > longest->vehicles) longest->vehicles = queue.vehicles;
    if (queue.length_m > longest->length_m) longest->length_m = queue.length_m;
}

// From the line to the last stopped vehicle of the file that starts there. The back of a queue goes on
// growing while its front moves off, so this can be far more than the vehicles that stand at one time.
static lane_queue back_of_queue(gw_vehicles vehicles, double line_m, const gw_demand *demand) {
    double rear_m = line_m, spacings_m = 0, back_m = 0, back_spacings_m = 0;
    int places = 0;
    for (int i = 0; i < vehicles.count; i++) {
        const gw_vehicle *vehicle = &vehicles.at[i];
        if (rear_m - vehicle->position_m > QUEUE_GAP_M + QUEUE_GAP_S * vehicle->speed_mps) break;
        const gw_vehicle_type *type = &demand->types[vehicle->type];
        rear_m = vehicle->position_m - type->length_m;
        spacings_m += type->length_m + type->min_gap_m;
        if (vehicle->stop_step == GW_NONE) continue;
        places = i + 1;
        back_m = line_m - rear_m;
        back_spacings_m = spacings_m;
    }
    if (places == 0) return (lane_queue){0};
    return (lane_queue){back_m > back_spacings_m ? floor(places * back_m / back_spacings_m) : places, back_m};
}

// The lanes that a stretch leads to share its vehicles.
static void look_at(gw_queue_history *history, int a, const gw_traffic *traffic) {
    const gw_listed_approach *listed = &history->index->at[a];
    const gw_approach *approach = listed->approach;
    approach_queue *queue = &history->approaches[a];
    lane_queue lanes[GW_SET_CAPACITY];
    queue->now = 0;
    GW_EACH(l, approach->lanes) {
        int lane = listed->signal->lanes[l].network_lane;
        gw_vehicles vehicles = gw_traffic_on_lane(traffic, lane);
        lanes[l] = stopped_among(vehicles, history->demand);
        if (lanes[l].vehicles == 0) continue;
        queue->now += lanes[l].vehicles;
        double line_m = history->index->layout->network->lanes[lane].length_m;
        raise_to(&lanes[l], back_of_queue(vehicles, line_m, history->demand));
    }
    for (int i = 0; i < approach->stretch_count; i++) {
        const gw_stretch *stretch = &approach->stretches[i];
        lane_queue behind = stopped_among(gw_stretch_vehicles(stretch, traffic), history->demand);
        GW_EACH(l, stretch->lanes & approach->lanes) {
            queue->now += behind.vehicles / gw_set_size(stretch->lanes);
            lanes[l].vehicles += behind.vehicles / gw_set_size(stretch->lanes);
            lanes[l].length_m += behind.length_m / gw_set_size(stretch->lanes);
        }
    }
    queue->worst_now = (lane_queue){0};
    GW_EACH(l, approach->lanes) raise_to(&queue->worst_now, lanes[l]);
}

static void merge_bins(gw_queue_history *history) {
    for (int a = 0; a < history->index->count; a++) {
        double *sums = history->approaches[a].bin_sums;
        for (int b = 0; b < MAX_BINS; b++) sums[b] = 2 * b < MAX_BINS ? sums[2 * b] + sums[2 * b + 1] : 0;
    }
    history->bin_steps *= 2;
}

bool gw_queue_history_add_step(gw_queue_history *history, const gw_traffic *traffic, bool looked,
                               gw_error *err) {
    int period = history->steps / history->period_steps;
    size_t count = history->index->count, first = period * count;
    if (history->steps % history->period_steps == 0 &&
        !gw_add_row((void *)&history->longest, &history->longest_capacity, period, count * sizeof(lane_queue),
                    err)) {
        return false;
    }
    if (history->steps / history->bin_steps == MAX_BINS) merge_bins(history);
    int bin = history->steps++ / history->bin_steps;
    for (int a = 0; a < history->index->count; a++) {
        if (looked) look_at(history, a, traffic);
        history->approaches[a].bin_sums[bin] += history->approaches[a].now;
        raise_to(&history->longest[first + a], history->approaches[a].worst_now);
    }
    return true;
}

// By nearest rank. It sorts the values.
static double percentile_of(double *values, int count) {
    gw_sort_reals(values, count);
    return values[((int64_t)count * PERCENTILE + 99) / 100 - 1];
}

static int parts_covering(int steps, int part_steps) {
    return (steps + part_steps - 1) / part_steps;
}

bool gw_queue_figures_of(const gw_queue_history *history, int approach, gw_queue_figures *figures,
                         gw_error *err) {
    *figures = (gw_queue_figures){0};
    int periods = parts_covering(history->steps, history->period_steps);
    if (periods == 0) return true;
    double *vehicles = gw_alloc(2 * (size_t)periods, sizeof(double), err);
    if (!vehicles) return false;
    double *lengths_m = vehicles + periods;
    for (int p = 0; p < periods; p++) {
        lane_queue longest = history->longest[(size_t)p * history->index->count + approach];
        vehicles[p] = longest.vehicles;
        lengths_m[p] = longest.length_m;
    }
    figures->high = percentile_of(vehicles, periods);
    figures->high_m = percentile_of(lengths_m, periods);
    free(vehicles);
    for (int b = 0; b < MAX_BINS; b++) figures->mean += history->approaches[approach].bin_sums[b];
    figures->mean /= history->steps;
    return true;
}

json_t *gw_queue_curves_json(const gw_queue_history *history) {
    json_t *curves = json_array();
    for (int a = 0; a < history->index->count; a++) {
        json_t *curve = json_array();
        for (int b = 0; b < parts_covering(history->steps, history->bin_steps); b++) {
            double steps = fmin(history->bin_steps, history->steps - b * history->bin_steps);
            curve =
                gw_json_append(curve, json_integer(llround(10 * history->approaches[a].bin_sums[b] / steps)));
        }
        curves = gw_json_append(curves, curve);
    }
    return json_pack("{sf so}", "bin_s", history->bin_steps * history->index->layout->step_s, "tenths",
                     curves);
}
