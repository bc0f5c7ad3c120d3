// One vehicle as the tracker knows it, and how well a sighting fits it.
#ifndef GW_VISION_TRACK_TRACK_H
#define GW_VISION_TRACK_TRACK_H

#include "vision/detect/detections.h"
#include "vision/image.h"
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
    double born_s, seen_s, sure_s;
    gw_rectangle box;  // as last seen
    gw_motion motion;
    gw_xy heading;  // a unit vector, or 0 until it has moved
    gw_xy anchor;   // where the heading was last taken
    double car;     // the length of a car where it is, in pixels: the unit of distance
    double colour[GW_RGB];
    double length;  // of its box, smoothed
    double votes[GW_KIND_COUNT];
    double score, best_score;  // of the last sighting, and of the surest
    int sure_sightings;
    int frames_before;  // its first; the tracker's to set
    bool left_view;     // it drove out of the frame, or was doing so when last seen
} gw_track;

// A detection, in the first frame's pixels.
typedef struct gw_sighting {
    gw_rectangle box;
    double time_s;
    double car, colour[GW_RGB];
    float score;
    gw_kind kind;
    double stride;        // a move of this far gives a heading
    bool at_edge;         // of the frame or its tile
    bool is_sure, taken;  // the tracker's to set
} gw_sighting;

gw_sighting gw_sighting_of(const gw_detection *found, const gw_image *frame, gw_view to_first, double time_s);

gw_track gw_track_start(const gw_sighting *seen);
void gw_track_predict(gw_track *track, double step_s);

// A way to fit a sighting to a track. The cost is negative if the pair is possible.
typedef struct gw_fit {
    float (*cost)(const gw_track *track, const gw_sighting *seen);
    void (*take)(gw_track *track, const gw_sighting *seen);
} gw_fit;

// By the track's motion so far; and for a vehicle that has started or stopped more sharply than that allows.
extern const gw_fit gw_smooth_fit, gw_abrupt_fit;

// For a box that says little by itself: it must have much the size and place that the track expects.
extern const gw_fit gw_overlap_fit;

// Whether the sighting is a part of this vehicle, as the cab of a truck is, or takes it in.
bool gw_track_covers(const gw_track *track, const gw_sighting *seen);

// Whether `young` has taken up the vehicle that `old` is losing, as when it passes under a gantry.
bool gw_track_succeeds(const gw_track *young, const gw_track *old);

// Gives `old` the place and motion of `young`.
void gw_track_take_over(gw_track *old, const gw_track *young);

// The middle of its front, as last seen; or of its box, until it has moved.
gw_xy gw_track_nose(const gw_track *track);

gw_kind gw_track_kind(const gw_track *track);

// A car is taken to be 4.5 m long.
double gw_track_speed_mps(const gw_track *track);

#endif
