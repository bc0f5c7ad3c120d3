// One vehicle's way past the outlines: which it came in by, when it left that, and how it turned.
#ifndef GW_VISION_COUNT_JOURNEY_H
#define GW_VISION_COUNT_JOURNEY_H

#include "vision/count/outlines.h"
#include "vision/track/tracker.h"

enum { GW_WAY_UNKNOWN = GW_WAY_COUNT };

typedef struct gw_journey {
    gw_xy latest;
    double latest_s;
    gw_xy first_heading;  // 0 until it has moved

    const gw_outline *entry, *exit;    // or NULL
    gw_xy entry_place, entry_heading;  // as last seen in the entry
    double entry_s;
    double beyond;     // its greatest distance from there since, in car lengths
    gw_xy exit_place;  // as first seen in the exit
    bool counted;

    bool in_outlines;               // it has been in one
    bool visited[GW_MAX_OUTLINES];  // exits and zones

    // The caller's to set.
    bool is_tallied, visit_tallied[GW_MAX_OUTLINES];
} gw_journey;

typedef struct gw_passage {
    const gw_outline *entry;  // NULL if no entries are drawn; the bound is then the vehicle's first heading's
    gw_bound bound;
    int way;  // a gw_way, or GW_WAY_UNKNOWN if the vehicle was lost or the video ended first
    double time_s;
} gw_passage;

// Call for each sighting. The first starts the journey afresh.
void gw_journey_extend(gw_journey *journey, const gw_track *track, const gw_outlines *outlines);

// Whether it is a vehicle that has gone somewhere, unlike a parked one or a mark on the road.
bool gw_journey_has_moved(const gw_journey *journey, const gw_track *track);

// True once in a journey at most: when it has reached an exit, or else when its track has ended.
bool gw_journey_passage(gw_journey *journey, const gw_track *track, const gw_outlines *outlines,
                        gw_passage *passage);

#endif
