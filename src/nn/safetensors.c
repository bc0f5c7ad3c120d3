#include "nn/safetensors.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors files are little-endian");

enum { LENGTH_BYTES = 8, MAX_HEADER_BYTES = 100 * 1000 * 1000, CHUNK = 4096 };
static const char METADATA_KEY[] = "__metadata__";

typedef struct element_type {
    const char *name;
    size_t bytes;
    void (*convert)(uint32_t *restrict bits, const unsigned char *restrict stored, size_t count);
} element_type;

typedef struct entry {
    const char *name;
    const element_type *type;
    gw_shape shape;
    size_t begin, end;
} entry;

struct gw_safetensors {
    char *path;
    unsigned char *map;
    size_t map_bytes, data_start;
    json_t *header;  // owns the names
    entry *entries;  // [count], sorted by name
    size_t count;
};

static void from_f32(uint32_t *restrict bits, const unsigned char *restrict stored, size_t count) {
    memcpy(bits, stored, count * sizeof *bits);
}

static uint32_t half_at(const unsigned char *stored, size_t index) {
    uint16_t half;
    memcpy(&half, stored + index * sizeof half, sizeof half);
    return half;
}

static void from_bf16(uint32_t *restrict bits, const unsigned char *restrict stored, size_t count) {
    for (size_t i = 0; i < count; i++) bits[i] = half_at(stored, i) << 16;
}

static void from_f16(uint32_t *restrict bits, const unsigned char *restrict stored, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t half = half_at(stored, i);
        uint32_t magnitude = half & 0x7fff;
        union {
            float value;
            uint32_t bits;
        } subnormal = {(float)magnitude * 0x1p-24F};
        uint32_t rebiased = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
        bits[i] = (half & 0x8000) << 16 | (magnitude < 0x400 ? subnormal.bits : rebiased);
    }
}

static const element_type TYPES[] = {
    {"F32", 4, from_f32}, {"BF16", 2, from_bf16}, {"F16", 2, from_f16}, {"F64", 8, NULL},
    {"F8_E4M3", 1, NULL}, {"F8_E5M2", 1, NULL},   {"I64", 8, NULL},     {"I32", 4, NULL},
    {"I16", 2, NULL},     {"I8", 1, NULL},        {"U64", 8, NULL},     {"U32", 4, NULL},
    {"U16", 2, NULL},     {"U8", 1, NULL},        {"BOOL", 1, NULL},
};

static bool all_finite(const void *values, size_t count) {
    uint32_t overflow = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, (const char *)values + i * sizeof bits, sizeof bits);
        overflow |= (bits & 0x7f800000) + 0x00800000;  // only an exponent of all ones reaches the top bit
    }
    return !(overflow >> 31);
}

size_t gw_shape_count(gw_shape shape) {
    size_t count = 1;
    for (int i = 0; i < shape.rank; i++) count *= (size_t)shape.size[i];
    return count;
}

