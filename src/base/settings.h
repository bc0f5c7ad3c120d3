// Tables that describe the fields of a def struct, so that one piece of code reads them from a config
// file, checks their ranges and records them in outputs.
#ifndef GW_BASE_SETTINGS_H
#define GW_BASE_SETTINGS_H

#include <jansson.h>
#include <stddef.h>

#include "base/error.h"

typedef enum gw_setting_type {
    GW_SETTING_INT,     // int
    GW_SETTING_REAL,    // double
    GW_SETTING_BOOL,    // bool
    GW_SETTING_CHOICE,  // an int or enum, given by name
    GW_SETTING_TEXT,    // an array of char, whose size is `max`
    GW_SETTING_TAKEN,   // no field: the caller takes it out of the section first, and records it
} gw_setting_type;

// A table is an array of these that ends with {0}.
typedef struct gw_setting {
    const char *name;
    size_t offset;
    gw_setting_type type;
    double min, max;             // both included; for numbers
    const char *const *choices;  // ends with NULL; for a choice
} gw_setting;

// Rows of a table. A setting has the name of its field.
// clang-format off
#define GW_INT_SETTING(def, field, min, max) {#field, offsetof(def, field), GW_SETTING_INT, min, max, NULL}
#define GW_REAL_SETTING(def, field, min, max) {#field, offsetof(def, field), GW_SETTING_REAL, min, max, NULL}
#define GW_BOOL_SETTING(def, field) {#field, offsetof(def, field), GW_SETTING_BOOL, 0, 0, NULL}
#define GW_CHOICE_SETTING(def, field, names) {#field, offsetof(def, field), GW_SETTING_CHOICE, 0, 0, names}
#define GW_TEXT_SETTING(def, field) {#field, offsetof(def, field), GW_SETTING_TEXT, 0, sizeof((def *)0)->field, NULL}
#define GW_TAKEN_SETTING(name) {#name, 0, GW_SETTING_TAKEN, 0, 0, NULL}
// clang-format on

// Sets the fields of `def` that config[section] names. `config` may be NULL or lack the section. An unknown
// name, a wrong type and a value out of range are errors; the caller adds the file's name to them.
bool gw_settings_read(void *def, const gw_setting *table, const json_t *config, const char *section,
                      gw_error *err);

// Every field of `def`, as an object that gw_settings_read accepts as a section. NULL if out of memory.
json_t *gw_settings_json(const void *def, const gw_setting *table);

#endif
