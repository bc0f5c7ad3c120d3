// Counts vehicles lane by lane as LibSignal and RESCO do, for their baselines and their metrics. Under a
// protocol with its own conventions it does nothing.
#ifndef GW_EPISODE_CENSUS_H
#define GW_EPISODE_CENSUS_H

#include "episode/metrics.h"
#include "episode/observation.h"

typedef struct gw_census gw_census;

gw_census *gw_census_create(const gw_scenario *scenario, const gw_layout *layout, gw_error *err);
void gw_census_destroy(gw_census *census);
void gw_census_reset(gw_census *census);
bool gw_census_copy(gw_census *to, const gw_census *from, gw_error *err);

// At every decision and every sample: fills observation->counts. A sample also goes into the metrics.
bool gw_census_take(gw_census *census, const gw_traffic *traffic, bool is_sample, gw_observation *observation,
                    gw_error *err);

// Sets `libsignal` and `resco`.
void gw_census_read(const gw_census *census, const gw_traffic *traffic, const gw_trip_totals *totals,
                    gw_metrics *metrics);

#endif
