#include "nn/cpu/team.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

// How long a thread waits awake: longer than most gaps between kernels, and far shorter than a time slice.
static const double PATIENCE_S = 200e-6;

struct gw_team {
    // These change only while no task is unfinished.
    gw_team_task *task;
    const void *job;
    int task_count;

    atomic_int unclaimed, unfinished, sleeping, joined;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t news;
    int thread_count;
    pthread_t threads[];  // [thread_count]
};

static bool is_needed(gw_team *team) {
    return team->unclaimed > 0 || team->closing;
}

static bool is_finished(gw_team *team) {
    return team->unfinished == 0;
}

static void wait_until(gw_team *team, bool (*holds)(gw_team *)) {
    if (holds(team)) return;
    for (double end_s = gw_clock_s() + PATIENCE_S; gw_clock_s() < end_s;) {
        if (holds(team)) return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    pthread_mutex_lock(&team->lock);
    team->sleeping++;
    while (!holds(team)) pthread_cond_wait(&team->news, &team->lock);
    team->sleeping--;
    pthread_mutex_unlock(&team->lock);
}

static void announce(gw_team *team) {
    if (team->sleeping == 0) return;
    pthread_mutex_lock(&team->lock);  // one who is about to sleep holds it
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->news);
}

static void take_tasks(gw_team *team, int member) {
    for (int left = team->unclaimed; left > 0;) {
        if (!atomic_compare_exchange_weak(&team->unclaimed, &left, left - 1)) continue;
        team->task(team->job, team->task_count - left, member);
        if (--team->unfinished == 0 && member > 0) announce(team);
        left = team->unclaimed;
    }
}

// OMP_PROC_BIND ties the first thread to one place, and a new thread would inherit that.
static void use_every_place(void) {
    cpu_set_t allowed = {0};
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[CPU_SETSIZE], count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE) return;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++) CPU_SET(ids[i], &allowed);
    }
    if (CPU_COUNT(&allowed) > 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *serve(void *context) {
    gw_team *team = context;
    int member = ++team->joined;
    use_every_place();
    omp_set_num_threads(1);
    while (!team->closing) {
        take_tasks(team, member);
        wait_until(team, is_needed);
    }
    return NULL;
}

gw_team *gw_team_create(int size, gw_error *err) {
    gw_team *team = gw_alloc(1, sizeof *team + (size_t)(size - 1) * sizeof(pthread_t), err);
    if (!team) return NULL;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->news, NULL);
    for (; team->thread_count < size - 1; team->thread_count++) {
        int failure = pthread_create(&team->threads[team->thread_count], NULL, serve, team);
        if (!failure) continue;
        gw_error_set(err, GW_RUN_FAILED, "cannot start %d threads: %s; use fewer", size, strerror(failure));
        gw_team_free(team);
        return NULL;
    }
    return team;
}

void gw_team_free(gw_team *team) {
    if (!team) return;
    team->closing = true;
    announce(team);
    for (int i = 0; i < team->thread_count; i++) pthread_join(team->threads[i], NULL);
    pthread_cond_destroy(&team->news);
    pthread_mutex_destroy(&team->lock);
    free(team);
}

void gw_team_run(gw_team *team, int task_count, gw_team_task *task, const void *job) {
    // The caller's setting is put back, so that it never leaks to the application.
    int callers_threads = omp_get_max_threads();
    omp_set_num_threads(1);
    if (task_count <= 1 || team->thread_count == 0) {
        for (int i = 0; i < task_count; i++) task(job, i, 0);
    } else {
        team->task = task;
        team->job = job;
        team->task_count = task_count;
        team->unfinished = task_count;
        team->unclaimed = task_count;
        announce(team);
        take_tasks(team, 0);
        wait_until(team, is_finished);
    }
    omp_set_num_threads(callers_threads);
}
