// Measures the papers' ATT, AQL and AWT as an episode runs.
#ifndef GW_EPISODE_METER_H
#define GW_EPISODE_METER_H

#include "episode/metrics.h"
#include "signal/layout.h"

typedef struct gw_meter gw_meter;

gw_meter *gw_meter_create(const gw_scenario *scenario, const gw_layout *layout, gw_error *err);
void gw_meter_destroy(gw_meter *meter);
void gw_meter_reset(gw_meter *meter);
bool gw_meter_copy(gw_meter *to, const gw_meter *from, gw_error *err);

// After every look at the traffic.
bool gw_meter_note_look(gw_meter *meter, const gw_traffic *traffic, gw_error *err);

// At the end of every interval.
void gw_meter_sample(gw_meter *meter, const gw_traffic *traffic);

// Sets att_s, queue and awt_s.
void gw_meter_read(const gw_meter *meter, const gw_traffic *traffic, gw_metrics *metrics);

#endif
