#include "train/dqn/course.h"

#include "base/json.h"
#include "episode/episode.h"
#include "nn/tensors.h"

#define STUDENT_FILE "student.safetensors"

bool gw_dqn_check_world(const gw_world *world, gw_error *err) {
    const char *name = world->scenario->name;
    if (world->layout->signal_count == 0) {
        return gw_fail(err, GW_BAD_INPUT,
                       "%s: no junction has two phases or more, so there is nothing to learn", name);
    }
    gw_episode_def episode_def = {.traffic = world->traffic};
    gw_episode *episode = gw_episode_create(world->scenario, world->layout, &episode_def, err);
    if (!episode) return false;
    bool asks = !gw_episode_done(episode);
    gw_episode_destroy(episode);
    return asks || gw_fail(err, GW_BAD_INPUT,
                           "%s: no signal is asked to decide, so there is nothing to learn; train on more "
                           "traffic or a longer --duration",
                           name);
}

static bool run_rounds(const gw_dqn_course *course, const gw_workspace *workspace, gw_error *err) {
    bool (*start)(void *, gw_error *) = gw_workspace_state(workspace) ? course->restore : course->begin;
    if (start && !start(course->trainer, err)) return false;
    gw_progress_report(course->progress, course->method, *course->done, course->total, NULL);
    while (*course->done < course->total) {
        int checkpoints = *course->done / course->checkpoint_every;
        if (!course->advance(course->trainer, err)) return false;
        bool due = *course->done / course->checkpoint_every > checkpoints && *course->done < course->total;
        if (due && !course->save(course->trainer, err)) return false;
    }
    return course->finish(course->trainer, err);
}

json_t *gw_dqn_train(const gw_dqn_course *course, gw_workspace *workspace, gw_error *err) {
    bool ok = gw_workspace_finished(workspace) || run_rounds(course, workspace, err);
    return ok ? gw_workspace_summary(workspace, err) : NULL;
}

bool gw_dqn_restore_count(int64_t *count, const gw_workspace *workspace, const char *key, int64_t min,
                          int64_t max, gw_error *err) {
    const json_t *value = json_object_get(gw_workspace_state(workspace), key);
    *count = json_integer_value(value);
    return (json_is_integer(value) && *count >= min && *count <= max) ||
           gw_fail(err, GW_BAD_INPUT, "%s: the checkpoint's state is damaged; train into a new --out",
                   gw_workspace_checkpoint(workspace));
}

enum { STUDENT_TENSORS = 3 };

static void list_student(gw_tensor tensors[STUDENT_TENSORS], const gw_adamw *adam) {
    tensors[0] = (gw_tensor){"weights", GW_SHAPE1(adam->count), adam->values};
    tensors[1] = (gw_tensor){"first_moment", GW_SHAPE1(adam->count), adam->first_moment};
    tensors[2] = (gw_tensor){"second_moment", GW_SHAPE1(adam->count), adam->second_moment};
}

bool gw_dqn_write_student(const gw_adamw *adam, const char *folder, gw_error *err) {
    gw_tensor tensors[STUDENT_TENSORS];
    list_student(tensors, adam);
    return gw_tensors_write_in(folder, STUDENT_FILE, tensors, STUDENT_TENSORS, err);
}

bool gw_dqn_read_student(const gw_adamw *adam, const char *folder, gw_error *err) {
    gw_tensor tensors[STUDENT_TENSORS];
    list_student(tensors, adam);
    return gw_tensors_read_in(folder, STUDENT_FILE, tensors, STUDENT_TENSORS, err);
}

json_t *gw_dqn_add_test_run(json_t *runs, const gw_metrics *metrics, gw_error *err) {
    json_t *run = json_pack("{s:f, s:f, s:f, s:f}", "trip_time_s", metrics->trip_time_s, "delay_s",
                            metrics->delay_s, "att_s", metrics->att_s, "queue", metrics->queue);
    return gw_json_built(json_array_append_new(runs, run) == 0 ? run : NULL, err);
}
