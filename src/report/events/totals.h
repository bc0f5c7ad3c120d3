// greenwise's own green times and vehicle counts, to hold an analysis of the log against. They come straight
// from the lights and the simulator's lane events, and share nothing with the making of events.
#ifndef GW_REPORT_EVENTS_TOTALS_H
#define GW_REPORT_EVENTS_TOTALS_H

#include "episode/episode.h"
#include "report/events/heads.h"

typedef struct gw_green_total {
    int greens;         // begun
    int steps;          // in all
    int running_steps;  // of the green that is showing
} gw_green_total;

// A zeroed struct is a signal before its first step.
typedef struct gw_signal_totals {
    gw_display shown;
    gw_set green_heads;
    gw_green_total of_head[GW_SET_CAPACITY];
    int departures[GW_SET_CAPACITY];  // by lane: vehicles that left it for the junction
} gw_signal_totals;

// Both arrays are [signal_count].
void gw_totals_follow(gw_signal_totals *totals, const gw_heads *heads, const gw_step_record *record);

#endif
