// The layouts of a YOLO model's output.
#ifndef GW_VISION_DETECT_HEAD_H
#define GW_VISION_DETECT_HEAD_H

#include "vision/detect/detections.h"
#include "vision/media.h"

typedef struct gw_head {
    bool oriented;
    bool end_to_end;  // a row for each box, with duplicates already removed
    int64_t values;   // for each box
    gw_classes classes;
} gw_head;

// Works the layout out from the classes that `head` holds already, if any, the model's stated task, which may
// be "", and its output for a blank picture.
bool gw_head_recognise(gw_head *head, const char *task, const gw_shape *input, const float *output,
                       const gw_shape *shape, gw_error *err);

// Adds the boxes that score over `min_score`, in the pixels of the model's input.
bool gw_head_decode(const gw_head *head, const float *output, const gw_shape *shape, double min_score,
                    gw_detections *found, gw_error *err);

// Fills `err` with "unknown model layout", the shape and what was expected. Always false.
bool gw_shape_refuse(const char *role, const gw_shape *shape, const char *expected, gw_error *err);

#endif
