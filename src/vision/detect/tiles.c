#include "vision/detect/tiles.h"

#include <stdlib.h>

#include "base/least.h"
#include "base/memory.h"

enum { PADDING_GREY = 114, WEIGHT_ONE = 1 << 11 };

static const double MARGIN_SHARE = 0.02;  // of the frame: room for a vehicle that sticks out of its lane
static const double SQUEEZE = 0.05;       // of a tile: overlap given up rather than add a row for it

bool gw_region_has(const gw_region *region, gw_xy point) {
    gw_xy first = gw_view_point(gw_view_inverse(region->view), point);
    for (int i = 0; i < region->count; i++) {
        if (gw_polygon_has(region->polygons[i], first)) return true;
    }
    return region->count == 0;
}

static gw_bounds region_bounds(const gw_region *region, const gw_image *frame) {
    gw_bounds whole = {.high = {frame->width, frame->height}}, bounds = GW_NO_BOUNDS;
    if (region->count == 0) return whole;
    for (const gw_polygon *polygon = region->polygons; polygon < region->polygons + region->count;
         polygon++) {
        for (int i = 0; i < polygon->count; i++)
            gw_bounds_add(&bounds, gw_view_point(region->view, polygon->corners[i]));
    }
    return gw_bounds_shared(gw_bounds_grown(bounds, MARGIN_SHARE * fmax(frame->width, frame->height)), whole);
}

static bool region_meets(const gw_region *region, gw_bounds bounds) {
    gw_xy corners[GW_MAX_CORNERS];
    for (int i = 0; i < region->count; i++) {
        gw_polygon polygon = gw_view_polygon(region->view, region->polygons[i], corners);
        if (gw_polygon_area_within(polygon, bounds) > 1) return true;
    }
    return region->count == 0;
}

double gw_fitting_scale(const gw_image *frame, gw_window window) {
    return fmin((double)window.width / frame->width, (double)window.height / frame->height);
}

double gw_tiling_scale(const gw_image *frame, const gw_region *region, gw_window window, double overlap,
                       int tiles_across) {
    gw_bounds bounds = region_bounds(region, frame);
    gw_xy size = gw_xy_minus(bounds.high, bounds.low);
    double windows = tiles_across * (1 - overlap) + overlap;
    return windows * fmin(window.width / fmax(size.x, 1), window.height / fmax(size.y, 1));
}

// Tiles along one axis of the scaled frame.
typedef struct run {
    int count, size;
    double first, step;
} run;

static run plan_run(double low, double high, int frame_size, int window_size, int stride, double overlap) {
    double length = fmin(high - low, frame_size);
    run along = {.size = window_size};
    along.count = (int)fmax(1, ceil((length / window_size - overlap - SQUEEZE) / (1 - overlap)));
    if (stride) {
        double needed = (length + (along.count - 1) * overlap * window_size) / along.count;
        along.size = gw_least(window_size, stride * (int)fmax(1, ceil(needed / stride)));
    }
    if (along.count > 1) {
        along.first = low;
        along.step = (length - along.size) / (along.count - 1);
    } else if (frame_size <= along.size) {
        along.first = -floor((along.size - frame_size) / 2.0);
    } else {
        along.first = fmin(fmax(0, (low + high - along.size) / 2), frame_size - along.size);
    }
    return along;
}

static int origin(run along, int index) {
    return (int)lround(along.first + index * along.step);
}

// Where the part of the frame that is nearest to this tile begins.
static double seam(run along, int index) {
    if (index == 0 || index == along.count) return index ? 1e9 : -1e9;
    return (origin(along, index) + origin(along, index - 1) + along.size) / 2.0;
}

