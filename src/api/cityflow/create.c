// Making an engine from a CityFlow config, and the files of its replay.
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/cityflow/engine.h"
#include "base/folder.h"
#include "base/hash.h"

// ---- The network ----

static bool load_scenario(gw_cityflow *engine, gw_error *err) {
    gw_scenario_def def = gw_default_scenario_def();
    def.roadnet_path = engine->config.roadnet_path.text;
    def.flow_path = engine->config.flow_path.text;
    gw_scenario *scenario = engine->scenario = gw_scenario_load(&def, err);
    if (!scenario) return false;
    scenario->step_s = engine->config.step_s;
    engine->fingerprint = gw_hash(scenario->fingerprint, &scenario->step_s, sizeof scenario->step_s);
    engine->phases =
        gw_arena_alloc(&engine->arena, scenario->network->junction_count, sizeof *engine->phases, err);
    return engine->phases && gw_schedule_init(&engine->schedule, scenario, err);
}

static int compare_lanes(const void *left, const void *right) {
    return strcmp((*(const gw_lane *const *)left)->name, (*(const gw_lane *const *)right)->name);
}

static bool sort_lanes(gw_cityflow *engine, gw_error *err) {
    const gw_network *network = engine->scenario->network;
    const gw_lane **lanes = gw_arena_alloc(&engine->arena, network->lane_count, sizeof(gw_lane *), err);
    engine->sorted_lanes = gw_arena_alloc(&engine->arena, network->lane_count, sizeof(int), err);
    if (engine->arena.failed) return false;
    for (int i = 0; i < network->lane_count; i++) lanes[i] = &network->lanes[i];
    qsort(lanes, network->lane_count, sizeof(gw_lane *), compare_lanes);
    for (int i = 0; i < network->lane_count; i++) engine->sorted_lanes[i] = (int)(lanes[i] - network->lanes);
    return true;
}

static bool name_links(gw_cityflow *engine, gw_error *err) {
    static const char joint[] = "_TO_";
    const gw_network *network = engine->scenario->network;
    engine->link_names = gw_arena_alloc(&engine->arena, network->link_count, sizeof(char *), err);
    for (int i = 0; engine->link_names && i < network->link_count; i++) {
        const char *from = network->lanes[network->links[i].from_lane].name;
        const char *to = network->lanes[network->links[i].to_lane].name;
        char *name = gw_arena_alloc(&engine->arena, strlen(from) + sizeof joint + strlen(to), 1, err);
        if (!name) return false;
        stpcpy(stpcpy(stpcpy(name, from), joint), to);
        engine->link_names[i] = name;
    }
    return engine->link_names != NULL;
}

// ---- The replay ----

static bool is_same_file(const char *path, const char *other) {
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// Makes the file's folder if it is missing.
static bool place_output(const gw_cityflow *engine, const char *file, gw_path *path, gw_error *err) {
    const gw_cityflow_config *config = &engine->config;
    if (!gw_cityflow_config_path(config, file, path, err)) return false;
    if (is_same_file(path->text, engine->config_path.text) ||
        is_same_file(path->text, config->roadnet_path.text) ||
        is_same_file(path->text, config->flow_path.text)) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: the replay would overwrite this input; give it a file of its own", path->text);
    }
    gw_path folder = *path;
    char *slash = strrchr(folder.text, '/');
    if (!slash || slash == folder.text) return true;
    *slash = '\0';
    return gw_folder_make(folder.text, err);
}

static bool expect_replay(const gw_cityflow *engine, gw_error *err) {
    return engine->replay ||
           gw_fail(err, GW_UNSUPPORTED, "there is no replay unless the config has \"saveReplay\": true");
}

bool gw_cityflow_set_replay_file(gw_cityflow *engine, const char *file, gw_error *err) {
    gw_path path;
    return expect_replay(engine, err) && place_output(engine, file, &path, err) &&
           gw_replay_open(engine->replay, path.text, err);
}

bool gw_cityflow_set_save_replay(gw_cityflow *engine, bool on, gw_error *err) {
    if (on && !expect_replay(engine, err)) return false;
    engine->saves_replay = on;
    return true;
}

static bool start_replay(gw_cityflow *engine, const gw_fields *fields) {
    const gw_node *root = gw_document_root(fields->document);
    const gw_node *map = gw_field(fields, root, "roadnetLogFile", GW_NODE_STRING);
    const gw_node *log = map ? gw_field(fields, root, "replayLogFile", GW_NODE_STRING) : NULL;
    if (!log) return false;
    gw_path map_path;
    engine->replay = gw_replay_create(engine->scenario->network, fields->err);
    return engine->replay && place_output(engine, map->string, &map_path, fields->err) &&
           gw_cityflow_set_replay_file(engine, log->string, fields->err) &&
           gw_replay_write_map(engine->scenario->network, map_path.text, fields->err);
}

// ---- The engine ----

static bool read_switch(const gw_fields *fields, const char *key, bool *on) {
    const gw_node *node;
    if (!gw_optional_field(fields, gw_document_root(fields->document), key, GW_NODE_BOOL, &node))
        return false;
    *on = node && node->truth;
    return true;
}

static bool set_up(gw_cityflow *engine, const char *path, const gw_fields *fields) {
    gw_error *err = fields->err;
    gw_path working_folder;  // spelled out, so that a later change of folder does not move the replay
    if (!realpath(path, engine->config_path.text)) return gw_file_fail(path, "open", err);
    return gw_cityflow_config_from(&engine->config, path, fields,
                                   getcwd(working_folder.text, sizeof working_folder.text)) &&
           read_switch(fields, "rlTrafficLight", &engine->controls_lights) &&
           read_switch(fields, "saveReplay", &engine->saves_replay) && load_scenario(engine, err) &&
           sort_lanes(engine, err) && name_links(engine, err) && gw_cityflow_reset(engine, true, err) &&
           (!engine->saves_replay || start_replay(engine, fields));
}

gw_cityflow *gw_cityflow_create(const char *config_path, gw_error *err) {
    gw_document *document = gw_document_read(config_path, NULL, NULL, err);
    gw_cityflow *engine = document ? gw_alloc(1, sizeof *engine, err) : NULL;
    bool ok = engine && set_up(engine, config_path, &(gw_fields){.document = document, .err = err});
    gw_document_destroy(document);
    if (ok) return engine;
    gw_cityflow_destroy(engine);
    return NULL;
}

void gw_cityflow_destroy(gw_cityflow *engine) {
    if (!engine) return;
    gw_replay_destroy(engine->replay);
    gw_fleet_destroy(engine->fleet);
    gw_fleet_destroy(engine->spare);
    gw_schedule_free(&engine->schedule);
    gw_arena_free(&engine->arena);
    gw_scenario_destroy(engine->scenario);
    free(engine);
}
