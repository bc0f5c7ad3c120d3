#include "base/launcher.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { DEFAULT_SILENCE_S = 120, MOST_SILENCE_S = 1000000 };

// mpirun comes first, as it may itself run under Slurm. SLURM_NTASKS would not do: a batch script has it too.
static const struct {
    const char *count, *rank, *local_rank;
    const char *shell;  // set if it opened an interactive shell, and in any tasks started from that
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", NULL},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_PTY_PORT"},
    {"PMI_SIZE", "PMI_RANK", "MPI_LOCALRANKID", NULL},  // other MPIs' launchers, so that they are refused
};

// A variable that is not set leaves *value as it is.
static bool read_number(int *value, const char *name, int least, int most, gw_error *err) {
    const char *text = getenv(name);
    if (!text || !*text) return true;
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < least || number > most)
        return gw_fail(err, GW_BAD_USAGE, "%s is \"%.40s\"; use a whole number from %d to %d", name, text,
                       least, most);
    *value = (int)number;
    return true;
}

// Of all that `srun -n 4 --pty bash` leads to, only the shell's own commands have a terminal.
static bool is_typed_in(const char *shell) {
    int terminal = shell && getenv(shell) ? open("/dev/tty", O_RDONLY | O_CLOEXEC) : -1;
    if (terminal >= 0) (void)close(terminal);
    return terminal >= 0;
}

bool gw_launcher_read(gw_launcher *launcher, gw_error *err) {
    *launcher = (gw_launcher){.count = 1, .silence_s = DEFAULT_SILENCE_S};
    int wanted = 1;
    if (!read_number(&wanted, GW_MPI_VARIABLE, 0, 1, err)) return false;
    for (size_t i = 0; wanted && i < GW_COUNT(launchers); i++) {
        if (!getenv(launchers[i].count)) continue;
        if (is_typed_in(launchers[i].shell)) break;
        return read_number(&launcher->count, launchers[i].count, 1, INT_MAX, err) &&
               read_number(&launcher->rank, launchers[i].rank, 0, INT_MAX, err) &&
               read_number(&launcher->local_rank, launchers[i].local_rank, 0, INT_MAX, err) &&
               read_number(&launcher->silence_s, "GREENWISE_MPI_SILENCE_S", 1, MOST_SILENCE_S, err);
    }
    return true;
}

void gw_launcher_take_gpu(const gw_launcher *launcher) {
    static const char variable[] = "CUDA_VISIBLE_DEVICES";
    const char *list = getenv(variable);
    char own[128];
    (void)snprintf(own, sizeof own, "%d", launcher->local_rank);
    if (list) {
        int count = 1;
        for (const char *at = list; *at; at++) count += *at == ',';
        for (int skipped = launcher->local_rank % count; skipped > 0; skipped--)
            list += strcspn(list, ",") + 1;
        (void)snprintf(own, sizeof own, "%.*s", (int)strcspn(list, ","), list);
    }
    (void)setenv(variable, own, 1);
}
