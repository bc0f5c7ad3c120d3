// What a launcher such as mpirun or srun says in the environment. Only the program asks.
#ifndef GW_BASE_LAUNCHER_H
#define GW_BASE_LAUNCHER_H

#include "base/error.h"

#define GW_MPI_VARIABLE "GREENWISE_MPI"

typedef struct gw_launcher {
    int count;             // of ranks; 1 with no launcher, in its interactive shell, or with GREENWISE_MPI=0
    int rank, local_rank;  // in the job, and on this machine
    int silence_s;         // after which a rank is lost
} gw_launcher;

bool gw_launcher_read(gw_launcher *launcher, gw_error *err);

// Narrows CUDA_VISIBLE_DEVICES to one GPU. The ranks of a machine take those that it lists in turn.
void gw_launcher_take_gpu(const gw_launcher *launcher);

#endif
