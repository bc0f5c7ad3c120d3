// Rank 0 and each other rank exchange beats, since not every launcher notices a rank that dies, and none
// notices one that hangs. Silence is counted in the listener's own beats, so suspending a job loses no rank.
#include <string.h>
#include <unistd.h>

#include "base/mpi/module/job.h"

enum { LOOKS_PER_BEAT = 20, BEATS_PER_S = 2 };

// Bad input fails on every rank. This lets rank 0 find it too, tidy up, and report it as one process would.
static const double GRACE_S = 1;

_Noreturn static void await_the_end(void) {
    for (;;) pause();
}

_Noreturn static void end_job(gw_mpi_job *job, const gw_error *err) {
    if (!atomic_exchange(&job->ending, true)) {
        int status = job->def.report(err);
        GW_MPI(job, MPI_Abort(MPI_COMM_WORLD, status));
    }
    await_the_end();
}

void gw_mpi_fail(gw_ranks *ranks, const gw_error *err) {
    gw_mpi_job *job = (gw_mpi_job *)ranks;
    if (ranks->rank == 0) end_job(job, err);
    gw_error placed = *err;
    char host[MPI_MAX_PROCESSOR_NAME];
    int length;
    GW_MPI(job, MPI_Get_processor_name(host, &length));
    gw_error_prefix(&placed, "rank %d on %s", ranks->rank, host);
    gw_mpi_post(job, 0, GW_TAG_FAILURE, &placed, sizeof placed);
    await_the_end();
}

void gw_mpi_start(gw_mpi_job *job, pthread_t *thread, void *(*routine)(void *job)) {
    int problem = pthread_create(thread, NULL, routine, job);
    if (problem == 0) return;
    gw_error err;
    gw_error_set(&err, GW_RUN_FAILED, "cannot start a thread: %s", strerror(problem));
    end_job(job, &err);
}

static void beat(gw_mpi_job *job) {
    static const char pulse = 0;
    int rank = job->ranks.rank;
    // If rank 0 is lost, rank 1 is the first to say so.
    int most_beats = job->def.silence_s * BEATS_PER_S * (rank > 1 ? 2 : 1);
    for (int other = rank == 0; other < (rank == 0 ? job->ranks.count : 1); other++) {
        gw_mpi_post(job, other, GW_TAG_BEAT, &pulse, sizeof pulse);
        if (++job->silent_beats[other] <= most_beats) continue;
        gw_error err;
        gw_error_set(&err, GW_RUN_FAILED, "rank %d is lost: nothing was heard from it for %d s", other,
                     most_beats / BEATS_PER_S);
        end_job(job, &err);
    }
}

static void listen(gw_mpi_job *job) {
    char pulse;
    for (int sender; (sender = gw_mpi_poll(job, GW_TAG_BEAT, &pulse, sizeof pulse)) >= 0;)
        job->silent_beats[sender] = 0;
    gw_error err;
    if (gw_mpi_poll(job, GW_TAG_FAILURE, &err, sizeof err) < 0) return;
    gw_mpi_sleep(GRACE_S);
    end_job(job, &err);
}

void *gw_mpi_watch(void *job) {
    for (int look = 0; !((gw_mpi_job *)job)->leaving; look = (look + 1) % LOOKS_PER_BEAT) {
        listen(job);
        if (look == 0) beat(job);
        gw_mpi_sleep(1.0 / (LOOKS_PER_BEAT * BEATS_PER_S));
    }
    return NULL;
}