static bool map_file(gw_safetensors *file, gw_error *err) {
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return gw_file_fail(file->path, "open", err);
    struct stat status;
    bool ok = fstat(descriptor, &status) == 0 || gw_file_fail(file->path, "read", err);
    if (ok && (!S_ISREG(status.st_mode) || status.st_size < LENGTH_BYTES)) {
        ok = gw_fail(err, GW_BAD_INPUT, "%s: too short for a safetensors file; get a whole copy", file->path);
    }
    if (ok) {
        file->map_bytes = (size_t)status.st_size;
        void *map = mmap(NULL, file->map_bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
        ok = map != MAP_FAILED || gw_file_fail(file->path, "map", err);
        if (ok) file->map = map;
    }
    close(descriptor);
    return ok;
}

static bool parse_header(gw_safetensors *file, gw_error *err) {
    uint64_t length;
    memcpy(&length, file->map, sizeof length);
    if (length > file->map_bytes - LENGTH_BYTES) {
        return gw_fail(err, GW_BAD_INPUT, "%s: truncated, or not a safetensors file; get a whole copy",
                       file->path);
    }
    if (length > MAX_HEADER_BYTES) {
        return gw_fail(err, GW_BAD_INPUT, "%s: its header is over the limit of %d MB", file->path,
                       MAX_HEADER_BYTES / 1000000);
    }
    file->data_start = LENGTH_BYTES + length;
    file->header = gw_json_parse((const char *)file->map + LENGTH_BYTES, length, file->path, err);
    return file->header && (json_is_object(file->header) ||
                            gw_fail(err, GW_BAD_INPUT, "%s: the header is not a JSON object", file->path));
}

static bool parse_entry(entry *tensor, json_t *value, gw_error *err) {
    const char *type;
    json_t *shape;
    json_int_t begin;
    json_int_t end;
    if (json_unpack(value, "{s:s,s:o,s:[II!]}", "dtype", &type, "shape", &shape, "data_offsets", &begin,
                    &end) ||
        !json_is_array(shape) || json_array_size(shape) > GW_MAX_RANK || begin < 0 || end < begin) {
        return gw_fail(err, GW_BAD_INPUT, "it needs a valid dtype, shape and data_offsets");
    }
    for (size_t i = 0; i < GW_COUNT(TYPES); i++) {
        if (strcmp(TYPES[i].name, type) == 0) tensor->type = &TYPES[i];
    }
    if (!tensor->type) return gw_fail(err, GW_UNSUPPORTED, "type %s is not supported", type);
    tensor->begin = (size_t)begin;
    tensor->end = (size_t)end;
    tensor->shape.rank = (int)json_array_size(shape);
    size_t bytes = tensor->type->bytes;
    for (int i = 0; i < tensor->shape.rank; i++) {
        const json_t *size = json_array_get(shape, (size_t)i);
        tensor->shape.size[i] = json_is_integer(size) ? json_integer_value(size) : -1;
        if (tensor->shape.size[i] < 0 || __builtin_mul_overflow(bytes, tensor->shape.size[i], &bytes)) {
            return gw_fail(err, GW_BAD_INPUT, "its shape is invalid");
        }
    }
    return bytes == tensor->end - tensor->begin ||
           gw_fail(err, GW_BAD_INPUT, "its shape does not fit its data_offsets");
}

static bool parse_entries(gw_safetensors *file, gw_error *err) {
    file->entries = gw_alloc(json_object_size(file->header), sizeof *file->entries, err);
    if (!file->entries) return false;
    const char *name;
    json_t *value;
    json_object_foreach(file->header, name, value) {
        if (strcmp(name, METADATA_KEY) == 0) continue;
        entry *tensor = &file->entries[file->count++];
        tensor->name = name;
        if (!parse_entry(tensor, value, err)) return gw_fail_within(err, "%s: tensor %s", file->path, name);
    }
    return true;
}

static int by_offset(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const entry *)left)->name, ((const entry *)right)->name);
}

static bool check_tiling(gw_safetensors *file, gw_error *err) {
    qsort(file->entries, file->count, sizeof *file->entries, by_offset);
    size_t end = 0;
    for (size_t i = 0; i < file->count; i++) {
        if (file->entries[i].begin != end) {
            return gw_fail(err, GW_BAD_INPUT, "%s: tensor %s overlaps another or leaves a gap", file->path,
                           file->entries[i].name);
        }
        end = file->entries[i].end;
    }
    size_t data_bytes = file->map_bytes - file->data_start;
    return end == data_bytes ||
           gw_fail(err, GW_BAD_INPUT,
                   "%s: %s: it has %zu bytes of data and should have %zu; get a whole copy", file->path,
                   data_bytes < end ? "truncated" : "too long", data_bytes, end);
}

gw_safetensors *gw_safetensors_open(const char *path, gw_error *err) {
    gw_safetensors *file = gw_alloc(1, sizeof *file, err);
    if (!file) return NULL;
    file->path = gw_strdup(path, err);
    if (!file->path || !map_file(file, err) || !parse_header(file, err) || !parse_entries(file, err) ||
        !check_tiling(file, err)) {
        gw_safetensors_close(file);
        return NULL;
    }
    qsort(file->entries, file->count, sizeof *file->entries, by_name);
    return file;
}

void gw_safetensors_close(gw_safetensors *file) {
    if (!file) return;
    if (file->map) munmap(file->map, file->map_bytes);
    json_decref(file->header);
    free(file->entries);
    free(file->path);
    free(file);
}

size_t gw_safetensors_count(const gw_safetensors *file) {
    return file->count;
}

const char *gw_safetensors_name(const gw_safetensors *file, size_t index) {
    return file->entries[index].name;
}

static const entry *find(const gw_safetensors *file, const char *name) {
    return bsearch(&(entry){.name = name}, file->entries, file->count, sizeof *file->entries, by_name);
}

bool gw_safetensors_find(const gw_safetensors *file, const char *name, gw_shape *shape) {
    const entry *tensor = find(file, name);
    if (tensor && shape) *shape = tensor->shape;
    return tensor != NULL;
}

const char *gw_safetensors_metadata(const gw_safetensors *file, const char *key) {
    return json_string_value(json_object_get(json_object_get(file->header, METADATA_KEY), key));
}

typedef struct shape_text {
    char text[GW_MAX_RANK * 24];
} shape_text;

static shape_text describe(gw_shape shape) {
    shape_text out = {{0}};
    size_t length = 0;
    for (int i = 0; i < shape.rank; i++) {
        length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%s%lld", i ? ", " : "",
                                   (long long)shape.size[i]);
    }
    return out;
}

// Pages that have been read would otherwise count against the process for as long as the file is open.
static void release_pages(const gw_safetensors *file, const entry *tensor) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t first = (file->data_start + tensor->begin) / page * page;
    madvise(file->map + first, file->data_start + tensor->end - first, MADV_DONTNEED);
}

