#include "base/json_members.h"

#include <string.h>

#include "base/suggest.h"
#include "base/text.h"

static const char *const KIND_NAMES[] = {[GW_JSON_NUMBER] = "a number, without quotes",
                                         [GW_JSON_TEXT] = "text in quotes",
                                         [GW_JSON_LIST] = "a list"};

static bool is_of_kind(const json_t *value, gw_json_kind kind) {
    if (kind == GW_JSON_NUMBER) return json_is_number(value);
    return kind == GW_JSON_TEXT ? json_is_string(value) : json_is_array(value);
}

bool gw_json_has_members(const json_t *object, const gw_json_member *members, gw_error *err) {
    if (!json_is_object(object)) return gw_fail(err, GW_BAD_INPUT, "it must be an object, in { and }");
    for (const gw_json_member *member = members; member->key; member++) {
        const json_t *value = json_object_get(object, member->key);
        if (value ? is_of_kind(value, member->kind) : member->optional) continue;
        return gw_fail(err, GW_BAD_INPUT, "\"%s\" %smust be %s", member->key, value ? "" : "is missing; it ",
                       KIND_NAMES[member->kind]);
    }
    return true;
}

static bool fail_unknown(const char *key, const gw_json_member *members, gw_error *err) {
    gw_text keys = {0};
    for (const gw_json_member *member = members; member->key; member++)
        gw_text_addf(&keys, "%s%s", member > members ? ", " : "", member->key);
    gw_error_set(err, GW_BAD_INPUT, "unknown key \"%.100s\"%s; the keys here are %s", key,
                 gw_suggest(key, gw_text_string(&keys)).text, gw_text_string(&keys));
    gw_text_free(&keys);
    return false;
}

bool gw_json_has_only(json_t *object, const gw_json_member *members, gw_error *err) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        const gw_json_member *member = members;
        while (member->key && strcmp(member->key, key) != 0) member++;
        if (!member->key) return fail_unknown(key, members, err);
    }
    return gw_json_has_members(object, members, err);
}
