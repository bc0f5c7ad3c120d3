// The name that a user most likely meant.
#ifndef GW_BASE_SUGGEST_H
#define GW_BASE_SUGGEST_H

#include "base/error.h"

enum { GW_MAX_SUGGESTED_BYTES = 64 };

// Held by value, so that it can be an argument of gw_fail.
typedef struct gw_suggestion {
    char text[GW_MAX_SUGGESTED_BYTES + sizeof " (did you mean ?)"];
} gw_suggestion;

// " (did you mean NAME?)" for the nearest of `names`, or "" if none is near. They are a list as a message
// shows it: parted by commas, in quotes or not. A name, typed or listed, ends at any ":", "[" or "=".
gw_suggestion gw_suggest(const char *typed, const char *names);

// Its index in names[count]. Otherwise -1, with an error that suggests the nearest such `kind` and lists
// them.
int gw_find_listed(const char *name, const char *const *names, int count, const char *kind, gw_error *err);

#endif
