#include "study/site.h"

#include <stdlib.h>

#include "base/clock.h"
#include "scenario/trips.h"
#include "signal/cabinet.h"

bool gw_site_load(gw_site *site, const gw_scenario_def *def, const gw_protocol *protocol, gw_error *err) {
    double started_s = gw_clock_s();
    *site = (gw_site){.scenario = gw_scenario_load(def, err)};
    if (site->scenario) site->layout = gw_layout_create(site->scenario, protocol, err);
    site->load_s = gw_clock_s() - started_s;
    return site->layout != NULL;
}

void gw_site_free(gw_site *site) {
    gw_layout_destroy(site->layout);
    gw_scenario_destroy(site->scenario);
    *site = (gw_site){0};
}

bool gw_site_check(const gw_site *site, double duration_s, int *trip_count, gw_error *err) {
    gw_cabinet cabinet;
    for (int s = 0; s < site->layout->signal_count; s++) {
        if (!gw_cabinet_start(&cabinet, site->layout, s, err))
            return gw_fail_within(err, "%s", site->scenario->name);
    }
    *trip_count = GW_NONE;
    if (site->scenario->sumo) return true;
    gw_trips_def def = {site->scenario->demand, site->scenario->step_s, duration_s, gw_default_variation()};
    int capacity;
    if (!gw_trips_capacity(&def, &capacity, err)) return gw_fail_within(err, "%s", site->scenario->name);
    gw_trip *trips = gw_alloc((size_t)capacity, sizeof *trips, err);
    if (!trips) return false;
    *trip_count = gw_trips_draw(trips, &def, 0);
    free(trips);
    return true;
}
