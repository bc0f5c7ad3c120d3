#include "base/spread.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/least.h"

enum { NO_TASK = -1 };

typedef struct spreader {
    const gw_spread_def *def;
    int dealt, done;
    atomic_int first_own;  // this rank's first task, which it need not ask for; then NO_TASK
    int first_failed;      // task_count if none has
    gw_error *err;
    bool *own;  // [task_count] done by this rank
} spreader;

static bool note_outcome(spreader *self, int task, bool ok, const gw_error *err) {
    bool going_on;
#pragma omp critical(gw_spread)
    {
        if (!ok && task < self->first_failed) {
            self->first_failed = task;
            *self->err = *err;
        }
        going_on = self->first_failed == self->def->task_count;
    }
    return going_on;
}

// On rank 0.
static int deal(spreader *self, int finished) {
    const gw_spread_def *def = self->def;
    int next;
#pragma omp critical(gw_spread)
    {
        if (finished != NO_TASK)
            gw_progress_report(def->progress, def->stage, ++self->done, def->task_count, NULL);
        next = self->dealt < self->first_failed ? self->dealt++ : NO_TASK;
    }
    return next;
}

// A request holds the task that was finished, and any results that rank 0 gets at once.
static bool carry_request(spreader *self, int *finished, gw_parcel *request) {
    const gw_spread_def *def = self->def;
    GW_PARCEL_VALUE(request, *finished);
    gw_error err;
    bool ok = (*finished == NO_TASK || def->to_all || def->carry(def->context, *finished, request, &err)) &&
              gw_parcel_check(request, &err);
    return note_outcome(self, *finished, ok, &err);
}

static int answer(void *context, gw_parcel *request) {
    int finished = NO_TASK;
    return carry_request(context, &finished, request) ? deal(context, finished) : NO_TASK;
}

static int next_task(spreader *self, int finished) {
    gw_ranks *ranks = self->def->ranks;
    if (gw_ranks_lead(ranks)) return deal(self, finished);
    gw_parcel request = {0};
    int next = carry_request(self, &finished, &request) ? ranks->ask(ranks, &request) : NO_TASK;
    gw_text_free(&request.packed);
    return next;
}

static void work(spreader *self) {
    const gw_spread_def *def = self->def;
    int task = atomic_exchange(&self->first_own, NO_TASK);
    if (task == NO_TASK) task = next_task(self, NO_TASK);
    for (; task != NO_TASK; task = next_task(self, task)) {
        gw_error err;
        self->own[task] = true;
        if (!note_outcome(self, task, def->work(def->context, task, &err), &err)) return;
    }
}

static void carry_own(void *context, gw_parcel *parcel) {
    spreader *self = context;
    const gw_spread_def *def = self->def;
    for (int task = 0; task < self->first_failed; task++) {
        bool held = self->own[task];
        GW_PARCEL_VALUE(parcel, held);
        if (held && !def->carry(def->context, task, parcel, self->err)) self->first_failed = task;
    }
}

// Only the caller's thread can learn that the work is cancelled, so it goes on asking until the others end.
static void listen_for_cancelling(const gw_progress *progress, const atomic_int *busy) {
    while (progress && progress->is_wanted && *busy > 0 && progress->is_wanted(progress->context))
        (void)nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

// One thread stays out of a parallel region, so that a task can start its own.
static bool work_on_threads(spreader *self) {
    int threads = gw_least(self->def->threads, self->def->task_count);
    if (threads == 1) {
        work(self);
    } else {
        atomic_int busy = 0;
#pragma omp parallel num_threads(threads)
        {
            busy++;
            work(self);
            busy--;
            if (omp_get_thread_num() == 0) listen_for_cancelling(self->def->progress, &busy);
        }
    }
    return note_outcome(self, NO_TASK, true, NULL);
}

static bool work_on_ranks(spreader *self, gw_ranks *ranks) {
    const gw_spread_def *def = self->def;
    self->dealt = ranks->count;
    if (ranks->rank < def->task_count) self->first_own = ranks->rank;
    if (ranks->rank == 0) ranks->serve(ranks, answer, self);
    bool ok = work_on_threads(self);
    if (ok) ranks->meet(ranks);
    if (ranks->rank == 0) ranks->serve(ranks, NULL, NULL);
    if (self->first_failed < def->task_count) return false;
    ranks->meet(ranks);  // or a quick rank could ask these tasks' server for one of the next
    return !def->to_all ||
           (gw_ranks_exchange(ranks, carry_own, self, self->err) && self->first_failed == def->task_count);
}

bool gw_spread(const gw_spread_def *def, gw_error *err) {
    if (def->task_count == 0) return true;
    spreader self = {.def = def,
                     .first_own = NO_TASK,
                     .first_failed = def->task_count,
                     .err = err,
                     .own = gw_alloc(def->task_count, sizeof(bool), err)};
    bool ok = self.own && (def->ranks ? work_on_ranks(&self, def->ranks) : work_on_threads(&self));
    free(self.own);
    return ok;
}
