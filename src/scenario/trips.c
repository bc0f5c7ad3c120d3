#include "scenario/trips.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

enum { MAX_TRIPS = 50000000, MAX_STEPS = 1000000000, VARIATION_STREAM = 0x7219, ARRIVAL_STREAM = 0xa771 };

// Lets 0.1 + 0.2 count as 0.3 when times are turned into whole numbers of steps and intervals.
static const double ROUNDING = 1e-9;

const gw_setting gw_variation_settings[] = {
    GW_REAL_SETTING(gw_variation, jitter_s, 0, 86400),
    GW_REAL_SETTING(gw_variation, demand_scale, 0, 100),
    {0},
};

gw_variation gw_default_variation(void) {
    return (gw_variation){.jitter_s = 0, .demand_scale = 1};
}

// The first step that begins at the time or after it.
static double step_at(const gw_trips_def *def, double time_s) {
    return ceil(time_s / def->step_s - ROUNDING);
}

static double last_step(const gw_trips_def *def) {
    return step_at(def, def->duration_s) - 1;
}

static double flow_trip_count(const gw_trips_def *def, const gw_flow *flow) {
    if (flow->random_count > 0) return flow->start_s < def->duration_s ? flow->random_count : 0;
    double until_s = fmin(flow->end_s, last_step(def) * def->step_s);
    return fmax(0, floor((until_s - flow->start_s) / flow->interval_s + ROUNDING) + 1);
}

double gw_flow_due_step(const gw_flow *flow, int64_t serial, double step_s) {
    gw_trips_def endless = {.step_s = step_s, .duration_s = INFINITY};
    if ((double)serial >= flow_trip_count(&endless, flow)) return INFINITY;
    return step_at(&endless, flow->start_s + (double)serial * flow->interval_s);
}

bool gw_trips_capacity(const gw_trips_def *def, int *capacity, gw_error *err) {
    if (!(def->duration_s >= 0 && last_step(def) < MAX_STEPS)) {
        return gw_fail(err, GW_BAD_INPUT, "the duration must be from 0 to %g s", MAX_STEPS * def->step_s);
    }
    if (!(def->variation.jitter_s >= 0 && def->variation.demand_scale >= 0)) {
        return gw_fail(err, GW_BAD_INPUT, "jitter_s and demand_scale must not be negative");
    }
    double count = 0;
    for (int i = 0; i < def->demand->flow_count; i++) count += flow_trip_count(def, &def->demand->flows[i]);
    count *= fmax(1, ceil(def->variation.demand_scale));
    if (!(count <= MAX_TRIPS)) {
        return gw_fail(err, GW_BAD_INPUT,
                       "the demand has %.0f trips in %g s, over the limit of %d; shorten the run or thin the "
                       "demand",
                       count, def->duration_s, MAX_TRIPS);
    }
    *capacity = (int)count;
    return true;
}

// A shift past either end of the run is mirrored back, so jitter keeps the number of trips and their spread.
static int jittered_step(const gw_trips_def *def, double time_s, gw_random *random) {
    double step = step_at(def, time_s), last = last_step(def);
    if (def->variation.jitter_s > 0) {
        step += round((2 * gw_random_uniform(random) - 1) * def->variation.jitter_s / def->step_s);
        step = last > 0 ? fabs(remainder(step, 2 * last)) : 0;
    }
    return (int)fmin(step, last);
}

// A random arrival is due as its step begins, which keeps it within its flow's time.
static double trip_time_s(const gw_trips_def *def, const gw_flow *flow, int index, gw_random *arrivals) {
    if (flow->random_count == 0) return flow->start_s + index * flow->interval_s;
    double steps = gw_random_uniform(arrivals) * (flow->end_s - flow->start_s) / def->step_s;
    return flow->start_s + floor(steps) * def->step_s;
}

static int compare_trips(const void *left, const void *right) {
    const gw_trip *a = left, *b = right;
    if (a->due_step != b->due_step) return a->due_step - b->due_step;
    return a->flow != b->flow ? a->flow - b->flow : a->serial - b->serial;
}

int gw_trips_draw(gw_trip *trips, const gw_trips_def *def, uint64_t seed) {
    gw_random random = gw_random_stream(seed, VARIATION_STREAM);
    gw_random arrivals = gw_random_stream(seed, ARRIVAL_STREAM);
    int whole_copies = (int)def->variation.demand_scale, count = 0;
    double extra_chance = def->variation.demand_scale - whole_copies;
    for (int i = 0; i < def->demand->flow_count; i++) {
        const gw_flow *flow = &def->demand->flows[i];
        int due_count = (int)flow_trip_count(def, flow), serial = 0;
        for (int k = 0; k < due_count; k++) {
            double time_s = trip_time_s(def, flow, k, &arrivals);
            if (flow->random_count > 0 && time_s >= def->duration_s) continue;
            for (int copies = whole_copies + (gw_random_uniform(&random) < extra_chance); copies > 0;
                 copies--) {
                trips[count++] = (gw_trip){jittered_step(def, time_s, &random), i, serial++};
            }
        }
    }
    qsort(trips, count, sizeof *trips, compare_trips);
    return count;
}
