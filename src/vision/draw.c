#include "vision/draw.h"

#include <ctype.h>
#include <string.h>

enum { SHAPE_ROWS = 7, SHAPE_COLUMNS = 5 };

// A byte for each row of dots, from the top. Other characters are left blank.
static const char letters[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ:.-()";
static const uint64_t shapes[sizeof letters - 1] = {
    0x0e11131519110e, 0x040c040404040e, 0x0e11010204081f, 0x1e01010e01011e, 0x02060a121f0202,
    0x1f101e0101110e, 0x0608101e11110e, 0x1f010204080808, 0x0e11110e11110e, 0x0e11110f01020c,
    0x0e11111f111111, 0x1e11111e11111e, 0x0e11101010110e, 0x1e11111111111e, 0x1f10101e10101f,
    0x1f10101e101010, 0x0e11101711110f, 0x1111111f111111, 0x0e04040404040e, 0x0702020202120c,
    0x11121418141211, 0x1010101010101f, 0x111b1515111111, 0x11111915131111, 0x0e11111111110e,
    0x1e11111e101010, 0x0e11111115120d, 0x1e11111e141211, 0x0f10100e01011e, 0x1f040404040404,
    0x1111111111110e, 0x11111111110a04, 0x1111111515150a, 0x11110a040a1111, 0x11110a04040404,
    0x1f01020408101f, 0x00040400040400, 0x00000000000404, 0x0000000e000000, 0x02040808080402,
    0x08040202020408,
};

static void fill(gw_image *image, int left, int top, int width, int height, uint32_t colour) {
    uint8_t rgb[GW_RGB] = {(uint8_t)(colour >> 16), (uint8_t)(colour >> 8), (uint8_t)colour};
    for (int y = top < 0 ? 0 : top; y < top + height && y < image->height; y++) {
        for (int x = left < 0 ? 0 : left; x < left + width && x < image->width; x++)
            memcpy(gw_pixel(image, x, y), rgb, GW_RGB);
    }
}

void gw_draw_polygon(gw_pen pen, gw_polygon polygon) {
    gw_bounds whole = {.high = {pen.image->width, pen.image->height}};
    for (int i = 0, last = polygon.count - 1; i < polygon.count; last = i++) {
        gw_xy from = polygon.corners[last], to = polygon.corners[i];
        int steps = 1 + (int)fmin(gw_xy_distance(from, to), 2 * (whole.high.x + whole.high.y));
        for (int step = 0; step < steps; step++) {
            gw_xy at = gw_xy_between(from, to, (double)step / steps);
            if (gw_bounds_have(whole, at))
                fill(pen.image, (int)at.x - pen.dot / 2, (int)at.y - pen.dot / 2, pen.dot, pen.dot,
                     pen.colour);
        }
    }
}

static void draw_letter(gw_pen pen, int left, int top, char character) {
    const char *known = strchr(letters, toupper((unsigned char)character));
    for (int row = 0; known && row < SHAPE_ROWS; row++) {
        uint64_t dots = shapes[known - letters] >> 8 * (SHAPE_ROWS - 1 - row);
        for (int column = 0; column < SHAPE_COLUMNS; column++) {
            if (dots >> (SHAPE_COLUMNS - 1 - column) & 1)
                fill(pen.image, left + column * pen.dot, top + row * pen.dot, pen.dot, pen.dot, pen.colour);
        }
    }
}

void gw_draw_words(gw_pen pen, gw_xy corner, const char *words) {
    int width = ((int)strlen(words) * GW_LETTER_WIDTH + 1) * pen.dot, height = GW_LETTER_HEIGHT * pen.dot;
    int left = (int)fmax(0, fmin(corner.x, pen.image->width - width));
    int top = (int)fmax(0, fmin(corner.y, pen.image->height - height));
    fill(pen.image, left, top, width, height, 0);
    for (int i = 0; words[i]; i++)
        draw_letter(pen, left + (i * GW_LETTER_WIDTH + 1) * pen.dot, top + pen.dot, words[i]);
}
