// One vehicle's trip, as far as it got.
#ifndef GW_TRAFFIC_TRIP_RECORD_H
#define GW_TRAFFIC_TRIP_RECORD_H

#include <stdbool.h>

typedef struct gw_trip_record {
    const char *vehicle;
    double entry_wait_s;  // from when it was due until it entered, or until the end
    double entered_s;     // on the simulator's own clock; below 0 if it never did
    double travel_s;      // since then
    bool finished;
    double waiting_s;  // stopped, within the network
    int stops;
} gw_trip_record;

typedef struct gw_trip_listener {
    void (*on_trip)(void *context, const gw_trip_record *record);  // or NULL
    void *context;
} gw_trip_listener;

#endif
