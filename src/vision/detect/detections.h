// What a detector finds, and the removal of boxes that show the same vehicle.
#ifndef GW_VISION_DETECT_DETECTIONS_H
#define GW_VISION_DETECT_DETECTIONS_H

#include <stddef.h>

#include "vision/detect/classes.h"
#include "vision/plane.h"

enum { GW_MAX_DETECTIONS = 3000 };  // in a tile or a frame; the least sure go first

typedef struct gw_detection {
    gw_rectangle box;
    float score;
    int label;     // the model's class
    gw_kind kind;  // GW_NO_VEHICLE serves only to keep a track going
    int tile;
    bool cut;        // by the edge of its tile, within the frame
    bool duplicate;  // of another that is not
} gw_detection;

// A zeroed struct is empty.
typedef struct gw_detections {
    gw_detection *items;  // [count]
    int count;
    size_t capacity;
} gw_detections;

bool gw_detections_add(gw_detections *list, gw_detection detection, gw_error *err);
void gw_detections_free(gw_detections *list);

// Non-maximum suppression within each class, as YOLO models are trained and measured with.
void gw_detections_suppress(gw_detections *list, double max_iou, bool oriented);

// Marks duplicates across classes and tiles, and joins the parts of a vehicle that no tile holds whole.
void gw_detections_merge(gw_detections *list, double max_iou, bool oriented);

#endif
