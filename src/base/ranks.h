// The processes of one job, each running the same code on the same inputs. NULL stands for one process.
//
// Every rank must make the same calls in the same order. None fails for want of another rank: a rank that
// fails returns its error to whoever made the gw_ranks, who ends the whole job.
#ifndef GW_BASE_RANKS_H
#define GW_BASE_RANKS_H

#include <stdint.h>

#include "base/parcel.h"

typedef int gw_ranks_server(void *context, gw_parcel *request);

typedef struct gw_ranks gw_ranks;
struct gw_ranks {
    int rank, count;
    void (*meet)(gw_ranks *ranks);  // returns once all have called it
    void (*broadcast)(gw_ranks *ranks, void *bytes, size_t size_bytes, int sender);
    void (*sum)(gw_ranks *ranks, void *values, size_t count, size_t value_bytes);  // of floats or doubles

    // These two are not called by all. Rank 0 has `server` answer on another thread, one request at a time,
    // until it sets NULL. The others ask, from any thread, and wait for the answer.
    void (*serve)(gw_ranks *ranks, gw_ranks_server *server, void *context);
    int (*ask)(gw_ranks *ranks, const gw_parcel *request);
};

// Rank 0 alone writes files and has a job's results.
static inline bool gw_ranks_lead(const gw_ranks *ranks) {
    return !ranks || ranks->rank == 0;
}

typedef struct gw_part {
    int first, end;
} gw_part;

// This rank's even part of the items from `first` to before `end`. It may be empty.
gw_part gw_ranks_part(const gw_ranks *ranks, int first, int end);

void gw_ranks_meet(gw_ranks *ranks);

// Leave every rank with the same sums.
void gw_ranks_sum_floats(gw_ranks *ranks, float *values, size_t count);
void gw_ranks_sum_doubles(gw_ranks *ranks, double *values, size_t count);

// Packs or unpacks, as the parcel says.
typedef void gw_carrier(void *context, gw_parcel *parcel);

// What `carry` packs on rank 0, or on each rank in turn, it unpacks on all the others.
bool gw_ranks_tell(gw_ranks *ranks, gw_carrier *carry, void *context, gw_error *err);
bool gw_ranks_exchange(gw_ranks *ranks, gw_carrier *carry, void *context, gw_error *err);

// Whether rank 0 has the same hash.
bool gw_ranks_agree(gw_ranks *ranks, uint64_t hash);

// Fails unless rank 0 has the same value. `what` names it, in the plural.
bool gw_ranks_check_same(gw_ranks *ranks, const json_t *value, const char *what, gw_error *err);

#endif
