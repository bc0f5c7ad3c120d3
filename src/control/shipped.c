#include "control/shipped.h"

#include "base/json.h"
#include "base/process.h"
#include "control/manifest.h"

static const char MODELS_FOLDER[] = "models";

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

bool gw_shipped_folder(gw_path *folder, const char *name, gw_error *err) {
    gw_path own;
    return gw_own_folder(&own, err) && gw_path_format(folder, err, "%s/%s/%s", own.text, MODELS_FOLDER, name);
}

bool gw_shipped_model(gw_path *folder, const char *method, const gw_protocol *protocol, gw_error *err) {
    gw_path name;
    if (!gw_path_format(&name, err, "%s-%s", method, protocol->name) ||
        !gw_shipped_folder(folder, name.text, err))
        return false;
    if (gw_is_file_in(folder->text, GW_MANIFEST_FILE)) return check_settings(method, protocol, err);
    return gw_fail(err, GW_UNSUPPORTED,
                   "no %s model ships for the %s protocol: there is no %s/%s-%s beside the program", method,
                   protocol->name, MODELS_FOLDER, method, protocol->name);
}
