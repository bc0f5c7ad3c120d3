// Reads optional fields of a Hugging Face config. A field that is missing or null keeps its value.
#ifndef GW_LM_FIELDS_H
#define GW_LM_FIELDS_H

#include <jansson.h>

#include "base/error.h"

enum { GW_LM_MAX_CONFIG_BYTES = 16 << 20 };

// NULL if the field is missing or null.
json_t *gw_lm_field(const json_t *object, const char *key);
// Whether the field switches something on: it is there, and not null, false, "none" or empty.
bool gw_lm_field_is_on(const json_t *object, const char *key);
bool gw_lm_field_require(const json_t *object, const char *key, gw_error *err);

bool gw_lm_field_int(const json_t *object, const char *key, int *value, gw_error *err);
bool gw_lm_field_real(const json_t *object, const char *key, double *value, gw_error *err);
bool gw_lm_field_bool(const json_t *object, const char *key, bool *value, gw_error *err);
bool gw_lm_field_text(const json_t *object, const char *key, const char **value, gw_error *err);

#endif
