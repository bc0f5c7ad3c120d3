#include "base/mpi/module/job.h"

#include <sched.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define LEAK_CHECKER(call) __lsan_##call()
#else
#define LEAK_CHECKER(call) (void)0
#endif

// Each processor is divided among the ranks of this machine that may run on it.
static int share_of_processors(gw_mpi_job *job) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
    int users[CPU_SETSIZE];
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) users[cpu] = CPU_ISSET(cpu, &allowed) != 0;
    MPI_Comm machine;
    GW_MPI(job, MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    GW_MPI(job, MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine));
    GW_MPI(job, MPI_Comm_free(&machine));
    double share = 1e-6;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) share += CPU_ISSET(cpu, &allowed) ? 1.0 / users[cpu] : 0;
    return share < 1 ? 1 : (int)share;
}

static gw_ranks *join(const gw_mpi_def *def, int *processors, gw_error *err) {
    int level, rank, count;
#ifdef __SANITIZE_ADDRESS__
    // Open MPI would write its hooks over the sanitizer's mmap, and over the functions beside it.
    (void)setenv("OMPI_MCA_memory", "^patcher", 1);
#endif
    LEAK_CHECKER(disable);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    LEAK_CHECKER(enable);
    if (level < MPI_THREAD_SERIALIZED) {
        gw_error_set(err, GW_UNSUPPORTED,
                     "this MPI library cannot be called from threads; use Open MPI 4 or later");
        return NULL;
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    // MPI's own handler may end the job without a word.
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    gw_mpi_job *job = gw_alloc(1, sizeof *job + count * sizeof *job->silent_beats, err);
    if (!job) return NULL;
    job->ranks = (gw_ranks){.rank = rank, .count = count};
    job->def = *def;
    pthread_mutex_init(&job->mpi_lock, NULL);
    pthread_mutex_init(&job->ask_lock, NULL);
    gw_mpi_set_calls(&job->ranks);
    *processors = share_of_processors(job);
    gw_mpi_start(job, &job->watcher, gw_mpi_watch);
    return &job->ranks;
}

static void leave(gw_ranks *ranks) {
    gw_mpi_job *job = (gw_mpi_job *)ranks;
    ranks->meet(ranks);
    job->leaving = true;
    pthread_join(job->watcher, NULL);
    gw_mpi_start(job, &job->watcher, gw_mpi_watch_leaving);
    gw_mpi_take_leave(job);
    // In place of the check at exit, when Open MPI has unloaded the libraries whose leaks are to be excused.
    LEAK_CHECKER(do_leak_check);
    MPI_Finalize();
    job->left = true;
    pthread_join(job->watcher, NULL);
    free(job);
}

__attribute__((visibility("default"))) const gw_mpi_module gw_mpi = {GW_VERSION, join, leave, gw_mpi_fail};
