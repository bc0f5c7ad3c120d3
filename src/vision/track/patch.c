#include "vision/track/patch.h"

enum { MAX_STEPS = 8, FRAMED_SIDE = GW_PATCH_SIDE + 2 };

static const double MIN_LIKENESS = 0.8;  // a correlation
static const double SETTLED_PIXELS = 0.03;

bool gw_pyramid_build(gw_pyramid *pyramid, const gw_image *rgb, gw_error *err) {
    bool ok = gw_image_grey(&pyramid->levels[0], rgb, err);
    for (int level = 1; ok && level < GW_PYRAMID_LEVELS; level++)
        ok = gw_image_shrink(&pyramid->levels[level], &pyramid->levels[level - 1], 2, err);
    return ok;
}

void gw_pyramid_free(gw_pyramid *pyramid) {
    for (int level = 0; level < GW_PYRAMID_LEVELS; level++) gw_image_free(&pyramid->levels[level]);
}

bool gw_patch_fits(gw_xy centre, const gw_pyramid *pyramid, gw_view view) {
    gw_bounds whole = {.high = {pyramid->levels[0].width, pyramid->levels[0].height}};
    return gw_bounds_have(gw_bounds_grown(whole, -GW_PATCH_SIDE), gw_view_point(view, centre));
}

static float clamped(float value, float high) {
    return value > 0 ? (value < high ? value : high) : 0;
}

// Sets values[side, side] from the level, about a point of level 0.
static void sample(float *values, int side, const gw_pyramid *pyramid, int level, gw_xy centre, gw_xy turn) {
    const gw_image *image = &pyramid->levels[level];
    double half = (side - 1) / 2.0;
    gw_xy corner =
        gw_xy_minus(gw_xy_times(centre, 1.0 / (1 << level)), gw_xy_turned((gw_xy){half, half}, turn));
    float first_x = (float)corner.x - 0.5F, first_y = (float)corner.y - 0.5F;
    float c = (float)turn.x, s = (float)turn.y;
    for (int row = 0; row < side; row++) {
        for (int column = 0; column < side; column++) {
            float x = clamped(first_x + (float)column * c - (float)row * s, (float)image->width - 1.01F);
            float y = clamped(first_y + (float)column * s + (float)row * c, (float)image->height - 1.01F);
            const uint8_t *above = gw_pixel(image, (int)x, (int)y), *below = above + image->stride_bytes;
            float right = x - (float)(int)x, down = y - (float)(int)y;
            float upper = above[0] + right * (float)(above[1] - above[0]);
            float lower = below[0] + right * (float)(below[1] - below[0]);
            values[row * side + column] = upper + down * (lower - upper);
        }
    }
}

// Returns the factor that the values were multiplied by.
static float normalise(float *values) {
    float sum = 0, squares = 1;
    for (int i = 0; i < GW_PATCH_PIXELS; i++) sum += values[i];
    for (int i = 0; i < GW_PATCH_PIXELS; i++) values[i] -= sum / GW_PATCH_PIXELS;
    for (int i = 0; i < GW_PATCH_PIXELS; i++) squares += values[i] * values[i];
    float factor = 1 / sqrtf(squares);
    for (int i = 0; i < GW_PATCH_PIXELS; i++) values[i] *= factor;
    return factor;
}

static double capture_level(gw_patch_level *patch, const float *framed) {
    for (int i = 0; i < GW_PATCH_PIXELS; i++) {
        const float *at = framed + (i / GW_PATCH_SIDE + 1) * FRAMED_SIDE + i % GW_PATCH_SIDE + 1;
        patch->values[i] = *at;
        patch->slope_x[i] = (at[1] - at[-1]) / 2;
        patch->slope_y[i] = (at[FRAMED_SIDE] - at[-FRAMED_SIDE]) / 2;
    }
    float factor = normalise(patch->values);
    double xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < GW_PATCH_PIXELS; i++) {
        float x = patch->slope_x[i] *= factor, y = patch->slope_y[i] *= factor;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    patch->xx = xx;
    patch->xy = xy;
    patch->yy = yy;
    return ((xx + yy) / 2 - hypot((xx - yy) / 2, xy)) / ((double)factor * factor * GW_PATCH_PIXELS);
}

double gw_patch_capture(gw_patch *patch, const gw_pyramid *pyramid, gw_view view, int levels) {
    double firmness = 0;
    for (int level = levels - 1; level >= 0; level--) {
        float framed[FRAMED_SIDE * FRAMED_SIDE];
        sample(framed, FRAMED_SIDE, pyramid, level, gw_view_point(view, patch->centre), view.turn);
        firmness = capture_level(&patch->levels[level], framed);
    }
    return firmness;
}

// Moves `at` to the best match nearby, and returns its likeness.
static double descend(const gw_patch_level *patch, const gw_pyramid *pyramid, int level, gw_xy turn,
                      gw_xy *at) {
    double determinant = patch->xx * patch->yy - patch->xy * patch->xy, likeness = 0;
    for (int step = 0; step < MAX_STEPS && determinant > 1e-9; step++) {
        float values[GW_PATCH_PIXELS], x = 0, y = 0, product = 0;
        sample(values, GW_PATCH_SIDE, pyramid, level, *at, turn);
        normalise(values);
        for (int i = 0; i < GW_PATCH_PIXELS; i++) {
            x += patch->slope_x[i] * (patch->values[i] - values[i]);
            y += patch->slope_y[i] * (patch->values[i] - values[i]);
            product += patch->values[i] * values[i];
        }
        likeness = product;
        gw_xy move = {(patch->yy * x - patch->xy * y) / determinant,
                      (patch->xx * y - patch->xy * x) / determinant};
        if (gw_xy_length(move) > GW_PATCH_SIDE) return 0;
        *at = gw_xy_plus(*at, gw_xy_times(gw_xy_turned(move, turn), 1 << level));
        if (gw_xy_length(move) < SETTLED_PIXELS) break;
    }
    return likeness;
}

// Coarse levels reach further, but take in passing traffic too, so they are tried only if the finest fails.
bool gw_patch_find(const gw_patch *patch, const gw_pyramid *pyramid, gw_view view, gw_xy *found) {
    for (int top = 0; top < GW_PYRAMID_LEVELS; top += GW_PYRAMID_LEVELS - 1) {
        *found = gw_view_point(view, patch->centre);
        double likeness = 0;
        for (int level = top; level >= 0; level--)
            likeness = descend(&patch->levels[level], pyramid, level, view.turn, found);
        if (likeness >= MIN_LIKENESS) return true;
    }
    return false;
}
