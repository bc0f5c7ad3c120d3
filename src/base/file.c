#include "base/file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

bool gw_file_fail(const char *path, const char *action, gw_error *err) {
    gw_status status = errno == ENOENT || errno == EISDIR || errno == ENOTDIR ? GW_BAD_INPUT : GW_IO_FAILED;
    return gw_fail(err, status, "%s: cannot %s: %s", path, action, strerror(errno));
}

bool gw_path_format(gw_path *path, gw_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (length >= 0 && length < GW_PATH_BYTES) return true;
    return gw_fail(err, GW_BAD_INPUT, "%.200s...: the path is over %d bytes long", path->text, GW_PATH_BYTES);
}

bool gw_path_join(gw_path *path, const char *folder, const char *name, gw_error *err) {
    size_t length = strlen(folder);
    return gw_path_format(path, err, "%s%s%s", folder, length && folder[length - 1] != '/' ? "/" : "", name);
}

bool gw_is_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && !S_ISDIR(info.st_mode);
}

bool gw_is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool gw_is_file_in(const char *folder, const char *name) {
    gw_path path;
    gw_error too_long;
    return gw_path_join(&path, folder, name, &too_long) && gw_is_file(path.text);
}

// Reads to the end rather than trusting the size, which a pipe does not have.
static bool read_stream(FILE *stream, const char *path, size_t limit_bytes, char **bytes, size_t *size_bytes,
                        gw_error *err) {
    struct stat info;
    if (fstat(fileno(stream), &info) != 0) return gw_file_fail(path, "read", err);
    size_t capacity = 0;
    for (size_t expected = (size_t)info.st_size; expected <= limit_bytes; expected = *size_bytes) {
        if (!gw_reserve((void *)bytes, &capacity, expected + BUFSIZ, 1, err)) return false;
        *size_bytes += fread(*bytes + *size_bytes, 1, capacity - *size_bytes - 1, stream);
        (*bytes)[*size_bytes] = '\0';  // NOLINT(clang-analyzer-security.ArrayBound): fread left room
        if (ferror(stream)) return gw_file_fail(path, "read", err);
        if (!feof(stream)) continue;
        if (*size_bytes <= limit_bytes) return true;
        break;
    }
    return gw_fail(err, GW_BAD_INPUT, "%s: the file is over the limit of %g MiB", path,
                   (double)limit_bytes / (1024.0 * 1024.0));
}

char *gw_file_read(const char *path, size_t limit_bytes, size_t *size_bytes, gw_error *err) {
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        gw_file_fail(path, "open", err);
        return NULL;
    }
    char *bytes = NULL;
    size_t size = 0;
    bool ok = read_stream(stream, path, limit_bytes, &bytes, &size, err);
    (void)fclose(stream);
    if (!ok) {
        free(bytes);
        return NULL;
    }
    if (size_bytes) *size_bytes = size;
    return bytes;
}

bool gw_file_begin(gw_file_writer *writer, const char *path, gw_error *err) {
    writer->stream = NULL;
    if (!gw_path_format(&writer->path, err, "%s", path)) return false;
    if (!gw_path_format(&writer->partial_path, err, "%s.partial", path)) return false;
    writer->stream = fopen(writer->partial_path.text, "wbe");
    return writer->stream || gw_file_fail(path, "write", err);
}

bool gw_file_append(gw_file_writer *writer, const void *bytes, size_t size_bytes, gw_error *err) {
    if (size_bytes == 0 || fwrite(bytes, 1, size_bytes, writer->stream) == size_bytes) return true;
    return gw_file_fail(writer->path.text, "write", err);
}

bool gw_file_commit(gw_file_writer *writer, gw_error *err) {
    FILE *stream = writer->stream;
    writer->stream = NULL;
    bool ok = (fflush(stream) == 0 && !ferror(stream) && fsync(fileno(stream)) == 0) ||
              gw_file_fail(writer->path.text, "write", err);
    if (fclose(stream) != 0 && ok) ok = gw_file_fail(writer->path.text, "write", err);
    if (ok && rename(writer->partial_path.text, writer->path.text) != 0) {
        ok = gw_file_fail(writer->path.text, "write", err);
    }
    if (!ok) (void)unlink(writer->partial_path.text);
    return ok;
}

void gw_file_abandon(gw_file_writer *writer) {
    if (!writer->stream) return;
    (void)fclose(writer->stream);
    (void)unlink(writer->partial_path.text);
    writer->stream = NULL;
}

bool gw_file_write(const char *path, const void *bytes, size_t size_bytes, gw_error *err) {
    gw_file_writer writer;
    bool ok = gw_file_begin(&writer, path, err) && gw_file_append(&writer, bytes, size_bytes, err) &&
              gw_file_commit(&writer, err);
    gw_file_abandon(&writer);
    return ok;
}
