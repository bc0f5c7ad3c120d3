// Readers of CityFlow's three files: the road network, the flows and the config that names them.
#ifndef GW_SCENARIO_CITYFLOW_H
#define GW_SCENARIO_CITYFLOW_H

#include <stdint.h>

#include "base/error.h"
#include "base/file.h"
#include "scenario/demand.h"
#include "scenario/fields.h"
#include "scenario/network.h"

typedef struct gw_cityflow_config {
    gw_path roadnet_path, flow_path;
    gw_path folder;  // where `dir` led
    bool has_dir;
    double step_s;
    uint64_t seed;
} gw_cityflow_config;

gw_network *gw_cityflow_read_roadnet(const char *path, gw_error *err);
gw_demand *gw_cityflow_read_flows(const char *path, const gw_network *network, gw_error *err);

// A relative `dir` is taken from the config's own folder or, failing that, from the nearest folder above
// it that leads to the road network. The working folder plays no part.
bool gw_cityflow_read_config(gw_cityflow_config *config, const char *path, gw_error *err);

// The same from the config's document. A `working_folder` that is not NULL is tried first, as by CityFlow.
bool gw_cityflow_config_from(gw_cityflow_config *config, const char *path, const gw_fields *fields,
                             const char *working_folder);

// Where a file that is named relative to `dir` lies.
bool gw_cityflow_config_path(const gw_cityflow_config *config, const char *file, gw_path *path,
                             gw_error *err);

typedef enum gw_cityflow_file { GW_CITYFLOW_ROADNET, GW_CITYFLOW_FLOWS, GW_CITYFLOW_CONFIG } gw_cityflow_file;

// Fails, saying what the file is instead, unless it has the outline of the one expected.
bool gw_cityflow_expect(const char *path, const gw_node *root, gw_cityflow_file expected, gw_error *err);

#endif
