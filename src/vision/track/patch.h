// Small squares of the first frame, and finding them again in a later one.
#ifndef GW_VISION_TRACK_PATCH_H
#define GW_VISION_TRACK_PATCH_H

#include "vision/image.h"
#include "vision/plane.h"

enum { GW_PYRAMID_LEVELS = 4, GW_PATCH_SIDE = 14, GW_PATCH_PIXELS = GW_PATCH_SIDE * GW_PATCH_SIDE };

// A grey picture, halved again and again. A zeroed struct is empty.
typedef struct gw_pyramid {
    gw_image levels[GW_PYRAMID_LEVELS];
} gw_pyramid;

bool gw_pyramid_build(gw_pyramid *pyramid, const gw_image *rgb, gw_error *err);
void gw_pyramid_free(gw_pyramid *pyramid);

typedef struct gw_patch_level {
    float values[GW_PATCH_PIXELS];  // mean 0 and length 1, so that exposure does not matter
    float slope_x[GW_PATCH_PIXELS], slope_y[GW_PATCH_PIXELS];
    double xx, xy, yy;  // sums of the slopes' products
} gw_patch_level;

typedef struct gw_patch {
    gw_xy centre;  // in the first frame
    gw_patch_level levels[GW_PYRAMID_LEVELS];
} gw_patch;

// In all three, `view` takes the first frame's points to this pyramid's.

// Whether the patch there lies wholly in the picture.
bool gw_patch_fits(gw_xy centre, const gw_pyramid *pyramid, gw_view view);

// Copies the patch at patch->centre, at this many levels. Returns how firmly it can be placed: the mean
// square slope, in grey levels a pixel, in its flattest direction.
double gw_patch_capture(gw_patch *patch, const gw_pyramid *pyramid, gw_view view, int levels);

// Lucas and Kanade's search, from where the view puts it. False if nothing like it is near.
bool gw_patch_find(const gw_patch *patch, const gw_pyramid *pyramid, gw_view view, gw_xy *found);

#endif
