// Reads and writes the safetensors format.
#ifndef GW_NN_SAFETENSORS_H
#define GW_NN_SAFETENSORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { GW_MAX_RANK = 8 };

typedef struct gw_shape {
    int rank;
    int64_t size[GW_MAX_RANK];
} gw_shape;

#define GW_SHAPE1(count) ((gw_shape){1, {(int64_t)(count)}})
#define GW_SHAPE2(rows, columns) ((gw_shape){2, {(int64_t)(rows), (int64_t)(columns)}})

size_t gw_shape_count(gw_shape shape);

typedef struct gw_safetensors gw_safetensors;

// Maps the file and checks that its header is sound and that its tensors tile the data exactly.
gw_safetensors *gw_safetensors_open(const char *path, gw_error *err);
void gw_safetensors_close(gw_safetensors *file);

size_t gw_safetensors_count(const gw_safetensors *file);
const char *gw_safetensors_name(const gw_safetensors *file, size_t index);
// False if there is no such tensor. `shape` may be NULL.
bool gw_safetensors_find(const gw_safetensors *file, const char *name, gw_shape *shape);
// NULL if there is no such key. The text lives as long as the file is open.
const char *gw_safetensors_metadata(const gw_safetensors *file, const char *key);

// Converts an F32, BF16 or F16 tensor to f32. Refuses one that is missing, has another type or
// shape, or holds a NaN or an infinity. With `values` NULL it only makes these checks.
bool gw_safetensors_read(const gw_safetensors *file, const char *name, gw_shape shape, float *values,
                         gw_error *err);

typedef struct gw_tensor {
    const char *name;
    gw_shape shape;
    const float *values;  // host memory, row-major
} gw_tensor;

typedef struct gw_metadata {
    const char *key, *value;
} gw_metadata;

// Writes F32 tensors, whole or not at all. Refuses a NaN or an infinity, so that a diverged model
// cannot replace a good one.
bool gw_safetensors_write(const char *path, const gw_tensor *tensors, size_t tensor_count,
                          const gw_metadata *metadata, size_t metadata_count, gw_error *err);

#endif
