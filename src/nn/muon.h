// Muon (Jordan et al., 2024): a matrix moves along its momentum with every singular value brought near 1, so
// that rare directions are learned as fast as common ones.
#ifndef GW_NN_MUON_H
#define GW_NN_MUON_H

#include "nn/backend.h"

// Scratch space, on the device. A zeroed struct is empty.
typedef struct gw_muon {
    gw_buffer scratch, diagonal;
    int diagonal_side;
} gw_muon;

// weights[rows, columns] -= the orthogonalised momentum, scaled so that its elements are as large as those of
// an AdamW step at this learning rate. Both arrays are device memory.
bool gw_muon_step(gw_muon *muon, gw_backend *be, float *weights, const float *momentum, int rows, int columns,
                  double learning_rate, gw_error *err);
void gw_muon_free(gw_muon *muon, gw_backend *be);

#endif
