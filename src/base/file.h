// Reading files, and writing them whole or not at all.
#ifndef GW_BASE_FILE_H
#define GW_BASE_FILE_H

#include <stddef.h>
#include <stdio.h>

#include "base/error.h"

enum { GW_PATH_BYTES = 4096 };

// A path held by value, so that building one needs no cleanup.
typedef struct gw_path {
    char text[GW_PATH_BYTES];
} gw_path;

bool gw_path_format(gw_path *path, gw_error *err, const char *format, ...) GW_PRINTF(3);
bool gw_path_join(gw_path *path, const char *folder, const char *name, gw_error *err);

bool gw_is_file(const char *path);
bool gw_is_folder(const char *path);
bool gw_is_file_in(const char *folder, const char *name);

// The whole file with a NUL after it, released with free(). A file over `limit_bytes` is refused.
// `size_bytes` may be NULL.
char *gw_file_read(const char *path, size_t limit_bytes, size_t *size_bytes, gw_error *err);

// A file being written under "<path>.partial". It takes its real name only once it is complete and on disk.
typedef struct gw_file_writer {
    FILE *stream;  // stdio may write here directly: errors surface in gw_file_commit
    gw_path path, partial_path;
} gw_file_writer;

bool gw_file_begin(gw_file_writer *writer, const char *path, gw_error *err);
bool gw_file_append(gw_file_writer *writer, const void *bytes, size_t size_bytes, gw_error *err);

// Closes the writer whether or not it succeeds. On failure any earlier file at the path is untouched.
bool gw_file_commit(gw_file_writer *writer, gw_error *err);

// Discards what was written. Does nothing to a zeroed or committed writer.
void gw_file_abandon(gw_file_writer *writer);

// Begin, append and commit in one call.
bool gw_file_write(const char *path, const void *bytes, size_t size_bytes, gw_error *err);

// Fills `err` from errno, as "<path>: cannot <action>: <reason>". Always false.
bool gw_file_fail(const char *path, const char *action, gw_error *err);

#endif
