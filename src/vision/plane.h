// Geometry in a picture. Units are pixels, x runs right and y down, so a positive angle is clockwise.
#ifndef GW_VISION_PLANE_H
#define GW_VISION_PLANE_H

#include <math.h>
#include <stdbool.h>

enum { GW_MAX_CORNERS = 512 };

typedef struct gw_xy {
    double x, y;
} gw_xy;

static inline gw_xy gw_xy_plus(gw_xy a, gw_xy b) {
    return (gw_xy){a.x + b.x, a.y + b.y};
}

static inline gw_xy gw_xy_minus(gw_xy a, gw_xy b) {
    return (gw_xy){a.x - b.x, a.y - b.y};
}

static inline gw_xy gw_xy_times(gw_xy a, double factor) {
    return (gw_xy){a.x * factor, a.y * factor};
}

static inline double gw_xy_dot(gw_xy a, gw_xy b) {
    return a.x * b.x + a.y * b.y;
}

// Positive if b points to the right of a.
static inline double gw_xy_cross(gw_xy a, gw_xy b) {
    return a.x * b.y - a.y * b.x;
}

static inline bool gw_xy_is_zero(gw_xy a) {
    return a.x == 0 && a.y == 0;
}

static inline double gw_xy_length(gw_xy a) {
    return sqrt(gw_xy_dot(a, a));
}

static inline double gw_xy_distance(gw_xy a, gw_xy b) {
    return gw_xy_length(gw_xy_minus(a, b));
}

// The point that share of the way from a to b.
static inline gw_xy gw_xy_between(gw_xy a, gw_xy b, double share) {
    return gw_xy_plus(a, gw_xy_times(gw_xy_minus(b, a), share));
}

// Rotates and stretches `a` as `turn` does the x axis.
static inline gw_xy gw_xy_turned(gw_xy a, gw_xy turn) {
    return (gw_xy){a.x * turn.x - a.y * turn.y, a.x * turn.y + a.y * turn.x};
}

// A rotation and zoom about the origin, then a shift.
typedef struct gw_view {
    gw_xy turn, shift;
} gw_view;

#define GW_SAME_VIEW ((gw_view){.turn = {1, 0}})

static inline gw_xy gw_view_point(gw_view view, gw_xy point) {
    return gw_xy_plus(gw_xy_turned(point, view.turn), view.shift);
}

gw_view gw_view_inverse(gw_view view);

// An upright rectangle.
typedef struct gw_bounds {
    gw_xy low, high;
} gw_bounds;

#define GW_NO_BOUNDS ((gw_bounds){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}})

void gw_bounds_add(gw_bounds *bounds, gw_xy point);
gw_bounds gw_bounds_grown(gw_bounds bounds, double margin);
gw_bounds gw_bounds_shared(gw_bounds a, gw_bounds b);
bool gw_bounds_have(gw_bounds bounds, gw_xy point);
void gw_bounds_corners(gw_xy corners[4], gw_bounds bounds);

// A rectangle whose width lies at this angle to the x axis.
typedef struct gw_rectangle {
    gw_xy centre;
    double width, height, angle_rad;
} gw_rectangle;

void gw_rectangle_corners(gw_xy corners[4], gw_rectangle box);
gw_bounds gw_rectangle_bounds(gw_rectangle box);
gw_rectangle gw_view_rectangle(gw_view view, gw_rectangle box);
bool gw_rectangle_has(gw_rectangle box, gw_xy point);
double gw_rectangles_shared_area(gw_rectangle a, gw_rectangle b);

// The least rectangle at a's angle that holds both.
gw_rectangle gw_rectangles_joined(gw_rectangle a, gw_rectangle b);

typedef struct gw_polygon {
    const gw_xy *corners;  // [count], GW_MAX_CORNERS at most
    int count;
} gw_polygon;

// The polygon as the view shows it, with its corners in `storage`.
gw_polygon gw_view_polygon(gw_view view, gw_polygon polygon, gw_xy *storage);
double gw_polygon_area(gw_polygon polygon);
double gw_polygon_area_within(gw_polygon polygon, gw_bounds bounds);
gw_bounds gw_polygon_bounds(gw_polygon polygon);
gw_xy gw_polygon_middle(gw_polygon polygon);
bool gw_polygon_has(gw_polygon polygon, gw_xy point);

#endif
