#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "scenario/cityflow.h"

static const char *const FILE_NAMES[] = {
    [GW_CITYFLOW_ROADNET] = "a road network",
    [GW_CITYFLOW_FLOWS] = "a list of flows",
    [GW_CITYFLOW_CONFIG] = "a config",
};

static const char *const FILE_OUTLINES[] = {
    [GW_CITYFLOW_ROADNET] = "an object with \"intersections\" and \"roads\"",
    [GW_CITYFLOW_FLOWS] = "a list of objects, each with a \"vehicle\" and a \"route\"",
    [GW_CITYFLOW_CONFIG] = "an object with \"roadnetFile\" and \"flowFile\"",
};

static int recognise(const gw_node *root) {
    if (root->kind == GW_NODE_LIST) return GW_CITYFLOW_FLOWS;
    if (gw_node_find(root, "intersections") || gw_node_find(root, "roads")) return GW_CITYFLOW_ROADNET;
    if (gw_node_find(root, "roadnetFile") || gw_node_find(root, "flowFile")) return GW_CITYFLOW_CONFIG;
    return GW_NONE;
}

bool gw_cityflow_expect(const char *path, const gw_node *root, gw_cityflow_file expected, gw_error *err) {
    int found = recognise(root);
    if (found == (int)expected) return true;
    if (found == GW_NONE) {
        return gw_fail(err, GW_BAD_INPUT, "%s: this is %snot %s in CityFlow's format, which is %s", path,
                       gw_node_find(root, "static") ? "the map of a replay, " : "", FILE_NAMES[expected],
                       FILE_OUTLINES[expected]);
    }
    const char *advice = "the network and the flows may be swapped";
    if (expected == GW_CITYFLOW_CONFIG)
        advice = "name the pair in a config, or give it as --roadnet FILE --flow FILE";
    if (found == GW_CITYFLOW_CONFIG) advice = "give it alone, as the scenario";
    return gw_fail(err, GW_BAD_INPUT, "%s: this is %s, not %s; %s", path, FILE_NAMES[found],
                   FILE_NAMES[expected], advice);
}

bool gw_cityflow_config_path(const gw_cityflow_config *config, const char *file, gw_path *path,
                             gw_error *err) {
    if (file[0] == '/' && !config->has_dir) return gw_path_format(path, err, "%s", file);
    return gw_path_join(path, config->folder.text, file, err);
}

// base/dir/file, where an absolute part replaces what comes before it.
static bool place_roadnet(gw_cityflow_config *config, const char *base, const char *dir, const char *file,
                          gw_error *err) {
    config->has_dir = dir[0] != '\0';
    return gw_path_join(&config->folder, dir[0] == '/' ? "" : base, dir, err) &&
           gw_cityflow_config_path(config, file, &config->roadnet_path, err);
}

// Cuts an absolute path down to the folder that holds it; false at the root.
static bool climb(gw_path *path) {
    char *slash = strrchr(path->text, '/');
    if (!slash || !slash[1]) return false;
    slash[slash == path->text] = '\0';
    return true;
}

static bool find_roadnet(gw_cityflow_config *config, const char *path, const char *working_folder,
                         const char *dir, const char *file, gw_error *err) {
    gw_path base;
    if (!realpath(path, base.text)) return gw_file_fail(path, "open", err);
    climb(&base);
    if (!place_roadnet(config, working_folder ? working_folder : base.text, dir, file, err)) return false;
    gw_path first_tried = config->roadnet_path;
    if (gw_is_file(first_tried.text)) return true;
    do {
        if (!place_roadnet(config, base.text, dir, file, err)) return false;
        if (gw_is_file(config->roadnet_path.text)) return true;
    } while (climb(&base));
    return gw_fail(err, GW_BAD_INPUT,
                   "%s: no road network at %s; \"dir\" and \"roadnetFile\" are joined, and if relative are "
                   "taken from %sthe config's folder or one above it",
                   path, first_tried.text, working_folder ? "the working folder, " : "");
}

bool gw_cityflow_config_from(gw_cityflow_config *config, const char *path, const gw_fields *fields,
                             const char *working_folder) {
    const gw_node *root = gw_document_root(fields->document), *dir;
    if (!gw_cityflow_expect(path, root, GW_CITYFLOW_CONFIG, fields->err)) return false;
    const gw_node *roadnet = gw_field(fields, root, "roadnetFile", GW_NODE_STRING);
    const gw_node *flows = roadnet ? gw_field(fields, root, "flowFile", GW_NODE_STRING) : NULL;
    double seed = 0;
    config->step_s = 1;
    if (!flows || !gw_optional_field(fields, root, "dir", GW_NODE_STRING, &dir) ||
        !gw_optional_number_field(fields, root, "interval", 0.01, 10, &config->step_s) ||
        !gw_optional_number_field(fields, root, "seed", INT32_MIN, UINT32_MAX, &seed)) {
        return false;
    }
    if (seed != floor(seed)) return gw_fields_fail(fields, root, "\"seed\" must be a whole number");
    config->seed = (uint32_t)(int64_t)seed;
    return find_roadnet(config, path, working_folder, dir ? dir->string : "", roadnet->string, fields->err) &&
           gw_cityflow_config_path(config, flows->string, &config->flow_path, fields->err);
}

bool gw_cityflow_read_config(gw_cityflow_config *config, const char *path, gw_error *err) {
    gw_document *document = gw_document_read(path, NULL, NULL, err);
    bool ok = document &&
              gw_cityflow_config_from(config, path, &(gw_fields){.document = document, .err = err}, NULL);
    gw_document_destroy(document);
    return ok;
}
