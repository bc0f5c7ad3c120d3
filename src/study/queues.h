// Each junction as a queue. It measures every lane's arrivals, green and cycle in a run, and sets the M/M/1
// wait and Webster's delay that follow from them beside the simulated delay. docs/ddr.md has the method.
#ifndef GW_STUDY_QUEUES_H
#define GW_STUDY_QUEUES_H

#include "episode/episode.h"

// Webster's delays are binned by the upper limits of the levels of service A to E. Then come F, and
// undefined.
enum { GW_DELAY_LIMITS = 5, GW_DELAY_BINS = GW_DELAY_LIMITS + 2 };
extern const double gw_delay_limits_s[GW_DELAY_LIMITS];

typedef struct gw_queue_meter gw_queue_meter;

// `assumed_saturation_vph` stands in if the run has too few long queues to measure it.
gw_queue_meter *gw_queue_meter_create(const gw_layout *layout, double assumed_saturation_vph, gw_error *err);
void gw_queue_meter_destroy(gw_queue_meter *meter);  // NULL is fine

// A gw_episode_listener's `watch`, for an episode that has track_delays.
void gw_queue_meter_watch(void *watcher, const gw_episode *episode);

// A figure that is undefined is null. NULL if out of memory.
json_t *gw_queue_meter_json(const gw_queue_meter *meter);

#endif
