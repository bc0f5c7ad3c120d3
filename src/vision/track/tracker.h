// Follows each vehicle from frame to frame, in the first frame's pixels. As in ByteTrack (Zhang and others,
// 2022), sure detections are matched first, and doubtful ones may keep a track going but never start one.
#ifndef GW_VISION_TRACK_TRACKER_H
#define GW_VISION_TRACK_TRACKER_H

#include "vision/detect/detections.h"
#include "vision/image.h"
#include "vision/settings.h"
#include "vision/track/motion.h"

typedef enum gw_track_state {
    GW_TRACK_FREE,  // an unused place in the array
    GW_TRACK_SEEN,  // in the latest frame
    GW_TRACK_MISSED,
    GW_TRACK_ENDED,  // in the latest frame; it is free in the next
} gw_track_state;

typedef struct gw_track {
    gw_track_state state;
    int number;             // from 1, once it has been seen often enough to be a vehicle; till then 0
    int sightings, misses;  // misses since the last sighting
    double born_s, seen_s;
    gw_rectangle box;  // as last seen
    gw_motion motion;
    gw_xy heading;  // a unit vector, or 0 until it has moved
    gw_xy anchor;   // where the heading was last taken
    double car;     // the length of a car where it is, in pixels: the unit of distance
    double colour[GW_RGB];
    double votes[GW_KIND_COUNT];
    bool left_view;
} gw_track;

// Start from a zeroed struct with `def` set.
typedef struct gw_tracker {
    const gw_count_def *def;
    gw_track *tracks;  // [count]; a track keeps its place for life
    int count;
    size_t capacity;
    int vehicles;  // numbers given out
    int frames;
    double time_s;
} gw_tracker;

// `found` is in the pixels of `frame`, and `view` takes the first frame's to those.
bool gw_tracker_step(gw_tracker *tracker, const gw_detections *found, const gw_image *frame, gw_view view,
                     double time_s, gw_error *err);

// Ends every track. In a still, or a clip too short for the usual proof, each is then a vehicle.
void gw_tracker_finish(gw_tracker *tracker);
void gw_tracker_free(gw_tracker *tracker);

gw_kind gw_track_kind(const gw_track *track);

// A car is taken to be 4.5 m long.
double gw_track_speed_mps(const gw_track *track);

#endif
