// Turns what one signal shows, step by step, into the events of its phases, overlaps and crossings.
#ifndef GW_REPORT_EVENTS_INTERVALS_H
#define GW_REPORT_EVENTS_INTERVALS_H

#include "episode/episode.h"
#include "report/events/events.h"
#include "report/events/heads.h"

// In their order. A crossing's green is its walk, and its yellow the flashing don't-walk.
typedef enum gw_interval {
    GW_INTERVAL_RED,
    GW_INTERVAL_GREEN,
    GW_INTERVAL_YELLOW,
    GW_INTERVAL_RED_CLEARANCE,
    GW_INTERVAL_COUNT
} gw_interval;

// A zeroed struct is a signal before its first step.
typedef struct gw_intervals {
    gw_termination termination;  // the controller's reason for the latest change; its owner sets it
    gw_display shown;
    gw_set calls, called_heads;
    bool is_changing;                  // a head is between its green and its red
    uint8_t of_head[GW_SET_CAPACITY];  // gw_interval
    int began_step[GW_SET_CAPACITY];   // each head's interval
} gw_intervals;

// An event may be dated a tenth before the step.
void gw_intervals_follow(gw_intervals *intervals, const gw_heads *heads, const gw_step_record *record,
                         int signal, gw_events *events);

#endif
