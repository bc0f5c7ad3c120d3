// A scenario made ready to run under a protocol.
#ifndef GW_STUDY_SITE_H
#define GW_STUDY_SITE_H

#include "signal/layout.h"

typedef struct gw_site {
    gw_scenario *scenario;
    gw_layout *layout;
    double load_s;
} gw_site;

// Call gw_site_free whether or not it succeeds.
bool gw_site_load(gw_site *site, const gw_scenario_def *def, const gw_protocol *protocol, gw_error *err);
void gw_site_free(gw_site *site);

// Fails where a controlled run of this length could not start. Otherwise counts the trips due in it, or
// gives GW_NONE if only running SUMO would tell.
bool gw_site_check(const gw_site *site, double duration_s, int *trip_count, gw_error *err);

#endif
