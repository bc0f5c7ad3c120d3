// The course that the training of every Q-network takes: checks, rounds with checkpoints between, and a test.
#ifndef GW_TRAIN_DQN_COURSE_H
#define GW_TRAIN_DQN_COURSE_H

#include "episode/metrics.h"
#include "nn/adamw.h"
#include "train/workspace.h"
#include "train/world.h"

// Refuses a world in which no signal is ever asked to decide.
bool gw_dqn_check_world(const gw_world *world, gw_error *err);

// Each step is given the `trainer`.
typedef struct gw_dqn_course {
    void *trainer;
    const char *method;
    const gw_progress *progress;
    const int *done;  // rounds, which `restore` sets and `advance` raises
    int total, checkpoint_every;
    bool (*begin)(void *trainer, gw_error *err);  // when there is no checkpoint; may be NULL
    bool (*restore)(void *trainer, gw_error *err);
    bool (*advance)(void *trainer, gw_error *err);  // by a round or more
    bool (*save)(void *trainer, gw_error *err);
    bool (*finish)(void *trainer, gw_error *err);
} gw_dqn_course;

// Trains from wherever the workspace stands, and returns its summary.
json_t *gw_dqn_train(const gw_dqn_course *course, gw_workspace *workspace, gw_error *err);

// A whole number in the last checkpoint's state, which must be from `min` to `max`.
bool gw_dqn_restore_count(int64_t *count, const gw_workspace *workspace, const char *key, int64_t min,
                          int64_t max, gw_error *err);

// A checkpoint's file of an optimiser's weights and moments. Its step_count belongs in the state.
bool gw_dqn_write_student(const gw_adamw *adam, const char *folder, gw_error *err);
bool gw_dqn_read_student(const gw_adamw *adam, const char *folder, gw_error *err);

// Appends the figures of a finished model's run to `runs`, and returns them, borrowed.
json_t *gw_dqn_add_test_run(json_t *runs, const gw_metrics *metrics, gw_error *err);

#endif
