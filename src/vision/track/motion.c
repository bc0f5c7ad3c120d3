#include "vision/track/motion.h"

// Standard deviations, in car lengths and seconds.
static const double FIRST_PLACE = 0.1;
static const double FIRST_SPEED_ALONG = 2.5, FIRST_SPEED_ACROSS = 0.6;
static const double SPEED_CHANGE_ALONG = 0.6;  // in a second
static const double SPEED_CHANGE_STANDING = 0.12, SPEED_CHANGE_TURNING = 0.7;
static const double TURNING_SPEED = 1.2;

// Adds `weight` times the covariance with these deviations along and across the axis to one 2x2 block.
static void add_spread(gw_motion *motion, int row, int column, double weight, gw_xy axis, double along,
                       double across) {
    if (gw_xy_is_zero(axis)) across = along;
    double a[2] = {axis.x, axis.y};
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++) {
            motion->covariance[row + i][column + j] +=
                weight * ((along * along - across * across) * a[i] * a[j] + (i == j ? across * across : 0));
        }
    }
}

gw_motion gw_motion_start(gw_xy place, gw_xy axis, double car) {
    gw_motion motion = {.place = place};
    add_spread(&motion, 0, 0, car * car, axis, FIRST_PLACE, FIRST_PLACE);
    add_spread(&motion, 2, 2, car * car, axis, FIRST_SPEED_ALONG, FIRST_SPEED_ACROSS);
    return motion;
}

void gw_motion_predict(gw_motion *motion, double step_s, gw_xy axis, double car) {
    motion->place = gw_xy_plus(motion->place, gw_xy_times(motion->velocity, step_s));
    double (*p)[4] = motion->covariance;
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 4; j++) p[i][j] += step_s * p[i + 2][j];
    }
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 2; j++) p[i][j] += step_s * p[i][j + 2];
    }
    double pace = fmin(1, gw_xy_length(motion->velocity) / (TURNING_SPEED * car));
    double across = SPEED_CHANGE_STANDING + pace * (SPEED_CHANGE_TURNING - SPEED_CHANGE_STANDING);
    double weights[] = {step_s * step_s * step_s / 3, step_s * step_s / 2, step_s};
    for (int row = 0; row < 2; row++) {
        for (int column = 0; column < 2; column++)
            add_spread(motion, 2 * row, 2 * column, weights[row + column] * car * car, axis,
                       SPEED_CHANGE_ALONG, across);
    }
}

// Divides by the covariance of a sighting, and gives its determinant.
static gw_xy solve(const gw_motion *motion, double error_pixels, gw_xy by, double *determinant) {
    double xx = motion->covariance[0][0] + error_pixels * error_pixels, xy = motion->covariance[0][1];
    double yy = motion->covariance[1][1] + error_pixels * error_pixels;
    *determinant = xx * yy - xy * xy;
    return gw_xy_times((gw_xy){yy * by.x - xy * by.y, xx * by.y - xy * by.x}, 1 / *determinant);
}

double gw_motion_surprise(const gw_motion *motion, gw_xy seen, double error_pixels, double car,
                          double *vagueness) {
    gw_xy miss = gw_xy_minus(seen, motion->place);
    double determinant, surprise = gw_xy_dot(miss, solve(motion, error_pixels, miss, &determinant));
    *vagueness = log(determinant / (car * car * car * car));
    return surprise;
}

void gw_motion_correct(gw_motion *motion, gw_xy seen, double error_pixels) {
    const gw_motion before = *motion;
    gw_xy miss = gw_xy_minus(seen, motion->place);
    double *state[] = {&motion->place.x, &motion->place.y, &motion->velocity.x, &motion->velocity.y};
    for (int i = 0; i < 4; i++) {
        double determinant;
        gw_xy gain = solve(&before, error_pixels, (gw_xy){before.covariance[i][0], before.covariance[i][1]},
                           &determinant);
        *state[i] += gw_xy_dot(gain, miss);
        // Both halves are set alike, since any difference from rounding would grow with each frame.
        for (int j = 0; j <= i; j++) {
            gw_xy shared = {before.covariance[j][0], before.covariance[j][1]};
            motion->covariance[i][j] = motion->covariance[j][i] =
                before.covariance[i][j] - gw_xy_dot(gain, shared);
        }
    }
}
