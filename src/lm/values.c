#include "lm/values.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static void point_parameters(gw_lm_values *values) {
    for (int i = 0; i < values->layout->parameter_count; i++) {
        const gw_lm_place *place = &values->layout->places[i];
        gw_parameter *parameter = &values->parameters[i];
        parameter->rows = place->rows;
        parameter->columns = place->columns;
        parameter->values = place->on_demand && values->shards ? NULL : values->flat + place->offset;
        parameter->gradient = values->gradients ? values->gradients + place->offset : NULL;
    }
}

static gw_lm_values *create(gw_backend *be, const gw_lm_layout *layout, gw_lm_shards *shards, gw_error *err) {
    gw_lm_values *values = gw_alloc(1, sizeof *values, err);
    if (!values) {
        gw_lm_shards_close(shards);
        return NULL;
    }
    *values = (gw_lm_values){.backend = be, .layout = layout, .shards = shards};
    if (!shards || gw_lm_shards_check(shards, layout, err)) {
        values->parameters = gw_alloc((size_t)layout->parameter_count, sizeof *values->parameters, err);
        values->flat =
            gw_backend_alloc(be, (shards ? layout->resident_length : layout->length) * sizeof(float), err);
    }
    if (!values->parameters || !values->flat) {
        gw_lm_values_free(values);
        return NULL;
    }
    point_parameters(values);
    return values;
}

gw_lm_values *gw_lm_values_create(gw_backend *be, const gw_lm_layout *layout, gw_error *err) {
    return create(be, layout, NULL, err);
}

void gw_lm_values_free(gw_lm_values *values) {
    if (!values) return;
    void *blocks[] = {values->flat, values->gradients, values->packed};
    for (size_t i = 0; i < GW_COUNT(blocks); i++) values->backend->ops->release(values->backend, blocks[i]);
    gw_lm_shards_close(values->shards);
    free(values->parameters);
    free(values);
}

// Where tensors come from: `fill` if there is one, and otherwise the files. Their memory on the host is
// reused, since fresh pages would cost as much as the reading.
typedef struct source {
    gw_lm_filler *fill;
    void *context;
    float *host;
    size_t capacity;
} source;

static bool put_tensor(const gw_lm_values *values, float *parameter, const gw_lm_tensor *tensor, source *from,
                       gw_error *err) {
    size_t count = gw_shape_count(tensor->shape);
    if (!gw_reserve((void *)&from->host, &from->capacity, count, sizeof *from->host, err) ||
        (!from->fill && !gw_lm_shards_read(values->shards, tensor, from->host, err))) {
        return false;
    }
    if (from->fill) from->fill(memset(from->host, 0, count * sizeof *from->host), tensor, from->context);
    values->backend->ops->upload(values->backend, parameter + tensor->offset, from->host,
                                 count * sizeof *from->host);
    return true;
}

static bool put_tensors(const gw_lm_values *values, float *flat, bool whole, gw_lm_filler *fill,
                        void *context, gw_error *err) {
    const gw_lm_layout *layout = values->layout;
    source from = {fill, .context = context};
    bool ok = true;
    for (int i = 0; ok && i < layout->tensor_count; i++) {
        const gw_lm_place *place = &layout->places[layout->tensors[i].parameter];
        if (whole || !place->on_demand)
            ok = put_tensor(values, flat + place->offset, &layout->tensors[i], &from, err);
    }
    free(from.host);
    return ok;
}

gw_lm_values *gw_lm_values_open(gw_backend *be, const gw_lm_layout *layout, gw_lm_shards *shards,
                                gw_error *err) {
    gw_lm_values *values = create(be, layout, shards, err);
    if (values && put_tensors(values, values->flat, false, NULL, NULL, err)) return values;
    gw_lm_values_free(values);
    return NULL;
}

bool gw_lm_values_fill(gw_lm_values *values, gw_lm_filler *fill, void *context, gw_error *err) {
    return put_tensors(values, values->flat, true, fill, context, err);
}

bool gw_lm_values_make_whole(gw_lm_values *values, gw_error *err) {
    if (!values->shards) return true;
    gw_backend *be = values->backend;
    float *flat = gw_backend_alloc(be, values->layout->length * sizeof *flat, err);
    if (!flat || !put_tensors(values, flat, true, NULL, NULL, err)) {
        be->ops->release(be, flat);
        return false;
    }
    be->ops->copy(be, flat, values->flat,
                  values->layout->resident_length * sizeof *flat);  // these may have changed
    be->ops->release(be, values->flat);
    gw_lm_shards_close(values->shards);
    values->shards = NULL;
    values->flat = flat;
    point_parameters(values);
    return true;
}

