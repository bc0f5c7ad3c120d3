// What to tell someone whose JSON a parser has refused.
#ifndef GW_BASE_JSON_ADVICE_H
#define GW_BASE_JSON_ADVICE_H

#include <jansson.h>
#include <stddef.h>

// Such words as "; remove the comma", if the parser stopped at a common slip, else "". It has read `stop` of
// the text's bytes, the faulty one included.
const char *gw_json_advice(const char *text, size_t size_bytes, size_t stop);

// The same from Jansson's own account of the fault.
const char *gw_jansson_advice(const char *text, size_t size_bytes, const json_error_t *fault);

#endif
