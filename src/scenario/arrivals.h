// When generated trips begin: Poisson arrivals on each road in, uneven in time and place.
#ifndef GW_SCENARIO_ARRIVALS_H
#define GW_SCENARIO_ARRIVALS_H

#include "base/random.h"
#include "scenario/demand_builder.h"
#include "scenario/grid.h"

typedef struct gw_arrivals {
    const gw_grid_def *def;
    gw_demand_builder *builder;
    gw_random *random;
    const bool *is_entry;  // [road_count]
    const double *loads;   // [road_count] multiples of def->load_vph, or NULL for 1

    // Adds the roads of one trip to the builder, from `entry` on.
    bool (*add_route)(void *context, int entry, gw_error *err);
    void *context;
} gw_arrivals;

// Adds a flow of one car for each trip.
bool gw_arrivals_draw(const gw_arrivals *arrivals, gw_error *err);

// Uniform within 1 - spread and 1 + spread.
static inline double gw_draw_factor(gw_random *random, double spread) {
    return 1 + spread * (2 * gw_random_uniform(random) - 1);
}

#endif
