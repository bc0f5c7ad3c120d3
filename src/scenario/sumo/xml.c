#include "scenario/sumo/xml.h"

#include <expat.h>
#include <string.h>
#include <zlib.h>

#include "base/hash.h"
#include "scenario/sumo/attributes.h"
#include "scenario/sumo/encoding.h"

enum {
    CHUNK_BYTES = 64 * 1024,
    MAX_FILES = 10000,
    MAX_TOTAL_GIB = 16,
    MAX_TAG_MIB = 32,  // from one element to the next, since Expat holds a whole tag in memory
    MAX_DEPTH = 64,    // of elements, counted on through included files
};

typedef struct reader {
    gw_xml_files *files;
    const gw_xml_handler *handler;
    const char *path;
    XML_Parser parser;
    int depth;
    size_t bytes_since_element;
    bool failed;
    gw_error *err;
} reader;

static bool read_file(gw_xml_files *files, const char *path, const gw_xml_handler *handler, int depth,
                      gw_error *err);

bool gw_path_beside(gw_path *path, const char *base, const char *name, gw_error *err) {
    const char *slash = strrchr(base, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash - base) + 1 : 0;
    return gw_path_format(path, err, "%.*s%s", folder_length, base, name);
}

// ---- Bytes ----

static gzFile open_stream(gw_xml_files *files, const char *path, gw_error *err) {
    if (++files->count > MAX_FILES) {
        gw_error_set(err, GW_BAD_INPUT, "%s: a scenario may read %d files at most", path, MAX_FILES);
        return NULL;
    }
    gzFile stream = gzopen(path, "rbe");
    if (!stream) gw_file_fail(path, "open", err);
    files->gzipped_count += stream && !gzdirect(stream);
    return stream;
}

// Fills chunk[CHUNK_BYTES]. A length of 0 is the end of the file.
static bool read_chunk(gw_xml_files *files, gzFile stream, const char *path, char *chunk, int *length,
                       gw_error *err) {
    int status;
    *length = gzread(stream, chunk, CHUNK_BYTES);
    (void)gzerror(stream, &status);
    if (status == Z_ERRNO) return gw_file_fail(path, "read", err);
    if (status != Z_OK)
        return gw_fail(err, GW_BAD_INPUT, "%s: the gzipped data is damaged or cut short", path);
    files->hash = gw_hash(files->hash, chunk, (size_t)*length);
    files->size_bytes += (uint64_t)*length;
    if (files->size_bytes <= (uint64_t)MAX_TOTAL_GIB << 30) return true;
    return gw_fail(err, GW_BAD_INPUT, "%s: the scenario's files are over the limit of %d GiB", path,
                   MAX_TOTAL_GIB);
}

// ---- Elements ----

static gw_xml_place place_of(const reader *own) {
    return (gw_xml_place){own->path, (long)XML_GetCurrentLineNumber(own->parser)};
}

static void stop(reader *own) {
    own->failed = true;
    (void)XML_StopParser(own->parser, XML_FALSE);
}

static void stop_here(reader *own) {
    (void)gw_fail_at(own->err, place_of(own));
    stop(own);
}

// An error within the included file names its own place.
static void include(reader *own, const gw_xml_element *element) {
    const char *name;
    gw_path path;
    if (!gw_xml_text(element, "href", &name, own->err) || !gw_path_beside(&path, own->path, name, own->err)) {
        stop_here(own);
    } else if (!gw_is_file(path.text)) {
        gw_error_set(own->err, GW_BAD_INPUT, "there is no file %s to include", path.text);
        stop_here(own);
    } else if (!read_file(own->files, path.text, own->handler, own->depth, own->err)) {
        stop(own);
    }
}

static void on_open(void *context, const char *name, const char **attributes) {
    reader *own = context;
    gw_xml_element element = {name, attributes, own->depth == 0, place_of(own)};
    own->bytes_since_element = 0;
    if (++own->depth > MAX_DEPTH) {
        gw_error_set(own->err, GW_BAD_INPUT, "elements are nested over %d deep; does a file include itself?",
                     MAX_DEPTH);
        stop_here(own);
    } else if (gw_xml_is(&element, "include")) {
        include(own, &element);
    } else if (own->handler->open && !own->handler->open(own->handler->context, &element, own->err)) {
        stop_here(own);
    }
}

