// What the module's files share. MPI ends the job itself if a call of its own fails.
#ifndef GW_BASE_MPI_MODULE_JOB_H
#define GW_BASE_MPI_MODULE_JOB_H

#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/mpi/mpi_module.h"

enum { GW_TAG_BEAT, GW_TAG_FAILURE, GW_TAG_REQUEST, GW_TAG_BODY, GW_TAG_ANSWER };

typedef struct gw_mpi_job {
    gw_ranks ranks;
    gw_mpi_def def;
    pthread_mutex_t mpi_lock;  // held for each call of MPI, so none may block
    pthread_mutex_t ask_lock;  // held while a request is asked

    gw_ranks_server *server;
    void *server_context;
    pthread_t server_thread;
    atomic_bool serving;

    pthread_t watcher;
    atomic_bool leaving, ending;
    int silent_beats[];  // [count] how many of this rank's beats have passed since each was heard
} gw_mpi_job;

// Makes one call of MPI.
#define GW_MPI(job, call)                                                                                    \
    (pthread_mutex_lock(&(job)->mpi_lock), (call), pthread_mutex_unlock(&(job)->mpi_lock))

// ---- messages.c ----

void gw_mpi_set_calls(gw_ranks *ranks);
void gw_mpi_sleep(double duration_s);

// Receives a small message from any rank if one has come, and returns its sender, or else -1.
int gw_mpi_poll(gw_mpi_job *job, int tag, void *bytes, size_t size_bytes);

// Does not wait. The bytes must last as long as the job.
void gw_mpi_post(gw_mpi_job *job, int receiver, int tag, const void *bytes, size_t size_bytes);

// ---- watcher.c ----

// Runs `routine` on the job.
void gw_mpi_start(gw_mpi_job *job, pthread_t *thread, void *(*routine)(void *job));

// A thread that ends the job when a rank fails or falls silent.
void *gw_mpi_watch(void *job);

_Noreturn void gw_mpi_fail(gw_ranks *ranks, const gw_error *err);

#endif
