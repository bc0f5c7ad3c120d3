// Finds the scale at which the detector sees best, by trial. No rule could give it, since a model's file does
// not say how large its vehicles were.
#ifndef GW_VISION_DETECT_SCALE_H
#define GW_VISION_DETECT_SCALE_H

#include "vision/detect/detector.h"

enum { GW_MAX_SCALES = 16 };

// A zeroed struct has seen no frame.
typedef struct gw_scale_search {
    double scale;    // the best so far
    int tile_count;  // at that scale
    int trials;
    double next_trial_s;  // infinite once the scale is settled

    // The whole frame in one pass, then ever finer scales, and from `first_coarse` on, ever coarser ones.
    int count, first_coarse;
    double scales[GW_MAX_SCALES];
    double evidence[GW_MAX_SCALES];  // summed over trials
} gw_scale_search;

// Detects in this frame as gw_detect does, and improves the search.
bool gw_scale_try(gw_scale_search *search, const gw_detector *detector, const gw_image *frame,
                  const gw_region *region, double time_s, int threads, gw_detections *found, gw_error *err);

#endif
