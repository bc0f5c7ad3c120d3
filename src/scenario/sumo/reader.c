#include "scenario/sumo/reader.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scenario/sumo/import.h"

// SUMO's default passenger car.
static const gw_vehicle_type CAR = {.length_m = 5,
                                    .min_gap_m = 2.5,
                                    .max_speed_mps = 200 / 3.6,
                                    .max_accel_mps2 = 2.6,
                                    .max_brake_mps2 = 9,
                                    .usual_accel_mps2 = 2.6,
                                    .usual_brake_mps2 = 4.5,
                                    .headway_s = 1};

// With no handler, the files are only hashed.
static bool read_each(gw_xml_files *files, gw_sumo_paths paths, const gw_xml_handler *handler,
                      gw_error *err) {
    for (int i = 0; i < paths.count; i++) {
        if (handler ? !gw_xml_read(files, paths.at[i], handler, err) : !gw_xml_skim(files, paths.at[i], err))
            return false;
    }
    return true;
}

static bool read_inputs(gw_net *net, gw_xml_files *files, const gw_sumo_config *config, gw_error *err) {
    gw_xml_handler of_net = gw_net_handler(net), of_programs = gw_programs_handler(net->programs);
    return read_each(files, config->nets, &of_net, err) && gw_net_finish(net, err) &&
           read_each(files, config->additionals, &of_programs, err) &&
           read_each(files, config->routes, NULL, err) && read_each(files, config->states, NULL, err);
}

static bool build_network(gw_import *import, gw_error *err) {
    import->network->stated = true;
    import->network->keeps_left = import->net->keeps_left;
    if (!gw_import_junctions(import, err) || !gw_import_roads(import, err)) return false;
    if (import->network->road_count == 0)
        return gw_fail(err, GW_BAD_INPUT, "%s: it has no edge that vehicles may use",
                       import->config->nets.at[0]);
    return gw_import_movements(import, err) && gw_import_road_lengths(import, err) &&
           gw_network_finish(import->network, err);
}

static bool add_demand(gw_scenario *scenario, gw_error *err) {
    scenario->demand = gw_alloc(1, sizeof *scenario->demand, err);
    if (scenario->demand) scenario->demand->types = gw_alloc(1, sizeof CAR, err);
    if (!scenario->demand || !scenario->demand->types) return false;
    scenario->demand->types[scenario->demand->type_count++] = CAR;
    return true;
}

// Links are not resolved, since SUMO looks for the other files beside the path that it is given.
static bool set_config_path(gw_sumo_scenario *sumo, const char *path, gw_error *err) {
    gw_path folder = {""}, absolute;
    if (path[0] != '/' && !getcwd(folder.text, sizeof folder.text)) return gw_file_fail(path, "find", err);
    if (!gw_path_join(&absolute, folder.text, path, err)) return false;
    sumo->config_path = gw_arena_strdup(&sumo->arena, absolute.text, err);
    return sumo->config_path != NULL;
}

static bool take_config(gw_scenario *scenario, const gw_sumo_config *config, const char *path,
                        gw_error *err) {
    scenario->step_s = config->step_s;
    scenario->seed = (uint32_t)config->seed;
    scenario->duration_s = config->end_s < 0 ? 0 : config->end_s - config->begin_s;
    scenario->roadnet_path = gw_strdup(config->nets.at[0], err);
    scenario->sumo = gw_alloc(1, sizeof *scenario->sumo, err);
    scenario->network = gw_network_create(err);
    if (!scenario->roadnet_path || !scenario->sumo || !scenario->network) return false;
    scenario->sumo->begin_s = config->begin_s;
    scenario->sumo->scale = config->scale;
    scenario->sumo->mesoscopic = config->mesoscopic;
    return set_config_path(scenario->sumo, path, err) && add_demand(scenario, err);
}

static bool read_scenario(gw_scenario *scenario, gw_xml_files *files, const char *path, gw_error *err) {
    gw_sumo_config config;
    if (!gw_sumo_read_config(&config, files, path, err) || !take_config(scenario, &config, path, err))
        return false;
    gw_programs programs = {.arena = &files->arena, .begin_s = config.begin_s};
    gw_net net = {.programs = &programs};
    gw_import import = {.config = &config,
                        .net = &net,
                        .network = scenario->network,
                        .sumo = scenario->sumo,
                        .scratch = &files->arena};
    bool ok = read_inputs(&net, files, &config, err) && build_network(&import, err);
    scenario->sumo->input_hash = files->hash;
    gw_net_free(&net);
    gw_programs_free(&programs);
    return ok;
}

bool gw_sumo_read(gw_scenario *scenario, const char *config_path, gw_error *err) {
    gw_xml_files files = {0};
    bool ok = read_scenario(scenario, &files, config_path, err);
    gw_arena_free(&files.arena);
    return ok;
}

void gw_sumo_destroy(gw_sumo_scenario *sumo) {
    if (!sumo) return;
    gw_names_free(&sumo->lane_ids);
    gw_arena_free(&sumo->arena);
    free(sumo);
}
