// Finds the vehicles in a frame with the user's model.
#ifndef GW_VISION_DETECT_DETECTOR_H
#define GW_VISION_DETECT_DETECTOR_H

#include "vision/detect/head.h"
#include "vision/detect/tiles.h"
#include "vision/settings.h"

typedef struct gw_detector {
    const gw_media *media;
    const gw_count_def *def;
    const char *path;
    gw_model_file *model;
    gw_window window;
    gw_head head;
} gw_detector;

// Keeps its arguments.
gw_detector *gw_detector_open(const gw_media *media, const char *path, const gw_count_def *def,
                              gw_error *err);
void gw_detector_close(gw_detector *detector);

// Replaces `found`, in the frame's pixels, and gives the number of tiles that it took. Calls may overlap.
bool gw_detect(const gw_detector *detector, const gw_image *frame, const gw_region *region, double scale,
               int threads, gw_detections *found, int *tile_count, gw_error *err);

#endif
