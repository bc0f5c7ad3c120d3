// SUMO's XML files, read as a stream of elements. A file may be gzipped, and <include href> is followed.
#ifndef GW_SCENARIO_SUMO_XML_H
#define GW_SCENARIO_SUMO_XML_H

#include <stdint.h>

#include "base/file.h"
#include "base/memory.h"

// All the files that one scenario has read. Start with a zeroed struct, and free its arena.
typedef struct gw_xml_files {
    uint64_t hash;  // of their bytes, after decompression
    uint64_t size_bytes;
    int count, gzipped_count;
    gw_arena arena;  // holds the paths of places, and whatever else the handlers keep
} gw_xml_files;

typedef struct gw_xml_place {
    const char *path;
    long line;
} gw_xml_place;

#define gw_fail_at(err, place) gw_fail_within(err, "%s:%ld", (place).path, (place).line)

typedef struct gw_xml_element {
    const char *name;
    const char **attributes;  // name, value, name, value, ..., NULL
    bool is_root;             // of the file that was asked for
    gw_xml_place place;
} gw_xml_element;

// Any of the calls may be NULL. The reader puts the place before a call's error.
typedef struct gw_xml_handler {
    void *context;
    bool (*open)(void *context, const gw_xml_element *element, gw_error *err);
    bool (*close)(void *context, const char *name, gw_error *err);
    void (*text)(void *context, const char *bytes, size_t length);
} gw_xml_handler;

bool gw_xml_read(gw_xml_files *files, const char *path, const gw_xml_handler *handler, gw_error *err);

// Only adds a file, and those that it includes, to the hash.
bool gw_xml_skim(gw_xml_files *files, const char *path, gw_error *err);

// Where `name` lies when the file at `base` gives it.
bool gw_path_beside(gw_path *path, const char *base, const char *name, gw_error *err);

#endif
