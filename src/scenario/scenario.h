// A network with its demand, loaded from what a user calls SCENARIO.
#ifndef GW_SCENARIO_SCENARIO_H
#define GW_SCENARIO_SCENARIO_H

#include <stdint.h>

#include "base/error.h"
#include "scenario/demand.h"
#include "scenario/grid.h"
#include "scenario/junction/intersection.h"
#include "scenario/network.h"
#include "scenario/sumo/sumo.h"

typedef struct gw_scenario_def {
    // A benchmark's name, `grid:RxC[@SEED]`, or the path of a CityFlow or SUMO config, a junction file or its
    // folder; NULL to use the pair of paths.
    const char *name;
    const char *roadnet_path, *flow_path;  // the flows "random" are generated, by `seed` and `grid`
    const char *data_folder;  // holds the benchmarks (GREENWISE_DATA); NULL or "" for the user's cache
    uint64_t seed;            // shapes a generated scenario
    gw_grid_def grid;
} gw_scenario_def;

// Never changes once loaded, so threads share it.
typedef struct gw_scenario {
    char *name;
    gw_network *network;
    gw_demand *demand;  // with `sumo`, which reads the trips itself: no flows, and one type for all vehicles
    gw_sumo_scenario *sumo;         // NULL unless SUMO moves the vehicles
    gw_intersection *intersection;  // NULL unless it was made from one, as an imported junction is
    double duration_s;              // a config's own, else 0: the one to use if the user names none
    double step_s;
    uint64_t seed;                   // a config's own seed, else 0: the one to use if the user names none
    char *roadnet_path, *flow_path;  // each NULL if that is generated
    bool shaped_by_seed;             // generated, and not pinned to one seed as grid:RxC@SEED is
    uint64_t fingerprint;            // of the network, the demand and the step, not of where they lie
} gw_scenario;

gw_scenario_def gw_default_scenario_def(void);

gw_scenario *gw_scenario_load(const gw_scenario_def *def, gw_error *err);

// Of a completed junction, which it copies. `seed` becomes the scenario's own; a run's seed draws the
// arrivals.
gw_scenario *gw_scenario_from_intersection(const gw_intersection *site, uint64_t seed, gw_error *err);

void gw_scenario_destroy(gw_scenario *scenario);

// Whether the settings of a grid shaped its demand.
static inline bool gw_scenario_has_drawn_demand(const gw_scenario *scenario) {
    return !scenario->flow_path && !scenario->sumo;
}

// How long to run it: duration_s, unless that is only a default and the scenario has its own.
static inline double gw_scenario_duration_s(const gw_scenario *scenario, double duration_s, bool given) {
    return given || scenario->duration_s == 0 ? duration_s : scenario->duration_s;
}

// Whether a run of it lasts until its last trip ends, as SUMO's does if the config names no end.
static inline bool gw_scenario_is_open_ended(const gw_scenario *scenario, bool duration_given) {
    return scenario->sumo && scenario->duration_s == 0 && !duration_given;
}

#endif
