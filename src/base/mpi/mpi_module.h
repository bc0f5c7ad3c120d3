// What greenwise-mpi.so offers: a gw_ranks over MPI. Only the program loads it, never the library.
#ifndef GW_BASE_MPI_MODULE_H
#define GW_BASE_MPI_MODULE_H

#include "base/ranks.h"

typedef struct gw_mpi_def {
    int silence_s;  // a rank that is not heard from for this long is lost
    // Shows why the job is ending, and returns its exit status. It is called once, on any thread.
    int (*report)(const gw_error *err);
} gw_mpi_def;

typedef struct gw_mpi_module {
    const char *version;
    // `processors` gets this rank's share of those that it may run on.
    gw_ranks *(*join)(const gw_mpi_def *def, int *processors, gw_error *err);
    void (*leave)(gw_ranks *ranks);  // once every rank has succeeded
    // Has rank 0 report the error, unless another came first, and ends every rank. It does not return.
    void (*fail)(gw_ranks *ranks, const gw_error *err);
} gw_mpi_module;

#endif
