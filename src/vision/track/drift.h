// Follows the camera's shift, turn and zoom. Each frame is matched with the first, not with the one before,
// so errors do not add up; and by the consensus of many patches of ground, so traffic does not drag it.
#ifndef GW_VISION_TRACK_DRIFT_H
#define GW_VISION_TRACK_DRIFT_H

#include "vision/detect/detections.h"
#include "vision/image.h"

typedef struct gw_drift gw_drift;

// `small` is the first frame shrunk by `factor`; its vehicles, like all results, are in the frame's own
// pixels.
gw_drift *gw_drift_create(const gw_image *small, int factor, const gw_detections *vehicles, gw_error *err);
void gw_drift_destroy(gw_drift *drift);

// Whether the first frame has ground with enough detail to follow.
bool gw_drift_has_grip(const gw_drift *drift);

// Sets `view`, which takes the first frame's points to this one's. If `found` comes out false, it is the last
// view that was known.
bool gw_drift_follow(gw_drift *drift, const gw_image *small, double time_s, gw_view *view, bool *found,
                     gw_error *err);

#endif
