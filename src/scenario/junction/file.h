// junction.json: a gw_intersection in the form that an engineer edits. docs/junction.md describes it.
#ifndef GW_SCENARIO_JUNCTION_FILE_H
#define GW_SCENARIO_JUNCTION_FILE_H

#include <jansson.h>

#include "scenario/junction/intersection.h"

#define GW_JUNCTION_FILE "junction.json"

// Of a completed junction. Whole or not at all.
bool gw_intersection_write(const gw_intersection *site, const char *path, gw_error *err);

// Also completes it. A value that was edited since it was assumed is no longer listed as assumed.
bool gw_intersection_read(gw_intersection *site, const char *path, gw_error *err);

// By its contents, whatever its name.
bool gw_is_junction_file(const char *path);

// An array of strings, one line for each assumption: what, the value and why. NULL if out of memory.
json_t *gw_intersection_assumptions(const gw_intersection *site);

#endif
