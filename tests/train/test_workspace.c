#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json.h"
#include "support/support.h"
#include "train/workspace.h"

// A made-up trainer: step n logs n, and saves a checkpoint of two files that both hold n.
typedef struct job {
    gw_path out;
    gw_scenario scenario;
    const gw_scenario *scenarios[1];
    gw_train_def request;
    double rate;
    uint64_t critic;
    int step;
    int padding_bytes;  // in the second file
    int fatal_step;     // the process is killed between its two files
} job;

static void start_job(job *j, const char *name) {
    *j = (job){.out = scratch_path(name), .scenario = {.name = "town", .fingerprint = 1}, .rate = 1. / 3};
    j->scenarios[0] = &j->scenario;
    j->request = gw_default_train_def();
    j->request.scenarios = j->scenarios;
    j->request.scenario_count = 1;
    j->request.out = j->out.text;
}

static gw_workspace *open_job(const job *j, gw_error *err) {
    gw_workspace_def def = {.request = &j->request,
                            .method = "toy",
                            .format = 1,
                            .settings = json_pack("{s:{s:f}}", "toy", "rate", j->rate),
                            .inputs = json_pack("{s:o}", "critic", gw_fingerprint_json(j->critic))};
    return gw_workspace_open(&def, err);
}

static bool write_files(void *context, const char *folder, gw_error *err) {
    const job *j = context;
    char text[1 << 14] = "";
    int length = snprintf(text, sizeof text, "%d", j->step);
    gw_path path;
    if (!gw_path_join(&path, folder, "a", err) || !gw_file_write(path.text, text, length, err)) return false;
    if (j->step == j->fatal_step) (void)raise(SIGKILL);
    return gw_path_join(&path, folder, "b", err) &&
           gw_file_write(path.text, text, length + j->padding_bytes, err);
}

static bool take_step(job *j, gw_workspace *workspace, gw_error *err) {
    j->step++;
    return gw_workspace_log(workspace, GW_METRICS_LOG, json_pack("[i]", j->step), err) &&
           gw_workspace_save(workspace, json_pack("{s:i, s:f}", "step", j->step, "rate", j->rate),
                             write_files, j, err);
}

static bool run_until(job *j, int last_step, gw_error *err) {
    gw_workspace *workspace = open_job(j, err);
    if (!workspace) return false;
    j->step = (int)json_integer_value(json_object_get(gw_workspace_state(workspace), "step"));
    bool ok = true;
    while (ok && j->step < last_step) ok = take_step(j, workspace, err);
    gw_workspace_close(workspace);
    return ok;
}

static void check_file(const char *folder, const char *name, const char *expected) {
    gw_error err;
    gw_path path;
    CHECK_OK(gw_path_join(&path, folder, name, &err), err);
    char *text = gw_file_read(path.text, 1 << 20, NULL, &err);
    CHECK_OK(text, err);
    assert_string_equal(text, expected);
    free(text);
}

// Resumes, checks that the state, both files and the log tell of one step, and returns that step.
static int check_whole(job *j) {
    gw_error err;
    j->request.resume = true;
    gw_workspace *workspace = open_job(j, &err);
    CHECK_OK(workspace, err);
    const json_t *state = gw_workspace_state(workspace);
    int step = (int)json_integer_value(json_object_get(state, "step"));
    if (step > 0) {
        assert_true(json_real_value(json_object_get(state, "rate")) == j->rate);
        static char text[1 << 20];
        (void)snprintf(text, sizeof text, "%d", step);
        check_file(gw_workspace_checkpoint(workspace), "a", text);
        check_file(gw_workspace_checkpoint(workspace), "b", text);
        for (int i = 1, length = 0; i <= step; i++)
            length += snprintf(text + length, sizeof text - length, "[%d]\n", i);
        check_file(j->out.text, GW_METRICS_LOG, text);
    }
    gw_workspace_close(workspace);
    return step;
}