static bool convert(const gw_safetensors *file, const entry *tensor, float *values) {
    const unsigned char *stored = file->map + file->data_start + tensor->begin;
    size_t count = gw_shape_count(tensor->shape);
    for (size_t first = 0; first < count; first += CHUNK) {
        uint32_t bits[CHUNK];
        size_t length = count - first < CHUNK ? count - first : CHUNK;
        tensor->type->convert(bits, stored + first * tensor->type->bytes, length);
        if (!all_finite(bits, length)) return false;
        if (values) memcpy(values + first, bits, length * sizeof *values);
    }
    release_pages(file, tensor);
    return true;
}

bool gw_safetensors_read(const gw_safetensors *file, const char *name, gw_shape shape, float *values,
                         gw_error *err) {
    const entry *tensor = find(file, name);
    if (!tensor) return gw_fail(err, GW_BAD_INPUT, "%s: tensor %s is missing", file->path, name);
    if (!tensor->type->convert) {
        return gw_fail(err, GW_UNSUPPORTED, "%s: tensor %s has type %s; use weights in F32, BF16 or F16",
                       file->path, name, tensor->type->name);
    }
    if (tensor->shape.rank != shape.rank ||
        memcmp(tensor->shape.size, shape.size, (size_t)shape.rank * sizeof *shape.size) != 0) {
        return gw_fail(err, GW_BAD_INPUT, "%s: tensor %s has shape [%s], and the model needs [%s]",
                       file->path, name, describe(tensor->shape).text, describe(shape).text);
    }
    return convert(file, tensor, values) ||
           gw_fail(err, GW_BAD_INPUT, "%s: tensor %s holds a NaN or an infinity; get a sound copy",
                   file->path, name);
}

static bool add_entry(json_t *header, const gw_tensor *tensor, size_t *offset, gw_error *err) {
    size_t count = gw_shape_count(tensor->shape);
    if (!all_finite(tensor->values, count)) {
        return gw_fail(err, GW_RUN_FAILED, "tensor %s holds a NaN or an infinity", tensor->name);
    }
    if (json_object_get(header, tensor->name)) {
        return gw_fail(err, GW_BAD_USAGE, "tensor %s is given twice", tensor->name);
    }
    json_t *shape = json_array();
    for (int i = 0; i < tensor->shape.rank; i++) {
        if (json_array_append_new(shape, json_integer(tensor->shape.size[i])) == 0) continue;
        json_decref(shape);
        shape = NULL;
    }
    size_t begin = *offset;
    *offset += count * sizeof(float);
    return gw_json_set(header, tensor->name,
                       json_pack("{s:s,s:o,s:[II]}", "dtype", "F32", "shape", shape, "data_offsets",
                                 (json_int_t)begin, (json_int_t)*offset),
                       err);
}

static char *header_text(const gw_tensor *tensors, size_t tensor_count, const gw_metadata *metadata,
                         size_t metadata_count, gw_error *err) {
    json_t *header = json_object();
    bool ok = gw_json_set(header, METADATA_KEY, json_object(), err);
    for (size_t i = 0; ok && i < metadata_count; i++) {
        ok = gw_json_set(json_object_get(header, METADATA_KEY), metadata[i].key,
                         json_string(metadata[i].value), err);
    }
    size_t offset = 0;
    for (size_t i = 0; ok && i < tensor_count; i++) ok = add_entry(header, &tensors[i], &offset, err);
    char *text = ok ? json_dumps(header, JSON_COMPACT) : NULL;
    if (ok && !text) gw_error_set(err, GW_NO_MEMORY, "out of memory");
    json_decref(header);
    return text;
}

bool gw_safetensors_write(const char *path, const gw_tensor *tensors, size_t tensor_count,
                          const gw_metadata *metadata, size_t metadata_count, gw_error *err) {
    char *header = header_text(tensors, tensor_count, metadata, metadata_count, err);
    if (!header) return gw_fail_within(err, "%s: not written", path);
    size_t text_bytes = strlen(header);
    uint64_t length = (text_bytes + 7) / 8 * 8;  // spaces keep the data aligned
    gw_file_writer writer = {0};
    bool ok = gw_file_begin(&writer, path, err) && gw_file_append(&writer, &length, sizeof length, err) &&
              gw_file_append(&writer, header, text_bytes, err) &&
              gw_file_append(&writer, "       ", length - text_bytes, err);
    for (size_t i = 0; ok && i < tensor_count; i++) {
        ok =
            gw_file_append(&writer, tensors[i].values, gw_shape_count(tensors[i].shape) * sizeof(float), err);
    }
    ok = ok && gw_file_commit(&writer, err);
    gw_file_abandon(&writer);
    free(header);
    return ok;
}
