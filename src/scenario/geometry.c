#include "scenario/geometry.h"

#include <math.h>

static const double TOLERANCE = 1e-8;     // on cross and dot products
static const double BOX_MARGIN_M = 1e-3;  // wider than any miss that the tolerance lets through
static const double MIN_HANDLE_M = 5;

static gw_point plus(gw_point a, gw_point b) {
    return (gw_point){a.x_m + b.x_m, a.y_m + b.y_m};
}

static gw_point minus(gw_point a, gw_point b) {
    return (gw_point){a.x_m - b.x_m, a.y_m - b.y_m};
}

static gw_point times(gw_point a, double factor) {
    return (gw_point){a.x_m * factor, a.y_m * factor};
}

static double cross(gw_point a, gw_point b) {
    return a.x_m * b.y_m - a.y_m * b.x_m;
}

static double dot(gw_point a, gw_point b) {
    return a.x_m * b.x_m + a.y_m * b.y_m;
}

static gw_point unit(gw_point a) {
    double length = sqrt(dot(a, a));
    return length > 0 ? (gw_point){a.x_m / length, a.y_m / length} : a;
}

static gw_point direction(gw_point from, gw_point to) {
    return unit(minus(to, from));
}

double gw_distance_m(gw_point a, gw_point b) {
    gw_point between = minus(b, a);
    return sqrt(dot(between, between));
}

double gw_heading_rad(gw_point from, gw_point to) {
    return atan2(to.y_m - from.y_m, to.x_m - from.x_m);
}

double gw_line_length_m(gw_line line) {
    double length_m = 0;
    for (int i = 1; i < line.count; i++) length_m += gw_distance_m(line.at[i - 1], line.at[i]);
    return length_m;
}

gw_box gw_line_box(gw_line line) {
    gw_box box = {line.at[0], line.at[0]};
    for (int i = 1; i < line.count; i++) {
        gw_point point = line.at[i];
        box.low.x_m = point.x_m < box.low.x_m ? point.x_m : box.low.x_m;
        box.low.y_m = point.y_m < box.low.y_m ? point.y_m : box.low.y_m;
        box.high.x_m = point.x_m > box.high.x_m ? point.x_m : box.high.x_m;
        box.high.y_m = point.y_m > box.high.y_m ? point.y_m : box.high.y_m;
    }
    return box;
}

void gw_line_trim(gw_point *points, int count, double start_m, double end_m) {
    gw_point *last = &points[count - 1];
    points[0] = plus(points[0], times(direction(points[0], points[1]), start_m));
    *last = minus(*last, times(direction(last[-1], *last), end_m));
}

// At a bend, the mean of the two directions.
static gw_point direction_at(gw_line line, int i) {
    if (i == 0) return direction(line.at[0], line.at[1]);
    gw_point before = direction(line.at[i - 1], line.at[i]);
    return i == line.count - 1 ? before : unit(plus(direction(line.at[i], line.at[i + 1]), before));
}

void gw_line_shift(gw_point *shifted, gw_line line, double right_m) {
    for (int i = 0; i < line.count; i++) {
        gw_point ahead = direction_at(line, i);
        shifted[i] = plus(line.at[i], times((gw_point){ahead.y_m, -ahead.x_m}, right_m));
    }
}

static gw_point blend(gw_point a, gw_point b, double share) {
    return plus(times(minus(b, a), share), a);
}

void gw_line_join(gw_point *curve, gw_line from, gw_line to, double junction_width_m) {
    gw_point start = from.at[from.count - 1], end = to.at[0];
    double handle_m = gw_distance_m(start, end) / 2;
    bool tight = handle_m < MIN_HANDLE_M && junction_width_m >= MIN_HANDLE_M;
    if (tight) handle_m = MIN_HANDLE_M;
    gw_point leaving = plus(start, times(direction_at(from, from.count - 1), handle_m));
    // On a tight curve this handle points forwards, which is what gives the lengths measured on CityFlow.
    gw_point arriving = minus(end, times(direction_at(to, 0), tight ? -handle_m : handle_m));
    for (int i = 0; i < GW_CURVE_POINTS; i++) {
        double share = i / (GW_CURVE_POINTS - 1.0);
        gw_point middle = blend(leaving, arriving, share);
        curve[i] = blend(blend(blend(start, leaving, share), middle, share),
                         blend(middle, blend(arriving, end, share), share), share);
    }
}

static bool boxes_apart(gw_box a, gw_box b) {
    return a.low.x_m > b.high.x_m + BOX_MARGIN_M || b.low.x_m > a.high.x_m + BOX_MARGIN_M ||
           a.low.y_m > b.high.y_m + BOX_MARGIN_M || b.low.y_m > a.high.y_m + BOX_MARGIN_M;
}

// A piece is two points in a row.
static bool parallel(const gw_point *a, const gw_point *b) {
    return fabs(cross(minus(a[1], a[0]), minus(b[1], b[0]))) <= TOLERANCE;
}

static bool on_piece(const gw_point *piece, gw_point point) {
    gw_point from_start = minus(point, piece[0]);
    return fabs(cross(minus(piece[1], piece[0]), from_start)) <= TOLERANCE &&
           dot(from_start, minus(point, piece[1])) <= TOLERANCE;
}

static bool pieces_meet(const gw_point *a, const gw_point *b, gw_point *point) {
    if (parallel(a, b)) return false;
    gw_point along_a = minus(a[1], a[0]), along_b = minus(b[1], b[0]);
    *point = plus(a[0], times(along_a, cross(minus(b[0], a[0]), along_b) / cross(along_a, along_b)));
    return on_piece(a, *point) && on_piece(b, *point);
}

// The model leaves pieces parallel to `other` out of the distance.
static double length_before_m(gw_line line, int piece, const gw_point *other) {
    double length_m = 0;
    for (int i = 0; i < piece; i++) {
        if (!parallel(other, &line.at[i])) length_m += gw_distance_m(line.at[i], line.at[i + 1]);
    }
    return length_m;
}

bool gw_lines_meet(gw_line a, gw_line b, gw_box b_box, double *along_a_m, double *along_b_m) {
    for (int i = 0; i + 1 < a.count; i++) {
        gw_box piece_box = gw_line_box((gw_line){&a.at[i], 2});
        if (boxes_apart(piece_box, b_box)) continue;
        for (int k = 0; k + 1 < b.count; k++) {
            gw_point point;
            if (boxes_apart(piece_box, gw_line_box((gw_line){&b.at[k], 2}))) continue;
            if (!pieces_meet(&a.at[i], &b.at[k], &point)) continue;
            *along_a_m = gw_line_length_m((gw_line){a.at, i + 1}) + gw_distance_m(a.at[i], point);
            *along_b_m = length_before_m(b, k, &a.at[i]) + gw_distance_m(b.at[k], point);
            return true;
        }
    }
    return false;
}