static void on_close(void *context, const char *name) {
    reader *own = context;
    own->depth--;
    if (own->failed || !own->handler->close) return;
    if (!own->handler->close(own->handler->context, name, own->err)) stop_here(own);
}

static void on_text(void *context, const char *bytes, int length) {
    const reader *own = context;
    own->handler->text(own->handler->context, bytes, (size_t)length);
}

// Expat itself bounds how far internal entities may expand.
static int on_external_entity(XML_Parser parser, const char *context, const char *base, const char *system_id,
                              const char *public_id) {
    (void)context, (void)base, (void)public_id;
    reader *own = XML_GetUserData(parser);
    gw_error_set(own->err, GW_UNSUPPORTED, "external entities are not read; use <include href=\"%.200s\"/>",
                 system_id);
    stop_here(own);
    return XML_STATUS_ERROR;
}

static bool parse(reader *own, gzFile stream) {
    XML_SetUserData(own->parser, own);
    XML_SetElementHandler(own->parser, on_open, on_close);
    XML_SetExternalEntityRefHandler(own->parser, on_external_entity);
    gw_xml_allow_any_encoding(own->parser);
    if (own->handler->text) XML_SetCharacterDataHandler(own->parser, on_text);
    for (int length = 1; length > 0;) {
        char *chunk = XML_GetBuffer(own->parser, CHUNK_BYTES);
        if (!chunk) return gw_fail(own->err, GW_NO_MEMORY, "%s: out of memory", own->path);
        if (!read_chunk(own->files, stream, own->path, chunk, &length, own->err)) return false;
        own->bytes_since_element += (size_t)length;
        if (own->bytes_since_element > (size_t)MAX_TAG_MIB << 20) {
            gw_error_set(own->err, GW_BAD_INPUT, "an element is over the limit of %d MiB", MAX_TAG_MIB);
            return gw_fail_at(own->err, place_of(own));
        }
        if (XML_ParseBuffer(own->parser, length, length == 0) == XML_STATUS_OK) continue;
        if (own->failed) return false;
        gw_error_set(own->err, GW_BAD_INPUT, "this is not valid XML: %s",
                     XML_ErrorString(XML_GetErrorCode(own->parser)));
        return gw_fail_at(own->err, place_of(own));
    }
    return true;
}

static bool read_file(gw_xml_files *files, const char *path, const gw_xml_handler *handler, int depth,
                      gw_error *err) {
    reader own = {.files = files, .handler = handler, .depth = depth, .err = err};
    own.path = gw_arena_strdup(&files->arena, path, err);
    gzFile stream = own.path ? open_stream(files, path, err) : NULL;
    if (!stream) return false;
    own.parser = XML_ParserCreate(NULL);
    bool ok = own.parser ? parse(&own, stream) : gw_fail(err, GW_NO_MEMORY, "%s: out of memory", path);
    XML_ParserFree(own.parser);
    (void)gzclose(stream);
    return ok;
}

bool gw_xml_read(gw_xml_files *files, const char *path, const gw_xml_handler *handler, gw_error *err) {
    return read_file(files, path, handler, 0, err);
}

bool gw_xml_skim(gw_xml_files *files, const char *path, gw_error *err) {
    static const char tag[] = "<include";
    enum { TAG_BYTES = sizeof tag - 1 };
    gzFile stream = open_stream(files, path, err);
    if (!stream) return false;
    char window[TAG_BYTES + CHUNK_BYTES] = {0};  // the end of the last chunk, then this one
    bool ok = true, includes = false;
    for (int length = 1; length > 0;) {
        ok = read_chunk(files, stream, path, window + TAG_BYTES, &length, err);
        if (!ok) break;
        includes = includes || memmem(window, TAG_BYTES + (size_t)length, tag, TAG_BYTES);
        memmove(window, window + length, TAG_BYTES);
    }
    (void)gzclose(stream);
    return ok && (!includes || gw_xml_read(files, path, &(gw_xml_handler){0}, err));
}
