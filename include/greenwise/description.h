// A scenario's signals as its protocol sees them: all that a controller may know of the fixed network.
//
// Signals count from 0, as do each one's lanes, movements and phases. A set of these is a uint64_t with bit i
// for the i-th. The library makes the structs below, and later versions may add fields at their ends. They
// last as long as the description, which never changes, so threads may share it.
#ifndef GREENWISE_DESCRIPTION_H
#define GREENWISE_DESCRIPTION_H

#include <greenwise/options.h>
#include <stdint.h>

// It comes from gw_describe, a scene or a pilot. Only the first is the caller's to destroy.
typedef struct gw_description gw_description;

// A junction with two phases or more.
typedef struct gw_signal_info {
    const char *name;  // the junction's id in the scenario's files
    int lane_count, movement_count, phase_count;
    double x_m, y_m;  // east and north
} gw_signal_info;

// A lane that enters a signal.
typedef struct gw_lane_info {
    const char *name;  // where traffic comes from and how it turns: "NL" is the left turn from the north
    const char *id;    // in the scenario's files
    uint64_t movements;
    double length_m, speed_limit_mps;
    int upstream_signal;  // the nearest, or -1
} gw_lane_info;

// A way through the junction that has its own light, or a pedestrian crossing.
typedef struct gw_movement_info {
    const char *name;       // such as "NL" or "WALK_N"
    const char *exit_road;  // its id; NULL for a crossing
    uint64_t lanes;
} gw_movement_info;

// Movements that are green together.
typedef struct gw_phase_info {
    const char *name;  // its through and left movements: "ETWT"
    uint64_t green;    // every movement that may go
    uint64_t lanes;    // those that it serves, less any that every phase does
    int light_phase;   // its index in the junction's own plan
    double min_green_s;
    double yellow_s, all_red_s;  // on leaving it
} gw_phase_info;

// Takes the options of `check`.
GW_API gw_description *gw_describe(const gw_options *options, gw_error *err);
GW_API void gw_description_destroy(gw_description *description);  // NULL is fine

// It leaves out junctions with a single green.
GW_API int gw_description_signal_count(const gw_description *description);

// The length of one step of the simulator.
GW_API double gw_description_step_s(const gw_description *description);

// Each is NULL if an index is out of range.
GW_API const gw_signal_info *gw_description_signal(const gw_description *description, int signal);
GW_API const gw_lane_info *gw_description_lane(const gw_description *description, int signal, int lane);
GW_API const gw_movement_info *gw_description_movement(const gw_description *description, int signal,
                                                       int movement);
GW_API const gw_phase_info *gw_description_phase(const gw_description *description, int signal, int phase);

#endif
