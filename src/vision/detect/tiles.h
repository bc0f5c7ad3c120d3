// Cutting the wanted part of a frame into windows of the detector's size.
#ifndef GW_VISION_DETECT_TILES_H
#define GW_VISION_DETECT_TILES_H

#include "vision/image.h"
#include "vision/plane.h"

enum { GW_MAX_TILES = 1024 };

// What a detector takes.
typedef struct gw_window {
    int width, height;
    int stride;  // if not 0, any smaller multiple of this will do
} gw_window;

// The part of a frame to look at: polygons in the first frame, and where they lie in this one.
typedef struct gw_region {
    const gw_polygon *polygons;  // [count]; none stands for the whole frame
    int count;
    gw_view view;
} gw_region;

typedef struct gw_tiles {
    double scale;
    int scaled_width, scaled_height;  // of the whole frame
    int width, height;                // of each tile
    int count;
    struct {
        int x, y;  // in the scaled frame; negative where a tile is padded
    } origins[GW_MAX_TILES];
} gw_tiles;

bool gw_region_has(const gw_region *region, gw_xy point);

// The scale at which the whole frame just fits the window.
double gw_fitting_scale(const gw_image *frame, gw_window window);

// The greatest at which the region takes no more than this many tiles across and down.
double gw_tiling_scale(const gw_image *frame, const gw_region *region, gw_window window, double overlap,
                       int tiles_across);

// Neighbours share about `overlap` of their width, or more.
bool gw_tiles_plan(gw_tiles *tiles, const gw_image *frame, const gw_region *region, gw_window window,
                   double overlap, double scale, gw_error *err);

// Fills input[3, height, width] with values from 0 to 1: the frame resized as OpenCV's bilinear filter
// does it, which is what the models saw in training, and grey beyond its edges.
bool gw_tile_fill(float *input, const gw_tiles *tiles, int tile, const gw_image *frame, gw_error *err);

#endif
