#include "scenario/scenario.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "scenario/benchmark_store.h"
#include "scenario/cityflow.h"
#include "scenario/fingerprint.h"
#include "scenario/junction/build.h"
#include "scenario/junction/file.h"
#include "scenario/mistaken.h"
#include "scenario/random_demand.h"
#include "scenario/sumo/reader.h"

static const char GRID_PREFIX[] = "grid:";

gw_scenario_def gw_default_scenario_def(void) {
    return (gw_scenario_def){.grid = gw_default_grid_def()};
}

static bool load_roadnet(gw_scenario *scenario, const char *path, gw_error *err) {
    scenario->roadnet_path = gw_strdup(path, err);
    if (!scenario->roadnet_path) return false;
    scenario->network = gw_cityflow_read_roadnet(path, err);
    return scenario->network || gw_fail_if_mistaken(path, err);
}

static bool load_pair(gw_scenario *scenario, const char *roadnet_path, const char *flow_path, gw_error *err) {
    scenario->flow_path = gw_strdup(flow_path, err);
    if (!scenario->flow_path || !load_roadnet(scenario, roadnet_path, err)) return false;
    scenario->demand = gw_cityflow_read_flows(flow_path, scenario->network, err);
    return scenario->demand || gw_fail_if_mistaken(flow_path, err);
}

static bool load_with_random_flows(gw_scenario *scenario, const gw_scenario_def *def, gw_error *err) {
    if (!load_roadnet(scenario, def->roadnet_path, err)) return false;
    scenario->shaped_by_seed = true;
    scenario->demand = gw_random_demand(scenario->network, &def->grid, def->seed, err);
    return scenario->demand || gw_fail_within(err, "%s", def->roadnet_path);
}

// Returns what follows the number, or NULL if there is none of a usable size.
static const char *parse_side(const char *text, int *side) {
    if (!isdigit((unsigned char)text[0])) return NULL;
    char *end;
    long number = strtol(text, &end, 10);
    *side = (int)number;
    return number >= 1 && number <= GW_MAX_GRID_SIDE ? end : NULL;
}

static bool load_grid(gw_scenario *scenario, const gw_scenario_def *def, gw_error *err) {
    int rows, columns;
    const char *rest = parse_side(def->name + strlen(GRID_PREFIX), &rows);
    rest = rest && (*rest == 'x' || *rest == 'X') ? parse_side(rest + 1, &columns) : NULL;
    uint64_t seed = def->seed;
    scenario->shaped_by_seed = !rest || rest[0] != '@' || !isdigit((unsigned char)rest[1]);
    if (!scenario->shaped_by_seed) {
        char *end;
        seed = strtoull(rest + 1, &end, 10);
        rest = end;
    }
    if (!rest || *rest) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%.200s: write a grid as grid:ROWSxCOLUMNS, each from 1 to %d, such as grid:4x4",
                       def->name, GW_MAX_GRID_SIDE);
    }
    return gw_grid_generate(&scenario->network, &scenario->demand, rows, columns, &def->grid, seed, err) ||
           gw_fail_within(err, "%s", def->name);
}

static bool load_config(gw_scenario *scenario, const char *path, gw_error *err) {
    gw_cityflow_config config;
    if (!gw_cityflow_read_config(&config, path, err)) return gw_fail_if_mistaken(path, err);
    scenario->step_s = config.step_s;
    scenario->seed = config.seed;
    return load_pair(scenario, config.roadnet_path.text, config.flow_path.text, err);
}

// The caller fills in the junction.
static bool start_intersection(gw_scenario *scenario, const char *path, gw_error *err) {
    scenario->intersection = gw_alloc(1, sizeof *scenario->intersection, err);
    scenario->roadnet_path = gw_strdup(path, err);
    scenario->flow_path = gw_strdup(path, err);
    return scenario->intersection && scenario->roadnet_path && scenario->flow_path;
}

static bool load_intersection(gw_scenario *scenario, const char *path, gw_error *err) {
    return start_intersection(scenario, path, err) &&
           gw_intersection_read(scenario->intersection, path, err) && gw_build_intersection(scenario, err);
}

// In any letter case, and gzipped or not.
static bool has_extension(const char *path, const char *extension) {
    static const char gzipped[] = ".gz";
    size_t end = strlen(path), length = strlen(extension);
    if (end >= strlen(gzipped) && strcasecmp(path + end - strlen(gzipped), gzipped) == 0)
        end -= strlen(gzipped);
    return end >= length && strncasecmp(path + end - length, extension, length) == 0;
}

static bool load_file(gw_scenario *scenario, const char *path, gw_error *err) {
    if (has_extension(path, ".net.xml") || has_extension(path, ".rou.xml") ||
        has_extension(path, ".add.xml")) {
        return gw_fail(
            err, GW_BAD_INPUT,
            "%s: this is only part of a SUMO scenario; give its .sumocfg, or make one with: sumo -n "
            "NET.net.xml -r ROUTES.rou.xml --save-configuration NAME.sumocfg; SUMO's randomTrips.py makes "
            "routes",
            path);
    }
    bool is_sumo =
        has_extension(path, ".sumocfg") || has_extension(path, ".sumo.cfg") || has_extension(path, ".xml");
    if (is_sumo) return gw_sumo_read(scenario, path, err);
    return gw_is_junction_file(path) ? load_intersection(scenario, path, err)
                                     : load_config(scenario, path, err);
}

