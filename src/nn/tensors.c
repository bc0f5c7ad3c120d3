#include "nn/tensors.h"

#include "base/file.h"

bool gw_tensors_read(const char *path, const gw_tensor *tensors, size_t count, gw_error *err) {
    gw_safetensors *file = gw_safetensors_open(path, err);
    if (!file) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = gw_safetensors_read(file, tensors[i].name, tensors[i].shape, (float *)tensors[i].values, err);
    }
    if (ok && gw_safetensors_count(file) != count) {
        ok = gw_fail(err, GW_BAD_INPUT,
                     "%s: it has %zu tensors where %zu are expected, so it is another model's", path,
                     gw_safetensors_count(file), count);
    }
    gw_safetensors_close(file);
    return ok;
}

bool gw_tensors_read_in(const char *folder, const char *name, const gw_tensor *tensors, size_t count,
                        gw_error *err) {
    gw_path path;
    return gw_path_join(&path, folder, name, err) && gw_tensors_read(path.text, tensors, count, err);
}

bool gw_tensors_write_in(const char *folder, const char *name, const gw_tensor *tensors, size_t count,
                         gw_error *err) {
    gw_path path;
    return gw_path_join(&path, folder, name, err) &&
           gw_safetensors_write(path.text, tensors, count, NULL, 0, err);
}
