// Threads that share out the tasks of one kernel after another.
//
// A model runs thousands of kernels a second. OpenMP would wait at the end of each for every thread to turn
// up, which on a busy machine takes a time slice. Here the caller takes tasks too, and waits only for tasks
// that have begun. So a thread that the system has set aside is simply not missed.
#ifndef GW_NN_CPU_TEAM_H
#define GW_NN_CPU_TEAM_H

#include "base/error.h"

typedef struct gw_team gw_team;

// `size` counts the caller, who is member 0.
gw_team *gw_team_create(int size, gw_error *err);
void gw_team_free(gw_team *team);

typedef void gw_team_task(const void *job, int task, int member);

// Returns when all the tasks are done. OpenMP's thread count is 1 within a task.
void gw_team_run(gw_team *team, int task_count, gw_team_task *task, const void *job);

#endif
