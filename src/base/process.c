#include "base/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/memory.h"

static const char OUTPUT_FILE[] = "greenwise-output.txt";

// Nothing in this process can act on SIGKILL, and PR_SET_PDEATHSIG neither reaches a launcher's children nor
// removes files. So a janitor waits for the end of a pipe. It is a shell, since a fork would keep a copy of
// all our memory. The first `rm` can lose a race with the program's writing.
static const char JANITOR_SCRIPT[] = "read line; rm -rf -- \"$1\" || rm -rf -- \"$1\"; kill -s KILL 0";

typedef struct launch {
    char *const *argv, *const *environment;
    int input;           // or -1 for none
    const char *output;  // a path, for both streams
    pid_t group;         // or 0 to lead a new one
    const char *working_folder;
} launch;

static int arrange_descriptors(posix_spawn_file_actions_t *actions, const launch *how) {
    int failure = how->input >= 0
                      ? posix_spawn_file_actions_adddup2(actions, how->input, STDIN_FILENO)
                      : posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure) {
        failure = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, how->output,
                                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
    }
    if (!failure) failure = posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
    if (!failure) failure = posix_spawn_file_actions_addchdir_np(actions, how->working_folder);
    return failure ? failure : posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
}

static bool spawn(pid_t *pid, const launch *how, gw_error *err) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawnattr_setpgroup(&attributes, how->group);
    int failure = arrange_descriptors(&actions, how);
    if (!failure)
        failure = posix_spawn(pid, how->argv[0], &actions, &attributes, how->argv, how->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return !failure || gw_file_fail(how->argv[0], "run", err);
}

static bool start_janitor(gw_process *process, gw_error *err) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return gw_file_fail(process->folder.text, "watch", err);
    char *argv[] = {"/bin/sh", "-c", (char *)JANITOR_SCRIPT, "greenwise-janitor", process->folder.text, NULL};
    bool ok = spawn(&process->janitor, &(launch){argv, (char *[]){NULL}, ends[0], "/dev/null", 0, "/"}, err);
    close(ends[0]);
    if (!ok) close(ends[1]);
    process->lifeline = ends[1];
    return ok;
}

bool gw_process_open(gw_process *process, gw_error *err) {
    *process = (gw_process){.owner = getpid()};
    const char *named = getenv("TMPDIR");
    if (!named || !*named) named = "/tmp";
    gw_path parent;
    if (!realpath(named, parent.text)) return gw_file_fail(named, "keep temporary files in", err);
    if (!gw_path_join(&process->folder, parent.text, "greenwise-XXXXXX", err)) return false;
    if (!mkdtemp(process->folder.text)) return gw_file_fail(named, "keep temporary files in", err);
    if (start_janitor(process, err)) return true;
    rmdir(process->folder.text);
    return false;
}

static void reap(pid_t pid) {
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR) continue;
}

static void clean_up(const gw_process *process) {
    gw_error ignored;
    gw_folder_remove(process->folder.text, &ignored);  // while the janitor could still finish the job
    kill(-process->janitor, SIGKILL);
    if (process->program) reap(process->program);
    reap(process->janitor);
    gw_folder_remove(process->folder.text, &ignored);
}

void gw_process_close(gw_process *process) {
    if (!process->janitor) return;
    if (process->owner == getpid()) clean_up(process);
    close(process->lifeline);
    *process = (gw_process){0};
}

static size_t count_of(char *const *list) {
    size_t count = 0;
    while (list && list[count]) count++;
    return count;
}

static bool is_among(const char *variable, char *const *variables) {
    for (; *variables; variables++) {
        if (strncmp(variable, *variables, strcspn(*variables, "=") + 1) == 0) return true;
    }
    return false;
}

bool gw_process_start(gw_process *process, char *const *argv, char *const *variables,
                      const char *working_folder, gw_error *err) {
    gw_path output;
    if (!gw_path_join(&output, process->folder.text, OUTPUT_FILE, err)) return false;
    size_t own = count_of(environ), count = count_of(variables);
    char **environment = (char **)gw_alloc(own + count + 1, sizeof *environment, err);
    if (!environment) return false;
    memcpy((void *)environment, (const void *)variables, count * sizeof *environment);
    for (size_t i = 0; i < own; i++) {
        if (!is_among(environ[i], variables)) environment[count++] = environ[i];
    }
    bool ok = spawn(&process->program,
                    &(launch){argv, environment, -1, output.text, process->janitor, working_folder}, err);
    free((void *)environment);
    return ok;
}

bool gw_process_ends(gw_process *process, double wait_s) {
    static const struct timespec PAUSE = {.tv_nsec = 500000};
    double pauses = wait_s * 1e9 / (double)PAUSE.tv_nsec;
    for (long taken = 0; process->program; taken++) {
        if (waitpid(process->program, &process->status, WNOHANG) != 0) break;
        if ((double)taken >= pauses) return false;
        nanosleep(&PAUSE, NULL);
    }
    process->program = 0;
    return true;
}

void gw_process_add_output(const gw_process *process, gw_text *text) {
    char tail[4096];
    gw_path path;
    gw_error ignored;
    if (!gw_path_join(&path, process->folder.text, OUTPUT_FILE, &ignored)) return;
    int file = open(path.text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    off_t start = lseek(file, 0, SEEK_END) - (off_t)sizeof tail;
    ssize_t length = pread(file, tail, sizeof tail, start > 0 ? start : 0);
    close(file);
    bool begun = false, gap = false;
    for (ssize_t i = 0; i < length; i++) {
        bool blank = (unsigned char)tail[i] <= ' ';
        if (!blank && gap) gw_text_add(text, " ");
        if (!blank) gw_text_add_bytes(text, &tail[i], 1);
        begun |= !blank;
        gap = blank && begun;
    }
}

// ---- Finding programs ----

bool gw_find_on_path(gw_path *file, const char *name) {
    gw_error ignored;
    const char *variable = getenv("PATH");
    char *folders = variable ? strdup(variable) : NULL, *rest = folders;
    bool found = false;
    while (!found && rest) {
        const char *folder = strsep(&rest, ":");
        found = *folder && gw_path_join(file, folder, name, &ignored) && gw_is_file(file->text) &&
                access(file->text, X_OK) == 0;
    }
    free(folders);
    return found;
}

static bool find_own_file(gw_path *file, gw_error *err) {
    Dl_info unused;
    struct link_map *module;
    if (dladdr1(OUTPUT_FILE, &unused, (void **)&module, RTLD_DL_LINKMAP) && module->l_name[0])
        return realpath(module->l_name, file->text) || gw_file_fail(module->l_name, "find", err);
    // Unlike realpath, this still gives the folder of a program that was replaced while it ran.
    *file = (gw_path){0};
    return readlink("/proc/self/exe", file->text, sizeof file->text - 1) > 0 ||
           gw_file_fail("/proc/self/exe", "read", err);
}

bool gw_own_folder(gw_path *folder, gw_error *err) {
    if (!find_own_file(folder, err)) return false;
    *strrchr(folder->text, '/') = '\0';
    return true;
}