bool gw_lm_values_make_trainable(gw_lm_values *values, gw_error *err) {
    if (values->gradients) return true;
    if (!gw_lm_values_make_whole(values, err)) return false;
    values->gradients = gw_backend_alloc(values->backend, values->layout->length * sizeof(float), err);
    point_parameters(values);
    return values->gradients != NULL;
}

void gw_lm_values_freeze(gw_lm_values *values) {
    values->backend->ops->release(values->backend, values->gradients);
    values->gradients = NULL;
    point_parameters(values);
}

static size_t packed_bytes(const gw_backend *be, const gw_lm_place *place) {
    gw_parameter matrix = {.rows = place->rows, .columns = place->columns};
    return place->multiplies ? gw_parameter_packed_bytes(be, &matrix) : 0;
}

size_t gw_lm_packed_bytes(const gw_backend *be, const gw_lm_layout *layout) {
    size_t bytes = 0;
    for (int i = 0; i < layout->parameter_count; i++) bytes += packed_bytes(be, &layout->places[i]);
    return bytes;
}

static bool reserve_packed(gw_lm_values *values, gw_error *err) {
    if (values->packed) return true;
    size_t bytes = gw_lm_packed_bytes(values->backend, values->layout);
    char *next = values->packed = gw_backend_alloc(values->backend, bytes, err);
    if (!next) return false;
    for (int i = 0; i < values->layout->parameter_count; i++) {
        values->parameters[i].packed = next;
        next += packed_bytes(values->backend, &values->layout->places[i]);
    }
    return true;
}

static const float *stage(const gw_lm_values *values, int index, source *files, gw_buffer *staging,
                          gw_error *err) {
    const gw_lm_layout *layout = values->layout;
    size_t count = (size_t)layout->places[index].rows * (size_t)layout->places[index].columns;
    if (!gw_buffer_reserve(values->backend, staging, count * sizeof(float), err)) return NULL;
    for (const gw_lm_tensor *tensor = layout->tensors; tensor < layout->tensors + layout->tensor_count;
         tensor++) {
        if (tensor->parameter == index && !put_tensor(values, staging->data, tensor, files, err)) return NULL;
    }
    return staging->data;
}

bool gw_lm_values_pack(gw_lm_values *values, gw_error *err) {
    if (values->is_packed) return true;
    source files = {0};
    gw_buffer staging = {0};
    bool ok = reserve_packed(values, err);
    for (int i = 0; ok && i < values->layout->parameter_count; i++) {
        if (!values->layout->places[i].multiplies) continue;
        const gw_parameter *matrix = &values->parameters[i];
        const float *floats = matrix->values ? matrix->values : stage(values, i, &files, &staging, err);
        ok = floats != NULL;
        if (ok) gw_parameter_pack(values->backend, matrix, floats);
    }
    gw_buffer_free(values->backend, &staging);
    free(files.host);
    return values->is_packed = ok;
}

void gw_lm_values_changed(gw_lm_values *values) {
    values->is_packed = false;
}

bool gw_lm_values_write(const gw_lm_values *values, const float *flat, const char *path, gw_error *err) {
    const gw_lm_layout *layout = values->layout;
    float *host = gw_alloc(layout->length, sizeof *host, err);
    gw_tensor *tensors = gw_alloc((size_t)layout->tensor_count, sizeof *tensors, err);
    bool ok = host && tensors;
    if (ok) values->backend->ops->download(values->backend, host, flat, layout->length * sizeof *host);
    for (int i = 0; ok && i < layout->tensor_count; i++) {
        const gw_lm_tensor *tensor = &layout->tensors[i];
        tensors[i] = (gw_tensor){tensor->name, tensor->shape,
                                 host + layout->places[tensor->parameter].offset + tensor->offset};
    }
    ok = ok && gw_backend_check(values->backend, err) &&
         gw_safetensors_write(path, tensors, (size_t)layout->tensor_count, &(gw_metadata){"format", "pt"}, 1,
                              err);
    free(tensors);
    free(host);
    return ok;
}
