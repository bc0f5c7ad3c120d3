// JSON added straight to a text. Building a tree for each line takes longer than a critic takes to decide.
// Whatever is not plain goes through Jansson, and the bytes are the same either way.
#ifndef GW_BASE_JSON_TEXT_H
#define GW_BASE_JSON_TEXT_H

#include <jansson.h>
#include <stdint.h>

#include "base/text.h"

// Adds the value on one line and releases it. NULL, from a failed allocation, fails the text.
void gw_text_add_json(gw_text *text, json_t *value);

// The same for the members of an object, without its braces.
void gw_text_add_members(gw_text *text, json_t *object);

// Each adds `before`, which is JSON already, and then the value. A real that is not finite is null.
void gw_put_string(gw_text *text, const char *before, const char *string);
void gw_put_integer(gw_text *text, const char *before, int64_t number);
void gw_put_real(gw_text *text, const char *before, double number);

#endif
