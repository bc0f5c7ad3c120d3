// What the detectors report after one step: the vehicles on each lane and link, and those that came and went.
#ifndef GW_EPISODE_READING_H
#define GW_EPISODE_READING_H

#include "traffic/traffic.h"

// A zeroed struct is empty, once it has `ends`.
typedef struct gw_reading {
    int *ends;  // [piece_count] in `vehicles`; a piece starts where the one before it ends
    gw_vehicle *vehicles;
    gw_lane_event *events;
    size_t vehicle_count, event_count, vehicle_capacity, event_capacity;
} gw_reading;

bool gw_reading_init(gw_reading *reading, int piece_count, gw_error *err);
void gw_reading_free(gw_reading *reading);
void gw_reading_clear(gw_reading *reading, int piece_count);
bool gw_reading_copy(gw_reading *to, const gw_reading *from, int piece_count, gw_error *err);

static inline gw_vehicles gw_reading_vehicles(const gw_reading *reading, int piece) {
    int first = piece > 0 ? reading->ends[piece - 1] : 0;
    return (gw_vehicles){.at = reading->vehicles + first, .count = reading->ends[piece] - first};
}

// Where up to `count` more vehicles may be written; NULL if out of memory.
gw_vehicle *gw_reading_room(gw_reading *reading, int count, gw_error *err);

bool gw_reading_add_event(gw_reading *reading, gw_lane_event event, gw_error *err);

// Adds the events that lead from `before` to this reading on one piece, which is a lane, for its first `most`
// vehicles. One that is seen to stop only now did so, for all that is known, at `stop_step`.
bool gw_reading_follow(gw_reading *reading, const gw_reading *before, int piece, int lane, int most,
                       int stop_step, gw_error *err);

#endif
