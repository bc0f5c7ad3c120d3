#include "vision/image.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

// The converters' vector code reads and writes whole blocks past the end of a row.
enum { BLOCK_BYTES = 64 };

bool gw_image_shape(gw_image *image, int width, int height, int channels, gw_error *err) {
    if (image->pixels && image->width == width && image->height == height && image->channels == channels)
        return true;
    gw_image_free(image);
    size_t stride_bytes = ((size_t)width * channels / BLOCK_BYTES + 2) * BLOCK_BYTES;
    uint8_t *pixels = gw_alloc((size_t)height + 1, stride_bytes, err);
    if (pixels) *image = (gw_image){pixels, width, height, channels, stride_bytes};
    return pixels;
}

void gw_image_free(gw_image *image) {
    free(image->pixels);
    *image = (gw_image){0};
}

static void add_row(uint16_t *restrict sums, const uint8_t *restrict row, int count) {
    for (int i = 0; i < count; i++) sums[i] += row[i];
}

// Inlined with constant sizes, so that the usual factors unroll and divide by multiplying.
static inline void average(uint8_t *restrict row, const uint16_t *restrict sums, int width, int channels,
                           int factor) {
    unsigned area = (unsigned)(factor * factor);
    for (int x = 0; x < width; x++) {
        for (int c = 0; c < channels; c++) {
            unsigned sum = area / 2;
            for (int i = 0; i < factor; i++) sum += sums[(x * factor + i) * channels + c];
            row[x * channels + c] = (uint8_t)(sum / area);
        }
    }
}

bool gw_image_shrink(gw_image *small, const gw_image *image, int factor, gw_error *err) {
    int channels = image->channels, width = image->width / factor, row_bytes = width * factor * channels;
    if (!gw_image_shape(small, width, image->height / factor, channels, err)) return false;
    if (factor == 1) {
        memcpy(small->pixels, image->pixels, image->stride_bytes * image->height);
        return true;
    }
    uint16_t *sums = gw_alloc(row_bytes, sizeof *sums, err);
    if (!sums) return false;
    for (int y = 0; y < small->height; y++) {
        memset(sums, 0, row_bytes * sizeof *sums);
        for (int i = 0; i < factor; i++) add_row(sums, gw_pixel(image, 0, y * factor + i), row_bytes);
        uint8_t *row = gw_pixel(small, 0, y);
        if (channels == GW_GREY && factor == 2) {
            average(row, sums, width, GW_GREY, 2);
        } else if (channels == GW_RGB && factor == 2) {
            average(row, sums, width, GW_RGB, 2);
        } else if (channels == GW_RGB && factor == 3) {
            average(row, sums, width, GW_RGB, 3);
        } else {
            average(row, sums, width, channels, factor);
        }
    }
    free(sums);
    return true;
}

bool gw_image_grey(gw_image *grey, const gw_image *rgb, gw_error *err) {
    int width = rgb->width;
    if (!gw_image_shape(grey, width, rgb->height, GW_GREY, err)) return false;
    for (int y = 0; y < rgb->height; y++) {
        const uint8_t *restrict from = gw_pixel(rgb, 0, y);
        uint8_t *restrict to = gw_pixel(grey, 0, y);
        for (int x = 0; x < width; x++) to[x] = (from[3 * x] + 2 * from[3 * x + 1] + from[3 * x + 2]) / 4;
    }
    return true;
}