bool gw_tiles_plan(gw_tiles *tiles, const gw_image *frame, const gw_region *region, gw_window window,
                   double overlap, double scale, gw_error *err) {
    tiles->scale = scale;
    tiles->scaled_width = (int)fmax(1, nearbyint(frame->width * scale));
    tiles->scaled_height = (int)fmax(1, nearbyint(frame->height * scale));
    gw_bounds bounds = region_bounds(region, frame);
    run across = plan_run(bounds.low.x * scale, bounds.high.x * scale, tiles->scaled_width, window.width,
                          window.stride, overlap);
    run down = plan_run(bounds.low.y * scale, bounds.high.y * scale, tiles->scaled_height, window.height,
                        window.stride, overlap);
    tiles->width = across.size;
    tiles->height = down.size;
    tiles->count = 0;
    for (int row = 0; row < down.count; row++) {
        for (int column = 0; column < across.count; column++) {
            gw_bounds own = {{seam(across, column) / scale, seam(down, row) / scale},
                             {seam(across, column + 1) / scale, seam(down, row + 1) / scale}};
            if (!region_meets(region, gw_bounds_shared(own, bounds))) continue;
            if (tiles->count == GW_MAX_TILES) {
                return gw_fail(err, GW_BAD_INPUT,
                               "a frame needs over %d tiles at a scale of %g; lower count.scale",
                               GW_MAX_TILES, scale);
            }
            tiles->origins[tiles->count].x = origin(across, column);
            tiles->origins[tiles->count++].y = origin(down, row);
        }
    }
    return true;
}

// ---- Resizing ----

// The two pixels of the frame that a scaled one lies between.
typedef struct blend {
    int first, second;
    int weight;  // of the second, out of WEIGHT_ONE
} blend;

static blend blend_at(int scaled, int scaled_size, int size) {
    float at = (float)fmax(0, (scaled + 0.5) * size / scaled_size - 0.5);
    int first = gw_least((int)at, size - 1);
    return (blend){first, gw_least(first + 1, size - 1), (int)lrintf((at - (float)first) * WEIGHT_ONE)};
}

// Sets row[3, count], with 7 bits of fraction.
static void resize_row(int16_t *restrict row, const uint8_t *restrict pixels, const blend *columns,
                       int count) {
    for (int x = 0; x < count; x++) {
        const uint8_t *a = pixels + GW_RGB * columns[x].first, *b = pixels + GW_RGB * columns[x].second;
        int weight = columns[x].weight;
        for (int c = 0; c < GW_RGB; c++)
            row[c * count + x] = (int16_t)((a[c] * (WEIGHT_ONE - weight) + b[c] * weight) >> 4);
    }
}

static void mix_rows(float *restrict out, const int16_t *upper, const int16_t *lower, int weight, int count) {
    int16_t upper_weight = (int16_t)(WEIGHT_ONE - weight), lower_weight = (int16_t)weight;
    for (int x = 0; x < count; x++) {
        int level = (((upper[x] * upper_weight) >> 16) + ((lower[x] * lower_weight) >> 16) + 2) >> 2;
        out[x] = (float)level / 255;
    }
}

bool gw_tile_fill(float *input, const gw_tiles *tiles, int tile, const gw_image *frame, gw_error *err) {
    int left = tiles->origins[tile].x, top = tiles->origins[tile].y;
    int first_x = left < 0 ? -left : 0, first_y = top < 0 ? -top : 0;
    int count = gw_least(tiles->width, tiles->scaled_width - left) - first_x;
    int end_y = gw_least(tiles->height, tiles->scaled_height - top);
    size_t plane = (size_t)tiles->width * tiles->height;
    if (count < tiles->width || end_y - first_y < tiles->height) {
        for (size_t i = 0; i < GW_RGB * plane; i++) input[i] = (float)PADDING_GREY / 255;
    }
    blend *columns = gw_alloc((size_t)tiles->width, sizeof *columns, err);
    int16_t *upper = columns ? gw_alloc(2 * GW_RGB * (size_t)tiles->width, sizeof *upper, err) : NULL;
    bool ok = upper;
    for (int x = 0; ok && x < count; x++)
        columns[x] = blend_at(left + first_x + x, tiles->scaled_width, frame->width);
    for (int y = first_y; ok && y < end_y; y++) {
        blend rows = blend_at(top + y, tiles->scaled_height, frame->height);
        int16_t *lower = upper + GW_RGB * tiles->width;
        resize_row(upper, gw_pixel(frame, 0, rows.first), columns, count);
        if (rows.weight) resize_row(lower, gw_pixel(frame, 0, rows.second), columns, count);
        for (int c = 0; c < GW_RGB; c++) {
            mix_rows(input + c * plane + (size_t)y * tiles->width + first_x, upper + c * count,
                     lower + c * count, rows.weight, count);
        }
    }
    free(upper);
    free(columns);
    return ok;
}
