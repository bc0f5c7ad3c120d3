// What the module's files share.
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
    atomic_bool leaving, left, ending;
    int farewells;       // last beats heard
    int silent_beats[];  // [count] how many of this rank's beats have passed since each was heard
} gw_mpi_job;

// Makes one call of MPI, and ends the job if it fails.
#define GW_MPI(job, call) (pthread_mutex_lock(&(job)->mpi_lock), gw_mpi_end_call(job, call))

// ---- messages.c ----

void gw_mpi_set_calls(gw_ranks *ranks);
void gw_mpi_sleep(double duration_s);

// Receives a small message from any rank if one has come, and returns its sender, or else -1.
int gw_mpi_poll(gw_mpi_job *job, int tag, void *bytes, size_t size_bytes);

// Does not wait. The bytes must last as long as the job.
void gw_mpi_post(gw_mpi_job *job, int receiver, int tag, const void *bytes, size_t size_bytes);

// ---- watcher.c ----

// Releases the lock. `code` is what the call returned.
void gw_mpi_end_call(gw_mpi_job *job, int code);

// Runs `routine` on the job.
void gw_mpi_start(gw_mpi_job *job, pthread_t *thread, void *(*routine)(void *job));

// A thread that ends the job when a rank fails or falls silent.
void *gw_mpi_watch(void *job);

// Once that thread has ended. Like MPI_Finalize, it waits for ever for a rank that is lost.
void gw_mpi_take_leave(gw_mpi_job *job);

// A thread that ends the process unless `left` is set in time.
void *gw_mpi_watch_leaving(void *context);

_Noreturn void gw_mpi_fail(gw_ranks *ranks, const gw_error *err);

#endif
