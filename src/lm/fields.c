#include "lm/fields.h"

#include <limits.h>
#include <string.h>

json_t *gw_lm_field(const json_t *object, const char *key) {
    json_t *field = json_object_get(object, key);
    return json_is_null(field) ? NULL : field;
}

bool gw_lm_field_is_on(const json_t *object, const char *key) {
    const json_t *field = gw_lm_field(object, key);
    if (json_is_string(field)) return strcmp(json_string_value(field), "none") != 0;
    if (json_is_array(field) || json_is_object(field))
        return json_array_size(field) + json_object_size(field) > 0;
    return field && !json_is_false(field);
}

bool gw_lm_field_require(const json_t *object, const char *key, gw_error *err) {
    return gw_lm_field(object, key) || gw_fail(err, GW_BAD_INPUT, "%s is missing", key);
}

static bool must_be(const char *key, const char *kind, gw_error *err) {
    return gw_fail(err, GW_BAD_INPUT, "%s must be %s", key, kind);
}

bool gw_lm_field_int(const json_t *object, const char *key, int *value, gw_error *err) {
    const json_t *field = gw_lm_field(object, key);
    if (!field) return true;
    json_int_t number = json_is_integer(field) ? json_integer_value(field) : 0;
    if (number < 1 || number > INT_MAX) return must_be(key, "a whole number from 1 to 2147483647", err);
    *value = (int)number;
    return true;
}

bool gw_lm_field_real(const json_t *object, const char *key, double *value, gw_error *err) {
    const json_t *field = gw_lm_field(object, key);
    if (!field) return true;
    if (!json_is_number(field) || json_number_value(field) < 0)
        return must_be(key, "a number, 0 or more", err);
    *value = json_number_value(field);
    return true;
}

bool gw_lm_field_bool(const json_t *object, const char *key, bool *value, gw_error *err) {
    const json_t *field = gw_lm_field(object, key);
    if (!field) return true;
    if (!json_is_boolean(field)) return must_be(key, "true or false", err);
    *value = json_is_true(field);
    return true;
}

bool gw_lm_field_text(const json_t *object, const char *key, const char **value, gw_error *err) {
    const json_t *field = gw_lm_field(object, key);
    if (!field) return true;
    if (!json_is_string(field)) return must_be(key, "a string", err);
    *value = json_string_value(field);
    return true;
}
