#include <omp.h>
#include <threads.h>

#include "nn/cpu/team.h"
#include "support/support.h"

enum { MOST_TASKS = 9, MOST_MEMBERS = 5 };

typedef struct tally {
    int runs[MOST_TASKS], by_member[MOST_MEMBERS], omp_threads[MOST_MEMBERS];
    long pause_ns;
} tally;

static void pause_for(long nanoseconds) {
    if (nanoseconds > 0) (void)thrd_sleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

static void count_task(const void *job, int task, int member) {
    tally *counts = (tally *)job;
    pause_for(counts->pause_ns);
    counts->runs[task]++;
    counts->by_member[member]++;
    counts->omp_threads[member] = omp_get_max_threads();
}

// The pauses are long enough for the others to fall asleep: the caller within a job, and the rest between
// jobs.
static void each_task_runs_once_and_sleepers_wake(void **state) {
    (void)state;
    gw_error err;
    for (int size = 1; size <= MOST_MEMBERS; size += 2) {
        gw_team *team = gw_team_create(size, &err);
        CHECK_OK(team, err);
        int helped = 0;
        for (int job = 0; job < 5000; job++) {
            int count = job % (MOST_TASKS + 1);
            tally counts = {.pause_ns = job % 499 == 0 ? 1000000 : 0};
            pause_for(counts.pause_ns);
            gw_team_run(team, count, count_task, &counts);
            for (int i = 0; i < MOST_TASKS; i++) assert_int_equal(counts.runs[i], i < count);
            for (int i = 0; i < MOST_MEMBERS; i++) {
                assert_int_equal(counts.omp_threads[i], counts.by_member[i] > 0);
                assert_true(i < size || counts.by_member[i] == 0);
            }
            helped += counts.pause_ns > 0 && counts.by_member[0] < count;
        }
        assert_int_equal(helped > 0, size > 1);
        gw_team_free(team);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_task_runs_once_and_sleepers_wake)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
