// How one driver chooses a speed. A stop turns on the sign of a speed near 0, so every formula keeps the
// order of operations in docs/simulator.md: rearranging one changes trajectories.
#ifndef GW_SCENARIO_DRIVER_H
#define GW_SCENARIO_DRIVER_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "scenario/demand.h"

#define GW_TURN_SPEED_MPS 8.3333
#define GW_YIELD_MARGIN_M 5.0      // a vehicle that yields stops this far short of the point
#define GW_NO_SAFE_SPEED (-100.0)  // brake as hard as possible

// A vehicle type, with what follows from it and the step.
typedef struct gw_driver {
    gw_vehicle_type type;
    double step_s;
    double gain_mps, loss_mps;  // the most that speed can rise and fall in a step
    double look_ahead_m;
    double free_gap_m;  // no leader this far ahead can slow it, whatever their speeds
} gw_driver;

// Unlike fmin and fmax, these compile to one instruction.
static inline double gw_lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double gw_greater(double a, double b) {
    return a > b ? a : b;
}

// condition ? a : b, in a form that the compiler cannot turn into a branch, so loops over it vectorise.
static inline double gw_pick(bool condition, double a, double b) {
    union {
        double real;
        uint64_t bits;
    } first = {a}, second = {b};
    uint64_t mask = -(uint64_t)condition;
    first.bits = (first.bits & mask) | (second.bits & ~mask);
    return first.real;
}

static inline int gw_pick_index(bool condition, int a, int b) {
    return b ^ ((a ^ b) & -(int)condition);
}

// x / dt, sparing the division in the usual case.
static inline double gw_per_step(double x, double dt) {
    return __builtin_expect(dt == 1, true) ? x : x / dt;
}

static inline double gw_braking_distance_m(const gw_driver *driver, double speed_mps) {
    return speed_mps * speed_mps / (2 * driver->type.max_brake_mps2);
}

static inline bool gw_can_stop_short(double braking_m, double distance_m) {
    return braking_m < distance_m - GW_YIELD_MARGIN_M;
}

// The speed from which a follower still stops margin_m behind a leader that brakes.
static inline double gw_safe_speed(double v, double u, double gap_m, double leader_brake_mps2,
                                   double brake_mps2, double margin_m, double dt) {
    double excess_m = v * dt / 2 + margin_m - u * u / (2 * leader_brake_mps2) - gap_m;
    double discriminant = dt * dt / 4 - 2 / brake_mps2 * excess_m;
    double speed_mps = gw_lesser(brake_mps2 * (sqrt(discriminant) - dt / 2),
                                 2 * u - leader_brake_mps2 * dt + 2 * (gap_m - margin_m) / dt);
    return gw_pick(discriminant < 0, GW_NO_SAFE_SPEED, speed_mps);
}

// For a driver at speed v, gap_m behind a leader at speed u.
static inline double gw_following_speed(const gw_driver *driver, double v, const gw_driver *leader, double u,
                                        double gap_m) {
    const gw_vehicle_type *own = &driver->type, *other = &leader->type;
    double dt = driver->step_s;
    double headway_mps =
        (gap_m + (u + gw_pick(v > u, v - u, 0) / 2) * dt - v * dt / 2) / (own->headway_s + dt / 2);
    double speed_mps = gw_lesser(headway_mps, gw_safe_speed(v, u, gap_m, other->usual_brake_mps2,
                                                            own->usual_brake_mps2, own->min_gap_m, dt));
    // With the same braking and no margin, the emergency bound is never the lower.
    if (own->max_brake_mps2 == own->usual_brake_mps2 && other->max_brake_mps2 == other->usual_brake_mps2) {
        return speed_mps;
    }
    return gw_lesser(speed_mps,
                     gw_safe_speed(v, u, gap_m, other->max_brake_mps2, own->max_brake_mps2, 0, dt));
}

// The next speed of a driver who means to stop within distance_m.
static inline double gw_stopping_speed(const gw_driver *driver, double v, double distance_m) {
    double dt = driver->step_s, faster = v + driver->type.usual_accel_mps2 * dt;
    double if_faster_m = (v + faster) * dt / 2 + faster * faster / (2 * driver->type.usual_brake_mps2);
    double steps = gw_per_step(2 * distance_m / (v + 1e-8), dt);
    double slower = v - v / gw_pick(steps >= 1, floor(steps), steps);
    return gw_pick(distance_m <= 0, GW_NO_SAFE_SPEED, gw_pick(if_faster_m < distance_m, faster, slower));
}

// How many steps a driver needs to cover distance_m, speeding up to the target if below it.
static inline double gw_steps_to_reach(const gw_driver *driver, double v, double distance_m,
                                       double target_mps) {
    if (distance_m <= 0) return 0;
    if (v > target_mps) return ceil(distance_m / v);
    double dt = driver->step_s, accel = driver->type.usual_accel_mps2;
    if (v == target_mps) return ceil(gw_per_step(distance_m / target_mps, dt));
    double rising_steps = gw_per_step((target_mps - v) / accel, dt), whole_steps = floor(rising_steps);
    double reached = v + gw_per_step(whole_steps * accel, dt);
    double rising_m = (v + reached) * whole_steps * dt / 2;
    if (reached < target_mps) rising_m += (reached + target_mps) * dt / 2;
    return gw_pick(rising_m > distance_m,
                   ceil(gw_per_step((sqrt(v * v + 2 * accel * distance_m) - v) / accel, dt)),
                   ceil(rising_steps) + ceil(gw_per_step((distance_m - rising_m) / target_mps, dt)));
}

#endif
