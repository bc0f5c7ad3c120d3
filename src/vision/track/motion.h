// A Kalman filter for a vehicle's place and velocity. Vehicles speed up along their heading more freely than
// they slide across it, which is what keeps a track in its own lane when frames are far apart.
#ifndef GW_VISION_TRACK_MOTION_H
#define GW_VISION_TRACK_MOTION_H

#include "vision/plane.h"

typedef struct gw_motion {
    gw_xy place, velocity;    // in pixels, and pixels a second
    double covariance[4][4];  // of x, y and their rates
} gw_motion;

// In each, `car` is the length of a car there, in pixels, and `axis` is a unit vector along the vehicle, or 0
// if that is unknown.
gw_motion gw_motion_start(gw_xy place, gw_xy axis, double car);
void gw_motion_predict(gw_motion *motion, double step_s, gw_xy axis, double car);

// The squared Mahalanobis distance of a sighting whose own error is `error_pixels`. *vagueness is the log of
// the determinant of its covariance, in cars.
double gw_motion_surprise(const gw_motion *motion, gw_xy seen, double error_pixels, double car,
                          double *vagueness);
void gw_motion_correct(gw_motion *motion, gw_xy seen, double error_pixels);

#endif
