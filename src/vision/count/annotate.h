// Draws a count on its frame, so that a person can check it.
#ifndef GW_VISION_COUNT_ANNOTATE_H
#define GW_VISION_COUNT_ANNOTATE_H

#include "vision/count/tally.h"

typedef struct gw_annotation {
    const gw_tracker *tracker;
    const gw_tally *tally;
    gw_view view;  // from the first frame to the picture
    bool is_still, is_lost;
} gw_annotation;

// `page` becomes the picture with its outlines and vehicles, and the running counts to its right.
bool gw_annotate(gw_image *page, const gw_image *picture, const gw_annotation *annotation, gw_error *err);

#endif
