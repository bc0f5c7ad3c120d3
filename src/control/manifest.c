#include "control/manifest.h"

#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/json_members.h"
#include "base/memory.h"

json_t *gw_fingerprint_json(uint64_t fingerprint) {
    return json_sprintf("%016" PRIx64, fingerprint);
}

static bool explain_absence(const char *folder, const char *method, gw_error *err) {
    gw_path record;
    if (!gw_path_join(&record, folder, GW_TRAINING_FILE, err)) return false;
    if (gw_is_file(record.text)) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: its training has not finished; run the same `greenwise train` with --resume",
                       folder);
    }
    return gw_fail(err, GW_BAD_INPUT, "%s: %s; a model is the --out folder of `greenwise train %s`", folder,
                   gw_is_folder(folder) ? "the folder has no " GW_MANIFEST_FILE : "no such folder", method);
}

// Stored numbers keep 15 digits, so values are compared as they would be stored.
static bool stored_alike(const json_t *a, const json_t *b) {
    char a_text[64] = "", b_text[64] = "";
    (void)json_dumpb(a, a_text, sizeof a_text - 1, GW_JSON_LINE | JSON_ENCODE_ANY);
    (void)json_dumpb(b, b_text, sizeof b_text - 1, GW_JSON_LINE | JSON_ENCODE_ANY);
    return strcmp(a_text, b_text) == 0;
}

bool gw_find_changed_meaning(const char **setting, const json_t *trained, const gw_protocol *protocol,
                             gw_error *err) {
    static const char *const keys[] = {"phases", "asking", "decision_s"};
    json_t *asked = gw_json_built(gw_protocol_json(protocol), err);
    if (!asked) return false;
    *setting = NULL;
    for (size_t i = 0; !*setting && i < GW_COUNT(keys); i++) {
        if (!stored_alike(json_object_get(trained, keys[i]), json_object_get(asked, keys[i])))
            *setting = keys[i];
    }
    json_decref(asked);
    return true;
}

static bool check_protocol(const json_t *trained, const gw_protocol *protocol, gw_error *err) {
    const char *name = json_string_value(json_object_get(trained, "name"));
    if (!name) return gw_fail(err, GW_BAD_INPUT, "protocol.name is missing; train the model again");
    if (strcmp(name, protocol->name) != 0) {
        return gw_fail(
            err, GW_BAD_INPUT,
            "the model was trained under the %s protocol, not %s; pass --protocol %s, or train one "
            "under %s",
            name, protocol->name, name, protocol->name);
    }
    const char *changed;
    if (!gw_find_changed_meaning(&changed, trained, protocol, err)) return false;
    return !changed ||
           gw_fail(
               err, GW_BAD_INPUT,
               "the model was trained with another protocol.%s; use the value in this file, or train again",
               changed);
}

static bool check_kind(const json_t *manifest, const char *method, int format, gw_error *err) {
    static const gw_json_member members[] = {
        {"method", .kind = GW_JSON_TEXT}, {"format", .kind = GW_JSON_NUMBER}, {0}};
    if (!gw_json_has_members(manifest, members, err))
        return gw_fail_within(err, "it was not written by train");
    const char *made_by = json_string_value(json_object_get(manifest, "method"));
    double stored_format = json_number_value(json_object_get(manifest, "format"));
    if (strcmp(made_by, method) != 0) {
        return gw_fail(err, GW_BAD_INPUT, "this is a %s model; give one made by `greenwise train %s`",
                       made_by, method);
    }
    if (stored_format == format) return true;
    return gw_fail(err, GW_UNSUPPORTED, "the model has format %g and this version reads %d; train it again",
                   stored_format, format);
}

json_t *gw_manifest_read(const char *folder, const char *method, int format, const gw_protocol *protocol,
                         gw_error *err) {
    gw_path path;
    if (!gw_path_join(&path, folder, GW_MANIFEST_FILE, err)) return NULL;
    if (!gw_is_file(path.text) && !explain_absence(folder, method, err)) return NULL;
    json_t *manifest = gw_json_read(path.text, GW_RECORD_LIMIT_BYTES, err);
    if (!manifest) return NULL;
    if (check_kind(manifest, method, format, err) &&
        (!protocol || check_protocol(json_object_get(manifest, "protocol"), protocol, err))) {
        return manifest;
    }
    gw_error_prefix(err, "%s", path.text);
    json_decref(manifest);
    return NULL;
}
