// Reading back a list of tensors that gw_safetensors_write wrote.
#ifndef GW_NN_TENSORS_H
#define GW_NN_TENSORS_H

#include "nn/safetensors.h"

// Fills each tensor's `values`, which must be writable. The file must hold these tensors and no others.
bool gw_tensors_read(const char *path, const gw_tensor *tensors, size_t count, gw_error *err);

// The same for the file `name` in a folder, and its writer.
bool gw_tensors_read_in(const char *folder, const char *name, const gw_tensor *tensors, size_t count,
                        gw_error *err);
bool gw_tensors_write_in(const char *folder, const char *name, const gw_tensor *tensors, size_t count,
                         gw_error *err);

#endif