// Kills the child after `wait_us`, unless that is 0 and it kills itself.
static void run_until_killed(job *j, int wait_us) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) _exit(run_until(j, 50000, &(gw_error){0}));
    if (wait_us > 0) {
        usleep(wait_us);
        kill(child, SIGKILL);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
}

static void a_kill_between_two_files_leaves_the_checkpoint_before(void **state) {
    (void)state;
    job j;
    start_job(&j, "between");
    j.fatal_step = 3;
    run_until_killed(&j, 0);
    assert_int_equal(check_whole(&j), 2);
    assert_false(gw_is_folder(scratch_path("between/checkpoint-3").text));
    assert_false(gw_is_folder(scratch_path("between/checkpoint-1").text));
}

static void a_kill_before_the_first_checkpoint_starts_again(void **state) {
    (void)state;
    gw_error err;
    job j;
    start_job(&j, "early");
    j.fatal_step = 1;
    run_until_killed(&j, 0);
    assert_int_equal(check_whole(&j), 0);
    j.fatal_step = 0;
    CHECK_OK(run_until(&j, 2, &err), err);
    assert_int_equal(check_whole(&j), 2);
}

static void a_kill_at_any_moment_loses_no_checkpoint(void **state) {
    (void)state;
    job j;
    start_job(&j, "any");
    j.request.resume = true;
    for (int kills = 0, step = 0; kills < 40 || step < 5; kills++) {
        run_until_killed(&j, 200 + 371 * kills);
        int reached = check_whole(&j);
        assert_true(reached >= step);
        step = reached;
    }
}

static void a_full_disk_leaves_the_last_checkpoint(void **state) {
    (void)state;
    gw_error err;
    job j;
    start_job(&j, "full");
    CHECK_OK(run_until(&j, 2, &err), err);
    j.request.resume = true;
    j.padding_bytes = 8000;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    // The log is 8 bytes long, so the first limit cuts its next line in half. The second stops a checkpoint.
    static const rlim_t limits[] = {10, 4096};
    for (int i = 0; i < 2; i++) {
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limits[i], usual.rlim_max}), 0);
        bool ok = run_until(&j, 3, &err);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
        CHECK_FAILS(ok, err, i == 0 ? GW_METRICS_LOG ": cannot write" : "checkpoint-3/b: cannot write");
        assert_int_equal(check_whole(&j), 2);
    }
}

static void a_resume_names_what_changed(void **state) {
    (void)state;
    gw_error err;
    job j;
    start_job(&j, "changed");
    CHECK_OK(run_until(&j, 1, &err), err);
    CHECK_FAILS(open_job(&j, &err), err, "add --resume");
    j.request.resume = true;
    const job first = j;
    j.rate = 0.5;
    CHECK_FAILS(open_job(&j, &err), err, "settings.toy.rate changed from 0.333333333333333 to 0.5");
    j = first;
    j.critic++;
    CHECK_FAILS(open_job(&j, &err), err, "inputs.critic changed");
    j = first;
    j.scenario.fingerprint++;
    CHECK_FAILS(open_job(&j, &err), err, "inputs.scenario 1 changed");
    j = first;
    j.request.traffic.seed = 9;
    CHECK_FAILS(open_job(&j, &err), err, "settings.run.seed changed from 0 to 9");
    j = first;
    CHECK_OK(gw_protocol_find(&j.request.protocol, "llmlight", &err), err);
    CHECK_FAILS(open_job(&j, &err), err, "protocol.name changed from \"field\" to \"llmlight\"");
    j = first;
    j.request.threads = 5;
    j.scenario.name = "the same town, moved";
    assert_int_equal(check_whole(&j), 1);
}

