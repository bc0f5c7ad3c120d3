// The single trips of one episode: a demand's flows written out, and varied by a seed if asked.
#ifndef GW_SCENARIO_TRIPS_H
#define GW_SCENARIO_TRIPS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/settings.h"
#include "scenario/demand.h"

typedef struct gw_variation {
    double jitter_s;      // each departure moves by up to this much either way; 0 leaves them alone
    double demand_scale;  // trips are thinned or repeated to this multiple; 1 leaves them alone
} gw_variation;

gw_variation gw_default_variation(void);
extern const gw_setting gw_variation_settings[];

typedef struct gw_trip {
    int due_step;
    int flow;
    int serial;  // within its flow: the vehicle's name is flow_<flow>_<serial>
} gw_trip;

typedef struct gw_trips_def {
    const gw_demand *demand;
    double step_s;
    double duration_s;  // trips due at this time or later are left out
    gw_variation variation;
} gw_trips_def;

// The step in which the trip of that serial is due, of a flow with no random_count, or INFINITY if the flow
// has ended by then.
double gw_flow_due_step(const gw_flow *flow, int64_t serial, double step_s);

// The most trips that any seed gives. Fails if they are too many to hold.
bool gw_trips_capacity(const gw_trips_def *def, int *capacity, gw_error *err);

// Fills trips[capacity] in order of step, then flow, and returns how many there are.
int gw_trips_draw(gw_trip *trips, const gw_trips_def *def, uint64_t seed);

#endif
