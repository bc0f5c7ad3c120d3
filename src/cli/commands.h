// The commands. Each has a row in main.c, which parses its options, has its error printed and sets the exit
// status: 2 for GW_BAD_USAGE, else 1.
#ifndef GW_CLI_COMMANDS_H
#define GW_CLI_COMMANDS_H

#include "api/job.h"

typedef struct gw_command {
    const char *name;
    const char *summary;  // one line, for the list of commands
    const char *usage;    // what follows "greenwise "
    const char *details;  // for --help, ending with an example
    unsigned takes;       // GW_TAKES_...
    bool (*run)(const gw_job *job, gw_error *err);
} gw_command;

extern const gw_command gw_import_command, gw_run_command, gw_compare_command, gw_train_command,
    gw_diagnose_command, gw_check_command, gw_count_command, gw_rank_command, gw_retime_command,
    gw_serve_command, gw_export_command, gw_fetch_command, gw_selftest_command;

#endif
