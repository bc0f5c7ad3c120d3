#include "control/shipped.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "control/manifest.h"

static const char MODELS_FOLDER[] = "models";

// The program or library that holds this code, with links followed.
static bool find_own_file(gw_path *file, gw_error *err) {
    Dl_info unused;
    struct link_map *module;
    if (dladdr1(MODELS_FOLDER, &unused, (void **)&module, RTLD_DL_LINKMAP) && module->l_name[0])
        return realpath(module->l_name, file->text) || gw_file_fail(module->l_name, "find", err);
    // Unlike realpath, this still gives the folder of a program that was replaced while it ran.
    *file = (gw_path){0};
    return readlink("/proc/self/exe", file->text, sizeof file->text - 1) > 0 ||
           gw_file_fail("/proc/self/exe", "read", err);
}

static bool check_settings(const char *method, const gw_protocol *protocol, gw_error *err) {
    gw_protocol standard;
    if (!gw_protocol_find(&standard, protocol->name, err)) return false;
    json_t *trained = gw_json_built(gw_protocol_json(&standard), err);
    const char *changed = NULL;
    bool ok = trained && gw_find_changed_meaning(&changed, trained, protocol, err);
    json_decref(trained);
    return ok && (!changed || gw_fail(err, GW_UNSUPPORTED,
                                      "no %s model ships for the %s protocol with a changed protocol.%s",
                                      method, protocol->name, changed));
}

bool gw_shipped_model(gw_path *folder, const char *method, const gw_protocol *protocol, gw_error *err) {
    gw_path own;
    if (!find_own_file(&own, err) || !gw_path_format(folder, err, "%s/%s/%s-%s", dirname(own.text),
                                                     MODELS_FOLDER, method, protocol->name)) {
        return false;
    }
    if (gw_is_file_in(folder->text, GW_MANIFEST_FILE)) return check_settings(method, protocol, err);
    return gw_fail(err, GW_UNSUPPORTED,
                   "no %s model ships for the %s protocol: there is no %s/%s-%s beside the program", method,
                   protocol->name, MODELS_FOLDER, method, protocol->name);
}
