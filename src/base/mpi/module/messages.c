// MPI's own waits spin, and would keep the watcher out. So each call here starts a request and polls it.
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/mpi/module/job.h"

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no end to a request but MPI_Wait

// MPI counts in ints, and makes a copy of what it sums.
enum { PIECE_BYTES = 1 << 26, SMALL_BYTES = 4096 };

static const double SPIN_S = 2e-4, LONGEST_NAP_S = 2e-3, SERVER_NAP_S = 5e-4;

// Whether the other ranks may still be at work, or are known to be in the same call.
typedef enum pace { PATIENT, EAGER } pace;

void gw_mpi_sleep(double duration_s) {
    double whole_s = floor(duration_s);
    (void)nanosleep(&(struct timespec){(time_t)whole_s, (long)(1e9 * (duration_s - whole_s))}, NULL);
}

static void await(gw_mpi_job *job, MPI_Request *request, pace how) {
    double started_s = gw_clock_s();
    for (int done = 0;;) {
        GW_MPI(job, MPI_Test(request, &done, MPI_STATUS_IGNORE));
        if (done) return;
        double waited_s = gw_clock_s() - started_s;
        if (how == EAGER || waited_s < SPIN_S) {
            (void)sched_yield();
        } else {
            gw_mpi_sleep(fmin(waited_s / 16, LONGEST_NAP_S));
        }
    }
}

static int piece_at(size_t at, size_t size_bytes) {
    return size_bytes - at < PIECE_BYTES ? (int)(size_bytes - at) : PIECE_BYTES;
}

// ---- Among all ranks ----

static void meet(gw_ranks *ranks) {
    gw_mpi_job *job = (gw_mpi_job *)ranks;
    MPI_Request request;
    GW_MPI(job, MPI_Ibarrier(MPI_COMM_WORLD, &request));
    await(job, &request, PATIENT);
}

// A long message moves only while both ends poll, so the napping is done before it starts.
static pace get_ready(gw_ranks *ranks, size_t size_bytes) {
    if (size_bytes <= SMALL_BYTES) return PATIENT;
    meet(ranks);
    return EAGER;
}

static void broadcast(gw_ranks *ranks, void *bytes, size_t size_bytes, int sender) {
    gw_mpi_job *job = (gw_mpi_job *)ranks;
    pace how = get_ready(ranks, size_bytes);
    for (size_t at = 0; at < size_bytes; at += PIECE_BYTES) {
        MPI_Request request;
        GW_MPI(job, MPI_Ibcast((char *)bytes + at, piece_at(at, size_bytes), MPI_BYTE, sender, MPI_COMM_WORLD,
                               &request));
        await(job, &request, how);
    }
}

static void sum(gw_ranks *ranks, void *values, size_t count, size_t value_bytes) {
    gw_mpi_job *job = (gw_mpi_job *)ranks;
    size_t size_bytes = count * value_bytes;
    pace how = get_ready(ranks, size_bytes);
    for (size_t at = 0; at < size_bytes; at += PIECE_BYTES) {
        MPI_Request request;
        GW_MPI(job,
               MPI_Iallreduce(MPI_IN_PLACE, (char *)values + at, piece_at(at, size_bytes) / (int)value_bytes,
                              value_bytes == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                              &request));
        await(job, &request, how);
    }
}

// ---- Between two ----

// Returns once the receiver has begun to take the message.
static void send_to(gw_mpi_job *job, int receiver, int tag, const void *bytes, size_t size_bytes, pace how) {
    for (size_t at = 0; at < size_bytes; at += PIECE_BYTES) {
        MPI_Request request;
        GW_MPI(job, MPI_Issend((const char *)bytes + at, piece_at(at, size_bytes), MPI_BYTE, receiver, tag,
                               MPI_COMM_WORLD, &request));
        await(job, &request, how);
    }
}

static void receive_from(gw_mpi_job *job, int sender, int tag, void *bytes, size_t size_bytes, pace how) {
    for (size_t at = 0; at < size_bytes; at += PIECE_BYTES) {
        MPI_Request request;
        GW_MPI(job, MPI_Irecv((char *)bytes + at, piece_at(at, size_bytes), MPI_BYTE, sender, tag,
                              MPI_COMM_WORLD, &request));
        await(job, &request, how);
    }
}

int gw_mpi_poll(gw_mpi_job *job, int tag, void *bytes, size_t size_bytes) {
    int found = 0;
    MPI_Status status;
    GW_MPI(job, MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &status));
    if (!found) return -1;
    receive_from(job, status.MPI_SOURCE, tag, bytes, size_bytes, EAGER);
    return status.MPI_SOURCE;
}

void gw_mpi_post(gw_mpi_job *job, int receiver, int tag, const void *bytes, size_t size_bytes) {
    MPI_Request request;
    GW_MPI(job, MPI_Isend(bytes, (int)size_bytes, MPI_BYTE, receiver, tag, MPI_COMM_WORLD, &request));
    GW_MPI(job, MPI_Request_free(&request));
}

// ---- Requests to rank 0 ----

static int ask(gw_ranks *ranks, const gw_parcel *request) {
    gw_mpi_job *job = (gw_mpi_job *)ranks;
    const gw_text *body = &request->packed;
    int answer;
    pthread_mutex_lock(&job->ask_lock);
    send_to(job, 0, GW_TAG_REQUEST, &body->length, sizeof body->length, PATIENT);
    send_to(job, 0, GW_TAG_BODY, body->bytes, body->length, EAGER);
    receive_from(job, 0, GW_TAG_ANSWER, &answer, sizeof answer, PATIENT);
    pthread_mutex_unlock(&job->ask_lock);
    return answer;
}

static void answer_request(gw_mpi_job *job, int asker, size_t size_bytes) {
    gw_error err;
    char *bytes = gw_alloc(size_bytes, 1, &err);
    if (!bytes) gw_mpi_fail(&job->ranks, &err);
    receive_from(job, asker, GW_TAG_BODY, bytes, size_bytes, EAGER);
    gw_parcel request = gw_parcel_of(bytes, size_bytes);
    int answer = job->server(job->server_context, &request);
    free(bytes);
    send_to(job, asker, GW_TAG_ANSWER, &answer, sizeof answer, EAGER);
}

static void *answer_requests(void *context) {
    gw_mpi_job *job = context;
    while (job->serving) {
        size_t size_bytes = 0;
        int asker = gw_mpi_poll(job, GW_TAG_REQUEST, &size_bytes, sizeof size_bytes);
        if (asker >= 0) {
            answer_request(job, asker, size_bytes);
        } else {
            gw_mpi_sleep(SERVER_NAP_S);
        }
    }
    return NULL;
}

static void serve(gw_ranks *ranks, gw_ranks_server *server, void *context) {
    gw_mpi_job *job = (gw_mpi_job *)ranks;
    if (atomic_exchange(&job->serving, false)) pthread_join(job->server_thread, NULL);
    job->server = server;
    job->server_context = context;
    job->serving = server != NULL;
    if (server) gw_mpi_start(job, &job->server_thread, answer_requests);
}

void gw_mpi_set_calls(gw_ranks *ranks) {
    ranks->meet = meet;
    ranks->broadcast = broadcast;
    ranks->sum = sum;
    ranks->serve = serve;
    ranks->ask = ask;
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
