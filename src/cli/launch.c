#include "cli/launch.h"

#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/launcher.h"
#include "base/module.h"

#define ALONE_ADVICE "set " GW_MPI_VARIABLE "=0 to have each run on its own"

enum { EXIT_FAILED = 1, EXIT_WRONG_USAGE };

static int report(const gw_error *err) {
    (void)signal(SIGTERM, SIG_DFL);
    (void)fprintf(stderr, "greenwise: %s\n", err->message);
    return err->status == GW_BAD_USAGE ? EXIT_WRONG_USAGE : EXIT_FAILED;
}

// This is how mpirun and Slurm end the ranks that are left.
static void report_termination(int number) {
    static const char message[] =
        "greenwise: the launcher ended the job, because a rank was lost or the job was "
        "cancelled. Training goes on with --resume\n";
    if (write(STDERR_FILENO, message, sizeof message - 1) < 0) _exit(EXIT_FAILED);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static bool load_module(gw_launch *launch, const gw_launcher *launcher, gw_error *err) {
    launch->mpi =
        gw_module_load(&(gw_module_def){"greenwise-mpi.so", "gw_mpi", "when Open MPI is installed"}, err);
    if (launch->mpi) return true;
    gw_error_prefix(err, "cannot join %d ranks (" ALONE_ADVICE ")", launcher->count);
    // If rank 0 lacks it too, the launcher ends this one before it repeats the message.
    if (launcher->rank > 0) (void)sleep(5);
    return false;
}

static bool check_job(gw_ranks *ranks, const gw_launcher *launcher, int argc, char **argv, gw_error *err) {
    if (ranks->count != launcher->count) {
        return gw_fail(err, GW_BAD_USAGE,
                       "the launcher started %d ranks, but MPI joined %d; use Open MPI's mpirun or srun "
                       "--mpi=pmix, or " ALONE_ADVICE,
                       launcher->count, ranks->count);
    }
    uint64_t hash = gw_hash(GW_HASH_START, GW_VERSION, sizeof GW_VERSION);
    for (int i = 1; i < argc; i++) hash = gw_hash(hash, argv[i], strlen(argv[i]) + 1);
    return gw_ranks_agree(ranks, hash) ||
           gw_fail(err, GW_BAD_USAGE,
                   "its command or version is not rank 0's; give every rank the same, or " ALONE_ADVICE);
}

static void leave_to_rank_0(gw_launch *launch) {
    launch->idle = launch->ranks->rank > 0;
    gw_launch_leave(launch);
    if (!launch->idle)
        (void)fputs("Only compare and train spread over ranks, so rank 0 runs this alone.\n", stderr);
}

bool gw_launch_join(gw_launch *launch, int argc, char **argv, bool spreads, gw_error *err) {
    *launch = (gw_launch){0};
    gw_launcher launcher;
    if (!gw_launcher_read(&launcher, err)) return false;
    if (launcher.count == 1) return true;
    if (!load_module(launch, &launcher, err)) return false;
    if (spreads) gw_launcher_take_gpu(&launcher);
    int processors;
    launch->ranks = launch->mpi->join(&(gw_mpi_def){launcher.silence_s, report}, &processors, err);
    if (!launch->ranks || !check_job(launch->ranks, &launcher, argc, argv, err)) return false;
    if (!spreads) {
        leave_to_rank_0(launch);
        return true;
    }
    if (!getenv("OMP_NUM_THREADS")) omp_set_num_threads(processors);
    if (launch->ranks->rank == 0) (void)signal(SIGTERM, report_termination);
    return true;
}

void gw_launch_leave(gw_launch *launch) {
    if (!launch->ranks) return;
    launch->mpi->leave(launch->ranks);
    launch->ranks = NULL;
    (void)signal(SIGTERM, SIG_DFL);
}

int gw_launch_fail(const gw_launch *launch, const gw_error *err) {
    if (launch->ranks) launch->mpi->fail(launch->ranks, err);
    return report(err);
}