static bool fail_unknown(const char *name, gw_error *err) {
    gw_text names = {0};
    gw_benchmark_list(&names);
    gw_suggestion nearest = gw_suggest(name, strchr(name, ':') ? GRID_PREFIX : gw_text_string(&names));
    gw_error_set(err, GW_BAD_INPUT,
                 "%.500s: %s%s; a scenario is a .sumocfg, a CityFlow config file, a folder made by import, "
                 "grid:RxC, or a benchmark (%s)",
                 name, gw_is_folder(name) ? "this is a folder" : "no such file or benchmark", nearest.text,
                 gw_text_string(&names));
    gw_text_free(&names);
    return false;
}

static bool load_benchmark(gw_scenario *scenario, const gw_benchmark *benchmark, const char *data_folder,
                           gw_error *err) {
    gw_stored_benchmark stored;
    if (!gw_benchmark_locate(&stored, benchmark, data_folder, err)) return false;
    const gw_stored_file *files = stored.files;
    bool ok = benchmark->files[GW_BENCHMARK_CONFIG]
                  ? gw_sumo_read(scenario, files[GW_BENCHMARK_CONFIG].path.text, err)
                  : load_pair(scenario, files[GW_BENCHMARK_ROADNET].path.text,
                              files[GW_BENCHMARK_FLOWS].path.text, err);
    return ok || gw_benchmark_fail_load(benchmark, data_folder, err);
}

static bool load_named(gw_scenario *scenario, const gw_scenario_def *def, gw_error *err) {
    const gw_benchmark *benchmark = gw_find_benchmark(def->name);
    if (benchmark) return load_benchmark(scenario, benchmark, def->data_folder, err);
    if (strncasecmp(def->name, GRID_PREFIX, strlen(GRID_PREFIX)) == 0) return load_grid(scenario, def, err);
    if (gw_is_file_in(def->name, GW_JUNCTION_FILE)) {
        gw_path path;
        return gw_path_join(&path, def->name, GW_JUNCTION_FILE, err) &&
               load_intersection(scenario, path.text, err);
    }
    return gw_is_file(def->name) ? load_file(scenario, def->name, err) : fail_unknown(def->name, err);
}

static bool load(gw_scenario *scenario, const gw_scenario_def *def, gw_error *err) {
    bool named = def->name && !def->roadnet_path && !def->flow_path;
    bool paired = !def->name && def->roadnet_path && def->flow_path;
    if (!named && !paired) {
        return gw_fail(err, GW_BAD_USAGE, "give either a scenario, or both --roadnet FILE and --flow FILE");
    }
    scenario->step_s = 1;
    bool drawn = paired && strcmp(def->flow_path, GW_RANDOM_FLOWS) == 0;
    scenario->name = gw_strdup(named ? def->name : drawn ? def->roadnet_path : def->flow_path, err);
    if (!scenario->name) return false;
    gw_suggestion meant = gw_suggest(paired ? def->flow_path : "", GW_RANDOM_FLOWS);
    if (!drawn && *meant.text && !gw_is_file(def->flow_path))
        return gw_fail(err, GW_BAD_INPUT, "%s: there is no such file of flows%s", def->flow_path, meant.text);
    if (drawn) return load_with_random_flows(scenario, def, err);
    return named ? load_named(scenario, def, err)
                 : load_pair(scenario, def->roadnet_path, def->flow_path, err);
}

static gw_scenario *finish(gw_scenario *scenario, bool ok) {
    if (!ok) {
        gw_scenario_destroy(scenario);
        return NULL;
    }
    scenario->fingerprint = gw_scenario_fingerprint(scenario);
    return scenario;
}

gw_scenario *gw_scenario_load(const gw_scenario_def *def, gw_error *err) {
    gw_scenario *scenario = gw_alloc(1, sizeof *scenario, err);
    return finish(scenario, scenario && load(scenario, def, err));
}

gw_scenario *gw_scenario_from_intersection(const gw_intersection *site, uint64_t seed, gw_error *err) {
    gw_scenario *scenario = gw_alloc(1, sizeof *scenario, err);
    if (!scenario) return NULL;
    scenario->seed = seed;
    scenario->name = gw_strdup(site->site[0] ? site->site : "junction", err);
    if (!scenario->name || !start_intersection(scenario, scenario->name, err)) return finish(scenario, false);
    *scenario->intersection = *site;
    return finish(scenario, gw_build_intersection(scenario, err));
}

void gw_scenario_destroy(gw_scenario *scenario) {
    if (!scenario) return;
    gw_sumo_destroy(scenario->sumo);
    gw_demand_destroy(scenario->demand);
    gw_network_destroy(scenario->network);
    free(scenario->intersection);
    free(scenario->name);
    free(scenario->roadnet_path);
    free(scenario->flow_path);
    free(scenario);
}
