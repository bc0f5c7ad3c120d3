// Running another program, with a private folder, so that neither outlives this process however it ends.
#ifndef GW_BASE_PROCESS_H
#define GW_BASE_PROCESS_H

#include <sys/types.h>

#include "base/file.h"
#include "base/text.h"

// A zeroed struct is closed.
typedef struct gw_process {
    gw_path folder;  // absolute, under TMPDIR or /tmp
    pid_t owner;     // the process that opened it
    pid_t janitor;   // leads the program's process group
    pid_t program;   // 0 unless it is running
    int lifeline;    // the janitor cleans up when this closes
    int status;      // of the program that ended last, as from waitpid
} gw_process;

// Makes the folder.
bool gw_process_open(gw_process *process, gw_error *err);

// Kills the program and all that it started, and removes the folder. A fork of the owner only lets go.
void gw_process_close(gw_process *process);

// Runs the absolute path argv[0], with no input and with its output kept in the folder. `variables` are
// NAME=VALUE, and take the place of this process's own. Both lists end in NULL.
bool gw_process_start(gw_process *process, char *const *argv, char *const *variables,
                      const char *working_folder, gw_error *err);

// Whether the program has ended, or does within wait_s.
bool gw_process_ends(gw_process *process, double wait_s);

// Adds the end of the program's output, on one line.
void gw_process_add_output(const gw_process *process, gw_text *text);

// The first executable file of this name in a folder of PATH.
bool gw_find_on_path(gw_path *file, const char *name);

// The folder of the program or library that holds this code, with links followed.
bool gw_own_folder(gw_path *folder, gw_error *err);

#endif
