// Rank 0 and each other rank exchange beats, since not every launcher notices a rank that dies, and none
// notices one that hangs. Silence is counted in the listener's own beats, so suspending a job loses no rank.
#include <string.h>
#include <unistd.h>

#include "base/least.h"
#include "base/mpi/module/job.h"

enum { LOOKS_PER_BEAT = 20, BEATS_PER_S = 2, LOOKS_PER_S = LOOKS_PER_BEAT * BEATS_PER_S };

static const char PULSE = 0, FAREWELL = 1;

// Bad input fails on every rank. This lets rank 0 find it too, tidy up, and report it as one process would.
static const double GRACE_S = 1;

_Noreturn static void await_the_end(void) {
    for (;;) pause();
}

_Noreturn static void end_job(gw_mpi_job *job, const gw_error *err) {
    if (!atomic_exchange(&job->ending, true)) {
        int status = job->def.report(err);
        pthread_mutex_lock(&job->mpi_lock);
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    await_the_end();
}

void gw_mpi_end_call(gw_mpi_job *job, int code) {
    char reason[MPI_MAX_ERROR_STRING];
    int length;
    if (code != MPI_SUCCESS) MPI_Error_string(code, reason, &length);
    pthread_mutex_unlock(&job->mpi_lock);
    if (code == MPI_SUCCESS) return;
    gw_error err;
    gw_error_set(&err, GW_RUN_FAILED, "rank %d cannot reach the others: %s", job->ranks.rank, reason);
    end_job(job, &err);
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

// The ranks that this one exchanges beats with.
static gw_part partners(const gw_mpi_job *job) {
    return job->ranks.rank == 0 ? (gw_part){1, job->ranks.count} : (gw_part){0, 1};
}

static void beat(gw_mpi_job *job) {
    // If rank 0 is lost, rank 1 is the first to say so.
    int most_beats = job->def.silence_s * BEATS_PER_S * (job->ranks.rank > 1 ? 2 : 1);
    for (int other = partners(job).first; other < partners(job).end; other++) {
        gw_mpi_post(job, other, GW_TAG_BEAT, &PULSE, sizeof PULSE);
        if (++job->silent_beats[other] <= most_beats) continue;
        gw_error err;
        gw_error_set(&err, GW_RUN_FAILED, "rank %d is lost: nothing was heard from it for %d s", other,
                     most_beats / BEATS_PER_S);
        end_job(job, &err);
    }
}

static void listen(gw_mpi_job *job) {
    char pulse;
    for (int sender; (sender = gw_mpi_poll(job, GW_TAG_BEAT, &pulse, sizeof pulse)) >= 0;) {
        job->silent_beats[sender] = 0;
        job->farewells += pulse == FAREWELL;
    }
    gw_error err;
    if (gw_mpi_poll(job, GW_TAG_FAILURE, &err, sizeof err) < 0) return;
    gw_mpi_sleep(GRACE_S);
    end_job(job, &err);
}

void *gw_mpi_watch(void *job) {
    for (int look = 0; !((gw_mpi_job *)job)->leaving; look = (look + 1) % LOOKS_PER_BEAT) {
        listen(job);
        if (look == 0) beat(job);
        gw_mpi_sleep(1.0 / LOOKS_PER_S);
    }
    return NULL;
}

// Every beat must be received before MPI ends, or UCX prints warnings among the results.
void gw_mpi_take_leave(gw_mpi_job *job) {
    gw_part others = partners(job);
    for (int other = others.first; other < others.end; other++)
        gw_mpi_post(job, other, GW_TAG_BEAT, &FAREWELL, sizeof FAREWELL);
    for (; job->farewells < others.end - others.first; listen(job)) gw_mpi_sleep(1e-3);
}

void *gw_mpi_watch_leaving(void *context) {
    gw_mpi_job *job = context;
    // The lowest rank that is left is the first to say so.
    int wait_s = job->def.silence_s * (1 + gw_least(job->ranks.rank, 2));
    for (int look = 0; look < wait_s * LOOKS_PER_S; look++) {
        if (job->left) return NULL;
        gw_mpi_sleep(1.0 / LOOKS_PER_S);
    }
    gw_error err;
    gw_error_set(&err, GW_RUN_FAILED, "a rank is lost: the job's ranks did not all end within %d s", wait_s);
    _exit(job->def.report(&err));  // MPI_Abort may not be called during MPI_Finalize
}
