// Pictures in memory.
#ifndef GW_VISION_IMAGE_H
#define GW_VISION_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { GW_GREY = 1, GW_RGB = 3 };

// A zeroed struct is empty.
typedef struct gw_image {
    uint8_t *pixels;  // [height, stride_bytes], a byte to a channel
    int width, height, channels;
    size_t stride_bytes;
} gw_image;

static inline uint8_t *gw_pixel(const gw_image *image, int x, int y) {
    return image->pixels + (size_t)y * image->stride_bytes + (size_t)x * image->channels;
}

// Gives the image this shape, keeping its memory if it has that shape already.
bool gw_image_shape(gw_image *image, int width, int height, int channels, gw_error *err);
void gw_image_free(gw_image *image);

// Each pixel of `small` is the mean of a square with `factor` pixels a side, 256 at most.
bool gw_image_shrink(gw_image *small, const gw_image *image, int factor, gw_error *err);
bool gw_image_grey(gw_image *grey, const gw_image *rgb, gw_error *err);

#endif
