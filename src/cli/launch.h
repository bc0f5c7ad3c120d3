// Running as one of the ranks that mpirun or srun started. With no launcher, `ranks` stays NULL.
#ifndef GW_CLI_LAUNCH_H
#define GW_CLI_LAUNCH_H

#include "base/mpi/mpi_module.h"

typedef struct gw_launch {
    const gw_mpi_module *mpi;
    gw_ranks *ranks;
    bool idle;  // another rank carries out the command
} gw_launch;

// Joins the other ranks, which must have the same command line. For a command that `spreads`, it takes
// this rank's part of the machine. Any other is left to rank 0 alone. Call it before any thread is started.
bool gw_launch_join(gw_launch *launch, int argc, char **argv, bool spreads, gw_error *err);

// Waits for the other ranks to succeed, and leaves `ranks` NULL.
void gw_launch_leave(gw_launch *launch);

// Prints the error, once for the whole job, and returns the exit status. Among ranks it ends them all
// instead.
int gw_launch_fail(const gw_launch *launch, const gw_error *err);

#endif