static void a_folder_in_use_or_with_other_work_is_refused(void **state) {
    (void)state;
    gw_error err;
    job j;
    start_job(&j, "busy");
    j.request.resume = true;
    gw_workspace *workspace = open_job(&j, &err);
    CHECK_OK(workspace, err);
    CHECK_FAILS(open_job(&j, &err), err, "another run is writing");
    gw_workspace_close(workspace);
    scratch_file("thesis/chapter1.txt", "words");
    j.out = scratch_path("thesis");
    CHECK_FAILS(open_job(&j, &err), err, "holds other work");
}

static void only_a_finished_folder_is_a_model(void **state) {
    (void)state;
    gw_error err;
    job j;
    start_job(&j, "model");
    gw_protocol *protocol = &j.request.protocol;
    CHECK_FAILS(gw_manifest_read(j.out.text, "toy", 1, protocol, &err), err, "no such folder");
    gw_workspace *workspace = open_job(&j, &err);
    CHECK_OK(workspace && take_step(&j, workspace, &err), err);
    CHECK_FAILS(gw_manifest_read(j.out.text, "toy", 1, protocol, &err), err, "--resume");
    CHECK_OK(gw_workspace_finish(workspace, json_object(), json_pack("{s:i}", "steps", 1), &err), err);
    gw_workspace_close(workspace);
    assert_false(gw_is_folder(scratch_path("model/checkpoint-1").text));

    CHECK_FAILS(open_job(&j, &err), err, "holds a finished model");
    j.request.resume = true;
    workspace = open_job(&j, &err);
    CHECK_OK(workspace, err);
    assert_true(gw_workspace_finished(workspace));
    gw_workspace_close(workspace);

    protocol->service_limit_s += 30;  // a limit may change; the meaning of a decision may not
    json_t *manifest = gw_manifest_read(j.out.text, "toy", 1, protocol, &err);
    CHECK_OK(manifest, err);
    json_decref(manifest);
    CHECK_FAILS(gw_manifest_read(j.out.text, "colight", 1, protocol, &err), err, "this is a toy model");
    CHECK_FAILS(gw_manifest_read(j.out.text, "toy", 2, protocol, &err), err, "has format 1");
    protocol->decision_s++;
    CHECK_FAILS(gw_manifest_read(j.out.text, "toy", 1, protocol, &err), err, "another protocol.decision_s");
    CHECK_OK(gw_protocol_find(protocol, "llmlight", &err), err);
    CHECK_FAILS(gw_manifest_read(j.out.text, "toy", 1, protocol, &err), err, "pass --protocol field");
}

static void a_kill_just_after_the_manifest_is_tidied_up(void **state) {
    (void)state;
    gw_error err;
    job j;
    start_job(&j, "late");
    CHECK_OK(run_until(&j, 2, &err), err);
    assert_int_equal(
        link(scratch_path("late/" GW_TRAINING_FILE).text, scratch_path("late/" GW_MANIFEST_FILE).text), 0);
    j.request.resume = true;
    gw_workspace *workspace = open_job(&j, &err);
    CHECK_OK(workspace, err);
    assert_true(gw_workspace_finished(workspace));
    gw_workspace_close(workspace);
    assert_false(gw_is_folder(scratch_path("late/checkpoint-2").text) ||
                 gw_is_file_in(j.out.text, "checkpoint.json") || gw_is_file_in(j.out.text, GW_TRAINING_FILE));
    check_file(j.out.text, GW_METRICS_LOG, "[1]\n[2]\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kill_between_two_files_leaves_the_checkpoint_before),
        cmocka_unit_test(a_kill_before_the_first_checkpoint_starts_again),
        cmocka_unit_test(a_kill_at_any_moment_loses_no_checkpoint),
        cmocka_unit_test(a_kill_just_after_the_manifest_is_tidied_up),
        cmocka_unit_test(a_full_disk_leaves_the_last_checkpoint),
        cmocka_unit_test(a_resume_names_what_changed),
        cmocka_unit_test(a_folder_in_use_or_with_other_work_is_refused),
        cmocka_unit_test(only_a_finished_folder_is_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
