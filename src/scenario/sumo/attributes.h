// The values in SUMO's files, in the forms that SUMO takes.
#ifndef GW_SCENARIO_SUMO_ATTRIBUTES_H
#define GW_SCENARIO_SUMO_ATTRIBUTES_H

#include <string.h>

#include "scenario/sumo/xml.h"

// `name` is for the message. A number is finite and of a sane size.
bool gw_sumo_number(const char *name, const char *text, double *number, gw_error *err);
bool gw_sumo_integer(const char *name, const char *text, int *integer, gw_error *err);
bool gw_sumo_flag(const char *name, const char *text, bool *flag, gw_error *err);

// Seconds, H:M:S or D:H:M:S, rounded to SUMO's milliseconds.
bool gw_sumo_time(const char *name, const char *text, double *time_s, gw_error *err);

static inline bool gw_xml_is(const gw_xml_element *element, const char *name) {
    return element->name[0] == name[0] && strcmp(element->name, name) == 0;
}

// The attribute's value, or `fallback` if there is none.
const char *gw_xml_find(const gw_xml_element *element, const char *name, const char *fallback);

// Each fails if the attribute is missing.
bool gw_xml_text(const gw_xml_element *element, const char *name, const char **text, gw_error *err);
bool gw_xml_copy(const gw_xml_element *element, const char *name, gw_arena *arena, const char **copy,
                 gw_error *err);
bool gw_xml_number(const gw_xml_element *element, const char *name, double *number, gw_error *err);
bool gw_xml_integer(const gw_xml_element *element, const char *name, int *integer, gw_error *err);

// Takes `fallback` in place of a missing attribute, and fails if that is NULL.
bool gw_xml_time(const gw_xml_element *element, const char *name, const char *fallback, double *time_s,
                 gw_error *err);

// Makes room for one more item in a table of what the files hold, up to a limit. `items` is for the message.
bool gw_sumo_grow(void *array_address, size_t *capacity, int count, size_t item_bytes, const char *items,
                  gw_error *err);

// For a struct with `array`, `count` and `capacity.array`.
#define GW_SUMO_GROW(owner, array, count, err)                                                               \
    gw_sumo_grow(&(owner)->array, &(owner)->capacity.array, (owner)->count, sizeof *(owner)->array, #array,  \
                 err)

#endif
