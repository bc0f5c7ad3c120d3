// Lines and words on an RGB picture. What falls outside it is left out.
#ifndef GW_VISION_DRAW_H
#define GW_VISION_DRAW_H

#include "vision/image.h"
#include "vision/plane.h"

enum { GW_LETTER_WIDTH = 6, GW_LETTER_HEIGHT = 9 };  // in dots, with their spacing

typedef struct gw_pen {
    gw_image *image;
    uint32_t colour;  // 0xRRGGBB
    int dot;          // pixels across a line, and across each dot of a letter
} gw_pen;

void gw_draw_polygon(gw_pen pen, gw_polygon polygon);

// In capitals on black, from its top left corner, but moved to lie in the picture.
void gw_draw_words(gw_pen pen, gw_xy corner, const char *words);

#endif
