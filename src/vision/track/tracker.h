// Follows each vehicle from frame to frame, in the first frame's pixels. As in ByteTrack (Zhang and others,
// 2022), sure detections are matched first, and doubtful ones may keep a track going but never start one.
#ifndef GW_VISION_TRACK_TRACKER_H
#define GW_VISION_TRACK_TRACKER_H

#include "vision/settings.h"
#include "vision/track/track.h"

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

// Whether it is surely a vehicle. A mark on the road passes for one now and then, so what has never moved
// must have been seen clearly once, or else steadily.
bool gw_tracker_believes(const gw_tracker *tracker, const gw_track *track);

// Ends every track. In a still, or a clip too short for the usual proof, each is then a vehicle.
void gw_tracker_finish(gw_tracker *tracker);
void gw_tracker_free(gw_tracker *tracker);

#endif
