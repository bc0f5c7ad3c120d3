// An observation and its decisions in the public API's terms, and a caller's function as a controller.
#ifndef GW_API_SCENE_H
#define GW_API_SCENE_H

#include <greenwise/controller.h>

#include "control/registry.h"

struct gw_scene {
    const gw_description *description;
    uint64_t seed;
    bool is_first;
    const gw_observation *observation;
    gw_decision *decisions;
    bool explain;
};

// NaN if there is no such gw_lane_figure.
double gw_lane_figure_of(const gw_lane_observation *seen, int figure);

typedef struct gw_own_kind {
    gw_controller_kind kind;  // whose `own` points back here
    gw_decider *decider;
    void *context;
} gw_own_kind;

// It lies in the arena, with a copy of its name.
const gw_controller_kind *gw_own_kind_create(gw_arena *arena, const char *name, gw_decider *decider,
                                             void *context, gw_error *err);

#endif
