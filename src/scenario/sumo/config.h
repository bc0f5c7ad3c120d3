// The options of a .sumocfg that greenwise must know. SUMO reads the rest.
#ifndef GW_SCENARIO_SUMO_CONFIG_H
#define GW_SCENARIO_SUMO_CONFIG_H

#include "scenario/sumo/xml.h"

typedef struct gw_sumo_paths {
    const char **at;  // [count] of files that exist
    int count;
} gw_sumo_paths;

typedef struct gw_sumo_config {
    gw_sumo_paths nets, additionals, routes, states;  // there is one net at least
    double begin_s, end_s;                            // a negative end is none
    double step_s, scale;
    int seed;
    bool lights_off, no_internal_links, mesoscopic;
} gw_sumo_config;

// The paths lie in the arena of `files`. Its hash takes the options, but not how the input files are named.
bool gw_sumo_read_config(gw_sumo_config *config, gw_xml_files *files, const char *path, gw_error *err);

#endif
