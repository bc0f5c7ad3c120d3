// The lanes that the user drew on the first frame, from LabelMe's JSON. docs/video.md describes the labels.
#ifndef GW_VISION_COUNT_OUTLINES_H
#define GW_VISION_COUNT_OUTLINES_H

#include "base/memory.h"
#include "scenario/junction/intersection.h"
#include "signal/set.h"
#include "vision/plane.h"

enum { GW_MAX_OUTLINES = 256 };

typedef enum gw_outline_role { GW_OUTLINE_ENTRY, GW_OUTLINE_EXIT, GW_OUTLINE_ZONE } gw_outline_role;

typedef struct gw_outline {
    const char *name;  // unique
    gw_outline_role role;
    gw_bound bound;  // of travel, but for a zone
    int index;       // among those of its role and bound, from the driver's left
    gw_polygon polygon;
    gw_bounds bounds;
} gw_outline;

// A zeroed struct is empty.
typedef struct gw_outlines {
    int count;
    gw_outline items[GW_MAX_OUTLINES];
    gw_set entries, exits;                    // the bounds that have one
    int watched_count;                        // 0 for the whole frame
    gw_polygon watched[GW_MAX_OUTLINES + 1];  // the outlines, and the junction between them
    gw_arena arena;
} gw_outlines;

// For a frame of this size. Without a path, there is one zone that takes in everything.
bool gw_outlines_read(gw_outlines *outlines, const char *path, int width, int height, gw_error *err);
void gw_outlines_free(gw_outlines *outlines);

bool gw_outline_has(const gw_outline *outline, gw_xy point);

// The direction of travel in a picture with north at the top, as a unit vector; and the nearest to a heading.
gw_xy gw_bound_heading(gw_bound bound);
gw_bound gw_heading_bound(gw_xy heading);

#endif
