// Checks a JSON object's members, with errors that name the key.
#ifndef GW_BASE_JSON_MEMBERS_H
#define GW_BASE_JSON_MEMBERS_H

#include <jansson.h>

#include "base/error.h"

typedef enum gw_json_kind { GW_JSON_NUMBER, GW_JSON_TEXT, GW_JSON_LIST } gw_json_kind;

// A table of these ends with {0}.
typedef struct gw_json_member {
    const char *key;
    gw_json_kind kind;
    bool optional;
} gw_json_member;

// Whether it has each of `members`, of the right kind.
bool gw_json_has_members(const json_t *object, const gw_json_member *members, gw_error *err);

// The same, and no other.
bool gw_json_has_only(json_t *object, const gw_json_member *members, gw_error *err);

#endif
