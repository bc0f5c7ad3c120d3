// The events of a high-resolution controller log, by the codes that ATSPM software reads.
#ifndef GW_REPORT_EVENTS_EVENTS_H
#define GW_REPORT_EVENTS_EVENTS_H

#include <stdint.h>

#include "base/file.h"

enum { GW_TENTHS_PER_S = 10 };

typedef enum gw_event_code {
    GW_EVENT_NONE = -1,
    GW_EVENT_GREEN = 1,
    GW_EVENT_GAP_OUT = 4,
    GW_EVENT_MAX_OUT = 5,
    GW_EVENT_FORCE_OFF = 6,
    GW_EVENT_GREEN_END = 7,
    GW_EVENT_YELLOW = 8,
    GW_EVENT_YELLOW_END = 9,
    GW_EVENT_RED_CLEARANCE = 10,
    GW_EVENT_RED_CLEARANCE_END = 11,
    GW_EVENT_WALK = 21,
    GW_EVENT_WALK_CLEARANCE = 22,
    GW_EVENT_DONT_WALK = 23,
    GW_EVENT_CALL = 43,
    GW_EVENT_CALL_DROPPED = 44,
    GW_EVENT_OVERLAP_GREEN = 61,
    GW_EVENT_OVERLAP_YELLOW = 63,
    GW_EVENT_OVERLAP_RED_CLEARANCE = 64,
    GW_EVENT_OVERLAP_OFF = 65,
    GW_EVENT_DETECTOR_OFF = 81,
    GW_EVENT_DETECTOR_ON = 82,
    GW_EVENT_BUTTON = 90,
} gw_event_code;

typedef struct gw_event {
    int64_t tenths;  // from the start of the run
    int signal;
    int16_t code, parameter;
} gw_event;

// Events that are not yet written, in any order. A zeroed struct is empty.
typedef struct gw_events {
    gw_event *at;
    size_t count, capacity;
    bool failed;  // memory ran out, which gw_events_write reports
    int64_t written;

    // Scratch for sorting.
    gw_event *sorted;
    int *starts;
    size_t sorted_capacity, start_capacity;
} gw_events;

void gw_events_free(gw_events *events);

// The tenth of a second that a time falls in.
int64_t gw_tenths_of(double time_s);

// GW_EVENT_NONE adds nothing.
void gw_events_add(gw_events *events, int64_t tenths, int signal, gw_event_code code, int parameter);

#define GW_EVENTS_HEADER "TimeStamp,DeviceId,EventId,Parameter\n"

static inline int gw_device_id(int signal) {
    return signal + 1;
}

// Writes those before `until_tenths` in order, and keeps the rest. The run starts start_s after 1970.
bool gw_events_write(gw_events *events, int64_t until_tenths, int64_t start_s, gw_file_writer *file,
                     gw_error *err);

#endif
