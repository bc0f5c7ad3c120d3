#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json_advice.h"

size_t gw_json_mark_bytes(const char *bytes, size_t size_bytes) {
    return size_bytes >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static json_t *parse(const char *bytes, size_t size_bytes, size_t flags, const char *name, gw_error *err) {
    size_t skipped = gw_json_mark_bytes(bytes, size_bytes);
    json_error_t fault;
    json_t *value = json_loadb(bytes + skipped, size_bytes - skipped,
                               flags | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    if (value) return value;
    if (size_bytes == skipped) {
        gw_error_set(err, GW_BAD_INPUT, "%s: the file is empty, or is not JSON", name);
        return NULL;
    }
    gw_error_set(err, GW_BAD_INPUT, "%s: line %d, column %d: not valid JSON: %s%s", name, fault.line,
                 fault.column, fault.text, gw_jansson_advice(bytes + skipped, size_bytes - skipped, &fault));
    return NULL;
}

json_t *gw_json_parse(const char *bytes, size_t size_bytes, const char *name, gw_error *err) {
    return parse(bytes, size_bytes, 0, name, err);
}

static json_t *read_file(const char *path, size_t limit_bytes, size_t flags, gw_error *err) {
    size_t size_bytes;
    char *bytes = gw_file_read(path, limit_bytes, &size_bytes, err);
    json_t *value = bytes ? parse(bytes, size_bytes, flags, path, err) : NULL;
    free(bytes);
    return value;
}

json_t *gw_json_read(const char *path, size_t limit_bytes, gw_error *err) {
    return read_file(path, limit_bytes, 0, err);
}

json_t *gw_json_read_reals(const char *path, size_t limit_bytes, gw_error *err) {
    return read_file(path, limit_bytes, JSON_DECODE_INT_AS_REAL, err);
}

static bool build_failed(gw_error *err) {
    return gw_fail(err, GW_NO_MEMORY, "could not build JSON: out of memory, or a text is not UTF-8");
}

bool gw_json_write(const char *path, const json_t *value, gw_error *err) {
    if (!value) return build_failed(err);
    gw_file_writer writer;
    bool ok = gw_file_begin(&writer, path, err) &&
              (json_dumpf(value, writer.stream, GW_JSON_PRETTY) == 0 || gw_file_fail(path, "write", err)) &&
              gw_file_append(&writer, "\n", 1, err) && gw_file_commit(&writer, err);
    gw_file_abandon(&writer);
    return ok;
}

bool gw_json_set(json_t *object, const char *key, json_t *value, gw_error *err) {
    return json_object_set_new(object, key, value) == 0 || build_failed(err);
}

static int add_dumped(const char *bytes, size_t length, void *text) {
    gw_text_add_bytes(text, bytes, length);
    return 0;
}

void gw_json_dump_to(gw_text *text, const json_t *value, size_t flags) {
    if (!value || json_dump_callback(value, add_dumped, text, flags) != 0) text->failed = true;
}

json_t *gw_json_real_or_null(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *gw_json_append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *gw_json_built(json_t *value, gw_error *err) {
    if (!value) build_failed(err);
    return value;
}
