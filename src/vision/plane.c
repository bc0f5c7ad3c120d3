#include "vision/plane.h"

gw_view gw_view_inverse(gw_view view) {
    gw_xy turn = gw_xy_times((gw_xy){view.turn.x, -view.turn.y}, 1 / gw_xy_dot(view.turn, view.turn));
    return (gw_view){turn, gw_xy_times(gw_xy_turned(view.shift, turn), -1)};
}

void gw_bounds_add(gw_bounds *bounds, gw_xy point) {
    bounds->low = (gw_xy){fmin(bounds->low.x, point.x), fmin(bounds->low.y, point.y)};
    bounds->high = (gw_xy){fmax(bounds->high.x, point.x), fmax(bounds->high.y, point.y)};
}

gw_bounds gw_bounds_grown(gw_bounds bounds, double margin) {
    gw_xy step = {margin, margin};
    return (gw_bounds){gw_xy_minus(bounds.low, step), gw_xy_plus(bounds.high, step)};
}

gw_bounds gw_bounds_shared(gw_bounds a, gw_bounds b) {
    gw_xy low = {fmax(a.low.x, b.low.x), fmax(a.low.y, b.low.y)};
    return (gw_bounds){low, {fmax(low.x, fmin(a.high.x, b.high.x)), fmax(low.y, fmin(a.high.y, b.high.y))}};
}

bool gw_bounds_have(gw_bounds bounds, gw_xy point) {
    return point.x >= bounds.low.x && point.x <= bounds.high.x && point.y >= bounds.low.y &&
           point.y <= bounds.high.y;
}

void gw_bounds_corners(gw_xy corners[4], gw_bounds bounds) {
    corners[0] = bounds.low;
    corners[1] = (gw_xy){bounds.high.x, bounds.low.y};
    corners[2] = bounds.high;
    corners[3] = (gw_xy){bounds.low.x, bounds.high.y};
}

// ---- Rectangles ----

// From the rectangle's own axes, with its centre at the origin.
static gw_view placement(gw_rectangle box) {
    return (gw_view){{cos(box.angle_rad), sin(box.angle_rad)}, box.centre};
}

static gw_bounds own_bounds(gw_rectangle box) {
    return (gw_bounds){{-box.width / 2, -box.height / 2}, {box.width / 2, box.height / 2}};
}

void gw_rectangle_corners(gw_xy corners[4], gw_rectangle box) {
    gw_bounds_corners(corners, own_bounds(box));
    gw_view_polygon(placement(box), (gw_polygon){corners, 4}, corners);
}

gw_bounds gw_rectangle_bounds(gw_rectangle box) {
    gw_xy corners[4];
    gw_rectangle_corners(corners, box);
    return gw_polygon_bounds((gw_polygon){corners, 4});
}

bool gw_rectangle_has(gw_rectangle box, gw_xy point) {
    gw_xy apart =
        gw_xy_turned(gw_xy_minus(point, box.centre), (gw_xy){cos(box.angle_rad), -sin(box.angle_rad)});
    return fabs(apart.x) < box.width / 2 && fabs(apart.y) < box.height / 2;
}

gw_rectangle gw_view_rectangle(gw_view view, gw_rectangle box) {
    double zoom = gw_xy_length(view.turn);
    return (gw_rectangle){gw_view_point(view, box.centre), box.width * zoom, box.height * zoom,
                          box.angle_rad + atan2(view.turn.y, view.turn.x)};
}

double gw_rectangles_shared_area(gw_rectangle a, gw_rectangle b) {
    if (2 * gw_xy_distance(a.centre, b.centre) > a.width + a.height + b.width + b.height) return 0;
    gw_xy corners[4];
    gw_rectangle_corners(corners, gw_view_rectangle(gw_view_inverse(placement(a)), b));
    return gw_polygon_area_within((gw_polygon){corners, 4}, own_bounds(a));
}

gw_rectangle gw_rectangles_joined(gw_rectangle a, gw_rectangle b) {
    gw_bounds both = gw_rectangle_bounds(gw_view_rectangle(gw_view_inverse(placement(a)), b));
    gw_bounds_add(&both, own_bounds(a).low);
    gw_bounds_add(&both, own_bounds(a).high);
    return (gw_rectangle){gw_view_point(placement(a), gw_xy_between(both.low, both.high, 0.5)),
                          both.high.x - both.low.x, both.high.y - both.low.y, a.angle_rad};
}

// ---- Polygons ----

gw_polygon gw_view_polygon(gw_view view, gw_polygon polygon, gw_xy *storage) {
    for (int i = 0; i < polygon.count; i++) storage[i] = gw_view_point(view, polygon.corners[i]);
    return (gw_polygon){storage, polygon.count};
}

double gw_polygon_area(gw_polygon polygon) {
    double twice = 0;
    for (int i = 0, last = polygon.count - 1; i < polygon.count; last = i++)
        twice += gw_xy_cross(polygon.corners[last], polygon.corners[i]);
    return fabs(twice) / 2;
}

// The integral of max(0, y) along a line from y = a to y = b, over a unit step.
static double mean_above_zero(double a, double b) {
    if (a >= 0 && b >= 0) return (a + b) / 2;
    double top = fmax(a, b);
    return top <= 0 ? 0 : top * top / (2 * fabs(a - b));
}

// Sums, with its sign, the part of the bounds that lies under each edge.
double gw_polygon_area_within(gw_polygon polygon, gw_bounds bounds) {
    double area = 0;
    for (int i = 0, last = polygon.count - 1; i < polygon.count; last = i++) {
        gw_xy a = polygon.corners[last], b = polygon.corners[i];
        double from_x = fmin(fmax(a.x, bounds.low.x), bounds.high.x);
        double to_x = fmin(fmax(b.x, bounds.low.x), bounds.high.x);
        if (from_x == to_x) continue;
        double from_y = gw_xy_between(a, b, (from_x - a.x) / (b.x - a.x)).y;
        double to_y = gw_xy_between(a, b, (to_x - a.x) / (b.x - a.x)).y;
        area += (to_x - from_x) * (mean_above_zero(from_y - bounds.low.y, to_y - bounds.low.y) -
                                   mean_above_zero(from_y - bounds.high.y, to_y - bounds.high.y));
    }
    return fabs(area);
}

gw_bounds gw_polygon_bounds(gw_polygon polygon) {
    gw_bounds bounds = GW_NO_BOUNDS;
    for (int i = 0; i < polygon.count; i++) gw_bounds_add(&bounds, polygon.corners[i]);
    return bounds;
}

gw_xy gw_polygon_middle(gw_polygon polygon) {
    gw_bounds bounds = gw_polygon_bounds(polygon);
    return gw_xy_between(bounds.low, bounds.high, 0.5);
}

bool gw_polygon_has(gw_polygon polygon, gw_xy point) {
    bool inside = false;
    for (int i = 0, last = polygon.count - 1; i < polygon.count; last = i++) {
        gw_xy a = polygon.corners[last], b = polygon.corners[i];
        if ((a.y > point.y) != (b.y > point.y))
            inside ^= point.x < gw_xy_between(a, b, (point.y - a.y) / (b.y - a.y)).x;
    }
    return inside;
}
