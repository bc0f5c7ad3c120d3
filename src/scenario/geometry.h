// Polylines in the plane: lengths, lanes beside a road, curves through a junction, crossings.
#ifndef GW_SCENARIO_GEOMETRY_H
#define GW_SCENARIO_GEOMETRY_H

#include <stdbool.h>

#include "scenario/network.h"

enum { GW_CURVE_POINTS = 11 };

typedef struct gw_line {
    const gw_point *at;  // [count], 2 at least
    int count;
} gw_line;

typedef struct gw_box {
    gw_point low, high;
} gw_box;

double gw_distance_m(gw_point a, gw_point b);
double gw_heading_rad(gw_point from, gw_point to);
double gw_line_length_m(gw_line line);
gw_box gw_line_box(gw_line line);

// Pulls each end of points[count] in along its own piece.
void gw_line_trim(gw_point *points, int count, double start_m, double end_m);

// Fills shifted[line.count] with the line moved to its right.
void gw_line_shift(gw_point *shifted, gw_line line, double right_m);

// Fills curve[GW_CURVE_POINTS] with a smooth path from the end of one line to the start of another.
void gw_line_join(gw_point *curve, gw_line from, gw_line to, double junction_width_m);

// Finds where two lines first meet, in the order of a's pieces and then b's, as distances along each.
bool gw_lines_meet(gw_line a, gw_line b, gw_box b_box, double *along_a_m, double *along_b_m);

#endif
